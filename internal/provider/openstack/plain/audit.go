package plain

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"anneal/internal/provider/openstack/api"
	"anneal/internal/resource"
	"anneal/internal/value"
)

// Auditing is what a type's audit needs besides its declarations.
//
// With none, each property that is sent, and that an update can change, is compared with its field.
type Auditing struct {
	Mutable  []string // properties that replace an object, though the cloud can change them in place
	Empty    []string // properties that the cloud leaves empty when they are not given
	Unread   []string // properties that others may change, and that are not compared
	Probes   map[string]Probe
	Restores map[string]Restore
}

// Probe compares a property in a way of its own.
type Probe func(ctx context.Context, a *Audit) error

// Restore repairs a property that no update sends.
type Restore func(ctx context.Context, obj resource.Object, current value.Value) error

// Audit is the comparison of one object with its inputs.
type Audit struct {
	resource.Object
	Current value.Value       // the object as the cloud has it
	Stack   []resource.Object // all of the stack's objects
	Drifts  []resource.Drift
}

// Note keeps a drift, unless what was found is what is wanted.
func (a *Audit) Note(drift resource.Drift) {
	if drift.Wanted.IsNull() {
		drift.Wanted = a.Inputs.Get(drift.Property)
	}
	if !value.Equal(drift.Found, drift.Wanted) {
		a.Drifts = append(a.Drifts, drift)
	}
}

// Compare notes how what the cloud holds departs from what is wanted. An update puts that back.
func (a *Audit) Compare(property string, wanted, held value.Value) {
	if found := Align(wanted, held); !value.Equal(found, wanted) {
		a.Drifts = append(a.Drifts, resource.Drift{Property: property, Wanted: wanted, Found: found, InPlace: true})
	}
}

// CompareGiven is Compare with the input, if there is one.
func (a *Audit) CompareGiven(property string, held value.Value) {
	if wanted := a.Inputs.Get(property); !isBlank(wanted) {
		a.Compare(property, wanted, held)
	}
}

// CompareTags leaves others' tags out.
func (a *Audit) CompareTags(held value.Value) {
	wanted := TagSet(a.Inputs.Get("tags"))
	a.Compare("tags", wanted, Among(wanted, held))
}

// CompareSpecs compares those of the value_specs that the cloud shows.
func (a *Audit) CompareSpecs(held value.Value) {
	a.CompareGiven(ValueSpecs, value.Map(append(a.Inputs.Get(ValueSpecs).Entries(), held.Entries()...)...))
}

// GiveUp says why the drift of some properties, or with none named of all, cannot be repaired.
func (a *Audit) GiveUp(why string, properties ...string) {
	for i, drift := range a.Drifts {
		if len(properties) == 0 || slices.Contains(properties, drift.Property) {
			a.Drifts[i].Irreparable = why
		}
	}
}

// AuditAll compares the objects that were found. It takes all at once, so that
// their looks at related objects share requests.
func AuditAll(ctx context.Context, objs, stack []resource.Object, found map[string]value.Value, compare Probe) (map[string][]resource.Drift, error) {
	var mu sync.Mutex
	drifts := map[string][]resource.Drift{}
	group, ctx := errgroup.WithContext(ctx)
	for _, obj := range objs {
		if current, exists := found[obj.ID]; exists {
			group.Go(func() error {
				a := &Audit{Object: obj, Current: current, Stack: stack}
				err := compare(ctx, a)
				mu.Lock()
				defer mu.Unlock()
				drifts[obj.ID] = a.Drifts
				return err
			})
		}
	}
	return drifts, group.Wait()
}

// AuditImports is the audit of objects that never change: only one that another made can differ from its inputs.
func AuditImports(ctx context.Context, c api.Collection, objs []resource.Object, compare func(*Audit)) (map[string][]resource.Drift, error) {
	objs = slices.DeleteFunc(slices.Clone(objs), func(obj resource.Object) bool { return !obj.Importing })
	found, err := c.GetAll(ctx, IDs(objs))
	if err != nil {
		return nil, err
	}
	return AuditAll(ctx, objs, nil, found, func(_ context.Context, a *Audit) error { compare(a); return nil })
}

// Audit compares the objects with their inputs, with a list call for each parent.
func (t *Type) Audit(ctx context.Context, objs, stack []resource.Object) (map[string][]resource.Drift, error) {
	found, err := t.getAll(ctx, objs)
	if err != nil {
		return nil, err
	}
	return AuditAll(ctx, objs, stack, found, t.Compare)
}

