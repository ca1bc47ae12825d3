package heat

import (
	"cmp"
	"slices"
	"strings"

	"anneal/internal/engine"
	"anneal/internal/resource"
	"anneal/internal/state"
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
	if err := cmp.Or(err, c.checkResourceFilters()); err != nil {
		return err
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

func (c *call) checkResourceFilters() error {
	filters, options := []string{"action", "name", "physical_resource_id", "status", "type"}, []string{"nested_depth", "with_detail", "with_attr"}
	for key := range c.query {
		if !slices.Contains(filters, key) && !slices.Contains(options, key) {
			return badRequest("resources cannot be filtered by %q, only by %s", key, strings.Join(filters, ", "))
		}
	}
	return nil
}

func (c *call) allowsResource(at *state.Standing) bool {
	return c.allows("type", at.Type) && c.allows("name", at.Address.Name()) && c.allows("physical_resource_id", physicalID(at)) &&
		c.allowsStatus("action", "status", status(at.Action, at.Outcome))
}

// namedResource is the one that a path names.
type namedResource struct {
	*state.Standing
	around stack
	roster *roster
}

// resource finds it by its name, or else by its object's id.
func (c *call) resource() (f namedResource, err error) {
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
