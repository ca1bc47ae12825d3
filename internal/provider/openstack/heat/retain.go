package heat

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"anneal/internal/provider/openstack/api"
	"anneal/internal/value"
)

// Heat deletes a resource by the policy in the template that last reached it. So each
// stack is updated on its own, to a template that restates its resources with the
// properties that they have and the policy Retain. That changes nothing in the cloud,
// whatever became of the stack's last update, and needs no hidden parameter.

// releasing is the description of those templates.
const releasing = "anneal is taking this stack over. Do not update it."

// leaving reports whether a release, or a delete, has reached the stack.
func (s *Stack) leaving() bool {
	return s.shown.Get("description").Str() == releasing || strings.HasPrefix(s.Status, "DELETE") && s.busy()
}

// Releasing reports whether a release has begun, after which Heat no longer has the whole definition.
func (s *Stack) Releasing() bool {
	for stack := range s.all() {
		if stack.leaving() {
			return true
		}
	}
	return false
}

// bodiless are the types of which a delete removes only what Heat keeps for itself.
var bodiless = []string{
	"OS::Heat::None", "OS::Heat::Value", "OS::Heat::RandomString", "OS::Heat::TestResource", "OS::Heat::Delay", "OS::Heat::ScalingPolicy",
	"OS::Heat::WaitCondition", "OS::Heat::WaitConditionHandle", "OS::Heat::UpdateWaitConditionHandle",
}

// survey is what a delete would do to one stack's own resources.
type survey struct {
	template, registry value.Value
	exposed            []*entry // have an object that must outlive the stack, and may not be retained
}

func (r Release) survey(ctx context.Context, s *Stack) (found survey, err error) {
	own := slices.DeleteFunc(slices.Clone(s.resources), func(e *entry) bool { return !e.exists() || e.inner != nil })
	if len(own) == 0 {
		return found, nil
	}
	if found.template, err = s.get(ctx, nil, "template"); err != nil {
		return found, err
	}
	environment, err := s.get(ctx, nil, "environment")
	if err != nil {
		return found, err
	}
	found.registry = environment.Get("resource_registry")
	for _, e := range own {
		declared := found.template.Get("resources").Get(e.name())
		if s.settled() && (strings.EqualFold(declared.Get("deletion_policy").Str(), "Retain") || declared.Has("external_id")) {
			continue // even an update that leaves it out goes by this template
		}
		switch harmless, err := r.harmless(ctx, e, found.realType(e)); {
		case err != nil:
			return found, fmt.Errorf("%s: %w", e.address, err)
		case !harmless:
			found.exposed = append(found.exposed, e)
		}
	}
	return found, nil
}

// realType follows the registry from a resource's type as written.
func (v survey) realType(e *entry) string {
	name := e.typeName()
	for seen := map[string]bool{}; !seen[name]; {
		seen[name] = true
		name = cmp.Or(v.registry.Get("resources").Get(e.name()).Get(name).Str(), v.registry.Get(name).Str(), v.byWildcard(name))
	}
	return name
}

func (v survey) byWildcard(name string) string {
	for from, to := range v.registry.All() {
		prefix, wild := strings.CutSuffix(from, "*")
		if rest, matches := strings.CutPrefix(name, prefix); wild && matches && !strings.HasPrefix(to.Str(), prefix) {
			return strings.Replace(to.Str(), "*", rest, 1)
		}
	}
	return name
}

func isDeployment(typeName string) bool {
	return typeName == "OS::Heat::SoftwareDeployment" || typeName == "OS::Heat::StructuredDeployment"
}

// harmless reports whether Heat may delete a resource.
func (r Release) harmless(ctx context.Context, e *entry, typeName string) (bool, error) {
	// An update that has failed may have mapped the type anew, and Heat deletes by the old mapping.
	if slices.Contains(bodiless, typeName) && (e.stack.settled() || typeName == e.typeName()) {
		return true, nil
	}
	properties, err := e.applied(ctx)
	switch {
	case err != nil || properties.IsNull():
		return false, err
	case isDeployment(typeName):
		return r.harmlessDeployment(ctx, e.stack.client, properties)
	default:
		return r.Gone(ctx, typeName, e.id(), properties)
	}
}

// harmlessDeployment prefers to have one retained, since an agent may undo a deployment that it no
// longer sees. But any update has a component's UPDATE action run again, whatever the properties say.
func (r Release) harmlessDeployment(ctx context.Context, c *Client, properties value.Value) (bool, error) {
	if gone, err := r.Gone(ctx, "OS::Nova::Server", properties.Get("server").Str(), value.Null); gone || err != nil || properties.Get("config").Str() == "" {
		return gone, err
	}
	reply, err := c.stacks.Session.Do(ctx, api.Request{Service: api.Heat, Path: []string{"software_configs", properties.Get("config").Str()}})
	config := reply.Get("software_config")
	var actions []string
	for _, script := range config.Get("config").Get("configs").Items() {
		actions = append(actions, script.Get("actions").Strings()...)
	}
	switch {
	case err != nil || config.Get("group").Str() != "component" || !slices.Contains(actions, "UPDATE"):
		return false, err
	case slices.Contains(actions, "DELETE"):
		return false, errors.New("Heat would run its component's UPDATE or DELETE action on the guest; only abandon avoids that") //nolint:staticcheck // a name
	default:
		return true, nil
	}
}

