package neutron

import (
	"context"
	"fmt"
	"net/url"
	"slices"

	"anneal/internal/provider/openstack/api"
	"anneal/internal/provider/openstack/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

// unique is a plain type with no room for a marker, of which Neutron allows no
// two with the same key. One is ours because Prepare saw that key free.
type unique struct {
	resource.Driver // and no Surveyor
	resource.Vetter
	resource.Metered

	declared *plain.Type
	key      []string // properties, each sent as the field of its own name
}

// declareUnique takes the key without the parent, if the type has one.
func declareUnique(t plain.Type, key ...string) unique {
	t.Marking = noMarking{}
	t.Declared.Attributes, t.Declared.Unmarked = []resource.Attribute{plain.Show}, true
	parts := key
	if t.Parent != "" {
		parts = append([]string{t.Parent}, key...)
	}
	t.Declared.Claims = func(in value.Value) []resource.Claim {
		values := make([]value.Value, len(parts))
		for i, property := range parts {
			values[i] = in.Get(property)
		}
		return plain.Claim(parts[len(parts)-1], t.Collection.Noun, values...)
	}
	declared := plain.Declare(t)
	return unique{Driver: declared, Vetter: declared, Metered: declared, declared: declared, key: key}
}

// Needed is for anneal doctor.
func (u unique) Needed() plain.Needs { return u.declared.Needed() }

// holder returns the object that has the key of the inputs, or null.
func (u unique) holder(ctx context.Context, inputs value.Value) (value.Value, error) {
	collection, query := u.collection().Under(inputs.Get(u.declared.Parent).Str()), url.Values{}
	if u.declared.Parent == "" {
		query.Set(u.key[0], inputs.Get(u.key[0]).Str())
	}
	objects, err := collection.List(ctx, query)
	return firstThat(objects, func(object value.Value) bool { return agree(object, inputs, u.key) }), err
}

func (u unique) collection() api.Collection { return u.declared.Collection }

func agree(object, inputs value.Value, fields []string) bool {
	return !slices.ContainsFunc(fields, func(field string) bool { return !value.Equal(object.Get(field), inputs.Get(field)) })
}

func (u unique) Prepare(ctx context.Context, obj resource.Object) (value.Value, error) {
	holder, err := u.holder(ctx, obj.Inputs)
	if !holder.IsNull() {
		err = fmt.Errorf("%s %s, which this resource did not make, is in its place, and Neutron allows only one: remove either that or the resource",
			u.collection().Noun, u.collection().ID(holder))
	}
	return value.Null, err
}

// Find takes the holder of the key for ours only if it is all that we asked for.
func (u unique) Find(ctx context.Context, obj resource.Object) (string, error) {
	holder, err := u.holder(ctx, obj.Inputs)
	if !agree(holder, obj.Inputs, obj.Inputs.Without(u.declared.Parent, plain.TenantID.Name).Keys()) {
		return "", err
	}
	return u.collection().ID(holder), err
}

type noMarking struct{}

func (noMarking) Put(fields value.Value, _ resource.Marker) value.Value { return fields }
func (noMarking) Of(value.Value) resource.Marker                        { return "" }
func (noMarking) Strip(object value.Value) value.Value                  { return object }
func (noMarking) Query(resource.Object, string) url.Values              { return nil }
