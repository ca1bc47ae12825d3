package plain

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"anneal/internal/resource"
	"anneal/internal/value"
)

// invisibleFor is how many Lags an object that was made may fail to show, before it counts as gone.
const invisibleFor = 12

var errVanished = errors.New("it has vanished from the cloud; run up again to make another")

// Prepare implements resource.Preparer. Many of AWS's creates would overwrite or
// return whatever has the name already.
func (d *Driver[T]) Prepare(ctx context.Context, obj resource.Object) (value.Value, error) {
	name := d.declared.Name
	if d.declared.Occupant == nil || name.Property != "" && obj.Inputs.Get(name.Property).IsZero() {
		return value.Null, nil
	}
	start := time.Now()
	return value.Null, d.cloud.Await(ctx, "its place to be free", func() (bool, error) {
		id, err := d.declared.Occupant(ctx, obj)
		if id != "" && time.Since(start) > d.cloud.Lag { // until then it may be one that was just deleted
			return false, fmt.Errorf("%s exists already, and is not this stack's; delete it, or give this one another name or place", id)
		}
		return id == "", err
	})
}

// Create implements resource.Driver.
func (d *Driver[T]) Create(ctx context.Context, obj resource.Object) (string, error) {
	id, err := d.declared.Create(ctx, d.declared.Name.fill(obj))
	if err == nil {
		d.made.Store(id, time.Now())
	}
	return id, err
}

// Find implements resource.Driver.
func (d *Driver[T]) Find(ctx context.Context, obj resource.Object) (id string, err error) {
	obj = d.declared.Name.fill(obj)
	if d.declared.Find != nil {
		return d.declared.Find(ctx, obj)
	}
	if obj.ID, err = d.declared.Occupant(ctx, obj); obj.ID == "" || err != nil {
		return "", err
	}
	if _, ours, err := d.Look(ctx, obj); !ours || err != nil {
		return "", err
	}
	return obj.ID, nil
}

// Survey implements resource.Surveyor.
func (d *Driver[T]) Survey(ctx context.Context, stack string) ([]string, error) {
	if d.declared.Survey == nil {
		return nil, nil
	}
	return d.declared.Survey(ctx, stack)
}

// Finish implements resource.Driver.
func (d *Driver[T]) Finish(ctx context.Context, obj resource.Object) (value.Value, error) {
	e := Edit[T]{Object: d.declared.Name.fill(obj)}
	for _, p := range d.declared.Properties {
		if v := e.Inputs.Get(p.Name); !v.IsNull() && !value.Equal(v, value.Of(p.Default)) {
			e.changed = append(e.changed, p.Name)
		}
	}
	steps := slices.DeleteFunc(slices.Clone(d.declared.Steps), func(step Step[T]) bool { return !step.AfterCreate || !e.Changed(step.Properties...) })
	if tags := d.declared.Tags; tags != nil && tags.AfterCreate {
		steps = slices.Insert(steps, 0, tags.step())
	}
	return d.take(ctx, e, steps)
}

// take takes the steps, each on an object that is ready, and returns its attributes.
func (d *Driver[T]) take(ctx context.Context, e Edit[T], steps []Step[T]) (value.Value, error) {
	for _, step := range steps {
		err := d.cloud.Repeat(ctx, func() (err error) {
			if e.Current, err = d.awaitReady(ctx, e.Object); err != nil {
				return err
			}
			return step.Apply(ctx, e)
		})
		if err != nil {
			return value.Null, err
		}
	}
	current, err := d.awaitReady(ctx, e.Object)
	if err != nil {
		return value.Null, err
	}
	return d.observation(e.Object, current).Attributes, nil
}

func (d *Driver[T]) awaitReady(ctx context.Context, obj resource.Object) (T, error) {
	for pace, lastSeen := d.cloud.Pace(), time.Now(); ; {
		current, listed, err := d.watcher.see(ctx, obj)
		if err != nil {
			return current, err
		}
		phase, awaiting := Pending, "it to become visible"
		if listed {
			var why string
			if phase, why = d.state(current); phase != Ready && phase != Pending {
				return current, fmt.Errorf("it is %s", why)
			}
			awaiting = "it to be ready; it is " + why
		}
		switch {
		case listed && !d.stands(obj, current): // the tags that prove it ours may show later than it does
			awaiting = "its marker to become visible"
		case phase == Ready:
			return current, nil
		case listed:
			lastSeen = time.Now()
		}
		if time.Since(lastSeen) > invisibleFor*d.cloud.Lag {
			return current, errVanished
		}
		resource.Waiting(ctx, awaiting)
		if err := pace.Wait(ctx); err != nil {
			return current, err
		}
	}
}
