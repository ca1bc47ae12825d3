package plain

import (
	"context"

	"anneal/internal/provider/aws/api"
	"anneal/internal/resource"
)

// ByName returns the driver of a type whose id is its Name and whose marker is a tag.
// It gains Occupant, Owns and Identify, and Read unless it has its own. get returns nil, or a
// not-found error, for a name that is free. tags returns a map or a list.
func ByName[T any](cloud *api.Cloud, get func(ctx context.Context, name string) (*T, error), tags func(T) any, t Type[T]) *Driver[T] {
	if t.Read == nil {
		t.Read = OneByOne(func(ctx context.Context, obj resource.Object) (*T, error) { return get(ctx, obj.ID) })
	}
	t.Occupant = func(ctx context.Context, obj resource.Object) (string, error) {
		name := obj.Inputs.Get(t.Name.Property).Str()
		if found, err := get(ctx, name); found == nil || err != nil {
			return "", api.IgnoringNotFound(err)
		}
		return name, nil
	}
	t.Owns = func(obj resource.Object, current T) bool { return Marked(obj, tags(current)) }
	t.Identify = ByItsName
	if t.Tags != nil {
		t.Tags.Get = func(_ context.Context, _ string, current T) (any, error) { return tags(current), nil }
	}
	return New(cloud, t)
}
