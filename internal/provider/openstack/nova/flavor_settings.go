package nova

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	"anneal/internal/provider/openstack/api"
	"anneal/internal/provider/openstack/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

func checkExtraSpecs(specs value.Value) error {
	for key, item := range specs.All() {
		if !metadataKey.MatchString(key) {
			return fmt.Errorf("%q is not a key that Nova takes: use up to 255 letters, digits, spaces and any of -.:_", key)
		}
		if err := plain.AtMost(255)(value.String(value.Text(item))); err != nil {
			return fmt.Errorf("the value of %q is too long: %w", key, err)
		}
	}
	return nil
}

func (f flavor) setExtraSpecs(ctx context.Context, obj resource.Object, current value.Value) (bool, error) {
	held := current.Get(extraSpecs)
	wanted := value.Map(obj.Inputs.Get(extraSpecs).Entries()...).Transform(func(item value.Value) value.Value {
		return value.String(value.Text(item)).SecretIf(item.HasSecret())
	})
	if value.Equal(held, wanted) {
		return false, nil
	}
	for _, key := range held.Without(wanted.Keys()...).Keys() {
		_, err := f.Collection.Do(ctx, api.Request{Method: http.MethodDelete, Path: []string{obj.ID, "os-extra_specs", key}})
		if err != nil && !api.Is(err, api.Gone) {
			return true, err
		}
	}
	_, err := f.Collection.Do(ctx, api.Request{Method: http.MethodPost, Path: []string{obj.ID, "os-extra_specs"}, Body: value.Null.With(extraSpecs, wanted)})
	return true, err
}

func (f flavor) wantedProjects(inputs value.Value) []string {
	if named := plain.TagSet(inputs.Get("tenants")).Strings(); len(named) > 0 {
		return named
	}
	return []string{f.Collection.Session.ProjectID}
}

func (f flavor) heldProjects(ctx context.Context, id string) ([]string, error) {
	grants, err := f.Collection.Session.Fetch(ctx, api.Nova, "flavor_access", "flavors", id, "os-flavor-access")
	return grants.Transform(func(grant value.Value) value.Value { return grant.Get("tenant_id") }).Strings(), err
}

func (f flavor) setAccess(ctx context.Context, obj resource.Object, current value.Value) (wrote bool, err error) {
	if current.Get(publicField).Bool() {
		return false, nil
	}
	wanted := f.wantedProjects(obj.Inputs)
	err = api.Insist(ctx, func() error {
		held, err := f.heldProjects(ctx, obj.ID)
		if err != nil {
			return err
		}
		actions := map[string]string{}
		for _, project := range wanted {
			actions[project] = "addTenantAccess"
		}
		for _, project := range held {
			if slices.Contains(wanted, project) {
				delete(actions, project)
			} else {
				actions[project] = "removeTenantAccess"
			}
		}
		for project, action := range actions {
			wrote = true
			body := value.Of(api.Fields{action: api.Fields{"tenant": project}})
			if _, err := f.Collection.Do(ctx, api.Request{Method: http.MethodPost, Path: []string{obj.ID, "action"}, Body: body, Once: true}); err != nil {
				return err
			}
		}
		return nil
	})
	return wrote, err
}

func (f flavor) auditing() plain.Auditing {
	return plain.Auditing{
		Probes: map[string]plain.Probe{"tenants": f.probeAccess, "swap": probeSwap, extraSpecs: func(_ context.Context, a *plain.Audit) error {
			asText := func(item value.Value) value.Value { return value.String(value.Text(item)) }
			a.Compare(extraSpecs, a.Inputs.Get(extraSpecs).Transform(asText), a.Current.Get(extraSpecs))
			return nil
		}},
		Restores: map[string]plain.Restore{extraSpecs: func(ctx context.Context, obj resource.Object, current value.Value) error {
			_, err := f.setExtraSpecs(ctx, plain.WithOthers(obj, resource.Change{Repairs: []string{extraSpecs}}, extraSpecs, current.Get(extraSpecs)), current)
			return err
		}},
	}
}

// probeSwap reads no swap as 0, which Nova shows as "" before microversion 2.75.
func probeSwap(_ context.Context, a *plain.Audit) error {
	a.CompareGiven("swap", value.Int(a.Current.Get("swap").Int()))
	return nil
}

func (f flavor) probeAccess(ctx context.Context, a *plain.Audit) error {
	if a.Current.Get(publicField).Bool() {
		return nil
	}
	held, err := f.heldProjects(ctx, a.ID)
	a.Compare("tenants", value.Of(f.wantedProjects(a.Inputs)), value.Of(held))
	return err
}
