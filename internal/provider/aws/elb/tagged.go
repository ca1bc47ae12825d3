package elb

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"anneal/internal/provider/aws/api"
	"anneal/internal/provider/aws/plain"
	"anneal/internal/resource"
)

const (
	tagsAtOnce     = 20 // objects in one DescribeTags
	markerPatience = 3  // Lags
)

// tagged completes a type whose objects have an ARN, a place that no other can take,
// and tags from the start. It gains Tags, Find and Identify.
func tagged[T any](s service, t plain.Type[T]) *plain.Driver[T] {
	create := t.Create
	t.Create = func(ctx context.Context, obj resource.Object) (string, error) {
		arn, err := create(ctx, obj)
		if err != nil {
			return "", err
		}
		if err := s.awaitMarker(ctx, obj, arn); err != nil {
			return "", fmt.Errorf("%w: %w", resource.ErrOutcomeUnknown, err)
		}
		return arn, nil
	}
	t.Find = func(ctx context.Context, obj resource.Object) (string, error) {
		arn, err := t.Occupant(ctx, obj)
		if arn == "" || err != nil {
			return "", err
		}
		if found, err := markers(ctx, s.describeTags, arn); found[arn] != obj.Marker || err != nil {
			return "", err
		}
		return arn, nil
	}
	t.Identify = func(_ context.Context, obj resource.Object) (string, error) {
		if !strings.HasPrefix(obj.ID, "arn:") {
			return "", errors.New("give its ARN")
		}
		return obj.ID, nil
	}
	t.Tags = &plain.Tagging[T]{
		Get: tagsBy[T](s.describeTags),
		Set: func(ctx context.Context, e plain.Edit[T], tags map[string]string) error {
			return api.Err(s.AddTags(ctx, &elbv2.AddTagsInput{ResourceArns: []string{e.ID}, Tags: plain.TagList[types.Tag](tags)}))
		},
		Unset: func(ctx context.Context, e plain.Edit[T], keys []string) error {
			return api.Err(s.RemoveTags(ctx, &elbv2.RemoveTagsInput{ResourceArns: []string{e.ID}, TagKeys: keys}))
		},
	}
	return plain.New(s.cloud, t)
}

func tagsFor(obj resource.Object) []types.Tag { return plain.TagList[types.Tag](plain.Tags(obj)) }

// awaitMarker sees that a create has made something. If an object with the same settings
// has taken the place since it was found free, AWS answers with that one.
func (s service) awaitMarker(ctx context.Context, obj resource.Object, arn string) error {
	start := time.Now()
	return s.cloud.Await(ctx, "its marker to become visible", func() (bool, error) {
		found, err := markers(ctx, s.describeTags, arn)
		if err == nil && found[arn] != obj.Marker && time.Since(start) > markerPatience*s.cloud.Lag {
			err = fmt.Errorf("AWS answered with %s, which lacks this stack's marker", arn)
		}
		return found[arn] == obj.Marker, err
	})
}

// tagReader is the DescribeTags of either generation. It fails whole if any of the objects is gone.
type tagReader func(ctx context.Context, ids []string) (map[string]any, error)

func (s service) describeTags(ctx context.Context, arns []string) (map[string]any, error) {
	out, err := s.DescribeTags(ctx, &elbv2.DescribeTagsInput{ResourceArns: arns})
	if err != nil {
		return nil, err
	}
	found := map[string]any{}
	for _, d := range out.TagDescriptions {
		found[aws.ToString(d.ResourceArn)] = d.Tags
	}
	return found, nil
}

// tagsBy is the Get of a Tagging.
func tagsBy[T any](read tagReader) func(context.Context, string, T) (any, error) {
	return func(ctx context.Context, id string, _ T) (any, error) {
		found, err := read(ctx, []string{id})
		return found[id], err
	}
}

// markers returns the marker, or "", of each object that exists.
func markers(ctx context.Context, read tagReader, ids ...string) (map[string]resource.Marker, error) {
	all := map[string]resource.Marker{}
	for chunks := slices.Collect(slices.Chunk(ids, tagsAtOnce)); len(chunks) > 0; chunks = chunks[1:] {
		found, err := read(ctx, chunks[0])
		if api.IgnoringNotFound(err) != nil {
			return nil, err
		}
		if err != nil && len(chunks[0]) > 1 {
			chunks = slices.AppendSeq(chunks, slices.Chunk(chunks[0], 1))
		}
		for id, tags := range found {
			all[id] = plain.MarkerAmong(tags)
		}
	}
	return all, nil
}

// survey is the Survey of a type whose objects can all be listed.
func survey[T any](list func(context.Context, []resource.Object) (map[string]T, error), read tagReader) func(context.Context, string) ([]string, error) {
	return func(ctx context.Context, stack string) ([]string, error) {
		listed, err := list(ctx, nil)
		if err != nil {
			return nil, err
		}
		ids := slices.Sorted(maps.Keys(listed))
		found, err := markers(ctx, read, ids...)
		return slices.DeleteFunc(ids, func(id string) bool { return !found[id].Names(stack) }), err
	}
}

// byParent is the Read of objects that are listed by their parent, whose ARN is theirs
// with another kind in it and less the last part.
func byParent[T any](kind, parentKind string, list func(context.Context, string) ([]T, error), arn func(T) *string) func(context.Context, []resource.Object) (map[string]T, error) {
	return func(ctx context.Context, objs []resource.Object) (map[string]T, error) {
		var all []T
		listed := map[string]bool{}
		for _, obj := range objs {
			parent := strings.Replace(obj.ID[:max(strings.LastIndex(obj.ID, "/"), 0)], kind, parentKind, 1)
			if listed[parent] {
				continue
			}
			children, err := list(ctx, parent)
			if err != nil {
				return nil, err
			}
			all, listed[parent] = append(all, children...), true
		}
		return plain.Index(all, arn), nil
	}
}
