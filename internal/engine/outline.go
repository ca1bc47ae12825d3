package engine

import (
	"context"
	"slices"
	"strings"

	"anneal/internal/resource"
	"anneal/internal/source"
	"anneal/internal/state"
	"anneal/internal/template"
	"anneal/internal/value"
)

// Outline is a top stack, a nested one or a group, as a plan has evaluated it.
// It is for one goroutine, and for the time before the plan is applied.
type Outline struct {
	tree  *tree
	frame *frame
}

// Inspect evaluates a stack's definition against the cloud, for its attributes and
// nested outputs. It takes no lock, waits for nothing, and passes over mistakes.
func (e *Engine) Inspect(ctx context.Context, request Request) (*Outline, error) {
	r, err := e.prepare(ctx, request)
	if err != nil {
		return nil, err
	}
	ctx, cancel := r.withTimeout(ctx)
	defer cancel()
	if err := r.observe(ctx, r.ledger.within("")); err != nil {
		return nil, stopped(ctx, err)
	}
	if outline := r.expand(ctx).outline(); outline != nil {
		return outline, nil
	}
	return nil, r.mistakes
}

func (t *tree) outline() *Outline {
	if t.root == nil {
		return nil
	}
	return &Outline{t, t.root}
}

// scope is one whose mistakes go nowhere: the plan has reported them.
func (o *Outline) scope(ctx context.Context) *scope {
	return &scope{ctx: ctx, tree: o.tree, frame: o.frame, diagnostics: new(source.Diagnostics)}
}

// Template returns nil for a group.
func (o *Outline) Template() *template.Template {
	if owner := o.frame.owner; owner != nil && owner.form == state.Group {
		return nil
	}
	return o.frame.template
}

// Parameter returns a parameter's value, and whether it was given and not left to a default.
func (o *Outline) Parameter(p *template.Parameter) (_ value.Value, given bool) {
	if o.frame.owner == nil {
		return o.frame.parameters[p.Name], !o.tree.given(p).IsNull()
	}
	return o.frame.parameters[p.Name], o.frame.owner.decl.PropertiesSource.Get(p.Name) != nil
}

// Parameters returns the values, in the form of state.Stack's.
func (o *Outline) Parameters() value.Value {
	var entries []value.Entry
	if declared := o.Template(); declared != nil {
		for _, p := range declared.Parameters {
			v, given := o.Parameter(p)
			entries = append(entries, value.Entry{Key: p.Name, Value: value.Null.With("value", v).With("given", value.Bool(given))})
		}
	}
	return value.Map(entries...)
}

// Outputs evaluates the outputs.
func (o *Outline) Outputs(ctx context.Context) value.Value {
	if o.Template() == nil {
		return value.Map()
	}
	return o.scope(ctx).outputs()
}

// Sketch is one resource of an Outline.
type Sketch struct {
	Address resource.Address
	Type    string // as written
	Action  state.Action

	Inputs, Metadata value.Value
	RequiredBy       []string // names in the same stack
	Inner            *Outline // of a nested stack or group
}

// Resources returns those whose condition may hold, in the order written.
func (o *Outline) Resources() []*Sketch {
	var sketches []*Sketch
	byNode := map[*node]*Sketch{}
	for _, n := range o.frame.nodes {
		if n.absent || n.sample || n.temporary {
			continue
		}
		sketch := &Sketch{Address: n.address, Type: n.decl.Type, Action: n.step.action, Inputs: n.step.inputs, Metadata: n.facade.Metadata, RequiredBy: []string{}}
		if n.inner != nil {
			sketch.Inner = &Outline{o.tree, n.inner}
		}
		sketches, byNode[n] = append(sketches, sketch), sketch
	}
	for _, n := range o.frame.nodes {
		for _, needed := range slices.Concat(n.after, n.implied) {
			if sketch := byNode[needed]; sketch != nil && byNode[n] != nil && !slices.Contains(sketch.RequiredBy, n.decl.Name) {
				sketch.RequiredBy = append(sketch.RequiredBy, n.decl.Name)
			}
		}
	}
	return sketches
}

// Attributes returns a resource's usual ones and those named, as a map.
func (o *Outline) Attributes(ctx context.Context, name string, more ...string) value.Value {
	all, _ := o.scope(ctx).Attribute(name, nil) // what cannot be told is unknown
	for _, attribute := range more {
		v, _ := o.scope(ctx).Attribute(name, []value.Value{value.String(attribute)})
		all = all.With(attribute, v)
	}
	if n := o.frame.byName[name]; n != nil && n.form == state.Plain && n.typ.Schema().AnyAttribute {
		return value.Map(append(all.Entries(), n.attributes.Entries()...)...)
	}
	return all
}

// Within returns the nested stack or group at an address, or nil.
func (o *Outline) Within(address resource.Address) *Outline {
	if address == "" {
		return o
	}
	at := o.frame
	for name := range strings.SplitSeq(string(address), resource.Separator) {
		n := at.byName[name]
		if n == nil || n.inner == nil {
			return nil
		}
		at = n.inner
	}
	return &Outline{o.tree, at}
}
