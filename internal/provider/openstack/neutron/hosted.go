package neutron

import (
	"context"
	"errors"

	"anneal/internal/provider/openstack/api"
	"anneal/internal/resource"
	"anneal/internal/value"
)

// An association, a gateway or a route is no object to Neutron, only a part of its host. These read one from there.

type reader interface {
	Read(ctx context.Context, objs []resource.Object) (map[string]resource.Observation, error)
}

// findAs is the Find of an object whose id follows from its inputs.
func findAs(ctx context.Context, r reader, obj resource.Object, id string) (string, error) {
	obj.ID = id
	found, err := r.Read(ctx, []resource.Object{obj})
	if seen, ok := found[id]; !ok || seen.Broken != "" {
		return "", err
	}
	return id, nil
}

// finishByReading is the Finish of an object that is whole once it is created.
func finishByReading(ctx context.Context, r reader, obj resource.Object, ifGone string) (value.Value, error) {
	found, err := r.Read(ctx, []resource.Object{obj})
	if err == nil && len(found) == 0 {
		err = errors.New(ifGone + ": plan again to see what is left")
	}
	return found[obj.ID].Attributes, err
}

// hostsOf returns, by id, the objects that a property of each of objs names.
func hostsOf(ctx context.Context, collection api.Collection, objs []resource.Object, property string) (map[string]value.Value, error) {
	var ids []string
	seen := map[string]bool{}
	for _, obj := range objs {
		if id := obj.Inputs.Get(property).Str(); !seen[id] {
			ids, seen[id] = append(ids, id), true
		}
	}
	return collection.GetAll(ctx, ids)
}

func showing(object value.Value) resource.Observation {
	return resource.Observation{Attributes: value.Null.With(resource.Show, Marking.Strip(object))}
}

// hostsByObject is hostsOf, by the ids of the objects that live on them.
func hostsByObject(ctx context.Context, collection api.Collection, objs []resource.Object, property string) (map[string]value.Value, error) {
	hosts, err := hostsOf(ctx, collection, objs, property)
	found := map[string]value.Value{}
	for _, obj := range objs {
		if host, exists := hosts[obj.Inputs.Get(property).Str()]; exists {
			found[obj.ID] = host
		}
	}
	return found, err
}
