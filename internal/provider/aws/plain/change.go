package plain

import (
	"context"
	"slices"
	"time"

	"anneal/internal/provider/aws/api"
	"anneal/internal/resource"
	"anneal/internal/value"
)

// Reserve implements resource.Reserver. It keeps what an update is about to try,
// so that if it fails, a later one can take back the tags and rules that it added.
func (d *Driver[T]) Reserve(_ context.Context, obj resource.Object, change resource.Change) (value.Value, error) {
	tried, attempt := obj.Private.Items(), api.Pick(obj.Inputs, change.Properties...)
	if !slices.ContainsFunc(tried, func(other value.Value) bool { return value.Equal(other, attempt) }) {
		tried = append(tried, attempt)
	}
	return value.List(tried...), nil
}

// Update implements resource.Driver.
func (d *Driver[T]) Update(ctx context.Context, obj resource.Object, change resource.Change) (value.Value, error) {
	e := Edit[T]{Object: d.declared.Name.fill(obj), changed: change.Properties, earlier: append([]value.Value{change.Before}, obj.Private.Items()...)}
	return d.take(ctx, e, slices.DeleteFunc(slices.Clone(d.declared.Steps), func(step Step[T]) bool { return !e.Changed(step.Properties...) }))
}

// Delete implements resource.Driver.
func (d *Driver[T]) Delete(ctx context.Context, obj resource.Object) error {
	if obj.ID == "" {
		return nil
	}
	e := Edit[T]{Object: d.declared.Name.fill(obj), earlier: obj.Private.Items()}
	return d.cloud.Repeat(ctx, func() error {
		current, exists, err := d.Look(ctx, obj)
		if !exists || err != nil {
			return err
		}
		e.Current = current
		return d.seeOut(ctx, e)
	})
}

// seeOut deletes an object and waits until it is gone. Word that it was not found
// may come from a server that has yet to hear of it, so then the delete is sent again.
func (d *Driver[T]) seeOut(ctx context.Context, e Edit[T]) error {
	phase, _ := d.state(e.Current)
	accepted, start := phase == Leaving, time.Now()
	return d.cloud.Await(ctx, "it to be deleted", func() (bool, error) {
		if !accepted {
			err := d.declared.Delete(ctx, e)
			if accepted = err == nil; !accepted && (!api.IsNotFound(err) || time.Since(start) > invisibleFor*d.cloud.Lag) {
				return false, err
			}
		}
		current, listed, err := d.watcher.see(ctx, e.Object)
		e.Current = current
		return !listed || !d.stands(e.Object, current), err
	})
}
