package plain

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"anneal/internal/provider/aws/api"
	"anneal/internal/resource"
	"anneal/internal/value"
)

// readAtOnce is within the 200 values that an EC2 filter takes.
const readAtOnce = 100

// Read implements resource.Driver.
func (d *Driver[T]) Read(ctx context.Context, objs []resource.Object) (map[string]resource.Observation, error) {
	standing, err := d.standing(ctx, objs)
	seen := map[string]resource.Observation{}
	for _, obj := range objs {
		if current, exists := standing[obj.ID]; exists {
			seen[obj.ID] = d.observation(obj, current)
		}
	}
	return seen, err
}

// standing returns what each of the objects that exist is now, by id.
func (d *Driver[T]) standing(ctx context.Context, objs []resource.Object) (map[string]T, error) {
	seen := map[string]T{}
	err := d.cloud.Await(ctx, "new objects to become visible", func() (bool, error) {
		asked := time.Now()
		found, err := d.list(ctx, objs)
		objs = slices.DeleteFunc(slices.Clone(objs), func(obj resource.Object) bool {
			current, listed := found[obj.ID]
			if listed && d.stands(obj, current) {
				seen[obj.ID] = current
			}
			return listed && d.owns(obj, current) || !d.mayBeUnseen(obj, asked)
		})
		return len(objs) == 0, err
	})
	return seen, err
}

// mayBeUnseen reports whether the object, or its marker, was too new for a read to be sure of.
func (d *Driver[T]) mayBeUnseen(obj resource.Object, asked time.Time) bool {
	if made, ok := d.made.Load(obj.ID); ok && asked.Sub(made.(time.Time)) < d.cloud.Lag {
		return true
	}
	return asked.Sub(obj.CreatedAt).Abs() < d.cloud.Lag
}

func (d *Driver[T]) list(ctx context.Context, objs []resource.Object) (map[string]T, error) {
	all := map[string]T{}
	for chunk := range slices.Chunk(slices.Clone(objs), readAtOnce) {
		for i := range chunk {
			chunk[i] = d.declared.Name.fill(chunk[i])
		}
		found, err := d.declared.Read(ctx, chunk)
		if err != nil {
			return nil, err
		}
		maps.Copy(all, found)
	}
	return all, nil
}

func (d *Driver[T]) state(current T) (Phase, string) {
	if d.declared.State == nil {
		return Ready, ""
	}
	return d.declared.State(current)
}

func (d *Driver[T]) isSound(current T) bool {
	phase, _ := d.state(current)
	return phase == Ready || phase == Pending
}

// stands reports whether what is listed under an object's id is that object, and not yet gone.
func (d *Driver[T]) stands(obj resource.Object, current T) bool {
	phase, _ := d.state(current)
	return phase != Gone && d.owns(obj, current)
}

func (d *Driver[T]) owns(obj resource.Object, current T) bool {
	return d.declared.Owns == nil || d.declared.Owns(d.declared.Name.fill(obj), current)
}

func (d *Driver[T]) observation(obj resource.Object, current T) resource.Observation {
	phase, why := d.state(current)
	seen := resource.Observation{Attributes: value.Map(), Leaving: phase == Leaving}
	if phase == Broken {
		seen.Broken = why
	}
	if d.declared.Describe != nil {
		seen.Attributes = api.ValueOf(d.declared.Describe(d.declared.Name.fill(obj), current))
	}
	return seen
}

// Look returns what an object is now, and whether it exists.
func (d *Driver[T]) Look(ctx context.Context, obj resource.Object) (current T, exists bool, err error) {
	err = d.cloud.Await(ctx, "it to become visible", func() (bool, error) {
		asked := time.Now()
		var listed bool
		current, listed, err = d.watcher.see(ctx, obj)
		exists = listed && d.stands(obj, current)
		return listed && d.owns(obj, current) || !d.mayBeUnseen(obj, asked), err
	})
	return current, exists, err
}

// IDs returns the objects' ids.
func IDs(objs []resource.Object) []string {
	ids := make([]string, len(objs))
	for i, obj := range objs {
		ids[i] = obj.ID
	}
	return ids
}

// Distinct returns each text that a property has among the objects, once.
func Distinct(objs []resource.Object, property string) []string {
	texts := make([]string, len(objs))
	for i, obj := range objs {
		texts[i] = obj.Inputs.Get(property).Str()
	}
	slices.Sort(texts)
	return slices.Compact(texts)
}

// Index returns items by their ids.
func Index[T any](items []T, id func(T) *string) map[string]T {
	index := make(map[string]T, len(items))
	for _, item := range items {
		if key := id(item); key != nil {
			index[*key] = item
		}
	}
	return index
}

// OneByOne is the Read of a type that AWS lists in no useful way. get returns nil,
// or a not-found error, for an object that does not exist.
func OneByOne[T any](get func(context.Context, resource.Object) (*T, error)) func(context.Context, []resource.Object) (map[string]T, error) {
	return func(ctx context.Context, objs []resource.Object) (map[string]T, error) {
		var mu sync.Mutex
		found := map[string]T{}
		group, ctx := errgroup.WithContext(ctx)
		for _, obj := range objs {
			group.Go(func() error {
				current, err := get(ctx, obj)
				if current != nil && err == nil {
					mu.Lock()
					defer mu.Unlock()
					found[obj.ID] = *current
				}
				return api.IgnoringNotFound(err)
			})
		}
		err := group.Wait()
		return found, err
	}
}
