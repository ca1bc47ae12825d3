package heat

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"anneal/internal/engine"
	"anneal/internal/provider/builtin"
	"anneal/internal/provider/openstack/nova"
	"anneal/internal/resource"
	"anneal/internal/state"
	"anneal/internal/template"
	"anneal/internal/value"
)

// roster is every resource under a top stack.
type roster struct {
	all        []*state.Standing
	stacks     map[resource.Address]stack
	requiredBy map[resource.Address][]string
}

func (c *call) roster(top *state.Stack) (*roster, error) {
	all, err := c.Store.Standings(c.ctx, top)
	r := &roster{all: all, stacks: map[resource.Address]stack{"": topOf(top)}, requiredBy: map[resource.Address][]string{}}
	for _, at := range all {
		if o := at.Object; o != nil && o.Form != state.Plain {
			r.stacks[at.Address] = nestedIn(top, o)
		}
		for _, needed := range at.Needs {
			if needed.Parent() == at.Address.Parent() && !slices.Contains(r.requiredBy[needed], at.Address.Name()) {
				r.requiredBy[needed] = append(r.requiredBy[needed], at.Address.Name())
			}
		}
	}
	return r, err
}

func physicalID(at *state.Standing) string {
	if at.Object == nil {
		return ""
	}
	return at.Object.ID
}

func reason(at *state.Standing) string {
	switch {
	case at.Awaiting != "":
		return "waiting for " + at.Awaiting
	case at.Outcome == state.Interrupted:
		return "the run ended before it did"
	default:
		return at.Reason
	}
}

func (c *call) resourceBody(r *roster, at *state.Standing) object {
	around, name := r.stacks[at.Address.Parent()], at.Address.Name()
	links := []object{link("self", c.stackURL(around, "resources", name)), link("stack", c.stackURL(around))}
	if inner, nests := r.stacks[at.Address]; nests {
		links = append(links, link("nested", c.stackURL(inner)))
	}
	created := at.Time
	if at.Object != nil {
		created = at.Object.CreatedAt
	}
	body := object{
		"resource_name": name, "logical_resource_id": name, "physical_resource_id": physicalID(at), "resource_type": at.Type,
		"resource_status": status(at.Action, at.Outcome), "resource_status_reason": reason(at), "links": links,
		"creation_time": timestamp(created), "updated_time": timestamp(at.Time), "required_by": append([]string{}, r.requiredBy[at.Address]...),
	}
	if around.nested() {
		body["parent_resource"] = around.address.Name()
	}
	return body
}

func (c *call) listResources() error {
	s, err := c.stack()
	if err != nil {
		return err
	}
	depth, err := c.depth()
	if err != nil {
		return err
	}
	for key := range c.query {
		if !slices.Contains(resourceFilters, key) && !slices.Contains([]string{"nested_depth", "with_detail", "with_attr"}, key) {
			return badRequest("resources cannot be filtered by %q, only by %s", key, strings.Join(resourceFilters, ", "))
		}
	}
	r, err := c.roster(s.top)
	var top *engine.Outline
	if err == nil && c.flag("with_detail", false) {
		top, err = c.inspect(topOf(s.top))
	}
	if err != nil {
		return err
	}
	bodies := []object{}
	for _, at := range r.all {
		_, placed := r.stacks[at.Address.Parent()] // its stack may be yet to be made
		if below := s.below(at.Address); below < 0 || below > depth || !placed || !c.allowsResource(at) {
			continue
		}
		body := c.resourceBody(r, at)
		if top != nil {
			body["description"], body["attributes"] = "", c.attributes(top.Within(at.Address.Parent()), at)
		}
		bodies = append(bodies, body)
	}
	return c.ok(object{"resources": bodies})
}

var resourceFilters = []string{"action", "name", "physical_resource_id", "status", "type"}

func (c *call) allowsResource(at *state.Standing) bool {
	return c.allows("type", at.Type) && c.allows("name", at.Address.Name()) && c.allows("physical_resource_id", physicalID(at)) &&
		c.allowsStatus("action", "status", status(at.Action, at.Outcome))
}

// found is the resource that a path names.
type found struct {
	*state.Standing
	around stack
	roster *roster
}

