// Package nova holds the compute types, and the lookups of what they name.
//
// It speaks the base version of the API, and asks for a microversion only where
// a template uses the feature that needs it. It never uses Nova's proxies to
// other services.
package nova

import (
	"context"
	"maps"

	"anneal/internal/provider/openstack/api"
	"anneal/internal/provider/openstack/cinder"
	"anneal/internal/provider/openstack/neutron"
	"anneal/internal/provider/openstack/plain"
	"anneal/internal/resource"
)

// The microversions, by the feature that needs each.
const (
	withKeyTypes           = "2.2"
	withConsoles           = "2.8"
	withSoftPolicies       = "2.15"
	withTags               = "2.26"
	withAllocation         = "2.37"
	withBootTags           = "2.42"
	withAttachTags         = "2.49"
	withRebuiltUserData    = "2.57"
	withFlavorDetails      = "2.61"
	withGroupRules         = "2.64"
	withShownTags          = "2.70"
	withTerminationUpdates = "2.85"
	withDottedKeyNames     = "2.92"
)

// Servers returns the servers of a session.
func Servers(session *api.Session) api.Collection {
	return api.Collection{Session: session, Service: api.Nova, Noun: "server", Path: "servers", One: "server", Many: "servers", Detailed: true}
}

// Register adds the types, lookups and facts to a catalog that has Neutron's.
func Register(catalog *resource.Catalog, session *api.Session) {
	servers := Servers(session)
	keys := api.Collection{Session: session, Service: api.Nova, Noun: "key pair", Path: "os-keypairs", One: "keypair", Many: "keypairs", IDField: "name"}
	groups := api.Collection{Session: session, Service: api.Nova, Noun: "server group", Path: "os-server-groups", One: "server_group", Many: "server_groups"}
	flavors := api.Collection{Session: session, Service: api.Nova, Noun: "flavor", Path: "flavors", One: "flavor", Many: "flavors"}
	images := api.Collection{Session: session, Service: api.Glance, Noun: "image", Path: "images", Many: "images"}
	needs := func(features ...plain.Feature) plain.Needs { return plain.Needs{Session: session, Features: features} }

	network := neutron.NewClient(session)
	machine := &server{
		Needs: needs(serverFeatures...), servers: servers, flavors: flavors, images: images,
		storage: cinder.NewClient(session), network: network, port: network.Port(),
	}
	catalog.Add(machine, newFlavor(flavors), newFloatingIP(network),
		keyPair{Needs: needs(keyPairFeatures...), keys: keys},
		serverGroup{Needs: needs(serverGroupFeatures...), groups: groups},
		association{Needs: needs(plain.Feature{Need: api.Need{Service: api.Nova}}, routing), server: machine,
			onPort: catalog.Type("OS::Neutron::FloatingIPAssociation").(portAssociation)})
	machine.registerFacts(catalog)
	catalog.Quotas[api.Nova.Name] = plain.QuotaReader(func(ctx context.Context) (map[string]resource.Quota, error) {
		return readQuotas(ctx, servers, keys, groups)
	})
	maps.Copy(catalog.Lookups, map[string]resource.Lookup{
		"nova.server":      servers.Lookup,
		"nova.keypair":     keys.Lookup,
		"nova.flavor":      flavors.Lookup,
		"nova.host":        lookUpHost(session),
		"nova.network":     network.Networks.Lookup,
		"keystone.project": lookUpProject(session),
	})
}
