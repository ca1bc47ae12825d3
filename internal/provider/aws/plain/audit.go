package plain

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"anneal/internal/provider/aws/api"
	"anneal/internal/resource"
	"anneal/internal/value"
)

// auditedAtOnce bounds the objects whose further reads are under way.
const auditedAtOnce = 8

// Subject is an object under audit, with what it is now.
type Subject[T any] struct {
	resource.Object
	Current T

	Siblings []resource.Object // all of the stack's objects
}

// Gives reports whether the template, or a default, sets any of the properties.
func (s Subject[T]) Gives(properties ...string) bool {
	return api.Pick(s.Inputs, properties...).Len() > 0
}

// HasSibling reports whether an object of the stack has the id.
func (s Subject[T]) HasSibling(id string) bool {
	return slices.ContainsFunc(s.Siblings, func(other resource.Object) bool { return other.ID == id })
}

// Audit implements resource.Auditor.
func (d *Driver[T]) Audit(ctx context.Context, objs, stack []resource.Object) (map[string][]resource.Drift, error) {
	standing, err := d.standing(ctx, objs)
	if err != nil {
		return nil, err
	}
	drifts := make([][]resource.Drift, len(objs))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(auditedAtOnce)
	for i, obj := range objs {
		current, exists := standing[obj.ID]
		if exists && d.isSound(current) {
			group.Go(func() (err error) {
				drifts[i], err = d.audit(ctx, Subject[T]{obj, current, stack})
				return err
			})
		}
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	byID := map[string][]resource.Drift{}
	for i, obj := range objs {
		if _, exists := standing[obj.ID]; exists {
			byID[obj.ID] = drifts[i]
		}
	}
	return byID, nil
}

// Unaudited implements resource.PartialAuditor.
func (d *Driver[T]) Unaudited() []string { return d.declared.Compare.Unaudited }

func (d *Driver[T]) audit(ctx context.Context, s Subject[T]) (_ []resource.Drift, err error) {
	var found value.Value
	if d.declared.Found != nil {
		if found, err = d.declared.Found(ctx, s); err != nil {
			return nil, fmt.Errorf("read the settings of %s: %w", s.Label, err)
		}
	}
	if tagging := d.declared.Tags; tagging != nil && !found.Has(resource.StackTags) {
		if property := cmp.Or(tagging.Property, "Tags"); s.Gives(property, resource.StackTags) {
			held, err := tagging.held(ctx, s.ID, s.Current)
			if err != nil {
				return nil, fmt.Errorf("read the tags of %s: %w", s.Label, err)
			}
			own := s.Inputs.Get(property)
			found = found.With(property, TagsFound(own, held)).With(resource.StackTags, StackTagsFound(s.Object, TagMap(own), held))
		}
	}
	return d.declared.Compare.Drifts(d.Schema(), s.Object, found), nil
}

// Fields is the Found of a type whose read has the properties, under names as Held takes them.
func Fields[T any](names ...string) func(context.Context, Subject[T]) (value.Value, error) {
	return func(_ context.Context, s Subject[T]) (value.Value, error) { return Held(s.Current, names...), nil }
}

// Held returns fields of what AWS sent, as properties. One that is missing counts as
// unset. "Placement.GroupName>PlacementGroupName" follows a path, and gives another name.
func Held(reply any, names ...string) value.Value {
	fields, entries := api.ValueOf(reply), make([]value.Entry, len(names))
	for i, name := range names {
		path, property, _ := strings.Cut(name, ">")
		entries[i].Value = fields
		for step := range strings.SplitSeq(path, ".") {
			entries[i] = value.Entry{Key: cmp.Or(property, step), Value: entries[i].Value.Get(step)}
		}
	}
	return value.Map(entries...)
}

// Told drops what is missing at any depth, so that it is not compared. It suits
// settings that cannot be unset, and those that AWS leaves out where they have no effect.
func Told(v value.Value) value.Value {
	v = v.Transform(Told)
	if v.Kind() != value.KindMap {
		return v
	}
	return value.Map(slices.DeleteFunc(v.Entries(), func(field value.Entry) bool { return api.IsAbsent(field.Value) })...)
}

// Each returns one field of each item of a list.
func Each(list any, field string) value.Value {
	return api.ValueOf(list).Transform(func(item value.Value) value.Value { return item.Get(field) })
}

// Merge joins maps. The last to have a key wins.
func Merge(parts ...value.Value) value.Value {
	var entries []value.Entry
	for _, part := range parts {
		entries = append(entries, part.Entries()...)
	}
	return value.Map(entries...)
}

// TagsFound returns the given tags, a map or a list, less those that are gone and with the values that are held.
func TagsFound(given value.Value, held map[string]string) value.Value {
	if given.Kind() == value.KindMap {
		var entries []value.Entry
		for _, key := range given.Keys() {
			if text, has := held[key]; has {
				entries = append(entries, value.Entry{Key: key, Value: value.String(text)})
			}
		}
		return value.Map(entries...)
	}
	var tags []value.Value
	wanted := TagMap(given)
	for _, tag := range given.Items() {
		switch text, has := held[tag.Get("Key").Str()]; {
		case tag.HasUnknown() || has && text == wanted[tag.Get("Key").Str()]: // of two with one key, the last is set
			tags = append(tags, tag)
		case has:
			tags = append(tags, tag.With("Value", value.String(text)))
		}
	}
	return value.List(tags...)
}

// StackTagsFound is TagsFound for the stack's tags, some of which an object's own may hide.
func StackTagsFound(obj resource.Object, own, held map[string]string) value.Value {
	given := obj.Inputs.Get(resource.StackTags)
	found := TagsFound(given, held)
	for key, text := range given.All() {
		if _, hidden := own[key]; hidden {
			found = found.With(key, text)
		}
	}
	return found
}
