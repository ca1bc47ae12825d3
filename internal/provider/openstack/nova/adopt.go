package nova

import (
	"context"
	"fmt"
	"regexp"
	"slices"

	"anneal/internal/provider/openstack/api"
	"anneal/internal/provider/openstack/neutron"
	"anneal/internal/resource"
	"anneal/internal/value"
)

// Adopt takes along the ports that were made for the server, which Nova would leave behind.
func (s *server) Adopt(ctx context.Context, obj resource.Object, legacy resource.Legacy) (_ resource.Object, err error) {
	if obj.Private, err = s.Prepare(ctx, obj); err != nil {
		return obj, err
	}
	current, err := s.servers.Get(ctx, obj.ID)
	if current.IsNull() {
		return obj, err
	}
	if !legacy.Imported() { // what its names meant then, they may not mean now
		for _, property := range []string{"image", "flavor"} {
			if id := current.Get(property).Get("id"); id.Str() != "" && !obj.Inputs.Get(property).IsZero() {
				obj.Inputs = obj.Inputs.With(property, id)
			}
		}
	}
	ports, err := s.attachedPorts(ctx, obj)
	named := regexp.MustCompile(`^` + regexp.QuoteMeta(obj.Label) + `-port-\d+$`) // by Heat, and by anneal
	for _, port := range ports {
		marked := markerOf(current) != "" && neutron.Marking.Of(port) == markerOf(current)
		if marked || named.MatchString(port.Get("name").Str()) && !givenIn(obj.Inputs, port) {
			obj.Parts = append(obj.Parts, idOf(port))
		}
	}
	return obj, err
}

// Adopt notes which key has the name now, and keeps the private half if that was saved.
func (k keyPair) Adopt(ctx context.Context, obj resource.Object, legacy resource.Legacy) (resource.Object, error) {
	if name := obj.Inputs.Get("name"); name.Str() != obj.ID {
		return obj, fmt.Errorf("the key pair %s cannot be one that the template names %s", obj.ID, name)
	}
	key, err := k.keys.Get(ctx, obj.ID)
	switch {
	case err != nil:
		return obj, err
	case key.IsNull() && !legacy.Imported():
		return obj, fmt.Errorf("this user has no key pair %s; a key pair belongs to a user, so adopt as the one who made the stack, or if it was deleted, make it again", obj.ID)
	}
	obj.Private = value.Of(api.Fields{"name": obj.ID, "digest": digest(key.Get("public_key"))})
	if obj.Inputs.Get("save_private_key").Bool() && !legacy.Imported() {
		var private value.Value
		private, err = legacy.Attribute(ctx, "private_key")
		obj.Private = obj.Private.With("private_key", value.String(private.Str()).AsSecret())
	}
	return obj, err
}

// Adopt learns which of the server's ports the address leads to.
func (a association) Adopt(ctx context.Context, obj resource.Object, _ resource.Legacy) (resource.Object, error) {
	address, err := a.server.network.FloatingIPs.Get(ctx, obj.Inputs.Get("floating_ip").Str())
	if err != nil {
		return obj, err
	}
	ports, err := a.server.attachedPorts(ctx, resource.Object{ID: obj.Inputs.Get("server_id").Str()})
	if port := address.Get("port_id"); slices.Contains(idsOf(ports), port.Str()) {
		obj.ID = idOf(address) + ":" + port.Str()
		obj.Private = value.Of(api.Fields{"port_id": port, "fixed_ip_address": address.Get("fixed_ip_address")})
	}
	return obj, err
}
