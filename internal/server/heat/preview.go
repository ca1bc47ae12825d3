package heat

import (
	"slices"

	"anneal/internal/engine"
	"anneal/internal/resource"
	"anneal/internal/state"
	"anneal/internal/value"
)

// unmade is the id that Heat's API gives a stack in a preview.
const unmade = "None"

func (c *call) previewStack() error {
	p, err := c.proposeNew()
	if err != nil {
		return err
	}
	top := &state.Stack{ID: unmade, Name: p.name, Settings: p.settings}
	body := c.detail(summary{stack: topOf(top), description: p.plan.Outline.Template().Description}, p.plan.Outline.Parameters())
	delete(body, "stack_status")
	delete(body, "stack_status_reason")
	body["resources"] = c.sketches(topOf(top), p.plan.Outline)
	return c.ok(object{"stack": body})
}

// sketches lists an outline's resources, with a list in the place of each nested stack.
func (c *call) sketches(s stack, outline *engine.Outline) []any {
	return each(outline.Resources(), func(r *engine.Sketch) any {
		if r.Inner != nil {
			return c.sketches(unmadeIn(s, r.Address), r.Inner)
		}
		return c.sketch(s, r, outline.Attributes(c.ctx, r.Address.Name()))
	})
}

func unmadeIn(s stack, address resource.Address) stack {
	return stack{s.top, address, unmade, s.name + "-" + address.Name()}
}

func (c *call) sketch(s stack, r *engine.Sketch, attributes value.Value) object {
	identity := func(path string) object {
		return object{"tenant": c.caller.Project, "stack_name": s.name, "stack_id": s.id, "path": path}
	}
	body := object{
		"resource_name": r.Address.Name(), "resource_type": r.Type, "stack_name": s.name, "required_by": r.RequiredBy,
		"resource_action": "INIT", "resource_status": "COMPLETE", "resource_status_reason": "", "physical_resource_id": "", "description": "",
		"creation_time": nil, "updated_time": nil, "resource_identity": identity("/resources/" + r.Address.Name()), "stack_identity": identity(""),
		"properties": known(r.Inputs), "metadata": known(r.Metadata), "attributes": known(attributes),
	}
	if s.nested() {
		body["parent_resource"] = s.address.Name()
	}
	return body
}

// known returns a map with null for what cannot be told yet.
func known(entries value.Value) value.Value {
	var settle func(value.Value) value.Value
	settle = func(v value.Value) value.Value {
		if v.IsUnknown() {
			return value.Null
		}
		return v.Transform(settle)
	}
	return settle(value.Map(entries.Entries()...))
}

var changeKinds = map[state.Action]string{
	"": "unchanged", state.Create: "added", state.Update: "updated", state.Replace: "replaced", state.Delete: "deleted",
}

func (c *call) previewUpdate() error {
	top, err := c.topStack()
	if err != nil {
		return err
	}
	p, _, err := c.proposeUpdate(top)
	if err != nil {
		return err
	}
	changes, deep := map[string][]object{}, c.flag("show_nested", false)
	for _, kind := range changeKinds {
		changes[kind] = []object{}
	}
	touched := map[resource.Address]bool{}
	for _, change := range p.plan.Changes {
		for ancestor := range change.Address.Ancestors() {
			touched[ancestor] = true
		}
		if change.Action == state.Delete && !change.Temporary && (deep || change.Address.Parent() == "") {
			body := c.sketch(stackAround(topOf(top), change.Address), &engine.Sketch{Address: change.Address, Type: change.Type, RequiredBy: []string{}}, value.Null)
			body["physical_resource_id"] = change.ID
			changes["deleted"] = append(changes["deleted"], body)
		}
	}
	for queue := []*engine.Outline{p.plan.Outline}; len(queue) > 0; queue = queue[1:] {
		for _, r := range queue[0].Resources() {
			kind := changeKinds[r.Action]
			if r.Action == "" && touched[r.Address] {
				kind = "updated"
			}
			changes[kind] = append(changes[kind], c.sketch(stackAround(topOf(top), r.Address), r, value.Null))
			if deep && r.Inner != nil {
				queue = append(queue, r.Inner)
			}
		}
	}
	return c.ok(object{"resource_changes": changes})
}

// stackAround names the stack that a resource is in, for a preview.
func stackAround(top stack, address resource.Address) stack {
	for _, ancestor := range slices.Backward(slices.Collect(address.Ancestors())) {
		top = unmadeIn(top, ancestor)
	}
	return top
}
