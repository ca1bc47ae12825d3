// Package nova holds the compute types, and their lookups.
//
// It speaks the base version of the API, and asks for a microversion only where
// a template uses the feature that needs it. It never uses Nova's proxies to
// other services.
package nova

import (
	"context"
	"maps"

	"anneal/internal/provider/openstack/api"
	"anneal/internal/provider/openstack/neutron"
	"anneal/internal/provider/openstack/plain"
	"anneal/internal/resource"
)

// The microversions, by the feature that needs each.
const (
	withKeyTypes        = "2.2"
	withConsoles        = "2.8"
	withTags            = "2.26"
	withAllocation      = "2.37"
	withRebuiltUserData = "2.57"
)

// Register adds the types and lookups to a catalog.
func Register(catalog *resource.Catalog, session *api.Session) {
	servers := api.Collection{Session: session, Service: api.Nova, Noun: "server", Path: "servers", One: "server", Many: "servers", Detailed: true}
	keys := api.Collection{Session: session, Service: api.Nova, Noun: "key pair", Path: "os-keypairs", One: "keypair", Many: "keypairs", IDField: "name"}
	flavors := api.Collection{Session: session, Service: api.Nova, Noun: "flavor", Path: "flavors", One: "flavor", Many: "flavors"}

	network := neutron.NewClient(session)
	catalog.Add(
		&server{Needs: plain.Needs{Session: session, Features: serverFeatures}, servers: servers, flavors: flavors, network: network, port: network.Port()},
		keyPair{Needs: plain.Needs{Session: session, Features: keyPairFeatures}, keys: keys})
	catalog.Quotas[api.Nova.Name] = plain.QuotaReader(func(ctx context.Context) (map[string]resource.Quota, error) {
		return readQuotas(ctx, servers, keys)
	})
	maps.Copy(catalog.Lookups, map[string]resource.Lookup{
		"nova.server":  servers.Lookup,
		"nova.keypair": keys.Lookup,
		"nova.flavor":  flavors.Lookup,
	})
}
