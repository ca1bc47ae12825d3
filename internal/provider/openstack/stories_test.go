package openstack

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/crypto/ssh"

	"anneal/internal/resource"
	"anneal/internal/value"
)

// stories are what happens between objects. Like the scenarios, they run on both clouds.
var stories = map[string]func(*world){
	"facts of machines":                   machineFacts,
	"facts of networks":                   networkFacts,
	"lookups":                             lookups,
	"strangers' attachments are kept":     strangersAttachments,
	"strangers' rules are kept":           strangersRules,
	"strangers' interfaces are kept":      strangersPort,
	"strangers' subnets and rules block":  strangersInNeutron,
	"strangers' pool parts block":         strangersInOctavia,
	"a stranger's twin interface is kept": strangersTwinInterface,
	"a key's name is not proof":           keyNames,
	"a server hands over":                 serverHandsOver,
	"a server in a full zone":             fullZone,
	"a server resumes its resize":         resumedResize,
	"a server's disk does not shrink":     refusedResize,
	"a refused server leaves no port":     refusedServer,
	"a port and an address hand over":     portHandsOver,
	"a load balancer's writes queue up":   queuedWrites,

	"drift in a group's rules":        driftInRules,
	"drift in an adopted group":       driftInAdoptedGroup,
	"drift spares others' tags":       driftBesideOthersTags,
	"drift in a server's links":       driftInServersLinks,
	"drift of a grown server":         driftOfGrownServer,
	"drift between pool and listener": driftOfDefaultPool,
}

// handOver releases what an old object holds of a new one's claims, and makes the new one.
func (w *world) handOver(old *thing, typ, name, properties string) *thing {
	w.Helper()
	successor := w.catalog.Type("OS::" + typ).(resource.Driver)
	wanted := successor.Schema().Claims(w.inputs(successor, properties))
	for _, claim := range old.Schema().Claims(old.obj.Inputs) {
		if slices.ContainsFunc(wanted, func(c resource.Claim) bool { return value.Equal(c.Key, claim.Key) }) {
			for range 2 {
				w.must(old.Driver.(resource.Releaser).Release(w.ctx, old.obj, claim))
			}
		}
	}
	return w.add(typ, name, properties)
}

func lookups(w *world) {
	for _, name := range []string{"one", "two"} {
		w.add("Neutron::Net", name, `{name: $stack-twin}`)
	}
	find := func(kind, name string) (string, error) { return w.catalog.Lookups[kind](w.ctx, w.expand(name)) }
	_, err := find("neutron.network", "$stack-twin")
	w.wantError(err, "$one", "$two")
	if _, err := find("glance.image", "cirros:0.6"); !errors.Is(err, resource.ErrNoSuchName) {
		w.Errorf("a name with a colon gives %v", err)
	}

	address := w.add("Neutron::FloatingIP", "address", `{floating_network: ext-net}`).attributes.Get("floating_ip_address").Str()
	for _, c := range [][3]string{
		{"neutron.network", "$two", "$two"}, {"neutron.subnet", "$stack-subnet", "$subnet"}, {"neutron.router", "$stack-router", "$router"},
		{"neutron.security_group", "$stack-group", "$group"}, {"neutron.floatingip", address, "$address"},
		{"nova.flavor", "$tiny", "$tiny"}, {"glance.image", "$cirros", "$cirros"},
	} {
		if id, err := find(c[0], c[1]); id != w.expand(c[2]) {
			w.Errorf("%s %s is %q, %v", c[0], c[1], id, err)
		}
	}
	for _, c := range [][3]string{
		{"nova.flavor", "m1.tinny", `"m1.tiny"`}, {"glance.image", "ciros", `"cirros"`}, {"neutron.network", "ext_net", `"ext-net"`},
		{"neutron.port", "../networks", "port"}, {"nova.keypair", "$stack-none", "key pair"},
		{"neutron.lbaas.pool", "00000000-0000-4000-8000-000000000000", "pool"}, {"octavia.loadbalancer", "$stack-none", "load balancer"},
	} {
		_, err := find(c[0], c[1])
		if w.wantError(err, c[2]); !errors.Is(err, resource.ErrNoSuchName) {
			w.Errorf("%s %s: %v", c[0], c[1], err)
		}
	}
}

func strangersAttachments(w *world) {
	_, err := w.try("Neutron::RouterInterface", "again", `{router: $router, subnet: $subnet}`)
	w.wantError(err, "did not make")

	w.provide(fixture{"Neutron::Port", "theirs", `{network: $net}`}, fixture{"Neutron::Port", "ours", `{network: $net}`},
		fixture{"Neutron::FloatingIP", "address", `{floating_network: ext-net}`})
	association := w.add("Neutron::FloatingIPAssociation", "first", `{floatingip_id: $address, port_id: $ours}`)
	w.outside("PUT neutron/floatingips/$address", `{floatingip: {port_id: $theirs}}`)

	_, err = w.try("Neutron::FloatingIPAssociation", "second", `{floatingip_id: $address, port_id: $ours}`)
	w.wantError(err, "already leads to port $theirs")
	_, err = association.Create(w.ctx, association.obj)
	w.wantError(err, "already leads to port $theirs")
	w.must(association.Delete(w.ctx, association.obj))
	w.expect("neutron/floatingips/$address", `{port_id: $theirs}`)
}

