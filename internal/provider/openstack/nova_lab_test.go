//go:build lab

package openstack

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"anneal/internal/provider/openstack/api"
	"anneal/internal/provider/openstack/cinder"
	"anneal/internal/resource"
	"anneal/internal/value"
)

// TestNovaOnTheLab tries what the sandbox does not simulate, and a scenario cannot say.
func TestNovaOnTheLab(t *testing.T) {
	openWorld(t).sideBySide(map[string]func(*world){
		"groups and local disks": groupsAndLocalDisks,
		"tagged interfaces":      taggedInterfaces,
		"snapshots":              serverSnapshots,
		"a flavor's id":          flavorIDs,
	})
}

func (w *world) inNova(microversion string, path ...string) value.Value {
	w.Helper()
	reply, err := w.cloud.session.Do(w.ctx, api.Request{Service: api.Nova, Path: path, Microversion: microversion})
	w.must(err)
	return reply
}

func groupsAndLocalDisks(w *world) {
	w = w.as("admin")
	w.add("Nova::Flavor", "roomy", `{ram: 64, vcpus: 1, disk: 1, swap: 8, ephemeral: 2, is_public: false}`)
	group := w.add("Nova::ServerGroup", "group", `{name: $stack-apart, rules: {max_server_per_host: 2}}`)
	_, err := w.intend("Nova::ServerGroup", "twin", `{name: $stack-apart}`)
	w.wantError(err, "exists already ($group)")

	const server = `{flavor: $roomy, image: cirros, ` + offline + `, scheduler_hints: {group: $group}, personality: {/etc/motd: grüße}, block_device_mapping_v2: `
	_, err = w.try("Nova::Server", "greedy", server+`[{swap_size: 9}]}`)
	w.wantError(err, "Swap drive requested is larger")
	_, err = w.try("Nova::Server", "greedy", server+`[{ephemeral_size: 3}]}`)
	w.wantError(err, "Ephemeral disks requested are larger")
	w.add("Nova::Server", "it", server+`[{swap_size: 8}, {ephemeral_size: 2, ephemeral_format: ext4}]}`)
	w.expectValue("the group", w.inNova("2.64", "os-server-groups", group.obj.ID), `{server_group: {members: [$it], rules: {max_server_per_host: 2}}}`)

	// Nova shows no files, but counts them.
	const crowded = `{` + small + `, ` + offline + `, personality: {/1: a, /2: a, /3: a, /4: a, /5: a, /6: a}}`
	th, err := w.try("Nova::Server", "crowded", crowded)
	w.wantError(err, "Personality file limit exceeded")
	if problems, _ := th.Driver.(resource.Vetter).Vet(w.ctx, th.obj.Inputs); !strings.Contains(fmt.Sprint(problems), "6 files, and this project allows 5") {
		w.Errorf("Vet gives %v", problems)
	}

	host := w.outside("GET nova/servers/$it", "").Get("OS-EXT-SRV-ATTR:hypervisor_hostname").Str()
	w.lookUp("host", "nova.host", host)
	if _, err := w.catalog.Lookups["nova.host"](w.ctx, host+"-not"); !errors.Is(err, resource.ErrNoSuchName) {
		w.Errorf("a host that is not there gives %v", err)
	}
}

func taggedInterfaces(w *world) {
	w.provide(routedNetwork[:2]...)
	w.add("Neutron::Port", "port", `{network: $net}`)
	server := w.add("Nova::Server", "it", `{`+small+`, networks: [{network: $net, tag: a}, {network: $net, tag: b}, {port: $port, tag: c}]}`)
	interfaces := func() value.Value {
		return w.inNova("2.70", "servers", server.obj.ID, "os-interface").Get("interfaceAttachments")
	}
	for _, attachment := range interfaces().Items() {
		w.names[attachment.Get("tag").Str()] = attachment.Get("port_id").Str()
	}
	change := w.change(server, `{`+small+`, networks: [{network: $net, tag: b}, {port: $port, tag: d}]}`)
	w.update(server, change)
	w.expectValue("interfaces", interfaces(), `[{tag: b, port_id: $b}, {tag: d, port_id: $c}]`)
	if writes := w.writesDuring(func() { w.update(server, change) }); len(writes) > 0 {
		w.Errorf("a second Update wrote: %v", writes)
	}
}

// serverSnapshots boots from a volume, since the lab's hypervisor uploads no disk.
func serverSnapshots(w *world) {
	w.add("Cinder::Volume", "root", `{size: 1, image: cirros}`)
	server := w.add("Nova::Server", "it", `{flavor: t1, `+offline+`, block_device_mapping_v2: [{volume_id: $root}]}`)
	w.names["marker"] = string(server.obj.Marker)
	w.loseReplyTo("/action")
	for range 2 {
		w.must(server.Driver.(resource.Snapshotter).Snapshot(w.ctx, server.obj))
	}

	snapshots := cinder.NewClient(w.cloud.session).Snapshots
	taken, err := snapshots.Where(w.ctx, "volume_id", w.names["root"])
	w.must(err)
	reply, err := w.cloud.session.Do(w.ctx, api.Request{Service: api.Glance, Path: []string{"images"}, Query: map[string][]string{"name": {server.obj.Name}}})
	w.must(err)
	w.Cleanup(func() {
		for _, image := range reply.Get("images").Items() {
			_, err := w.cloud.session.Do(w.ctx, api.Request{Service: api.Glance, Method: http.MethodDelete, Path: []string{"images", idOf(image)}})
			w.must(err)
		}
		for _, snapshot := range taken {
			w.must(snapshots.Delete(w.ctx, idOf(snapshot)))
			w.awaitGone("cinder/snapshots/" + idOf(snapshot))
		}
	})
	w.expectValue("images", reply.Get("images"), `[{status: active, anneal_snapshot: $marker}]`)
	w.expectValue("snapshots", value.List(taken...), `[{status: available}]`)

	w.names["snapshot"] = idOf(value.List(taken...).Index(0))
	w.add("Nova::Server", "restored", `{flavor: t1, `+offline+`, block_device_mapping: [{device_name: vda, snapshot_id: $snapshot, delete_on_termination: true}]}`)
	w.expect("cinder/volumes/"+idOf(w.outside("GET nova/servers/$restored", "").Get("os-extended-volumes:volumes_attached").Index(0)), `{snapshot_id: $snapshot}`)
}

func flavorIDs(w *world) {
	w = w.as("admin")
	ours := w.add("Nova::Flavor", "it", `{name: $stack-ours, flavorid: $stack-taken, ram: 64, vcpus: 1, is_public: false}`)
	w.outside("DELETE nova/flavors/$it", "")
	w.stranger("theirs", "nova/flavors", `{flavor: {id: $it, name: $stack-theirs, ram: 64, vcpus: 1, disk: 0, "os-flavor-access:is_public": false}}`)
	if _, found := w.read(ours); found {
		w.Error("another's flavor with the same id reads as ours")
	}
	w.must(ours.Delete(w.ctx, ours.obj))
	w.expect("nova/flavors/$theirs", `{name: $stack-theirs}`)
}
