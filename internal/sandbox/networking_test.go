package sandbox_test

import (
	"net/netip"
	"strings"
	"testing"
)

// withSubnet makes $net and $subnet, which no router reaches.
func withSubnet(t *testing.T) *client {
	c := demo(t)
	c.make("net", neutron+"/networks", `"name": "net", "shared": false`)
	c.make("subnet", neutron+"/subnets", `"network_id": "$net", "ip_version": 4, "cidr": "10.9.0.0/24"`)
	return c
}

func TestNeutronRefusesFieldsThatAreUnknownOrNotOurs(t *testing.T) {
	c := withSubnet(t)
	c.refuses(neutron+"/networks", "", []refusal{
		{`"colour": 1`, 400, "Unrecognized attribute(s) 'colour'"},
		{`"tags": ["a"]`, 400, "not allowed in POST"},
		{`"name": null`, 400, "Invalid input for name"},
		{`"description": "` + strings.Repeat("x", 256) + `"`, 400, "maximum length of 255"},
		{`"mtu": 9000`, 400, "MTU is too big"},
		{`"project_id": "other"`, 400, "requires admin"},
		{`"shared": true`, 403, "PolicyNotAuthorized"},
		{`"provider:network_type": "vxlan"`, 403, "PolicyNotAuthorized"},
	})
	c.refuses(neutron+"/routers", "", []refusal{
		{`"external_gateway_info": {"network_id": "$ext", "enable_snat": true}`, 403, "enable_snat"},
		{`"external_gateway_info": {"network_id": "$net"}`, 400, "not an external network"},
	})
	c.want(403, "PUT", neutron+"/networks/$net", `{"network": {"shared": false}}`)
	c.want(400, "PUT", neutron+"/subnets/$subnet", `{"subnet": {"cidr": "10.9.0.0/23"}}`).says("read-only")
	c.want(400, "POST", neutron+"/networks", `{"network": `)
}

func TestSubnetsAreChecked(t *testing.T) {
	withSubnet(t).refuses(neutron+"/subnets", `"network_id": "$net", "ip_version": 4, "cidr": "10.8.0.0/24"`, []refusal{
		{`"cidr": "10.9.0.0/25"`, 400, "overlaps"},
		{`"cidr": "junk"`, 400, "CIDR format"},
		{`"cidr": "10.8.0.0/31"`, 400, "incompatible with DHCP"},
		{`"cidr": "10.8.0.0/31", "enable_dhcp": false`, 409, "IpamValueInvalid"},
		{`"ip_version": 6`, 400, "does not match"},
		{`"gateway_ip": "10.8.0.0"`, 400, "Gateway is not valid"},
		{`"allocation_pools": [{"start": "10.8.0.1", "end": "10.8.0.9"}]`, 409, "GatewayConflictWithAllocationPools"},
		{`"allocation_pools": [{"start": "10.8.0.9", "end": "10.8.1.9"}]`, 400, "OutOfBoundsAllocationPool"},
		{`"dns_nameservers": ["1.1.1.1", "1.1.1.1"]`, 400, "duplicate"},
		{`"host_routes": [{"destination": "1.1.1.1/8", "nexthop": "10.8.0.4"}]`, 400, "not a recognized CIDR"},
		{`"ip_version": 6, "cidr": "fd00::/80", "ipv6_address_mode": "slaac"`, 400, "/64"},
		{`"network_id": "$ext"`, 403, "not allowed to create subnet"},
		{`"network_id": "$nowhere"`, 404, "NetworkNotFound"},
	})
}

func TestDefaultPoolsLeaveOutTheGateway(t *testing.T) {
	c := withSubnet(t)
	c.make("v4", neutron+"/subnets", `"network_id": "$net", "ip_version": 4, "cidr": "10.8.0.5/24", "gateway_ip": "10.8.0.9"`).
		has("subnet.cidr", "10.8.0.0/24").
		has("subnet.allocation_pools", `[{"end":"10.8.0.8","start":"10.8.0.1"},{"end":"10.8.0.254","start":"10.8.0.10"}]`)
	c.make("v6", neutron+"/subnets", `"network_id": "$net", "ip_version": 6, "cidr": "fd00::/64"`).
		has("subnet.gateway_ip", "fd00::").
		has("subnet.allocation_pools", `[{"end":"fd00::ffff:ffff:ffff:ffff","start":"fd00::1"}]`)
}

