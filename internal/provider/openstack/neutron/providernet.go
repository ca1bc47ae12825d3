package neutron

import (
	"context"
	"errors"
	"slices"
	"strconv"

	"anneal/internal/provider/openstack/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

const segmentationField = "provider:segmentation_id"

func (c *Client) providerNet() *plain.Type {
	return c.declareNetwork(plain.Type{
		Features: []plain.Feature{extension("provider")},
		Declared: resource.Schema{
			Name: "OS::Neutron::ProviderNet", Doc: "A network on a chosen part of the cloud's physical network; needs an administrator.",
			Properties: []resource.Property{
				{Name: "network_type", Type: resource.String, Required: true, Allowed: []any{"local", "vlan", "vxlan", "gre", "geneve", "flat"},
					Doc: "How its traffic is kept apart."},
				{Name: "physical_network", Type: resource.String, Doc: "The cloud's name for the wire that a flat or vlan network is on."},
				{Name: "segmentation_id", Type: resource.String, OnChange: resource.Update, Check: checkSegmentationID,
					Doc: "Its VLAN tag or tunnel id; by default Neutron picks one, or it keeps the one it has."},
				{Name: "shared", Type: resource.Boolean, Default: true, OnChange: resource.Update, Doc: "Lets every project use it."},
				{Name: "router_external", Type: resource.Boolean, Default: false, OnChange: resource.Update, Doc: "Lets routers and floating IPs use it as their way out."},
			},
			Validate: func(in value.Value) []resource.Problem {
				if plain.Given(in.Get("segmentation_id")) && slices.Contains([]string{"flat", "local"}, in.Get("network_type").Str()) {
					return plain.Problem("segmentation_id", "a flat or local network has no segmentation_id", "remove it, or set network_type to vlan")
				}
				return nil
			},
			Claims: func(in value.Value) []resource.Claim {
				if in.Get("network_type").Str() == "flat" {
					return plain.Claim("physical_network", "flat network", in.Get("physical_network"))
				}
				return plain.Claim("segmentation_id", "segment", value.List(in.Get("network_type"), in.Get("physical_network")), in.Get("segmentation_id"))
			},
		},
		Rename: map[string]string{
			"network_type": "provider:network_type", "physical_network": "provider:physical_network",
			"segmentation_id": segmentationField, "router_external": "router:external",
		},
		Shape: func(_, fields value.Value) value.Value {
			written := fields.Get(segmentationField)
			if id, err := strconv.Atoi(written.Str()); err == nil { // Neutron shows a number, and an update compares with that
				return fields.With(segmentationField, value.Int(id).SecretIf(written.IsSecret()))
			}
			return fields
		},
		Amend: func(_ context.Context, edit plain.Edit) (value.Value, error) {
			if edit.Fields.Get(segmentationField).IsNull() {
				return edit.Fields.Without(segmentationField), nil
			}
			return edit.Fields, nil
		},
	}, "segmentation_id")
}

func checkSegmentationID(v value.Value) error {
	if _, err := strconv.ParseUint(v.Str(), 10, 32); err != nil {
		return errors.New("it must be a whole number, such as 101")
	}
	return nil
}
