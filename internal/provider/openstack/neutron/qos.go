package neutron

import (
	"context"
	"math"
	"strings"

	"anneal/internal/provider/openstack/api"
	"anneal/internal/provider/openstack/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

func (c *Client) qosPolicy() *plain.Type {
	return declare(plain.Type{
		Collection: c.qosPolicies,
		Auditing:   plain.Auditing{Probes: map[string]plain.Probe{"shared": probeShared}},
		Features:   []plain.Feature{extension(qos)},
		Declared: resource.Schema{
			Name: "OS::Neutron::QoSPolicy", Kind: "neutron.qos_policy", Doc: "A set of traffic rules for networks and ports; most clouds let only administrators make one.",
			Properties: []resource.Property{
				plain.Name, plain.TenantID, description,
				{Name: "shared", Type: resource.Boolean, Default: false, OnChange: resource.Update, Doc: "Lets every project use it."},
			},
			Attributes: []resource.Attribute{{Name: "rules", Doc: "Its rules."}},
		},
		// The stack's own rules go before their policy, so any that are left are others'.
		Casualties: func(_ context.Context, _ resource.Object, policy value.Value) (names []string, _ error) {
			for _, rule := range policy.Get("rules").Items() {
				names = append(names, "QoS rule "+rule.Get("id").Str())
			}
			return names, nil
		},
	})
}

func (c *Client) qosRules() []resource.Type {
	rate := func(name, doc string) resource.Property {
		return resource.Property{Name: name, Type: resource.Integer, Required: true, OnChange: resource.Update, Check: resource.Between(0, math.MaxInt32), Doc: doc}
	}
	direction := func(more ...any) resource.Property {
		return resource.Property{Name: "direction", Type: resource.String, Default: "egress", Allowed: append([]any{"egress", "ingress"}, more...),
			OnChange: resource.Update, Doc: "Traffic out of the port, or into it."}
	}
	burst := rate("max_burst_kbps", "The largest burst, in kilobits; 0 leaves it to the cloud.")
	burst.Required, burst.Default = false, 0
	inward := extension("qos-bw-minimum-ingress", "direction")
	inward.When, inward.Label = func(v value.Value) bool { return v.Str() == "ingress" }, "direction: ingress"

	return []resource.Type{
		c.qosRule("bandwidth_limit_rule", resource.Schema{
			Name: "OS::Neutron::QoSBandwidthLimitRule", Doc: "Caps the bandwidth of each port under a QoS policy.",
			Properties: []resource.Property{rate("max_kbps", "The cap, in kilobits a second."), burst, direction()},
		}, extension("qos-bw-limit-direction")),
		c.qosRule("dscp_marking_rule", resource.Schema{
			Name: "OS::Neutron::QoSDscpMarkingRule", Doc: "Sets the DSCP field of the packets that leave the ports under a QoS policy.",
			Properties: []resource.Property{{Name: "dscp_mark", Type: resource.Integer, Required: true, OnChange: resource.Update, Doc: "The value to set.",
				Allowed: []any{0, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30, 32, 34, 36, 38, 40, 46, 48, 56}}},
		}),
		c.qosRule("minimum_bandwidth_rule", resource.Schema{
			Name: minimumBandwidthType, Doc: "Guarantees bandwidth to each port under a QoS policy.",
			Properties: []resource.Property{rate("min_kbps", "The guarantee, in kilobits a second."), direction()},
		}, inward),
		c.qosRule("minimum_packet_rate_rule", resource.Schema{
			Name: minimumPacketRateType, Doc: "Guarantees a packet rate to each port under a QoS policy.",
			Properties: []resource.Property{rate("min_kpps", "The guarantee, in thousands of packets a second."), direction("any")},
		}, extension("qos-pps-minimum")),
	}
}

// qosRule declares a kind of rule. A policy has one of each kind for each direction.
func (c *Client) qosRule(kind string, schema resource.Schema, features ...plain.Feature) unique {
	var key []string
	if schema.Property("direction") != nil {
		key = []string{"direction"}
	}
	schema.Properties = append(schema.Properties, plain.TenantID,
		resource.Property{Name: "policy", Type: resource.String, Required: true, Lookup: "neutron.qos_policy", Doc: "The policy to add it to."})
	return declareUnique(plain.Type{
		Declared: schema, Parent: "policy", Features: append([]plain.Feature{extension(qos)}, features...), Queue: c.queueOn("policy"),
		Collection: api.Collection{
			Session: c.qosPolicies.Session, Service: api.Neutron, Parent: &c.qosPolicies,
			Noun: strings.ReplaceAll(kind, "_", " "), Path: kind + "s", One: kind, Many: kind + "s",
		},
	}, key...)
}
