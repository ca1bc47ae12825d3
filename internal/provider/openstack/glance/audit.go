package glance

import (
	"context"
	"slices"

	"anneal/internal/provider/openstack/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

// mutable is the properties that replace an image, though Glance can change them.
var mutable = []string{"name", "min_disk", "min_ram"}

func (w webImage) Audit(ctx context.Context, objs, stack []resource.Object) (map[string][]resource.Drift, error) {
	found, err := w.Collection.GetAll(ctx, plain.IDs(objs))
	if err != nil {
		return nil, err
	}
	return plain.AuditAll(ctx, objs, stack, found, w.compare)
}

func (w webImage) compare(ctx context.Context, a *plain.Audit) error {
	extras := a.Inputs.Get("extra_properties")
	for _, name := range slices.Concat(mutable, freeText, []string{"protected", "visibility", "owner"}) {
		if extras.Get(name).IsNull() {
			a.CompareGiven(name, a.Current.Get(name))
		}
	}
	a.CompareTags(a.Current.Get("tags"))
	a.Compare("extra_properties", value.Map(slices.DeleteFunc(extras.Entries(), func(e value.Entry) bool { return e.Value.IsNull() })...), a.Current)
	a.CompareGiven("active", value.Bool(a.Current.Get("status").Str() != "deactivated"))
	if a.Inputs.Get("visibility").Str() != shared || a.Current.Get("visibility").Str() != shared {
		return nil
	}
	members, err := w.members(ctx, a.ID)
	a.Compare("members", plain.TagSet(a.Inputs.Get("members")), value.Of(members))
	return err
}
