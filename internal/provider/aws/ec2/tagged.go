package ec2

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"anneal/internal/provider/aws/api"
	"anneal/internal/provider/aws/plain"
	"anneal/internal/resource"
)

// listing is how the objects of a type with tags are listed and told apart.
type listing[T any] struct {
	list     func(context.Context, ...types.Filter) ([]T, error)
	idFilter string
	id       func(T) *string
}

// tagged completes a type whose objects have an EC2 id and are made with their tags:
// it gains Read, Find, Survey and Tags, unless it has its own.
func tagged[T any](s service, l listing[T], t plain.Type[T]) *plain.Driver[T] {
	if t.Read == nil {
		t.Read = l.read
	}
	if t.Find == nil {
		t.Find = func(ctx context.Context, obj resource.Object) (string, error) {
			ids, err := l.marked(ctx, t.State, string(obj.Marker))
			return append(ids, "")[0], err
		}
	}
	if t.Tags == nil {
		t.Tags = tagging[T](s)
	}
	t.Survey = func(ctx context.Context, stack string) ([]string, error) {
		return l.marked(ctx, t.State, resource.MarkerPrefix(stack)+"*")
	}
	return plain.New(s.cloud, t)
}

func tagging[T any](s service) *plain.Tagging[T] {
	return &plain.Tagging[T]{
		Set: func(ctx context.Context, e plain.Edit[T], tags map[string]string) error {
			return s.setTags(ctx, e.ID, tags)
		},
		Unset: func(ctx context.Context, e plain.Edit[T], keys []string) error { return s.unsetTags(ctx, e.ID, keys) },
	}
}

func (l listing[T]) read(ctx context.Context, objs []resource.Object) (map[string]T, error) {
	items, err := l.list(ctx, filter(l.idFilter, plain.IDs(objs)...))
	return plain.Index(items, l.id), err
}

// marked returns the objects whose marker matches a pattern, less those that are gone.
func (l listing[T]) marked(ctx context.Context, state func(T) (plain.Phase, string), pattern string) (ids []string, err error) {
	items, err := l.list(ctx, filter("tag:"+plain.MarkerKey, pattern))
	if state != nil {
		items = slices.DeleteFunc(items, func(item T) bool {
			phase, _ := state(item)
			return phase == plain.Gone
		})
	}
	for _, item := range items {
		ids = append(ids, aws.ToString(l.id(item)))
	}
	return ids, err
}

// tagsFor returns the tags for the request that makes an object.
func tagsFor(obj resource.Object, kind types.ResourceType) []types.TagSpecification {
	return []types.TagSpecification{{ResourceType: kind, Tags: plain.TagList[types.Tag](plain.Tags(obj))}}
}

// tagsOf serves the types whose own listing not every endpoint keeps the tags up to date in.
func (s service) tagsOf(ctx context.Context, id string) ([]types.TagDescription, error) {
	return api.Pages(ctx, ec2.NewDescribeTagsPaginator(s, &ec2.DescribeTagsInput{Filters: []types.Filter{filter("resource-id", id)}}),
		func(page *ec2.DescribeTagsOutput) []types.TagDescription { return page.Tags })
}

func (s service) setTags(ctx context.Context, id string, tags map[string]string) error {
	return api.Err(s.CreateTags(ctx, &ec2.CreateTagsInput{Resources: []string{id}, Tags: plain.TagList[types.Tag](tags)}))
}

// unsetTags must be given some keys: with none, EC2 removes every tag.
func (s service) unsetTags(ctx context.Context, id string, keys []string) error {
	tags := make([]types.Tag, len(keys))
	for i, key := range keys {
		tags[i].Key = &key
	}
	return api.Err(s.DeleteTags(ctx, &ec2.DeleteTagsInput{Resources: []string{id}, Tags: tags}))
}
