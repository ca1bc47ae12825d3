package neutron

import (
	"context"
	"net/http"
	"slices"

	"anneal/internal/provider/openstack/api"
	"anneal/internal/provider/openstack/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

// carries reports whether a template's list has the port of one of Neutron's subports.
func carries(written, sub value.Value) bool {
	return slices.ContainsFunc(written.Items(), func(item value.Value) bool { return value.Equal(item.Get("port"), sub.Get("port_id")) })
}

func (trunk) Reserve(_ context.Context, obj resource.Object, _ resource.Change) (value.Value, error) {
	return value.List(append(obj.Private.Items(), obj.Inputs.Get(subPorts).Items()...)...), nil
}

func (t trunk) Update(ctx context.Context, obj resource.Object, change resource.Change) (value.Value, error) {
	if slices.Contains(change.Properties, subPorts) {
		if err := api.Insist(ctx, func() error { return t.setSubPorts(ctx, obj, change.Before.Get(subPorts)) }); err != nil {
			return value.Null, err
		}
		change.Properties = append(slices.Clip(change.Properties), plain.AdminStateUp.Name) // it may have been switched on
	}
	return t.Type.Update(ctx, obj, change)
}

// setSubPorts removes before it adds, since a port or a tag may pass from one entry to another.
func (t trunk) setSubPorts(ctx context.Context, obj resource.Object, before value.Value) error {
	current, err := t.Collection.Need(ctx, obj.ID)
	if err != nil {
		return err
	}
	var surplus, missing []value.Value
	for _, sub := range obj.Inputs.Get(subPorts).Items() {
		missing = append(missing, sub.Without("port").With("port_id", sub.Get("port")))
	}
	for _, sub := range current.Get(subPorts).Items() {
		at := slices.IndexFunc(missing, func(wanted value.Value) bool {
			return value.Equal(wanted.Get("port_id"), sub.Get("port_id")) && value.Equal(wanted.Get("segmentation_id"), sub.Get("segmentation_id"))
		})
		if at >= 0 {
			missing = slices.Delete(missing, at, at+1)
		} else if carries(before, sub) || carries(obj.Private, sub) {
			surplus = append(surplus, value.Null.With("port_id", sub.Get("port_id")))
		}
	}
	if len(surplus)+len(missing) == 0 {
		return nil
	}
	if err := t.switchOn(ctx, current); err != nil {
		return err
	}
	if err := t.send(ctx, obj.ID, "remove_subports", surplus); err != nil {
		return err
	}
	return t.send(ctx, obj.ID, "add_subports", missing)
}

func (t trunk) send(ctx context.Context, id, action string, subs []value.Value) (err error) {
	if len(subs) > 0 {
		_, err = t.Collection.Do(ctx, api.Request{Method: http.MethodPut, Path: []string{id, action}, Body: value.Null.With(subPorts, value.List(subs...)), Once: true})
	}
	return err
}
