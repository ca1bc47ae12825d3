package api

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"anneal/internal/value"
)

const (
	versionHeader     = "OpenStack-API-Version"
	novaVersionHeader = "X-OpenStack-Nova-API-Version" // the only one that Nova answers with below 2.27
)

// LackError says that a cloud surely does not offer something.
type LackError struct{ What, Fix string }

func (e *LackError) Error() string { return e.What + ": " + e.Fix }

// Require fails unless the service honours the microversion. It has to be asked
// first: Nova's /v2 drops the header, and with it the feature, without a word.
func (s *Session) Require(ctx context.Context, service *Service, microversion string) error {
	key := service.at(microversion)
	if _, seen := s.microversions.Load(key); seen || microversion == "" {
		return nil
	}
	reply, err := s.persist(ctx, Request{Service: service, Path: []string{service.Probe}, Query: firstOnly(), Microversion: microversion})
	needed := fmt.Sprintf("microversion %s of %s is needed", microversion, service.Name)
	switch failure, _ := errors.AsType[*Error](err); {
	case failure != nil && failure.Status == http.StatusNotAcceptable:
		return &LackError{What: needed + ", which this cloud does not offer", Fix: "do without the feature; `anneal doctor` lists the versions"}
	case err != nil:
		return err
	case reply.header.Get(versionHeader) != key && reply.header.Get(novaVersionHeader) != microversion:
		return &LackError{
			What: needed + ", which its endpoint ignores",
			Fix:  fmt.Sprintf("set %s in clouds.yaml to the URL of %s", service.overrideSetting(), service.Version),
		}
	}
	s.microversions.Store(key, true)
	return nil
}

// Need is what a type or a feature needs of a cloud: a service, and perhaps more.
type Need struct {
	Service                 *Service
	Extension, Microversion string
	ImportMethod            string // Glance's
}

// Offers returns a *LackError if the cloud surely does not meet a need, and any
// other error if it cannot tell.
func (s *Session) Offers(ctx context.Context, need Need) error {
	if _, err := s.Locate(need.Service); err != nil {
		return err
	}
	if need.Microversion != "" {
		_, err := Recall(ctx, s, need.Service.Type+" "+need.Microversion, func(ctx context.Context) (struct{}, error) {
			return struct{}{}, s.Require(ctx, need.Service, need.Microversion)
		})
		return err
	}
	if need.ImportMethod != "" {
		return s.imports(ctx, need.ImportMethod)
	}
	if need.Extension == "" {
		return nil
	}
	aliases, err := s.extensions(ctx, need.Service)
	if err != nil || aliases[need.Extension] {
		return err
	}
	return &LackError{
		What: fmt.Sprintf("%s's extension %q is needed, which this cloud does not offer", need.Service.Name, need.Extension),
		Fix:  "do without the feature, or ask the cloud's operator to enable the extension",
	}
}

func (s *Session) imports(ctx context.Context, method string) error {
	methods, err := Recall(ctx, s, "import methods", func(ctx context.Context) (value.Value, error) {
		return s.Fetch(ctx, Glance, "import-methods", "info", "import")
	})
	if err != nil || slices.Contains(methods.Get("value").Strings(), method) {
		return err
	}
	return &LackError{
		What: fmt.Sprintf("Glance's import method %q is needed, which this cloud does not offer", method),
		Fix:  "upload the image yourself, or ask the cloud's operator to enable the method",
	}
}

func (s *Session) extensions(ctx context.Context, service *Service) (map[string]bool, error) {
	return Recall(ctx, s, service.Type+" extensions", func(ctx context.Context) (map[string]bool, error) {
		listed, err := s.Fetch(ctx, service, "extensions", "extensions")
		if err == nil && listed.Len() == 0 { // no real one has none, so something hides them
			err = fmt.Errorf("%s lists no extensions", service.Name)
		}
		aliases := map[string]bool{}
		for _, extension := range listed.Items() {
			aliases[extension.Get("alias").Str()] = true
		}
		return aliases, err
	})
}
