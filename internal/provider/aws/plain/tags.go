package plain

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"anneal/internal/provider/aws/api"
	"anneal/internal/resource"
	"anneal/internal/value"
)

// MarkerKey is the key of the tag that holds an object's marker.
const MarkerKey = "anneal:marker"

// Tagging is how a type's objects are tagged. A tag that no template of the stack
// has given, such as one from Kubernetes or a custom resource, is never removed.
type Tagging[T any] struct {
	Property    string // "" means Tags; the type need not have it
	AfterCreate bool   // Create cannot carry tags

	Set   func(ctx context.Context, e Edit[T], tags map[string]string) error // and leaves other keys alone
	Unset func(ctx context.Context, e Edit[T], keys []string) error

	// Get returns an object's tags, as a map or a list. Nil means that they are its field Tags.
	Get func(ctx context.Context, id string, current T) (any, error)
}

func (t *Tagging[T]) held(ctx context.Context, id string, current T) (map[string]string, error) {
	if t.Get == nil {
		fields := api.ValueOf(current)
		return TagMap(cmp.Or(fields.Get("Tags"), fields.Get("TagSet"))), nil // the second is a network interface's
	}
	tags, err := t.Get(ctx, id, current)
	return HeldTags(tags), err
}

func (t *Tagging[T]) step() Step[T] {
	property := cmp.Or(t.Property, "Tags")
	return Step[T]{Properties: []string{property, resource.StackTags}, Apply: func(ctx context.Context, e Edit[T]) error {
		wanted, stale := TagsIn(e.Object, property), map[string]string{}
		for _, tags := range slices.Concat(e.Earlier(resource.StackTags), e.Earlier(property)) {
			maps.Copy(stale, TagMap(tags))
		}
		maps.DeleteFunc(stale, func(key, _ string) bool {
			_, kept := wanted[key]
			return kept
		})
		if len(stale) > 0 {
			if err := t.Unset(ctx, e, slices.Sorted(maps.Keys(stale))); err != nil {
				return err
			}
		}
		return t.Set(ctx, e, wanted)
	}}
}

// Tags returns what an object should bear: the stack's tags, its own on top, and its marker.
func Tags(obj resource.Object) map[string]string { return TagsIn(obj, "Tags") }

// TagsIn is Tags for a type whose property has another name.
func TagsIn(obj resource.Object, property string) map[string]string {
	tags := TagMap(obj.Inputs.Get(resource.StackTags))
	maps.Copy(tags, TagMap(obj.Inputs.Get(property)))
	tags[MarkerKey] = string(obj.Marker)
	return tags
}

// TagMap reads tags that are written as a map, or as a list of Key and Value.
func TagMap(tags value.Value) map[string]string {
	found := map[string]string{}
	if tags.Kind() == value.KindList {
		for _, tag := range tags.Items() {
			found[tag.Get("Key").Str()] = tag.Get("Value").Str()
		}
	}
	for key, text := range tags.All() {
		found[key] = text.Str()
	}
	return found
}

// HeldTags reads the tags that a service has sent, as a map or a list.
func HeldTags(tags any) map[string]string { return TagMap(api.ValueOf(tags)) }

// MarkerAmong returns the marker in a service's tags, or "".
func MarkerAmong(tags any) resource.Marker { return resource.Marker(HeldTags(tags)[MarkerKey]) }

// TagList returns tags as a list of a service's own Tag type, which has a Key and a Value.
func TagList[Tag any](tags map[string]string) []Tag {
	list := make([]Tag, len(tags))
	for i, key := range slices.Sorted(maps.Keys(tags)) {
		_ = api.Fill(&list[i], value.Of(map[string]string{"Key": key, "Value": tags[key]})) // both fields are there
	}
	return list
}

// Marked reports whether a service's tags, as a map or a list, hold the object's marker.
func Marked(obj resource.Object, tags any) bool {
	return Bears(obj, MarkerAmong(tags))
}

// Bears reports whether a marker is the object's. One that was imported may have none, or the one that it came with.
func Bears(obj resource.Object, marker resource.Marker) bool {
	return marker == obj.Marker || obj.Adopted && (marker == "" || slices.Contains(obj.Parts, string(marker)))
}

// TagsProperty declares tags as a list of Key and Value, and any other fields.
func TagsProperty(name string, more ...[]resource.Property) []resource.Property {
	key := []resource.Property{{Name: "Key", Type: resource.String, Required: true, Check: func(key value.Value) error { return CheckTagKey(key.Str()) }}}
	return Structs(name, key, Text("Value"), slices.Concat(more...))
}

// CheckTagKey refuses the keys that are not a user's to set.
func CheckTagKey(key string) error {
	switch {
	case strings.HasPrefix(strings.ToLower(key), "aws:"):
		return errors.New("keys that start with aws: are AWS's own")
	case key == MarkerKey:
		return errors.New("that key holds anneal's marker")
	}
	return nil
}
