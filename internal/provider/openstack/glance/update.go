package glance

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"

	"anneal/internal/provider/openstack/api"
	"anneal/internal/provider/openstack/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

// Update looks again after a lost reply, since no request here can be sent twice.
func (w webImage) Update(ctx context.Context, obj resource.Object, change resource.Change) (value.Value, error) {
	// Members can change only while the image is shared, which the patch may begin or end.
	for _, step := range []func(context.Context, plain.Edit) error{w.activate, w.share, w.patch, w.share} {
		err := api.Insist(ctx, func() error {
			image, err := w.ready(ctx, obj.ID)
			if err != nil {
				return err
			}
			return step(ctx, plain.Edit{Object: obj, Change: change, Current: image})
		})
		if err != nil {
			return value.Null, err
		}
	}
	image, err := w.Collection.Need(ctx, obj.ID)
	return attributes(image), err
}

// freeText is the properties that Glance keeps as it does the extra ones.
var freeText = []string{"architecture", "os_distro", "os_version", "kernel_id", "ramdisk_id"}

// wanted returns the fields that an edit is about, with null for one that is to go.
func (w webImage) wanted(edit plain.Edit) (fields value.Value) {
	in, extras := edit.Inputs, edit.Inputs.Get("extra_properties")
	names := slices.DeleteFunc(slices.Clone(freeText), func(name string) bool { return !edit.Touches(name) })
	if edit.Touches("extra_properties") {
		names = slices.Concat(names, edit.Change.Before.Get("extra_properties").Keys(), extras.Keys())
	}
	for _, name := range names {
		field := extras.Get(name)
		if field.IsNull() && slices.Contains(freeText, name) && !in.Get(name).IsZero() {
			field = in.Get(name)
		}
		switch {
		case name == "os_hidden":
			field = value.Bool(strings.EqualFold(value.Text(field), "true"))
		case !field.IsNull():
			field = value.String(value.Text(field)).SecretIf(field.IsSecret())
		}
		fields = fields.With(name, field)
	}
	for _, name := range mutable {
		if slices.Contains(edit.Change.Repairs, name) {
			fields = fields.With(name, in.Get(name))
		}
	}
	in = plain.WithOthers(edit.Object, edit.Change, "tags", marking.Strip(edit.Current).Get("tags")).Inputs
	for name, field := range map[string]value.Value{
		"protected": in.Get("protected"), "visibility": in.Get("visibility"),
		"owner": value.String(cmp.Or(in.Get("owner").Str(), w.Collection.Session.ProjectID)),
		"tags":  plain.TagSet(marking.Put(in, edit.Marker).Get("tags")),
	} {
		if edit.Touches(name) {
			fields = fields.With(name, field)
		}
	}
	return fields
}

var jsonPointer = strings.NewReplacer("~", "~0", "/", "~1")

func (w webImage) patch(ctx context.Context, edit plain.Edit) error {
	image := edit.Current.With("tags", plain.TagSet(edit.Current.Get("tags")))
	var operations []value.Value
	for name, field := range w.wanted(edit).All() {
		operation := api.Fields{"op": "replace", "path": "/" + jsonPointer.Replace(name), "value": field}
		switch {
		case value.Equal(image.Get(name), field):
			continue
		case field.IsNull():
			operation["op"] = "remove"
			delete(operation, "value")
		case !image.Has(name):
			operation["op"] = "add"
		}
		operations = append(operations, value.Of(operation))
	}
	if len(operations) == 0 {
		return nil
	}
	_, err := w.Collection.Do(ctx, api.Request{
		Method: http.MethodPatch, Path: []string{edit.ID}, Body: value.List(operations...), Once: true,
		Header: map[string]string{"Content-Type": "application/openstack-images-v2.1-json-patch"},
	})
	return err
}

func (w webImage) members(ctx context.Context, id string) ([]string, error) {
	listed, err := w.Collection.Session.Fetch(ctx, api.Glance, "members", w.Collection.Path, id, "members")
	return listed.Transform(func(member value.Value) value.Value { return member.Get("member_id") }).Strings(), err
}

func (w webImage) share(ctx context.Context, edit plain.Edit) error {
	if !edit.Touches("members") || edit.Current.Get("visibility").Str() != shared {
		return nil
	}
	held, err := w.members(ctx, edit.ID)
	if err != nil {
		return err
	}
	wanted := plain.TagSet(edit.Inputs.Get("members")).Strings()
	for _, member := range slices.Concat(held, wanted) {
		r := api.Request{Method: http.MethodPost, Path: []string{edit.ID, "members"}, Body: value.Of(api.Fields{"member": member}), Once: true}
		if !slices.Contains(wanted, member) {
			r = api.Request{Method: http.MethodDelete, Path: []string{edit.ID, "members", member}, Once: true}
		} else if slices.Contains(held, member) {
			continue
		}
		if _, err := w.Collection.Do(ctx, r); err != nil {
			return err
		}
	}
	return nil
}

func (w webImage) activate(ctx context.Context, edit plain.Edit) error {
	action, status := "deactivate", "deactivated"
	if edit.Inputs.Get("active").Bool() {
		action, status = "reactivate", "active"
	}
	if !edit.Touches("active") || edit.Current.Get("status").Str() == status {
		return nil
	}
	_, err := w.Collection.Do(ctx, api.Request{Method: http.MethodPost, Path: []string{edit.ID, "actions", action}})
	return err
}
