//go:build lab

package openstack

import "testing"

// TestCloudNetworkExtensions is the stories that the sandbox cannot tell.
func TestCloudNetworkExtensions(t *testing.T) {
	openWorld(t).sideBySide(map[string]func(*world){
		"strangers' subports stay":     strangersSubports,
		"strangers' QoS rules stay":    strangersQoSRules,
		"strangers' forwardings block": strangersForwardings,
		"a subnet joins a segment":     subnetJoinsSegment,
	})
}

func strangersSubports(w *world) {
	w.provide(fixture{"Neutron::Net", "net", `{}`})
	w.provide(trunkPorts...)
	trunk := w.add("Neutron::Trunk", "trunk", `{port: $parent}`)
	w.outside("PUT neutron/trunks/$trunk/add_subports", `{sub_ports: [{port_id: $two, segmentation_type: vlan, segmentation_id: 2}]}`)
	defer w.outside("PUT neutron/trunks/$trunk/remove_subports", `{sub_ports: [{port_id: $two}]}`)

	// The run dies after the write, and the next goes back to the stored inputs.
	stored := trunk.obj.Inputs
	change, err := w.reserve(trunk, `{port: $parent, sub_ports: [`+subport("one", "1")+`]}`)
	w.must(err)
	w.loseReplyTo("/add_subports")
	w.update(trunk, change)
	w.expect("neutron/trunks/$trunk", `{sub_ports: [{port_id: $one}, {port_id: $two}]}`)
	trunk.obj.Inputs = stored
	w.update(trunk, change)
	w.expect("neutron/trunks/$trunk", `{sub_ports: [{port_id: $two}]}`)
	w.blocked(trunk, "still used by subport $two;")
}

func strangersQoSRules(w *world) {
	w = w.as(admin)
	ours := w.add(policy.typ, policy.name, policy.properties)
	const limit = "Neutron::QoSBandwidthLimitRule"
	lost, err := w.intend(limit, "lost", `{policy: $policy, max_kbps: 5}`)
	w.must(err)
	w.stranger("theirs", "neutron/qos/policies/$policy/bandwidth_limit_rules", `{bandwidth_limit_rule: {max_kbps: 6}}`)
	if id, err := lost.Find(w.ctx, lost.obj); id != "" || err != nil {
		w.Errorf("a stranger's rule is taken for a late request: %q, %v", id, err)
	}
	_, err = w.try(limit, "twin", `{policy: $policy, max_kbps: 6}`)
	w.wantError(err, "bandwidth limit rule $theirs, which this resource did not make")
	w.blocked(ours, "still used by QoS rule $theirs;")
	w.add(limit, "inward", `{policy: $policy, max_kbps: 6, direction: ingress}`)
}

func strangersForwardings(w *world) {
	w.provide(ownRouter...)
	w.add("Neutron::RouterGateway", "way", `{router_id: $hop, network: ext-net}`)
	w.add("Neutron::Port", "port", `{network: $own, fixed_ips: [{ip_address: 10.2.0.5}]}`)
	address := w.add(forwarded.typ, forwarded.name, `{floating_network: ext-net}`)
	w.stranger("theirs", "neutron/floatingips/$address/port_forwardings",
		`{port_forwarding: {protocol: tcp, external_port: 22, internal_port: 22, internal_port_id: $port, internal_ip_address: 10.2.0.5}}`)
	w.blocked(address, "still used by port forwarding $theirs;")
}

func subnetJoinsSegment(w *world) {
	w = w.as(admin)
	network := w.add("Neutron::ProviderNet", "own", `{network_type: vxlan, shared: false}`)
	w.names["segment"] = network.attributes.Get("segments").Index(0).Get("id").Str()
	subnet := w.add("Neutron::Subnet", "range", `{network: $own, cidr: 10.2.0.0/24}`)
	w.update(subnet, w.change(subnet, `{network: $own, cidr: 10.2.0.0/24, segment: $segment}`))
	w.expect("neutron/subnets/$range", `{segment_id: $segment}`)
}
