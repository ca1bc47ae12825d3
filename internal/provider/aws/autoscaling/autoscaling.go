// Package autoscaling holds scaling groups, their launch configurations and their policies.
package autoscaling

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"

	"anneal/internal/provider/aws/api"
	"anneal/internal/provider/aws/plain"
	"anneal/internal/resource"
)

const (
	longestName = 255
	namesAtOnce = 50
)

type service struct {
	*autoscaling.Client
	cloud *api.Cloud
}

// Register adds the package's types to a catalog.
func Register(catalog *resource.Catalog, cloud *api.Cloud) {
	s := service{autoscaling.NewFromConfig(cloud.Config), cloud}
	catalog.Add(s.group(), s.launchConfiguration(), s.policy())
}

// listing is how the objects of a type are listed by name, which is their id.
type listing[T any] struct {
	property string // that holds the name
	list     func(ctx context.Context, names []string) ([]T, error)
	id       func(T) *string
}

func (l listing[T]) read(ctx context.Context, objs []resource.Object) (map[string]T, error) {
	var all []T
	for some := range slices.Chunk(plain.IDs(objs), namesAtOnce) {
		items, err := l.list(ctx, some)
		if err != nil {
			return nil, err
		}
		all = append(all, items...)
	}
	return plain.Index(all, l.id), nil
}

func (l listing[T]) occupant(ctx context.Context, obj resource.Object) (string, error) {
	items, err := l.list(ctx, []string{obj.Inputs.Get(l.property).Str()})
	if len(items) == 0 {
		return "", err
	}
	return aws.ToString(l.id(items[0])), nil
}