func strangersRules(w *world) {
	group := w.add("Neutron::SecurityGroup", "it", `{rules: [{protocol: icmp}]}`)
	w.stranger("theirs", "neutron/security-group-rules", `{security_group_rule: {security_group_id: $it, direction: egress, protocol: gre}}`)
	w.add("Neutron::SecurityGroupRule", "apart", `{security_group: $it, protocol: udp}`)
	moving := w.add("Neutron::SecurityGroupRule", "moving", `{security_group: $it, protocol: tcp}`)

	w.loseReplyTo("/security-group-rules")
	w.update(group, w.change(group, `{rules: [{direction: egress, protocol: esp}, {protocol: tcp}]}`))
	w.must(moving.Delete(w.ctx, moving.obj))
	w.expect("neutron/security-groups/$it", `{security_group_rules: [{id: $theirs}, {id: $apart}, {protocol: esp}, {protocol: tcp}]}`)

	writes := w.writesDuring(func() {
		w.update(group, w.change(group, `{rules: [{direction: egress, protocol: ah}, {protocol: tcp}]}`))
	})
	if len(writes) != 2 || !strings.HasPrefix(writes[0], "POST") || !strings.HasPrefix(writes[1], "DELETE") {
		w.Errorf("one rule for another took %v", writes)
	}
}

func keyNames(w *world) {
	key := w.add("Nova::KeyPair", "key", `{name: $stack-saved, save_private_key: true}`)
	private := key.attributes.Get("private_key")
	signer, err := ssh.ParsePrivateKey([]byte(private.Str()))
	w.must(err)
	held := w.outside("GET nova/os-keypairs/$key", "").Get("public_key").Str()
	if !private.IsSecret() || !strings.HasPrefix(held, strings.TrimSpace(string(ssh.MarshalAuthorizedKey(signer.PublicKey())))) {
		w.Errorf("the private key is not a secret that matches %s", held)
	}
	_, err = w.try("Nova::KeyPair", "again", `{name: $stack-saved}`)
	w.wantError(err, "exists already")

	w.outside("DELETE nova/os-keypairs/$key", "")
	w.add("Nova::KeyPair", "theirs", `{name: $stack-saved, public_key: `+publicKey+`}`)
	id, err := key.Find(w.ctx, key.obj)
	if _, found := w.read(key); found || id != "" || err != nil {
		w.Errorf("another key of the name counts as ours: %v, %q, %v", found, id, err)
	}
	w.must(key.Delete(w.ctx, key.obj))
	w.expect("nova/os-keypairs/$key", `{public_key: `+publicKey+`}`)
}

func serverHandsOver(w *world) {
	w.provide(fixture{"Neutron::Port", "port", `{network: $net}`}, fixture{"Neutron::FloatingIP", "address", `{floating_network: ext-net}`})
	const properties = `{` + small + `, networks: [{port: $port, floating_ip: $address}, {subnet: $subnet, fixed_ip: 10.77.0.60}, {network: $net, fixed_ip: 10.77.0.61}]}`
	old := w.add("Nova::Server", "old", properties)
	next := w.handOver(old, "Nova::Server", "new", properties)

	var seen map[string]resource.Observation
	var err error
	requests := w.during(func() { seen, err = old.Read(w.ctx, []resource.Object{old.obj, next.obj}) })
	if err != nil || len(seen) != 2 || strings.Count(strings.Join(requests, " "), "/servers") != 1 {
		w.Errorf("reading both servers found %d with %v, %v", len(seen), requests, err)
	}
	w.must(old.Delete(w.ctx, old.obj))
	w.expect("neutron/ports?device_id=$new", `[{id: $port}, {fixed_ips: [{ip_address: 10.77.0.60}]}, {fixed_ips: [{ip_address: 10.77.0.61}]}]`)
	w.expect("neutron/floatingips/$address", `{port_id: $port}`)

	url, err := next.Driver.(resource.Fetcher).Fetch(w.ctx, next.obj, w.parse(`[console_urls, novnc]`).Items())
	if err != nil || !url.IsNull() { // neither cloud has consoles
		w.Errorf("the console is at %q, %v", url.Str(), err)
	}
	w.must(next.Delete(w.ctx, next.obj))
	w.expect("neutron/floatingips/$address", `{port_id: null}`)
}

func fullZone(w *world) {
	broken, err := w.try("Nova::Server", "it", `{`+small+`, availability_zone: az-full, networks: [{subnet: $subnet, fixed_ip: 10.77.0.62}]}`)
	w.wantError(err, "No valid host was found")
	seen, err := broken.Read(w.ctx, []resource.Object{broken.obj, broken.obj}) // two, so that it lists
	if !strings.Contains(seen[broken.obj.ID].Broken, "No valid host was found") {
		w.Errorf("Read says %q, %v", seen[broken.obj.ID].Broken, err)
	}
	w.handOver(broken, "Neutron::Port", "port", `{network: $net, fixed_ips: [{subnet: $subnet, ip_address: 10.77.0.62}]}`)
}

