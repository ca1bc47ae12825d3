// Package cinder holds volumes and their attachments to servers.
//
// It speaks the base version of the API, and asks for a microversion only where
// a template uses the feature that needs it.
package cinder

import (
	"maps"

	"anneal/internal/provider/openstack/api"
	"anneal/internal/resource"
)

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
	maps.Copy(catalog.Lookups, map[string]resource.Lookup{
		"cinder.volume":   c.Volumes.Lookup,
		"cinder.snapshot": c.Snapshots.Lookup,
		"cinder.backup":   c.backups.Lookup,
		"cinder.vtype":    c.types.Lookup,
	})
}