func TestPortsGetEveryAddressOfAPoolOnce(t *testing.T) {
	c := withSubnet(t)
	seen := map[netip.Addr]bool{netip.MustParseAddr("10.9.0.1"): true}
	for range 253 {
		address := netip.MustParseAddr(c.make("port", neutron+"/ports", `"network_id": "$net"`).at("port.fixed_ips.0.ip_address"))
		if seen[address] || !netip.MustParsePrefix("10.9.0.0/24").Contains(address) {
			t.Fatalf("got %s, which is taken or outside the subnet", address)
		}
		seen[address] = true
	}
	c.refuses(neutron+"/ports", "", []refusal{{`"network_id": "$net"`, 409, "IpAddressGenerationFailure"}})
	c.want(204, "DELETE", neutron+"/ports/$port", "")
	c.make("port", neutron+"/ports", `"network_id": "$net"`)
}

func TestSLAACAddressesFollowTheirSubnet(t *testing.T) {
	c := withSubnet(t)
	c.make("v6", neutron+"/subnets", `"network_id": "$net", "ip_version": 6, "cidr": "fd00::/64", "ipv6_address_mode": "slaac"`)
	c.make("port", neutron+"/ports", `"network_id": "$net", "mac_address": "fa:16:3e:01:02:03", "fixed_ips": [{"ip_address": "10.9.0.5"}]`).
		has("port.fixed_ips.*.ip_address", `["10.9.0.5","fd00::f816:3eff:fe01:203"]`)
	c.want(204, "DELETE", neutron+"/subnets/$v6", "")
	c.get(neutron+"/ports/$port").has("port.fixed_ips.*.ip_address", `["10.9.0.5"]`)
}

func TestPortsAreChecked(t *testing.T) {
	c := withSubnet(t)
	c.make("group", neutron+"/security-groups", "")
	c.make("port", neutron+"/ports", `"network_id": "$net", "fixed_ips": [{"ip_address": "10.9.0.5"}], "security_groups": ["$group"]`)
	c.refuses(neutron+"/ports", `"network_id": "$net"`, []refusal{
		{`"fixed_ips": [{"ip_address": "10.9.0.5"}]`, 409, "IpAddressAlreadyAllocated"},
		{`"fixed_ips": [{"ip_address": "10.9.0.6"}, {"ip_address": "10.9.0.6"}]`, 400, "duplicate"},
		{`"fixed_ips": [{"ip_address": "10.3.0.5"}]`, 400, "InvalidIpForNetwork"},
		{`"fixed_ips": [{"subnet_id": "$private"}]`, 400, "invalid subnet"},
		{`"security_groups": ["$nowhere"]`, 404, "SecurityGroupNotFound"},
		{`"port_security_enabled": false, "security_groups": ["$group"]`, 400, "PortSecurityAndIPRequired"},
		{`"port_security_enabled": false, "allowed_address_pairs": [{"ip_address": "1.1.1.1"}]`, 409, "AddressPairAndPortSecurityRequired"},
	})
	c.want(409, "PUT", neutron+"/ports/$port", `{"port": {"port_security_enabled": false}}`)
	c.want(200, "PUT", neutron+"/ports/$port", `{"port": {"fixed_ips": [{"subnet_id": "$subnet"}]}}`).has("port.fixed_ips.0.ip_address", "10.9.0.5")
	c.want(200, "PUT", neutron+"/ports/$port", `{"port": {"fixed_ips": []}}`)
	c.make("heir", neutron+"/ports", `"network_id": "$net", "fixed_ips": [{"ip_address": "10.9.0.5"}]`)
}

func TestWhatAPortUsesCannotBeDeleted(t *testing.T) {
	c := withSubnet(t)
	c.make("group", neutron+"/security-groups", "")
	c.make("port", neutron+"/ports", `"network_id": "$net", "security_groups": ["$group"]`)
	for path, class := range map[string]string{"/security-groups/$group": "SecurityGroupInUse", "/subnets/$subnet": "SubnetInUse", "/networks/$net": "NetworkInUse"} {
		c.want(409, "DELETE", neutron+path, "").has("NeutronError.type", class)
	}
	for _, path := range []string{"/ports/$port", "/security-groups/$group", "/networks/$net"} {
		c.want(204, "DELETE", neutron+path, "")
	}
	c.want(404, "GET", neutron+"/subnets/$subnet", "")
	c.get(neutron+"/security-group-rules?security_group_id=$group").has("security_group_rules", "[]")
}

