package swift

import (
	"context"
	"fmt"
	"net/http"
	"strconv"

	"golang.org/x/sync/errgroup"

	"anneal/internal/provider/openstack/api"
	"anneal/internal/resource"
	"anneal/internal/words"
)

// Delete outlasts a conflict, since a container's list lags behind its objects.
func (c *container) Delete(ctx context.Context, obj resource.Object) error {
	if obj.ID == "" {
		return nil
	}
	return api.Outlast(ctx, c.containers.Noun, func() error {
		return api.Insist(ctx, func() error { return c.deleteOnce(ctx, obj) })
	})
}

func (c *container) deleteOnce(ctx context.Context, obj resource.Object) error {
	current, err := c.own(ctx, obj)
	if current.IsNull() {
		return err
	}
	if obj.Inputs.Get(purgeOnDelete).Bool() {
		if err := c.purge(ctx, obj.ID); err != nil {
			return err
		}
	} else if count, _ := strconv.Atoi(current.Get("x-container-object-count").Str()); count > 0 {
		return fmt.Errorf("the container %q still holds %s: empty it, or apply %s: true to it first", obj.ID, words.Count(count, "object"), purgeOnDelete)
	}
	if _, err = c.containers.Do(ctx, api.Request{Method: http.MethodDelete, Path: []string{obj.ID}, Once: true}); api.Is(err, api.Gone) {
		return nil
	}
	return err
}

func (c *container) purge(ctx context.Context, name string) error {
	const atOnce = 8
	objects := c.objects.Under(name)
	listed, err := objects.List(ctx, nil)
	if err != nil || len(listed) == 0 {
		return err
	}
	resource.Waiting(ctx, "its "+words.Count(len(listed), "object")+" to be deleted")
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(atOnce)
	for _, object := range listed {
		group.Go(func() error { return objects.Delete(ctx, objects.ID(object)) })
	}
	return group.Wait()
}