// Unaudited names the properties that Audit leaves out.
func (t *Type) Unaudited() []string { return t.Auditing.Unread }

// Compare audits an object that has been read.
func (t *Type) Compare(ctx context.Context, a *Audit) error {
	sent, held := t.Marking.Strip(t.fields(a.Object)), t.Marking.Strip(a.Current)
	for i, p := range t.Declared.Properties {
		field, probe := t.fieldFor(p.Name), t.Auditing.Probes[p.Name]
		switch {
		case probe != nil:
			if err := probe(ctx, a); err != nil {
				return err
			}
		case p.OnChange == resource.Replace && !a.Importing && !slices.Contains(t.Auditing.Mutable, p.Name):
		case p.Name == t.Parent:
			if err := t.checkParent(ctx, a.Object); err != nil {
				return err
			}
		case p.Name == "tags":
			a.CompareTags(held.Get("tags"))
		case p.Name == ValueSpecs:
			a.CompareSpecs(held)
		case p.Name == "name" && a.Adopted && a.Inputs.Get("name").IsNull():
			a.CompareInheritedName(held.Get("name"), longestName)
		case !held.Has(field) || a.Inputs.Get(ValueSpecs).Has(field):
		case slices.Contains(t.Auditing.Empty, p.Name) || sent.Has(field) && (a.Inputs.Has(p.Name) || !sent.Get(field).IsZero()):
			declared := &t.Declared.Properties[i]
			a.Compare(p.Name, t.untranslate(declared, sent.Get(field)), t.untranslate(declared, held.Get(field)))
		}
	}
	if why := t.broken(a.Current); why != "" {
		a.GiveUp(why + ", in which it takes no change")
	}
	return nil
}

// checkParent looks for the object in its parent's list, since Neutron and Octavia show a rule under any policy.
func (t *Type) checkParent(ctx context.Context, obj resource.Object) error {
	children, err := t.collection(obj).List(ctx, nil)
	if err != nil || slices.ContainsFunc(children, func(child value.Value) bool { return t.Collection.ID(child) == obj.ID }) {
		return err
	}
	return fmt.Errorf("%s %s is not in %s %s: set %q to the one that has it",
		t.Collection.Noun, obj.ID, t.Collection.Parent.Noun, obj.Inputs.Get(t.Parent), t.Parent)
}

// CompareInheritedName is for an adopted object that its template does not name. Its maker may have left it nameless.
func (a *Audit) CompareInheritedName(held value.Value, limit int) {
	if a.Name != "" && !isBlank(held) && held.Str() != a.Name {
		a.Compare("name", value.String(Shorten(a.Name, limit)), held)
	}
}

// untranslate says a field in the template's words.
func (t *Type) untranslate(p *resource.Property, v value.Value) value.Value {
	switch {
	case p.Items != nil:
		return v.Transform(func(item value.Value) value.Value { return t.untranslate(p.Items, item) })
	case p.Fields == nil || v.Kind() != value.KindMap:
		return v
	}
	var entries []value.Entry
	for i, field := range p.Fields {
		if item := v.Get(t.fieldFor(field.Name)); !isBlank(item) {
			entries = append(entries, value.Entry{Key: field.Name, Value: t.untranslate(&p.Fields[i], item)})
		}
	}
	return value.Map(entries...)
}

// restore makes the repairs that no update sends, and returns the rest of the change.
func (t *Type) restore(ctx context.Context, obj resource.Object, change resource.Change, current value.Value) (resource.Change, error) {
	for _, property := range slices.Sorted(maps.Keys(t.Auditing.Restores)) {
		if slices.Contains(change.Repairs, property) {
			if err := t.Auditing.Restores[property](ctx, obj, current); err != nil {
				return change, err
			}
			change.Properties = slices.DeleteFunc(slices.Clone(change.Properties), func(other string) bool { return other == property })
		}
	}
	return change, nil
}

// WithOthers adds to a property that is being repaired the tags or keys that others have put beside ours.
func WithOthers(obj resource.Object, change resource.Change, property string, held value.Value) resource.Object {
	switch ours := obj.Inputs.Get(property); {
	case !slices.Contains(change.Repairs, property):
	case ours.Kind() == value.KindMap:
		obj.Inputs = obj.Inputs.With(property, value.Map(append(held.Entries(), ours.Entries()...)...))
	default:
		obj.Inputs = obj.Inputs.With(property, TagSet(value.List(append(held.Items(), ours.Items()...)...)))
	}
	return obj
}
