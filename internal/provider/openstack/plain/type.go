// Package plain is the life cycle of every type whose objects are entries of a
// REST collection. A type declares how it differs, and gets a resource.Driver
// that marks what it makes, can be repeated at any point, and writes only what
// the cloud does not hold already.
package plain

import (
	"context"
	"fmt"
	"maps"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"anneal/internal/provider/openstack/api"
	"anneal/internal/resource"
	"anneal/internal/value"
)

// Type declares a type. Only Declared, Collection and Marking are needed.
//
// Each property is sent as the field of its own name, and each attribute is
// read from the field of its own name. An empty string counts as unset, and the
// keys of a value_specs property are sent as fields.
type Type struct {
	Declared   resource.Schema
	Collection api.Collection
	Parent     string // the property that holds the parent's id, in a nested collection
	Marking    Marking

	Rename map[string]string // the field for a property, or for a key within one
	Reset  map[string]any    // what returns a field to the cloud's default, if not null
	Unsent []string          // properties that a hook sees to

	// Features are what the type and its properties need besides the service.
	Features []Feature

	// AlsoTakes is what an object counts for in quotas other than its collection's.
	AlsoTakes func(inputs value.Value) resource.Amounts

	// Shape adjusts the fields that describe the whole object.
	Shape func(inputs, fields value.Value) value.Value

	// Amend adjusts the fields of an update, in view of the object as it is.
	Amend func(ctx context.Context, edit Edit) (fields value.Value, err error)

	// FollowUps are the further calls that some properties need, by property.
	FollowUps map[string]FollowUp

	// Related computes the attributes that are not fields of the object. Many run
	// at once, so one that needs another object gets it with Collection.Observe.
	Related map[string]Relation

	// Queue runs a write when it is the object's turn.
	Queue func(ctx context.Context, obj resource.Object, write func() error) error

	// Blockers names what keeps an object from being deleted.
	Blockers func(ctx context.Context, current value.Value) ([]string, error)

	// Casualties names what others have made that the service would delete along
	// with an object. While there is any, anneal does not ask for the delete.
	Casualties func(ctx context.Context, obj resource.Object, current value.Value) ([]string, error)

	// Auditing is what the declarations do not tell of finding and repairing drift.
	Auditing Auditing

	// Lingers is set if an object outlives the reply to its DELETE.
	Lingers bool
}

// FollowUp brings one property about, given the object as it is, and reports
// whether that took a write.
type FollowUp func(ctx context.Context, obj resource.Object, current value.Value) (wrote bool, err error)

// Relation computes an attribute, given the object as it is.
type Relation func(ctx context.Context, obj resource.Object, current value.Value) (value.Value, error)

// Schema returns the declared schema.
func (t *Type) Schema() *resource.Schema { return &t.Declared }

func (t *Type) collection(obj resource.Object) api.Collection {
	return t.Collection.Under(obj.Inputs.Get(t.Parent).Str())
}

func (t *Type) write(ctx context.Context, obj resource.Object, write func() error) error {
	if t.Queue == nil {
		return write()
	}
	return t.Queue(ctx, obj, write)
}

// Create sends the creating request, with the marker in it.
func (t *Type) Create(ctx context.Context, obj resource.Object) (id string, err error) {
	err = t.write(ctx, obj, func() (err error) {
		id, err = t.collection(obj).Create(ctx, t.Collection.Wrap(t.fields(obj)))
		return err
	})
	return id, err
}

// Find looks for the marker.
func (t *Type) Find(ctx context.Context, obj resource.Object) (string, error) {
	if obj.Marker == "" {
		return "", nil
	}
	objects, err := t.collection(obj).List(ctx, t.Marking.Query(obj, t.Collection.Session.ProjectID))
	for _, object := range objects {
		if t.Marking.Of(object) == obj.Marker {
			return t.Collection.ID(object), nil
		}
	}
	return "", err
}

// Survey lists the project's objects whose marker names the stack.
func (t *Type) Survey(ctx context.Context, stack string) ([]string, error) {
	collections := []api.Collection{t.Collection}
	if parent := t.Collection.Parent; parent != nil {
		parents, err := parent.Own(ctx)
		if err != nil {
			return nil, err
		}
		collections = nil
		for _, object := range parents {
			collections = append(collections, t.Collection.Under(parent.ID(object)))
		}
	}
	var ids []string
	for _, collection := range collections {
		objects, err := collection.Own(ctx)
		if err != nil {
			return nil, err
		}
		for _, object := range objects {
			if t.Marking.Of(object).Names(stack) {
				ids = append(ids, collection.ID(object))
			}
		}
	}
	return ids, nil
}

// Finish waits for the object and makes its follow-up calls.
func (t *Type) Finish(ctx context.Context, obj resource.Object) (_ value.Value, err error) {
	current := t.Collection.Newborn(obj.ID)
	if current.IsNull() || Pending(t.Collection, current) != "" || t.broken(current) != "" {
		if current, err = t.ready(ctx, obj); err != nil {
			return value.Null, err
		}
	}
	return t.followUp(ctx, obj, current, obj.Inputs.Keys())
}

