package designate

import (
	"context"
	"fmt"
	"strings"

	"anneal/internal/provider/openstack/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

const (
	zoneType  = "OS::Designate::Zone"
	primary   = "PRIMARY"
	secondary = "SECONDARY"
)

func (c *client) zone() *plain.Type {
	return &plain.Type{
		Collection: c.zones, Marking: marking, Lingers: true,
		Declared: resource.Schema{
			Name: zoneType, Kind: "designate.zone", Doc: "A DNS zone.",
			Properties: []resource.Property{
				{Name: "name", Type: resource.String, Required: true, Doc: "Its domain, with a final dot.",
					Check: checkName(`(`+label+`\.)+`, "it must be a domain with a final dot, such as example.org.")},
				description,
				{Name: "type", Type: resource.String, Default: primary, Allowed: []any{primary, secondary},
					Doc: "Whether Designate holds the records, or copies them from other servers."},
				{Name: "email", Type: resource.String, OnChange: resource.Update, Doc: "Who answers for it; a primary zone needs this."},
				{Name: "ttl", Type: resource.Integer, Check: checkTTL, OnChange: resource.Update,
					Doc: "For how many seconds a primary zone's records may be cached, unless they say otherwise."},
				{Name: "primaries", OldNames: []string{"masters"}, Type: resource.List, Items: &resource.Property{Type: resource.String},
					OnChange: resource.Update, Doc: "The servers to copy from, as HOST or HOST:PORT; a secondary zone needs these."},
			},
			Attributes: []resource.Attribute{
				{Name: "serial", ChangesWith: []string{"*"}, Doc: "The number that grows with each change to the zone or its records."},
				plain.Show,
			},
			Validate: validateZone,
			Claims:   func(in value.Value) []resource.Claim { return plain.Claim("name", "DNS zone", in.Get("name")) },
			// A zone cannot be deleted while one lies within it.
			After: []resource.Ordering{{Type: zoneType, When: func(own, other value.Value) bool {
				return strings.HasSuffix(own.Get("name").Str(), "."+other.Get("name").Str()) && plain.Given(other.Get("name"))
			}}},
		},
		Rename:     map[string]string{"primaries": "masters"},
		Reset:      map[string]any{"ttl": 3600},
		Casualties: c.strangersRecords,
		Auditing:   plain.Auditing{Probes: map[string]plain.Probe{"primaries": probePrimaries}},
	}
}

func validateZone(in value.Value) (problems []resource.Problem) {
	kind := in.Get("type").Str()
	needed, unused := "email", []string{"primaries"}
	switch kind {
	case primary:
	case secondary:
		needed, unused = "primaries", []string{"email", "ttl"}
	default:
		return nil
	}
	if in.Get(needed).IsZero() {
		problems = []resource.Problem{{Message: fmt.Sprintf("a %s zone needs %q", kind, needed)}}
	}
	for _, property := range unused {
		if plain.Given(in.Get(property)) {
			problems = append(problems, plain.Problem(property, fmt.Sprintf("%q has no effect on a %s zone", property, kind), "remove it")...)
		}
	}
	return problems
}

// probePrimaries leaves out the usual port, as Designate does.
func probePrimaries(_ context.Context, a *plain.Audit) error {
	short := func(server value.Value) value.Value { return value.String(strings.TrimSuffix(server.Str(), ":53")) }
	if wanted := a.Inputs.Get("primaries"); !wanted.IsZero() {
		a.Compare("primaries", wanted.Transform(short), a.Current.Get("masters").Transform(short))
	}
	return nil
}

// strangersRecords names the record sets that neither the stack nor Designate made.
func (c *client) strangersRecords(ctx context.Context, obj resource.Object, zone value.Value) (names []string, err error) {
	if zone.Get("type").Str() == secondary { // its records are copies
		return nil, nil
	}
	sets, err := c.recordSets.Under(obj.ID).List(ctx, nil)
	for _, set := range sets {
		kind, name := set.Get("type").Str(), set.Get("name").Str()
		bornWithZone := kind == "SOA" || kind == "NS" && name == zone.Get("name").Str()
		if !bornWithZone && !plain.Kin(obj, set.Get("id").Str(), marking.Of(set)) {
			names = append(names, "record set "+name+" "+kind)
		}
	}
	return names, err
}