// resource finds it by its name, or else by its object's id.
func (c *call) resource() (f found, err error) {
	if f.around, err = c.stack(); err != nil {
		return f, err
	}
	if f.roster, err = c.roster(f.around.top); err != nil {
		return f, err
	}
	name := c.r.PathValue("resource")
	for _, at := range f.roster.all {
		if f.around.below(at.Address) == 0 && (at.Address.Name() == name || f.Standing == nil && physicalID(at) == name) {
			f.Standing = at
		}
	}
	if f.Standing == nil {
		return f, notFound("stack %s has no resource %s", f.around.name, name)
	}
	return f, nil
}

func (c *call) attributes(outline *engine.Outline, at *state.Standing) value.Value {
	if outline == nil {
		return value.Map()
	}
	return known(outline.Attributes(c.ctx, at.Address.Name(), c.query["with_attr"]...))
}

func (c *call) showResource() error {
	f, err := c.resource()
	if err != nil {
		return err
	}
	outline, err := c.inspect(f.around)
	if err != nil {
		return err
	}
	body := c.resourceBody(f.roster, f.Standing)
	body["description"], body["attributes"] = "", c.attributes(outline, f.Standing)
	return c.ok(object{"resource": body})
}

func (c *call) showMetadata() error {
	f, err := c.resource()
	if err != nil {
		return err
	}
	outline, err := c.inspect(f.around)
	if err != nil {
		return err
	}
	metadata := value.Map()
	if outline != nil {
		for _, r := range outline.Resources() {
			if r.Address == f.Address {
				metadata = known(r.Metadata)
			}
		}
	}
	if f.Object != nil && !nova.AgentSettings(f.Object.Object).IsZero() {
		offers, err := c.software().Offers(c.ctx, f.Object.ID)
		if err != nil {
			return err
		}
		metadata = forAgent(metadata, f.Object, c.answerable(offers))
	}
	return c.ok(object{"metadata": metadata})
}

func forAgent(metadata value.Value, server *state.Object, offers value.Value) value.Value {
	return metadata.With("os-collect-config", nova.AgentSettings(server.Object)).With("deployments", offers)
}

// answerable shows a writer the URLs at which offers are answered, which allow no more than a token does. Other secrets stay masked.
func (c *call) answerable(offers value.Value) value.Value {
	return offers.Transform(func(offer value.Value) value.Value {
		return offer.With("inputs", offer.Get("inputs").Transform(func(input value.Value) value.Value {
			if c.caller.Writer && input.Get("name").Str() == builtin.SignalInput {
				return input.Reveal()
			}
			return input
		}))
	})
}

// markUnhealthy marks all that a nested stack or a group holds, since only objects can be replaced.
func (c *call) markUnhealthy() error {
	f, err := c.resource()
	if err != nil {
		return err
	}
	body, err := c.body()
	if err != nil {
		return err
	}
	mark := body.Get("mark_unhealthy")
	if mark.Kind() != value.KindBool || body.Without("mark_unhealthy", "resource_status_reason").Len() > 0 {
		return badRequest("the body must have mark_unhealthy, as true or false, and besides that only resource_status_reason")
	}
	event, why := state.Event{Address: f.Address, Type: f.Type, ID: physicalID(f.Standing), Action: state.Check, Outcome: state.Complete}, ""
	if event.Message = "marked healthy"; mark.Bool() {
		why = cmp.Or(body.Get("resource_status_reason").Str(), "marked unhealthy")
		event.Outcome, event.Message = state.Failed, why
	}
	err = c.Store.Amend(c.ctx, f.around.top, func(in *state.Inbox) error {
		if in.Stack.Outcome == state.InProgress {
			return busy(in.Stack)
		}
		if err := engine.CheckReplaceable(in.Stack, f.Address); err != nil && mark.Bool() {
			return forProtection(err)
		}
		for _, at := range f.roster.all {
			if o := at.Object; o != nil && o.Form == state.Plain && o.OnDelete != template.External && f.Address.Holds(at.Address) {
				if err := in.MarkUnhealthy(c.ctx, o, why); err != nil {
					return err
				}
			}
		}
		return in.Note(c.ctx, event)
	})
	if err != nil {
		return err
	}
	return c.ok(json.RawMessage("null"))
}
