// Package designate declares DNS zones and record sets. Their objects carry the
// marker in the description.
package designate

import (
	"context"
	"errors"
	"math"
	"regexp"

	"anneal/internal/provider/openstack/api"
	"anneal/internal/provider/openstack/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

// client is Designate's collections in one session.
type client struct{ zones, recordSets api.Collection }

// Register adds the types and lookups to a catalog.
func Register(catalog *resource.Catalog, session *api.Session) {
	c := &client{zones: api.Collection{Session: session, Service: api.Designate, Noun: "zone", Path: "zones", Many: "zones", Updates: api.PatchFields}}
	c.recordSets = api.Collection{Session: session, Service: api.Designate, Noun: "record set", Path: "recordsets", Many: "recordsets", Parent: &c.zones}

	catalog.Add(c.zone(), c.recordSet())
	catalog.Lookups["designate.zone"] = c.zones.Lookup
	catalog.Quotas[api.Designate.Name] = plain.QuotaReader(c.quotas)
}

// quotas leaves out those on records, which bound each zone and not the project.
func (c *client) quotas(ctx context.Context) (map[string]resource.Quota, error) {
	session := c.zones.Session
	limit, err := session.Fetch(ctx, api.Designate, "zones", "quotas", session.ProjectID)
	if err != nil {
		return nil, err
	}
	zones, err := c.zones.Own(ctx)
	if err != nil {
		return nil, err
	}
	return map[string]resource.Quota{c.zones.Meter().Unit: {Limit: limit.Int(), Used: int64(len(zones))}}, nil
}

var (
	marking  plain.InDescription
	checkTTL = resource.Between(1, math.MaxInt32)

	description = resource.Property{Name: "description", Type: resource.String, OnChange: resource.Update,
		Check: plain.DescriptionWithin(160), Doc: "What it is for."}
)

const (
	longestLabel = 63
	label        = `\w([\w-]{0,61}\w)?`
)

// checkName returns a Check that a name has the form, which the advice describes.
func checkName(form, advice string) func(value.Value) error {
	pattern := regexp.MustCompile(`^(` + form + `)$`)
	return func(v value.Value) error {
		if !pattern.MatchString(v.Str()) {
			return errors.New(advice)
		}
		return plain.AtMost(254)(v)
	}
}
