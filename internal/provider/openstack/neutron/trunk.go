package neutron

import (
	"context"
	"fmt"
	"slices"

	"anneal/internal/provider/openstack/api"
	"anneal/internal/provider/openstack/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

const subPorts = "sub_ports"

// trunk leaves alone the subports that others add, as container runtimes do.
// Private holds those that an unfinished update may have added.
type trunk struct{ *plain.Type }

func (c *Client) trunk() trunk {
	return trunk{declare(plain.Type{
		Collection: c.trunks,
		Features:   []plain.Feature{extension("trunk")},
		Declared: resource.Schema{
			Name: TrunkType, Doc: "Carries the traffic of several ports through one, each under its own VLAN tag.",
			Properties: []resource.Property{
				plain.Name, plain.AdminStateUp, description,
				{Name: "port", Type: resource.String, Required: true, Lookup: "neutron.port", Doc: "The parent port, which a server attaches."},
				{Name: subPorts, Type: resource.List, OnChange: resource.Update, Doc: "The ports that it carries.",
					Items: &resource.Property{Type: resource.Map, Fields: []resource.Property{
						{Name: "port", Type: resource.String, Required: true, Lookup: "neutron.port", Doc: "The port."},
						{Name: "segmentation_type", Type: resource.String, Required: true, Allowed: []any{"vlan"}, Doc: "The kind of tag."},
						{Name: "segmentation_id", Type: resource.Integer, Required: true, Check: resource.Between(1, 4094), Doc: "The tag, as the guest sees it."},
					}}},
			},
			Attributes: []resource.Attribute{{Name: "port_id", Doc: "The id of the parent port."}},
			Validate:   validateTrunk,
			Claims: func(in value.Value) []resource.Claim {
				claims := plain.Claim("port", "trunk of port", in.Get("port"))
				for _, sub := range in.Get(subPorts).Items() {
					claims = append(claims, plain.Claim(subPorts, AttachedPort, sub.Get("port"))...)
				}
				return claims
			},
		},
		Rename:   map[string]string{"port": "port_id"},
		Auditing: trunkAuditing,
		Amend: func(_ context.Context, edit plain.Edit) (value.Value, error) {
			return edit.Fields.Without(subPorts), nil // only the creating request takes them
		},
		Casualties: func(_ context.Context, obj resource.Object, current value.Value) (names []string, _ error) {
			for _, sub := range current.Get(subPorts).Items() {
				if !carries(obj.Inputs.Get(subPorts), sub) && !carries(obj.Private, sub) {
					names = append(names, "subport "+sub.Get("port_id").Str())
				}
			}
			return names, nil
		},
	})}
}

func validateTrunk(in value.Value) (problems []resource.Problem) {
	subs := in.Get(subPorts).Items()
	for i, sub := range subs {
		for _, field := range []string{"port", "segmentation_id"} {
			same := func(other value.Value) bool { return value.Equal(other.Get(field), sub.Get(field)) }
			if plain.Given(sub.Get(field)) && slices.ContainsFunc(subs[:i], same) {
				problems = append(problems, plain.Within(plain.Problem(field, fmt.Sprintf("two subports have the same %s", field), "give each its own"), subPorts, i)...)
			}
		}
	}
	return problems
}

// switchOn lifts the lock that admin_state_up is to a trunk: while that is false,
// Neutron neither changes its subports nor deletes it.
func (t trunk) switchOn(ctx context.Context, current value.Value) error {
	if current.IsNull() || current.Get(plain.AdminStateUp.Name).Bool() {
		return nil
	}
	return t.Collection.Update(ctx, t.Collection.ID(current), value.Of(api.Fields{plain.AdminStateUp.Name: true}))
}

func (t trunk) Delete(ctx context.Context, obj resource.Object) error {
	if obj.ID != "" {
		current, err := t.Collection.Get(ctx, obj.ID)
		if err != nil {
			return err
		}
		if strangers, _ := t.Casualties(ctx, obj, current); len(strangers) == 0 {
			if err := t.switchOn(ctx, current); err != nil {
				return err
			}
		}
	}
	return t.Type.Delete(ctx, obj)
}
