package nova

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"anneal/internal/provider/openstack/api"
	"anneal/internal/provider/openstack/neutron"
	"anneal/internal/provider/openstack/plain"
	"anneal/internal/resource"
	"anneal/internal/source"
	"anneal/internal/value"
)

func microversion(version string) api.Need { return api.Need{Service: api.Nova, Microversion: version} }

func is(text string) func(value.Value) bool {
	return func(v value.Value) bool { return v.Str() == text }
}

var serverFeatures = append([]plain.Feature{
	{Need: api.Need{Service: api.Nova}}, {Need: api.Need{Service: api.Neutron}}, {Need: api.Need{Service: api.Glance}},
	{Property: []string{"tags"}, When: plain.Given, Need: microversion(withTags)},
	{Property: []string{"networks", "allocate_network"}, Need: microversion(withAllocation)},
	{Property: []string{"user_data_update_policy"}, When: is("REBUILD"), Label: "user_data_update_policy: REBUILD", Need: microversion(withRebuiltUserData)},
	// No property asks for an attribute, so this is only ever reported.
	{Property: []string{"console_urls"}, Label: "attribute console_urls", Need: microversion(withConsoles)},
}, neutron.PortExtraFeatures("networks", "port_extra_properties")...)

var keyPairFeatures = []plain.Feature{
	{Need: api.Need{Service: api.Nova}},
	{Property: []string{"type"}, When: is("x509"), Label: "type: x509", Need: microversion(withKeyTypes)},
}

// Vet also refuses a zone that the cloud does not list. One that is listed and
// unavailable may be back before it is needed.
func (s *server) Vet(ctx context.Context, inputs value.Value) ([]resource.Problem, error) {
	problems, doubt := s.Needs.Vet(ctx, inputs)
	// Given "zone:host" or "zone:host:node", Nova goes by the host and does not check the zone.
	named := inputs.Get(zoneProperty)
	zone, rest, _ := strings.Cut(named.Str(), ":")
	if host, _, _ := strings.Cut(rest, ":"); zone == "" || host != "" {
		return problems, doubt
	}
	zones, err := Zones(ctx, s.Session)
	switch _, listed := zones[zone]; {
	case err != nil && len(problems) == 0:
		return nil, err
	case err != nil || listed || len(zones) == 0:
		return problems, doubt
	}
	message := fmt.Sprintf("the cloud has no availability zone %s", value.String(zone).SecretIf(named.IsSecret()))
	hint := source.Suggest(zone, slices.Collect(maps.Keys(zones)))
	if hint == "" || named.IsSecret() { // what is near a secret tells of it
		hint = "`anneal doctor` lists the zones"
	}
	return append(problems, plain.Problem(zoneProperty, message, hint)...), nil
}

var (
	cores  = resource.Meter{Service: api.Nova.Name, Unit: "vCPUs"}
	memory = resource.Meter{Service: api.Nova.Name, Unit: "MiB of memory"}
)

// Usage counts a port for each interface that is surely not given one, whether we make it or Nova does.
func (s *server) Usage(ctx context.Context, inputs value.Value) (resource.Amounts, error) {
	amounts, entries := resource.Amounts{s.servers.Meter(): 1}, inputs.Get("networks")
	if entries.IsZero() {
		amounts[s.network.Ports.Meter()] = 1
	}
	for _, entry := range entries.Items() {
		if mode := entry.Get("allocate_network"); entry.Get("port").IsZero() && !mode.IsUnknown() && mode.Str() != "none" {
			amounts[s.network.Ports.Meter()]++
		}
	}
	id := inputs.Get("flavor").Str()
	if id == "" {
		return amounts, nil
	}
	flavor, err := api.Recall(ctx, s.Session, "flavor "+id, func(ctx context.Context) (value.Value, error) { return s.flavors.Get(ctx, id) })
	if !flavor.IsNull() { // a server outlives its flavor
		amounts[cores], amounts[memory] = flavor.Get("vcpus").Int(), flavor.Get("ram").Int()
	}
	return amounts, err
}

func (k keyPair) Usage(context.Context, value.Value) (resource.Amounts, error) {
	return resource.Amounts{k.keys.Meter(): 1}, nil
}

// readQuotas counts key pairs itself: their quota is per user, and Nova tells no usage of it.
func readQuotas(ctx context.Context, servers, keys api.Collection) (map[string]resource.Quota, error) {
	limits, err := servers.Session.Fetch(ctx, api.Nova, "limits", "limits")
	if err != nil {
		return nil, err
	}
	quotas, figures := map[string]resource.Quota{}, limits.Get("absolute")
	for meter, fields := range map[resource.Meter]struct{ limit, used string }{
		servers.Meter(): {"maxTotalInstances", "totalInstancesUsed"},
		cores:           {"maxTotalCores", "totalCoresUsed"},
		memory:          {"maxTotalRAMSize", "totalRAMUsed"},
		keys.Meter():    {limit: "maxTotalKeypairs"},
	} {
		if limit := figures.Get(fields.limit); limit.IsNumber() {
			quotas[meter.Unit] = resource.Quota{Limit: limit.Int(), Used: figures.Get(fields.used).Int()}
		}
	}
	if quota, known := quotas[keys.Meter().Unit]; known && quota.Limit >= 0 {
		held, err := keys.Own(ctx)
		if err != nil {
			return nil, err
		}
		quotas[keys.Meter().Unit] = resource.Quota{Limit: quota.Limit, Used: int64(len(held))}
	}
	return quotas, nil
}
