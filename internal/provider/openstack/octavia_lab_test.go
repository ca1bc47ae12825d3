//go:build lab

package openstack

import (
	"errors"
	"testing"

	"anneal/internal/resource"
)

// TestOctaviaBeyondTheSandbox holds the stories that need L7 policies or a list of providers.
func TestOctaviaBeyondTheSandbox(t *testing.T) {
	w := openWorld(t)
	w.provide(routedNetwork[:2]...)
	w.sideBySide(map[string]func(*world){"lookups": octaviaLookups, "strangers": strangersInAV1Pool})
}

func octaviaLookups(w *world) {
	w.lookUp("driver", "neutron.lbaas.provider", "haproxy")
	if w.names["driver"] != "amphora" {
		w.Errorf("haproxy stands for %s", w.names["driver"])
	}
	admin := w.as("admin")
	for _, kind := range []string{"octavia.l7policy", "octavia.flavor", "octavia.flavorprofile", "neutron.lb.provider"} {
		if id, err := admin.catalog.Lookups[kind](w.ctx, w.stack+"-none"); !errors.Is(err, resource.ErrNoSuchName) {
			w.Errorf("%s gives %q, %v", kind, id, err)
		}
	}
}

func strangersInAV1Pool(w *world) {
	whole := w.add("Neutron::Pool", "pool", `{`+v1Pool+`, provider: haproxy, vip: {protocol_port: 80}}`)
	w.names["listener"] = idOf(whole.attributes.Get("show").Get("listeners").Index(0))
	ours := w.add(l7Policy.typ, l7Policy.name, l7Policy.properties)
	if w.lookUp("found", "octavia.l7policy", w.stack+"-policy"); w.names["found"] != ours.obj.ID {
		w.Errorf("its name gives %s", w.names["found"])
	}
	front, err := w.intend(listener.typ, "front", `{default_pool: $pool, protocol: HTTP, protocol_port: 80}`)
	w.must(err)
	front.obj.ID = w.names["listener"]

	w.stranger("rule", "octavia/lbaas/l7policies/$policy/rules", `{rule: {type: PATH, compare_type: EQUAL_TO, value: /}}`)
	for _, th := range []*thing{ours, front, whole} {
		w.blocked(th, "still used by L7 rule $rule;")
	}
	w.outside("DELETE octavia/lbaas/l7policies/$policy/rules/$rule", "")

	w.stranger("theirs", "octavia/lbaas/healthmonitors", `{healthmonitor: {pool_id: $pool, type: TCP, delay: 5, timeout: 2, max_retries: 1}}`)
	change := w.change(whole, `{`+v1Pool+`, provider: haproxy, vip: {protocol_port: 80}, monitors: ["monitor:type=PING&delay=5&timeout=4&max_retries=2"]}`)
	_, err = whole.Update(w.ctx, whole.obj, change)
	w.wantError(err, "health monitor $theirs, which this stack did not make")
	w.outside("DELETE octavia/lbaas/healthmonitors/$theirs", "")
	w.loseReplyTo("/healthmonitors")
	w.update(whole, change)
	w.expect("octavia/lbaas/healthmonitors?pool_id=$pool", `[{type: PING}]`)

	w.must(front.Delete(w.ctx, front.obj))
	if seen, _ := w.read(whole); seen.Broken == "" {
		w.Error("with no listener, it is not broken")
	}
}
