package designate

import (
	"context"
	"regexp"
	"strings"

	"anneal/internal/provider/openstack/api"
	"anneal/internal/provider/openstack/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

type recordSet struct {
	*plain.Type
	zones api.Collection
}

func (c *client) recordSet() recordSet {
	return recordSet{zones: c.zones, Type: plain.Declare(plain.Type{
		Collection: c.recordSets, Parent: "zone", Marking: marking, Lingers: true,
		Declared: resource.Schema{
			Name: "OS::Designate::RecordSet", Doc: "The DNS records of one name and type.",
			Properties: []resource.Property{
				{Name: "zone", Type: resource.String, Required: true, Lookup: "designate.zone", Doc: "Its zone."},
				{Name: "name", Type: resource.String, Doc: "Its name, which lies within the zone unless it ends in a dot; by default a generated one.",
					Check: checkName(`(\*|`+label+`)(\.`+label+`)*\.?`, "it must be a DNS name, such as www or www.example.org.")},
				description,
				{Name: "type", Type: resource.String, Required: true, Doc: "The type of its records.",
					Allowed: []any{"A", "AAAA", "CAA", "CERT", "CNAME", "MX", "NAPTR", "NS", "PTR", "SPF", "SRV", "SSHFP", "TXT"}},
				{Name: "records", Type: resource.List, Required: true, Items: &resource.Property{Type: resource.String}, OnChange: resource.Update,
					Doc: "The data of each record, as a zone file has it."},
				{Name: "ttl", Type: resource.Integer, Check: checkTTL, OnChange: resource.Update,
					Doc: "For how many seconds they may be cached; by default as the zone says."},
			},
			Attributes: []resource.Attribute{plain.Show},
			Claims:     recordClaims,
		},
		Auditing: plain.Auditing{Probes: map[string]plain.Probe{"name": probeName}},
		Amend: func(_ context.Context, edit plain.Edit) (value.Value, error) {
			if plain.SameTags(edit.Fields.Get("records"), edit.Current.Get("records")) { // their order is not kept
				return edit.Fields.Without("records"), nil
			}
			return edit.Fields, nil
		},
	})}
}

// recordClaims leaves out the type, since a CNAME shares its name with nothing,
// and all but the first label, since "www" and "www.example.org." may be the same.
func recordClaims(in value.Value) []resource.Claim {
	first, _, _ := strings.Cut(strings.ToLower(in.Get("name").Str()), ".")
	return plain.Claim("name", "DNS name", in.Get("zone"), value.String(first).SecretIf(in.Get("name").IsSecret()))
}

// probeName allows for Designate showing a name in full.
func probeName(_ context.Context, a *plain.Audit) error {
	given, held := a.Inputs.Get("name").Str(), a.Current.Get("name")
	if !strings.EqualFold(held.Str(), given) && !strings.EqualFold(held.Str(), given+"."+a.Current.Get("zone_name").Str()) {
		a.CompareGiven("name", held)
	}
	return nil
}

var notInLabel = regexp.MustCompile(`[^\w-]`)

// Create gives the name in full, which is the only way that Designate takes it.
func (r recordSet) Create(ctx context.Context, obj resource.Object) (string, error) {
	given := obj.Inputs.Get("name")
	name := given.Str()
	if name == "" {
		name = plain.Shorten(notInLabel.ReplaceAllString(obj.Name, "-"), longestLabel)
	}
	if !strings.HasSuffix(name, ".") {
		zone, err := r.zones.Need(ctx, obj.Inputs.Get("zone").Str())
		if err != nil {
			return "", err
		}
		name += "." + zone.Get("name").Str()
	}
	obj.Inputs = obj.Inputs.With("name", value.String(name).SecretIf(given.IsSecret()))
	return r.Type.Create(ctx, obj)
}
