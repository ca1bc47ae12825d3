package check

import (
	"slices"
	"sync"

	"anneal/internal/engine"
	"anneal/internal/state"
	"anneal/internal/value"
)

// change is a plan in the terms of a model, where a new object's id is its address.
type change struct {
	plan   *engine.Plan
	stacks func() ([]Stack, error) // as stored before the run; most plans never need them
	stake  stake

	resources   []planned
	byReference map[any]planned
}

type planned struct {
	engine.Planned
	id string
}

// fresh reports whether the resource gets an object that the cloud does not hold yet.
func (r planned) fresh() bool { return r.id == string(r.Address) && r.Action != "" }

func newChange(plan *engine.Plan, stacks func() ([]Stack, error)) *change {
	c := &change{plan: plan, stacks: sync.OnceValues(stacks), byReference: map[any]planned{}}
	for _, p := range plan.Resources {
		r := planned{p, p.Reference.Str()}
		if r.id == "" {
			r.id = string(p.Address)
		}
		c.resources = append(c.resources, r)
		if _, taken := c.byReference[p.Reference.Identity()]; !taken && p.Reference.Identity() != nil {
			c.byReference[p.Reference.Identity()] = r
		}
	}
	return c
}

// id returns the object that an input names, or "" if that is not known yet.
func (c *change) id(reference value.Value) string {
	if r, found := c.byReference[reference.Identity()]; found {
		return r.id
	}
	return reference.Str()
}

// ids is id for a list. One that is not known yet counts as one unknown item.
func (c *change) ids(references value.Value) (ids []string) {
	if references.IsUnknown() {
		return []string{""}
	}
	for _, reference := range references.Items() {
		ids = append(ids, c.id(reference))
	}
	return ids
}

func (c *change) ofType(types ...string) []planned {
	return where(c.resources, func(r planned) bool { return slices.Contains(types, r.Type) })
}

// changing returns the resources of some types that the run makes, updates or replaces.
func (c *change) changing(types ...string) []planned {
	return where(c.ofType(types...), func(r planned) bool { return r.Action != "" })
}

func (c *change) objects() []Object {
	objects := make([]Object, len(c.resources))
	for i, r := range c.resources {
		objects[i] = Object{Address: r.Address, Type: r.Type, ID: r.Reference.Str(), Inputs: r.Inputs}
		if r.fresh() {
			objects[i].ID = r.id
		}
	}
	return objects
}

// leaving returns the stored objects that the run removes from the cloud.
func (c *change) leaving() []Object {
	type key struct{ address, id string }
	doomed := map[key]bool{}
	for _, ch := range c.plan.Changes {
		if (ch.Action == state.Delete || ch.Action == state.Replace) && !ch.Retained {
			doomed[key{string(ch.Address), ch.ID}] = true
		}
	}
	if len(doomed) == 0 {
		return nil
	}
	stacks, _ := c.stacks() // Foresee gives up if they cannot be read
	return where(objectsOf(c.plan.Stack, stacks), func(o Object) bool { return doomed[key{string(o.Address), o.ID}] })
}

func (c *change) removes(types ...string) bool {
	return slices.ContainsFunc(c.leaving(), func(o Object) bool { return slices.Contains(types, o.Type) })
}

// first returns the first of the values that is set.
func first(values ...value.Value) value.Value {
	for _, v := range values {
		if !v.IsZero() {
			return v
		}
	}
	return value.Null
}