func TestRulesAreChecked(t *testing.T) {
	const ssh = `"security_group_id": "$group", "direction": "ingress", "protocol": "tcp", "port_range_min": 22, "port_range_max": "22"`
	c := demo(t)
	c.make("group", neutron+"/security-groups", "").has("security_group.security_group_rules.*.direction", `["egress","egress"]`)
	c.make("rule", neutron+"/security-group-rules", ssh)
	c.refuses(neutron+"/security-group-rules", ssh, []refusal{
		{`"protocol": "6", "remote_ip_prefix": "0.0.0.0/0", "description": "another"`, 409, "SecurityGroupRuleExists"},
		{`"remote_ip_prefix": ""`, 409, "SecurityGroupRuleExists"},
		{`"protocol": null`, 400, "ProtocolRequiredWithPorts"},
		{`"port_range_min": 23`, 400, "InvalidPortRange"},
		{`"port_range_min": 0`, 400, "InvalidPortValue"},
		{`"protocol": "gre"`, 400, "InvalidProtocolForPort"},
		{`"remote_ip_prefix": "::/0"`, 400, "ParameterConflict"},
		{`"remote_group_id": "$nowhere"`, 404, "SecurityGroupNotFound"},
	})
	c.refuses(neutron+"/security-groups", "", []refusal{{`"name": "default"`, 409, "DefaultAlreadyExists"}})
}

func TestFloatingIPNeedsARouteAndHoldsIt(t *testing.T) {
	const floating, iface = `"floating_network_id": "$ext", "port_id": "$port"`, `{"subnet_id": "$subnet"}`
	c := withSubnet(t)
	c.make("port", neutron+"/ports", `"network_id": "$net"`)
	c.make("router", neutron+"/routers", `"external_gateway_info": {"network_id": "$ext"}`)
	c.refuses(neutron+"/floatingips", floating, []refusal{{"", 404, "ExternalGatewayForFloatingIPNotFound"}})

	c.ids["iface"] = c.want(200, "PUT", neutron+"/routers/$router/add_router_interface", iface).at("port_id")
	c.want(400, "PUT", neutron+"/routers/$router/add_router_interface", iface).says("already has a port")
	c.make("fip", neutron+"/floatingips", floating).has("floatingip.router_id", "$router")
	c.refuses(neutron+"/floatingips", floating, []refusal{{"", 409, "FloatingIPPortAlreadyAssociated"}})
	c.want(409, "PUT", neutron+"/routers/$router/remove_router_interface", iface).says("RouterInterfaceInUseByFloatingIP")
	c.want(409, "PUT", neutron+"/routers/$router", `{"router": {"external_gateway_info": {}}}`).says("GatewayInUseByFloatingIp")
	c.want(409, "DELETE", neutron+"/routers/$router", "").says("RouterInUse")
	c.want(409, "DELETE", neutron+"/ports/$iface", "").says("ServicePortInUse")

	c.want(204, "DELETE", neutron+"/ports/$port", "")
	c.get(neutron+"/floatingips/$fip").has("floatingip.port_id", "null").has("floatingip.router_id", "null")
	c.want(200, "PUT", neutron+"/routers/$router/remove_router_interface", iface)
	c.want(404, "PUT", neutron+"/routers/$router/remove_router_interface", iface)
	c.want(204, "DELETE", neutron+"/routers/$router", "")
	c.want(204, "DELETE", neutron+"/networks/$net", "")
}

func TestUpdateCanBeConditionalOnTheRevision(t *testing.T) {
	c := demo(t)
	c.make("net", neutron+"/networks", "").has("network.revision_number", "1")
	c = c.with("If-Match", "revision_number=1")
	c.want(200, "PUT", neutron+"/networks/$net", `{"network": {"name": "first"}}`)
	c.want(412, "PUT", neutron+"/networks/$net", `{"network": {"name": "second"}}`)
	c.get(neutron+"/networks/$net").has("network.name", "first")
}

func TestListsFilterAndPage(t *testing.T) {
	c := demo(t)
	c.ids["b"] = c.want(201, "POST", neutron+"/networks", `{"networks": [{"name": "a"}, {"name": "b"}, {"name": "c"}]}`).at("networks.1.id")
	c.want(200, "PUT", neutron+"/networks/$b/tags", `{"tags": ["x", "y"]}`)
	c.get(neutron+"/networks?name=a&name=c&fields=name").has("networks", `[{"name":"a"},{"name":"c"}]`)
	c.get(neutron+"/networks?tags=x,y").has("networks.*.name", `["b"]`)
	c.get(neutron+"/networks?tags=x,z").has("networks", `[]`)
	c.get(neutron+"/networks?router:external=True").has("networks.*.name", `["ext-net"]`)
	c.get(neutron+"/ports?fixed_ips=ip_address%3D10.0.0.1").has("ports.*.device_owner", `["network:router_interface"]`)
	c.want(400, "GET", neutron+"/networks?colour=red", "")

	next := c.get(neutron+"/networks?limit=3").has("networks.*.name", `["ext-net","demo-net","a"]`).at("networks_links.0.href")
	c.get(strings.TrimPrefix(next, "http://127.0.0.1:8005")).has("networks.*.name", `["b","c"]`).has("networks_links", "(absent)")
}
