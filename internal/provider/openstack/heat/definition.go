package heat

import (
	"context"
	"slices"

	"anneal/internal/value"
)

// masked is what Heat shows for a hidden parameter.
const masked = "******"

// Definition is a stack's definition as Heat holds it, less what anneal cannot read or does not take.
type Definition struct {
	Template, Environment value.Value
	Files                 value.Value // texts, by the names that the client gave them

	// Hidden names, for each section of the environment, the parameters that were taken out of it.
	Hidden map[string][]string

	// Dropped says what else was taken out.
	Dropped []string
}

// Definition reads the stack's.
func (s *Stack) Definition(ctx context.Context) (d Definition, err error) {
	if d.Template, err = s.get(ctx, nil, "template"); err != nil {
		return d, err
	}
	if d.Files, err = s.get(ctx, nil, "files"); err != nil {
		return d, err
	}
	held, err := s.get(ctx, nil, "environment")
	d.takeEnvironment(held)
	return d, err
}

func (d *Definition) takeEnvironment(held value.Value) {
	d.Environment, d.Hidden = value.Map(), map[string][]string{}
	for _, section := range []string{"parameters", "parameter_defaults"} {
		for name, v := range held.Get(section).All() {
			if v.Str() == masked {
				d.Hidden[section] = append(d.Hidden[section], name)
			}
		}
		if open := held.Get(section).Without(d.Hidden[section]...); open.Len() > 0 {
			d.Environment = d.Environment.With(section, open)
		}
	}
	registry := without(held.Get("resource_registry"), "restricted_actions")
	if !value.Equal(registry, without(held.Get("resource_registry"))) {
		d.Dropped = append(d.Dropped, "the environment's restricted_actions: `anneal protect` keeps a resource from being replaced")
	}
	if registry.Get("resources").IsZero() {
		registry = registry.Without("resources")
	}
	if registry.Len() > 0 {
		d.Environment = d.Environment.With("resource_registry", registry)
	}
	if !held.Get("event_sinks").IsZero() {
		d.Dropped = append(d.Dropped, "the environment's event_sinks: `anneal events` has the history")
	}
}

// without returns a registry that lacks some keys at every depth, and the entries by which Heat maps each template file to itself.
func without(registry value.Value, keys ...string) value.Value {
	if registry.Kind() != value.KindMap {
		return registry
	}
	entries := slices.DeleteFunc(registry.Without(keys...).Entries(), func(e value.Entry) bool { return e.Key == e.Value.Str() })
	return value.Map(entries...).Transform(func(inner value.Value) value.Value { return without(inner, keys...) })
}
