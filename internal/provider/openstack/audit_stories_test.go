package openstack

import (
	"slices"

	"anneal/internal/resource"
	"anneal/internal/value"
)

const (
	webRule = `protocol: tcp, port_range_min: 80, port_range_max: 80`
	sshRule = `protocol: tcp, port_range_min: 22, port_range_max: 22`
)

func (w *world) addRule(name, group, rule string) {
	w.stranger(name, "neutron/security-group-rules", `{security_group_rule: {security_group_id: `+group+`, direction: ingress, `+rule+`}}`)
}

func (w *world) deleteRule(group, pattern string) {
	rules := w.outside("GET neutron/security-groups/"+group, "").Get("security_group_rules").Items()
	at := slices.IndexFunc(rules, func(rule value.Value) bool { return fits(rule, w.parse(pattern)) == nil })
	w.outside("DELETE neutron/security-group-rules/"+idOf(rules[at]), "")
}

func driftInRules(w *world) {
	group := w.add("Neutron::SecurityGroup", "web", `{rules: [{`+webRule+`}]}`)
	w.add("Neutron::SecurityGroupRule", "apart", `{security_group: $web, protocol: udp}`)
	w.addRule("adopted", "$web", `protocol: icmp`)
	adopted := &thing{obj: resource.Object{ID: w.names["adopted"]}}
	if drifts := w.audit(group, adopted); len(drifts) > 0 {
		w.Errorf("rules that are resources of their own are drift: %v", drifts)
	}

	w.deleteRule("$web", `{port_range_min: 80}`)
	w.deleteRule("$web", `{direction: egress, ethertype: IPv6}`)
	w.addRule("added", "$web", sshRule)
	drift := w.audit(group, adopted)[0]
	w.expectValue("found", drift.Found, `[{id: $added, port_range_min: 22}]`)
	w.expectValue("wanted", drift.Wanted, `[{port_range_min: 80}, {direction: egress, ethertype: IPv6}]`)

	w.addRule("late", "$web", `protocol: sctp`) // which the plan has not shown
	w.update(group, resource.Change{Properties: []string{"rules"}, Repairs: []string{"rules"}, Before: group.obj.Inputs.With("rules", drift.Found)})
	w.expect("neutron/security-groups/$web", `{security_group_rules: [`+openEgress+`, {port_range_min: 80}, {id: $apart}, {id: $adopted}, {id: $late}]}`)
}

func driftInAdoptedGroup(w *world) {
	w.stranger("old", "neutron/security-groups", `{security_group: {name: $stack-old-x7}}`)
	w.addRule("web", "$old", webRule+`, remote_ip_prefix: 0.0.0.0/0`)
	w.addRule("ssh", "$old", sshRule)
	w.addRule("ping", "$old", `protocol: icmp`)
	group, err := w.intend("Neutron::SecurityGroup", "old-x7", `{rules: [{`+webRule+`}, {`+sshRule+`}, {protocol: icmp}]}`)
	w.must(err)
	group.obj.ID, group.obj.Adopted = w.names["old"], true
	group.obj, err = group.Driver.(resource.Adopter).Adopt(w.ctx, group.obj, resource.Legacy{})
	w.must(err)
	w.expectDrift(group)

	w.update(group, w.change(group, `{rules: [{`+webRule+`}, {protocol: icmp}]}`))
	w.deleteRule("$old", `{id: $ping}`)
	w.outside("PUT neutron/security-groups/$old", `{security_group: {name: other}}`)
	w.expectDrift(group, "name", "rules")
	w.repair(group)
	w.expect("neutron/security-groups/$old", `{name: $stack-old-x7, security_group_rules: [`+openEgress+`, {id: $web}, {protocol: icmp}]}`)

	w.addRule("theirs", "$old", sshRule)
	w.blocked(group, "$theirs")
	w.deleteRule("$old", `{id: $theirs}`)
	w.must(group.Delete(w.ctx, group.obj))
}

