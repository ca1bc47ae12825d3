package neutron

import (
	"context"
	"fmt"
	"net/netip"
	"slices"

	"anneal/internal/provider/openstack/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

// prefixLengths are in the order that their values must have.
var prefixLengths = []string{"min_prefixlen", "default_prefixlen", "max_prefixlen"}

func (c *Client) subnetPool() *plain.Type {
	length := func(name, doc string) resource.Property {
		return resource.Property{Name: name, Type: resource.Integer, OnChange: resource.Update, Check: resource.Between(0, 128), Doc: doc}
	}
	return declare(plain.Type{
		Collection: c.subnetPools,
		Features:   []plain.Feature{extension("subnet_allocation"), extension("address-scope", "address_scope")},
		Declared: resource.Schema{
			Name: "OS::Neutron::SubnetPool", Kind: "neutron.subnetpool", Doc: "Ranges of addresses from which subnets take theirs.",
			Properties: []resource.Property{
				plain.Name, plain.TenantID, tags,
				{Name: "prefixes", Type: resource.List, Required: true, OnChange: resource.Update, Items: &resource.Property{Type: resource.String, Check: plain.CheckCIDR},
					Doc: "The ranges. They can grow in place; taking any address away replaces the pool."},
				{Name: "address_scope", Type: resource.String, Lookup: "neutron.address_scope", OnChange: resource.Update, Doc: "The address scope that it belongs to."},
				{Name: "default_quota", Type: resource.Integer, OnChange: resource.Update, Check: resource.AtLeast(0),
					Doc: "How many IPv4 addresses, or IPv6 /64s, each project may take; by default any number."},
				length("min_prefixlen", "The shortest prefix that a subnet may ask for; by default 8, or 64 in IPv6."),
				length("default_prefixlen", "The prefix length of a subnet that asks for none; by default the shortest."),
				length("max_prefixlen", "The longest prefix that a subnet may ask for; by default 32, or 128 in IPv6."),
				{Name: "is_default", Type: resource.Boolean, Default: false, OnChange: resource.Update, Doc: "Makes it the cloud's default pool; needs an administrator."},
				{Name: "shared", Type: resource.Boolean, Default: false, Doc: "Lets every project use it; needs an administrator."},
			},
			Validate: validateSubnetPool,
			Effect: func(p resource.Property, before, after value.Value) resource.Effect {
				if p.Name == "prefixes" && shrinks(before.Get(p.Name), after.Get(p.Name)) {
					return resource.Replace
				}
				return p.OnChange
			},
		},
		Rename:   map[string]string{"address_scope": "address_scope_id"},
		Reset:    map[string]any{"default_quota": 0}, // which is no limit; null is refused
		Amend:    restorePrefixLengths,
		Auditing: subnetPoolAuditing,
		Blockers: func(ctx context.Context, pool value.Value) (names []string, _ error) {
			subnets, err := c.Subnets.Where(ctx, "subnetpool_id", pool.Get("id").Str())
			for _, subnet := range subnets {
				names = append(names, "subnet "+c.Subnets.ID(subnet))
			}
			return names, err
		},
	})
}

func validateSubnetPool(in value.Value) []resource.Problem {
	ranges := rangesIn(in.Get("prefixes"))
	switch {
	case in.Get("prefixes").IsZero():
		return plain.Problem("prefixes", "a subnet pool needs at least one prefix", "add one, such as 10.0.0.0/16")
	case slices.ContainsFunc(ranges, func(r netip.Prefix) bool { return r.Addr().Is4() != ranges[0].Addr().Is4() }):
		return plain.Problem("prefixes", "the prefixes mix IPv4 and IPv6", "make a pool for each")
	}
	for i, shorter := range prefixLengths {
		for _, longer := range prefixLengths[i+1:] {
			if plain.Given(in.Get(longer)) && in.Get(shorter).Int() > in.Get(longer).Int() {
				return plain.Problem(shorter, fmt.Sprintf("%q is greater than %q", shorter, longer), "a larger range has a shorter prefix")
			}
		}
	}
	return nil
}

// restorePrefixLengths works out the defaults, which Neutron does only when it creates a pool.
func restorePrefixLengths(_ context.Context, edit plain.Edit) (value.Value, error) {
	if !edit.Touches(prefixLengths...) {
		return edit.Fields, nil
	}
	shortest, longest := value.Int(8), value.Int(32)
	if edit.Current.Get("ip_version").Int() == 6 {
		shortest, longest = value.Int(64), value.Int(128)
	}
	fields := edit.Fields
	set := func(name string, length value.Value) value.Value {
		if edit.Inputs.Has(name) {
			length = edit.Inputs.Get(name)
		}
		fields = fields.With(name, length)
		return length
	}
	set("default_prefixlen", set("min_prefixlen", shortest))
	set("max_prefixlen", longest)
	return fields, nil
}
