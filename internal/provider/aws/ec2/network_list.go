package ec2

import (
	"context"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"anneal/internal/provider/aws/api"
	"anneal/internal/provider/aws/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

// joinID returns the id of something that EC2 knows only by its place.
func joinID(parts ...string) string { return strings.Join(parts, "|") }

// firstParts returns what the objects' joined ids start with, each once.
func firstParts(objs []resource.Object) []string {
	parts := plain.IDs(objs)
	for i, id := range parts {
		parts[i], _, _ = strings.Cut(id, "|")
	}
	slices.Sort(parts)
	return slices.Compact(parts)
}

// underParents narrows a listing to the parents that the objects name. If one of
// them is not known, being secret or the object external, it narrows nothing.
func underParents(objs []resource.Object, property, filterName string) []types.Filter {
	parents := plain.Distinct(objs, property)
	if slices.Contains(parents, "") {
		return nil
	}
	return []types.Filter{filter(filterName, parents...)}
}

// askByID reads through a call that takes ids and fails if one is missing. It then asks for everything.
func askByID[T any](ids []string, list func(ids []string) ([]T, error)) ([]T, error) {
	items, err := list(ids)
	if api.IsNotFound(err) {
		return list(nil)
	}
	return items, err
}

// sifted holds the results of a listing against any filter by marker, so that
// nothing counts as ours on the word of a filter alone.
func sifted[T any](list func(context.Context, ...types.Filter) ([]T, error)) func(context.Context, ...types.Filter) ([]T, error) {
	return func(ctx context.Context, filters ...types.Filter) ([]T, error) {
		items, err := list(ctx, filters...)
		for _, f := range filters {
			if aws.ToString(f.Name) == "tag:"+plain.MarkerKey {
				items = slices.DeleteFunc(items, func(item T) bool {
					return !strings.HasPrefix(plain.TagMap(api.ValueOf(item).Get("Tags"))[plain.MarkerKey], strings.TrimSuffix(f.Values[0], "*"))
				})
			}
		}
		return items, err
	}
}

// occupantAt returns the Occupant of a type whose id follows from its inputs.
func occupantAt[T any](idOf func(value.Value) string, read func(context.Context, []resource.Object) (map[string]T, error)) func(context.Context, resource.Object) (string, error) {
	return func(ctx context.Context, obj resource.Object) (string, error) {
		obj.ID = idOf(obj.Inputs)
		found, err := read(ctx, []resource.Object{obj})
		if _, taken := found[obj.ID]; !taken {
			return "", err
		}
		return obj.ID, err
	}
}
