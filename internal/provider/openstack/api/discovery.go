package api

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"anneal/internal/value"
)

// Versions is what a service says of itself. It is only reported: nothing else relies on it.
type Versions struct {
	Listed   []string // "v2.0", "v2.1"
	Min, Max string   // the microversions of the one in use, if it has any
}

// Discover reads a version document from above the service's endpoint, or else
// from the endpoint itself, less any project id. It follows no link.
func (s *Session) Discover(ctx context.Context, service *Service) (Versions, error) {
	endpoint, err := s.Locate(service)
	if err != nil || service.Version == "" {
		return Versions{}, err
	}
	versioned := strings.TrimSuffix(endpoint.URL, "/"+s.ProjectID)
	root, inUse := path.Split(versioned)
	for _, address := range []string{root, versioned + "/"} {
		var document value.Value
		if document, err = s.Do(ctx, Request{Service: service, document: address}); err != nil {
			continue
		}
		if versions := versionsIn(document, inUse); len(versions.Listed) > 0 {
			return versions, nil
		}
	}
	return Versions{}, cmp.Or(err, fmt.Errorf("%s shows no version document", service.Name))
}

// versionsIn reads any of a document's three forms.
func versionsIn(document value.Value, inUse string) (versions Versions) {
	listed := document.Get("versions")
	if listed.Has("values") {
		listed = listed.Get("values")
	}
	for _, entry := range append(listed.Items(), document.Get("version")) {
		id := entry.Get("id").Str()
		if id == "" {
			continue
		}
		versions.Listed = append(versions.Listed, id)
		if id == inUse || id == inUse+".0" {
			versions.Min, versions.Max = entry.Get("min_version").Str(), cmp.Or(entry.Get("max_version").Str(), entry.Get("version").Str())
		}
	}
	// Within one major version, a shorter number is a lower one.
	slices.SortFunc(versions.Listed, func(a, b string) int {
		majorA, _, _ := strings.Cut(a, ".")
		majorB, _, _ := strings.Cut(b, ".")
		return cmp.Or(cmp.Compare(majorA, majorB), len(a)-len(b), cmp.Compare(a, b))
	})
	return versions
}

// Probe fails unless the service gives a list at its endpoint.
func (s *Session) Probe(ctx context.Context, service *Service) error {
	page, err := s.Do(ctx, Request{Service: service, Path: segmentsOf(service.Probe), Query: firstOnly()})
	if err == nil && page.Kind() != value.KindList && !page.Has(path.Base(service.Probe)) {
		err = Collection{Service: service, Path: service.Probe}.strangeReply()
	}
	return err
}