// prepare returns the update for each stack that needs one. Heat has tried them all without applying any.
func (r Release) prepare(ctx context.Context, top *Stack) (map[*Stack]value.Value, error) {
	var mu sync.Mutex
	updates := map[*Stack]value.Value{}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(updatesAtOnce)
	for s := range top.all() {
		group.Go(func() error {
			found, err := r.survey(ctx, s)
			if err != nil || len(found.exposed) == 0 {
				return err
			}
			update, err := found.retaining(ctx)
			if err == nil {
				err = s.try(ctx, update)
			}
			mu.Lock()
			defer mu.Unlock()
			updates[s] = update
			return err
		})
	}
	return updates, group.Wait()
}

// try has Heat validate an update. What the preview says would change is no guide: it
// overlooks what a failed update left, and takes a property's old name for a change.
func (s *Stack) try(ctx context.Context, update value.Value) error {
	if _, err := s.do(ctx, api.Request{Method: http.MethodPut, Path: []string{"preview"}, Body: update}); err != nil {
		return fmt.Errorf("Heat would refuse to retain the resources of %s: %w", s.Name, err) //nolint:staticcheck // a name
	}
	return nil
}

// retaining returns the body of the update that retains a stack's resources.
func (v survey) retaining(ctx context.Context) (value.Value, error) {
	resources, given := value.Map(), value.Map()
	for _, e := range v.exposed {
		if err := v.checkAlone(e); err != nil {
			return value.Null, err
		}
		declared := api.Fields{"type": e.typeName(), "external_id": e.id()}
		if !v.template.Get("resources").Get(e.name()).Has("external_id") {
			parts, err := v.restate(ctx, e)
			if err != nil {
				return value.Null, fmt.Errorf("%s: %w", e.address, err)
			}
			declared, given = api.Fields{"type": e.typeName(), "deletion_policy": "Retain"}, given.With(e.name(), parts)
			for part, entries := range parts.All() {
				references := api.Fields{}
				for key := range entries.All() {
					references[key] = api.Fields{"get_param": []string{"given", e.name(), part, key}}
				}
				declared[part] = references
			}
		}
		resources = resources.With(e.name(), value.Of(declared))
	}
	registry := without(v.registry, "hooks", "restricted_actions")
	guards := registry.Get("resources").With("*", registry.Get("resources").Get("*").With("restricted_actions", value.String("replace")))
	return value.Of(api.Fields{
		"template": api.Fields{
			"heat_template_version": "2016-10-14", "description": releasing, "resources": resources,
			"parameters": api.Fields{"given": api.Fields{"type": "json", "hidden": true}}, // properties may hold secrets
		},
		"parameters":       api.Fields{"given": given.AsSecret()},
		"environment":      api.Fields{"resource_registry": registry.With("resources", guards)},
		"disable_rollback": true,
	}), nil
}

// checkAlone refuses a resource that has several objects, unless Heat is sure to keep this
// one. Of those, an update keeps the newest that has not failed, and deletes the rest.
func (v survey) checkAlone(e *entry) error {
	for _, other := range e.stack.resources {
		if other == e || other.name() != e.name() || !other.exists() {
			continue
		}
		if e.failed() || slices.Contains(v.exposed, other) || !other.failed() && !other.born().Before(e.born()) {
			return fmt.Errorf("a failed update left Heat with two objects for %s, and it can retain only the newest sound one; "+
				"run `anneal up` first, which deletes the one that is not wanted", e.address)
		}
	}
	return nil
}

// restate returns the properties and metadata with which Heat finds nothing to change in a resource.
func (v survey) restate(ctx context.Context, e *entry) (value.Value, error) {
	properties, err := e.applied(ctx)
	if err == nil && (properties.IsNull() || e.failed()) {
		properties, err = e.revive(ctx)
	}
	if err != nil {
		return value.Null, err
	}
	switch typeName := v.realType(e); {
	case isDeployment(typeName):
		properties = properties.With("actions", value.Of([]string{"DELETE"})) // so that this update does not run it
	case typeName == "OS::Neutron::Port":
		properties = properties.Without("replacement_policy")
	}
	parts := value.Null.With("properties", properties)
	if !v.template.Get("resources").Get(e.name()).Has("metadata") {
		return parts, nil
	}
	reply, err := e.stack.get(ctx, nil, "resources", e.name(), "metadata") // a guest's agent would act on a change
	metadata := value.Map(reply.Get("metadata").Entries()...)
	if properties.Get("user_data_format").Str() == "SOFTWARE_CONFIG" {
		metadata = metadata.Without("deployments", "os-collect-config") // Heat adds them, and keeps them
	}
	return parts.With("metadata", metadata), err
}

// revive marks a resource unhealthy and takes that back. It then has an event
// with its properties, and is no longer failed, which would have it replaced.
func (e *entry) revive(ctx context.Context) (value.Value, error) {
	for _, unhealthy := range []bool{true, false} {
		if err := e.markUnhealthy(ctx, unhealthy); err != nil {
			return value.Null, err
		}
	}
	e.stack.events = nil
	properties, err := e.applied(ctx)
	if err == nil && properties.IsNull() {
		err = errors.New("Heat does not show its properties") //nolint:staticcheck // a name
	}
	return properties, err
}
