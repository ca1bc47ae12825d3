package plain

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"

	"anneal/internal/provider/openstack/api"
	"anneal/internal/resource"
	"anneal/internal/value"
)

// Feature is a use of a type that not every cloud can serve.
type Feature struct {
	// Property is the path to what uses it, on which lists are passed through.
	// With none, every object of the type does.
	Property []string
	When     func(value.Value) bool // of a known value that is set; nil is always
	Label    string                 // for people, if the path does not say it all
	api.Need
}

// Needs is all that a type may need of a cloud. A type gets resource.Vetter from it.
type Needs struct {
	Session  *api.Session
	Features []Feature
}

// Needy is a type that declares its needs.
type Needy interface{ Needed() Needs }

// Needed returns the needs, for the types that embed them.
func (n Needs) Needed() Needs { return n }

// Vet names each feature in use that the cloud lacks.
func (n Needs) Vet(ctx context.Context, inputs value.Value) (problems []resource.Problem, doubt error) {
	for _, feature := range n.Features {
		places := feature.usedAt(inputs, feature.Property, nil)
		if len(places) == 0 {
			continue
		}
		err := n.Session.Offers(ctx, feature.Need)
		lack, sure := errors.AsType[*api.LackError](err)
		if !sure {
			doubt = cmp.Or(doubt, err)
			continue
		}
		for _, path := range places {
			problems = append(problems, resource.Problem{Path: path, Message: lack.What, Hint: lack.Fix})
		}
		if len(feature.Property) == 0 { // with no such type, its properties are beside the point
			break
		}
	}
	if len(problems) > 0 {
		return problems, nil
	}
	return nil, doubt
}

// usedAt returns the places in v that use the feature. False and an empty list
// count, since they are sent like any other value.
func (f Feature) usedAt(v value.Value, rest, path []string) (places [][]string) {
	switch {
	case len(f.Property) == 0:
		return [][]string{nil}
	case v.IsUnknown() || isBlank(v):
		return nil
	case len(rest) == 0 && (f.When == nil || f.When(v)):
		return [][]string{path}
	case len(rest) == 0:
		return nil
	case v.Kind() != value.KindList:
		return f.usedAt(v.Get(rest[0]), rest[1:], append(slices.Clip(path), rest[0]))
	}
	for i, item := range v.Items() {
		places = append(places, f.usedAt(item, rest, append(slices.Clip(path), strconv.Itoa(i)))...)
	}
	return places
}

// Needed returns the type's service, and then the features that it declares.
func (t *Type) Needed() Needs {
	return Needs{Session: t.Collection.Session, Features: append([]Feature{{Need: api.Need{Service: t.Collection.Service}}}, t.Features...)}
}

// Vet names what the cloud lacks for an object.
func (t *Type) Vet(ctx context.Context, inputs value.Value) ([]resource.Problem, error) {
	return t.Needed().Vet(ctx, inputs)
}

// Usage is one of the type's own kind, with whatever it takes besides. An object
// for another project counts against that project's quota, which is not ours to read.
func (t *Type) Usage(_ context.Context, inputs value.Value) (resource.Amounts, error) {
	if project := inputs.Get("tenant_id"); !project.IsZero() && project.Str() != t.Collection.Session.ProjectID {
		return nil, nil
	}
	amounts := resource.Amounts{t.Collection.Meter(): 1}
	if t.AlsoTakes != nil {
		maps.Copy(amounts, t.AlsoTakes(inputs))
	}
	return amounts, nil
}

// QuotaReader gives up early on a service that does not answer, as a run goes on without its quotas.
func QuotaReader(read resource.QuotaReader) resource.QuotaReader {
	return func(ctx context.Context) (map[string]resource.Quota, error) { return api.Briefly(ctx, read) }
}
