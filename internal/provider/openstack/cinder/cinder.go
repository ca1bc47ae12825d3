// Package cinder holds volumes and their attachments to servers.
//
// It speaks the base version of the API, and asks for a microversion only where
// a template uses the feature that needs it. It never deletes a snapshot or a
// backup that holds data, and detaches a volume only to delete its attachment.
package cinder

import (
	"context"
	"maps"

	"anneal/internal/provider/openstack/api"
	"anneal/internal/provider/openstack/plain"
	"anneal/internal/resource"
)

// The microversions, by the feature that needs each.
const (
	withMessages     = "3.5"
	withOnlineExtend = "3.42"
	withBackupSource = "3.47"

	novaWithMultiattach = "2.60"
)

// Gigabytes is the quota that a volume's size counts against.
var Gigabytes = resource.Meter{Service: api.Cinder.Name, Unit: "GiB of volumes"}

// Client is Cinder's collections in one session.
type Client struct {
	Volumes, Snapshots api.Collection

	backups, types api.Collection
}

// NewClient returns the collections of a session.
func NewClient(session *api.Session) Client {
	collection := func(noun, one string) api.Collection {
		return api.Collection{Session: session, Service: api.Cinder, Noun: noun, Path: one + "s", One: one, Many: one + "s", Detailed: true}
	}
	return Client{
		Volumes:   collection("volume", "volume"),
		Snapshots: collection("volume snapshot", "snapshot"),
		backups:   collection("volume backup", "backup"),
		types:     api.Collection{Session: session, Service: api.Cinder, Noun: "volume type", Path: "types", One: "volume_type", Many: "volume_types"},
	}
}

// Register adds the types and lookups to a catalog.
func Register(catalog *resource.Catalog, session *api.Session) {
	c := NewClient(session)
	catalog.Add(c.volume(), c.attachment())
	catalog.Quotas[api.Cinder.Name] = plain.QuotaReader(c.quotas)
	maps.Copy(catalog.Lookups, map[string]resource.Lookup{
		"cinder.volume":   c.Volumes.Lookup,
		"cinder.snapshot": c.Snapshots.Lookup,
		"cinder.backup":   c.backups.Lookup,
		"cinder.vtype":    c.types.Lookup,
	})
}

func (c Client) quotas(ctx context.Context) (map[string]resource.Quota, error) {
	limits, err := c.Volumes.Session.Fetch(ctx, api.Cinder, "limits", "limits")
	quotas, figures := map[string]resource.Quota{}, limits.Get("absolute")
	for meter, fields := range map[resource.Meter]struct{ limit, used string }{
		c.Volumes.Meter(): {"maxTotalVolumes", "totalVolumesUsed"},
		Gigabytes:         {"maxTotalVolumeGigabytes", "totalGigabytesUsed"},
	} {
		if limit := figures.Get(fields.limit); limit.IsNumber() {
			quotas[meter.Unit] = resource.Quota{Limit: limit.Int(), Used: figures.Get(fields.used).Int()}
		}
	}
	return quotas, err
}