func driftBesideOthersTags(w *world) {
	port := w.add("Neutron::Port", "port", `{network: $net, tags: [a, b]}`)
	w.outside("PUT neutron/ports/$port/tags", `{tags: [a, b, theirs]}`)
	w.outside("PUT neutron/ports/$port", `{port: {description: no marker}}`)
	w.expectDrift(port)
	w.outside("PUT neutron/ports/$port/tags", `{tags: [a, theirs]}`)
	w.expectDrift(port, "tags")
	w.repair(port)
	w.expect("neutron/ports/$port", `{tags: [a, b, theirs]}`)

	server := w.add("Nova::Server", "server", `{`+small+`, `+offline+`, metadata: {role: web, sizes: {a: 1, b: 2}}}`)
	w.outside("POST nova/servers/$server/metadata", `{metadata: {theirs: x, sizes: '{"b":2,"a":1}'}}`)
	w.expectDrift(server)
	w.outside("POST nova/servers/$server/metadata", `{metadata: {role: db}}`)
	w.expectDrift(server, "metadata")
	w.repair(server)
	w.expect("nova/servers/$server", `{metadata: {role: web, theirs: x}}`)
}

func driftInServersLinks(w *world) {
	w.add("Neutron::FloatingIP", "address", `{floating_network: ext-net}`)
	server := w.add("Nova::Server", "it", `{`+small+`, security_groups: [$group],
		networks: [{network: $net, fixed_ip: 10.77.0.93, floating_ip: $address}, {network: $net, fixed_ip: 10.77.0.94}]}`)
	for _, port := range w.outside("GET "+itsPorts, "").Items() {
		w.names["port_"+port.Get("fixed_ips").Index(0).Get("ip_address").Str()[len("10.77.0."):]] = idOf(port)
	}
	w.outside("PUT neutron/ports/$port_93", `{port: {name: theirs, allowed_address_pairs: [{ip_address: 10.8.0.0/24}]}}`)
	w.expectDrift(server)

	w.outside("PUT neutron/ports/$port_93", `{port: {security_groups: [$default]}}`)
	w.outside("PUT neutron/floatingips/$address", `{floatingip: {port_id: null}}`)
	w.outside("DELETE nova/servers/$it/os-interface/$port_94", "")
	w.awaitGone("neutron/ports/$port_94")
	w.expectDrift(server, "networks", "security_groups")
	w.repair(server)
	w.expect(itsPorts, `[{id: $port_93, security_groups: [$group], allowed_address_pairs: [{ip_address: 10.8.0.0/24}]},
		{fixed_ips: [{ip_address: 10.77.0.94}], security_groups: [$group]}]`)
	w.expect("neutron/floatingips/$address", `{port_id: $port_93}`)
}

func driftOfGrownServer(w *world) {
	server := w.add("Nova::Server", "it", `{`+small+`, `+offline+`}`)
	w.lookUp("larger", "nova.flavor", "m1.small")
	resize := func() {
		w.outside("POST nova/servers/$it/action", `{resize: {flavorRef: "$larger"}}`)
		w.awaitFit("nova/servers/$it", `{status: VERIFY_RESIZE, "OS-EXT-STS:task_state": null}`)
	}
	resize()
	w.repair(server)
	w.expect("nova/servers/$it", `{status: ACTIVE, flavor: {id: "$t1"}}`)

	resize()
	w.outside("POST nova/servers/$it/action", `{confirmResize: null}`)
	w.awaitFit("nova/servers/$it", `{status: ACTIVE}`)
	if drifts := w.audit(server); len(drifts) != 1 || drifts[0].Irreparable == "" {
		w.Errorf("a disk that has grown gives %v", drifts)
	}
}

func driftOfDefaultPool(w *world) {
	w.provide(balancer)
	front := w.add(listener.typ, listener.name, listener.properties)
	behind := w.add("Octavia::Pool", "pool", `{listener: $listener, protocol: HTTP, lb_algorithm: ROUND_ROBIN}`)
	w.expectDrift(front)
	w.update(front, resource.Change{Properties: []string{"default_pool"}})
	w.expectDrift(behind, "listener")
	w.repair(behind, front)
	w.expect("octavia/lbaas/listeners/$listener", `{default_pool_id: $pool}`)
}
