package nova

import (
	"cmp"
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
	{Property: []string{"networks", "tag"}, Need: microversion(withShownTags)},
	{Property: []string{mappingV1}, When: plain.Given, Need: api.Need{Service: api.Cinder}},
	{Property: []string{mappingV2}, When: usesCinder, Need: api.Need{Service: api.Cinder}},
	{Property: []string{"user_data_update_policy"}, When: is("REBUILD"), Label: "user_data_update_policy: REBUILD", Need: microversion(withRebuiltUserData)},
	// No property asks for an attribute, so this is only ever reported.
	{Property: []string{"console_urls"}, Label: "attribute console_urls", Need: microversion(withConsoles)},
}, neutron.PortExtraFeatures("networks", "port_extra_properties")...)

func usesCinder(mapping value.Value) bool {
	return slices.ContainsFunc(disksOf(value.Null.With(mappingV2, mapping)), func(d disk) bool { return d.named() || d.made() })
}

// Vet also holds the server against the cloud's zones and limits.
func (s *server) Vet(ctx context.Context, inputs value.Value) ([]resource.Problem, error) {
	problems, doubt := s.Needs.Vet(ctx, inputs)
	for _, vet := range []func(context.Context, value.Value) ([]resource.Problem, error){s.vetZone, s.vetLimits} {
		found, err := vet(ctx, inputs)
		problems, doubt = append(problems, found...), cmp.Or(doubt, err)
	}
	if len(problems) > 0 {
		return problems, nil
	}
	return nil, doubt
}

// vetZone refuses a zone that the cloud does not list. One that is listed and
// unavailable may be back before it is needed.
func (s *server) vetZone(ctx context.Context, inputs value.Value) ([]resource.Problem, error) {
	// Given "zone:host" or "zone:host:node", Nova goes by the host and does not check the zone.
	named := inputs.Get(zoneProperty)
	zone, rest, _ := strings.Cut(named.Str(), ":")
	if host, _, _ := strings.Cut(rest, ":"); zone == "" || host != "" {
		return nil, nil
	}
	zones, err := Zones(ctx, s.Session)
	if _, listed := zones[zone]; err != nil || listed || len(zones) == 0 {
		return nil, err
	}
	message := fmt.Sprintf("the cloud has no availability zone %s", value.String(zone).SecretIf(named.IsSecret()))
	hint := source.Suggest(zone, slices.Collect(maps.Keys(zones)))
	if hint == "" || named.IsSecret() { // what is near a secret tells of it
		hint = "`anneal doctor` lists the zones"
	}
	return plain.Problem(zoneProperty, message, hint), nil
}

// vetLimits refuses more metadata or files than one server may have.
func (s *server) vetLimits(ctx context.Context, inputs value.Value) (problems []resource.Problem, err error) {
	metadata, files := inputs.Get("metadata"), inputs.Get("personality")
	if metadata.Len() == 0 && files.Len() == 0 {
		return nil, nil
	}
	limits, err := api.Recall(ctx, s.Session, "compute limits", func(ctx context.Context) (value.Value, error) { return readLimits(ctx, s.Session) })
	hold := func(property string, amount int, unit, limit string) {
		if most := limits.Get(limit); most.IsNumber() && most.Int() >= 0 && int64(amount) > most.Int() {
			problems = append(problems, plain.Problem(property,
				fmt.Sprintf("%s has %d %s, and this project allows %d", property, amount, unit, most.Int()), "pass the rest in user_data")...)
		}
	}
	hold("metadata", metadata.Len()+1, "keys with anneal's marker", "maxServerMeta")
	hold("personality", files.Len(), "files", "maxPersonality")
	for _, text := range files.Items() {
		hold("personality", len(text.Str()), "bytes in one file", "maxPersonalitySize")
	}
	return problems, err
}