// Update sends the changed properties that differ from what the cloud holds.
func (t *Type) Update(ctx context.Context, obj resource.Object, change resource.Change) (value.Value, error) {
	current, err := t.ready(ctx, obj)
	if err != nil {
		return value.Null, err
	}
	if change, err = t.restore(ctx, obj, change, current); err != nil {
		return value.Null, err
	}
	obj = WithOthers(obj, change, "tags", t.Marking.Strip(current).Get("tags"))
	fields, err := t.changedFields(ctx, Edit{Object: obj, Change: change, Current: current})
	if err != nil {
		return value.Null, err
	}
	if fields.Len() > 0 {
		if t.Collection.Updates == api.PutWhole {
			fields = value.Map(append(current.Entries(), fields.Entries()...)...)
		}
		if err := t.write(ctx, obj, func() error { return t.collection(obj).Update(ctx, obj.ID, fields) }); err != nil {
			return value.Null, err
		}
		if current, err = t.ready(ctx, obj); err != nil {
			return value.Null, err
		}
	}
	return t.followUp(ctx, obj, current, change.Properties)
}

func (t *Type) followUp(ctx context.Context, obj resource.Object, current value.Value, properties []string) (value.Value, error) {
	for _, property := range properties {
		step := t.FollowUps[property]
		if step == nil {
			continue
		}
		wrote, err := step(ctx, obj, current)
		if err == nil && wrote {
			current, err = t.ready(ctx, obj)
		}
		if err != nil {
			return value.Null, err
		}
	}
	return t.attributes(ctx, obj, current)
}

// Pending says what an object in the middle of a change is waited for, or "".
func Pending(c api.Collection, object value.Value) string {
	if status := c.Status(object); status == "BUILD" || strings.HasPrefix(status, "PENDING") {
		return c.ToLeave(status)
	}
	return ""
}

func (t *Type) broken(object value.Value) string {
	if t.Collection.Status(object) == "ERROR" {
		return fmt.Sprintf("%s has the %s in state ERROR", t.Collection.Service.Name, t.Collection.Noun)
	}
	return ""
}

func (t *Type) ready(ctx context.Context, obj resource.Object) (value.Value, error) {
	current, err := t.collection(obj).Await(ctx, obj.ID, func(object value.Value) string { return Pending(t.Collection, object) })
	switch {
	case err != nil:
		return value.Null, err
	case current.IsNull():
		return value.Null, t.Collection.Vanished(obj.ID)
	case t.broken(current) != "":
		return value.Null, fmt.Errorf("%s (id %s): the next run replaces it", t.broken(current), obj.ID)
	default:
		return current, nil
	}
}

// getAll returns the objects that exist, by id, with a list call for each parent.
func (t *Type) getAll(ctx context.Context, objs []resource.Object) (map[string]value.Value, error) {
	families := map[string][]resource.Object{}
	for _, obj := range objs {
		parent := obj.Inputs.Get(t.Parent).Str()
		families[parent] = append(families[parent], obj)
	}
	found := map[string]value.Value{}
	for parent, family := range families {
		objects, err := t.Collection.Under(parent).GetAll(ctx, IDs(family))
		if err != nil {
			return nil, err
		}
		maps.Copy(found, objects)
	}
	return found, nil
}

// Read observes the objects.
func (t *Type) Read(ctx context.Context, objs []resource.Object) (map[string]resource.Observation, error) {
	found, err := t.getAll(ctx, objs)
	if err != nil {
		return nil, err
	}
	return ObserveAll(objs, found, func(obj resource.Object, current value.Value) (resource.Observation, error) {
		attributes, err := t.attributes(ctx, obj, current)
		return resource.Observation{Attributes: attributes, Broken: t.broken(current), Leaving: t.Collection.Status(current) == "PENDING_DELETE"}, err
	})
}

// ObserveAll describes the objects that were found. It takes all at once, so
// that their looks at related objects share requests.
func ObserveAll(objs []resource.Object, found map[string]value.Value,
	observe func(obj resource.Object, current value.Value) (resource.Observation, error),
) (map[string]resource.Observation, error) {
	var mu sync.Mutex
	var group errgroup.Group
	observations := map[string]resource.Observation{}
	for _, obj := range objs {
		if current, ok := found[obj.ID]; ok {
			group.Go(func() error {
				observation, err := observe(obj, current)
				mu.Lock()
				defer mu.Unlock()
				observations[obj.ID] = observation
				return err
			})
		}
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return observations, nil
}

// IDs returns the id of each object.
func IDs(objs []resource.Object) []string {
	ids := make([]string, len(objs))
	for i, obj := range objs {
		ids[i] = obj.ID
	}
	return ids
}

func (t *Type) attributes(ctx context.Context, obj resource.Object, current value.Value) (value.Value, error) {
	current = t.Marking.Strip(current)
	entries := make([]value.Entry, len(t.Declared.Attributes))
	for i, declared := range t.Declared.Attributes {
		attribute := current.Get(declared.Name)
		if declared.Name == resource.Show {
			attribute = current
		} else if related := t.Related[declared.Name]; related != nil {
			var err error
			if attribute, err = related(ctx, obj, current); err != nil {
				return value.Null, err
			}
		}
		entries[i] = value.Entry{Key: declared.Name, Value: attribute}
	}
	return value.Map(entries...), nil
}