func resumedResize(w *world) {
	server := w.add("Nova::Server", "it", `{`+small+`, networks: [{network: $net}]}`)
	w.outside("POST nova/servers/$it/action", `{resize: {flavorRef: "$tiny"}}`)
	for w.outside("GET nova/servers/$it", "").Get("status").Str() == "RESIZE" {
		time.Sleep(100 * time.Millisecond)
	}

	w.loseReplyTo("/action")
	w.update(server, w.change(server, `{flavor: m1.tiny, image: cirros, networks: [{network: $net}], metadata: {a: b}}`))
	w.expect("nova/servers/$it", `{status: ACTIVE, flavor: {id: "$tiny"}, metadata: {a: b}}`)
}

func refusedResize(w *world) {
	server := w.add("Nova::Server", "it", `{flavor: m1.small, image: cirros, `+offline+`}`)
	change := w.change(server, `{`+small+`, `+offline+`}`)
	_, err := server.Update(w.ctx, server.obj, change)
	w.wantError(err, "a disk of 20 GiB, which Nova cannot shrink to the 1 GiB of flavor t1", "lose what is on its disk")
	w.expect("nova/servers/$it", `{status: ACTIVE}`)
}

func strangersPort(w *world) {
	server := w.add("Nova::Server", "it", `{`+small+`, networks: [{network: $net}]}`)
	w.stranger("theirs", "neutron/ports", `{port: {network_id: $net, name: $stack-theirs}}`)
	w.outside("POST nova/servers/$it/os-interface", `{interfaceAttachment: {port_id: $theirs}}`)
	w.update(server, w.change(server, `{`+small+`, networks: [{allocate_network: none}]}`))
	w.expect("neutron/ports?device_id=$it", `[{id: $theirs}]`)
}

func refusedServer(w *world) {
	w.loseReplyTo("/ports")
	server, err := w.try("Nova::Server", "it", `{`+small+`, availability_zone: nowhere, networks: [{subnet: $subnet}]}`)
	w.wantError(err, "Nova POST", "400", "availability zone", "(request req-")
	if errors.Is(err, resource.ErrOutcomeUnknown) {
		w.Error("a refusal leaves the outcome unknown")
	}
	ports := "neutron/ports?description=" + string(server.obj.Marker)
	w.expect(ports, `[{}]`)
	w.must(server.Delete(w.ctx, server.obj))
	w.expect(ports, `[]`)
}

func portHandsOver(w *world) {
	const properties = `{network: $net, fixed_ips: [{ip_address: 10.77.0.70}]}`
	old := w.add("Neutron::Port", "old", properties)
	next := w.handOver(old, "Neutron::Port", "new", properties)
	w.expect("neutron/ports/$old", `{fixed_ips: []}`)

	address := w.add("Neutron::FloatingIP", "first", `{floating_network: ext-net, port_id: $new}`)
	w.handOver(address, "Neutron::FloatingIP", "second", `{floating_network: ext-net, port_id: $new}`)
	w.expect("neutron/floatingips/$first", `{port_id: null}`)

	w.must(next.Delete(w.ctx, next.obj))
	w.update(old, resource.Change{Properties: []string{"fixed_ips"}, Before: old.obj.Inputs})
	w.expect("neutron/ports/$old", `{fixed_ips: [{ip_address: 10.77.0.70}]}`)
}

func queuedWrites(w *world) {
	lb := w.add(balancer.typ, balancer.name, balancer.properties)
	parent := w.add(pool.typ, pool.name, pool.properties)
	members := make([]*thing, 4)
	for i := range members {
		var err error
		members[i], err = w.intend("Octavia::PoolMember", "member", fmt.Sprintf(`{pool: $pool, address: 10.77.0.%d, protocol_port: 80}`, 80+i))
		w.must(err)
	}
	errs := make([]error, len(members))
	writes := w.writesDuring(func() {
		var group sync.WaitGroup
		for i, member := range members {
			group.Go(func() { member.obj.ID, errs[i] = member.Create(w.ctx, member.obj) })
		}
		group.Wait()
	})
	if w.must(errors.Join(errs...)); len(writes) != len(members) {
		w.Errorf("%d members took %v", len(members), writes)
	}
	w.expect("octavia/lbaas/pools/$pool/members", `[{}, {}, {}, {}]`)
	w.wantError(lb.Delete(w.ctx, lb.obj), "still used by pool $pool")

	w.must(parent.Delete(w.ctx, parent.obj))
	if seen, err := members[0].Read(w.ctx, []resource.Object{members[0].obj, members[1].obj}); len(seen) > 0 || err != nil {
		w.Errorf("with their pool gone, members read as %v, %v", seen, err)
	}
}
