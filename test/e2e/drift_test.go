package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"anneal/test/proxy"
)

// meddling is a change to lb-ports behind anneal's back.
type meddling struct {
	do       func(*world)
	findings []string // patterns, of the address and the message
	plan     string
	renews   counts // the objects that have new ids afterwards
}

var meddlings = map[string]meddling{
	"a changed rule": {
		do: func(w *world) {
			ssh := w.madeOne("rule", func(rule object) bool { return rule.text("port_range_min") == "22" })
			w.cloud.remove("rule", ssh.id())
			w.cloud.create("rule", fmt.Sprintf(`"security_group_id": %q, "direction": "ingress", "protocol": "tcp", "port_range_min": 20, "port_range_max": 23`,
				ssh.text("security_group_id")))
		},
		findings: []string{`^firewall: rules lacks \{.*"port_range_min": 22`, `^firewall: rules has gained \{.*"port_range_min": 20`},
		plan:     "update firewall", renews: counts{"rule": 1},
	},
	"a renamed server": {
		do: func(w *world) {
			w.cloud.call("compute", http.MethodPut, "/servers/"+w.made()["server"][0], `{"server": {"name": "mine now"}}`, nil)
		},
		findings: []string{`^group/\w+/server: name is "mine now", and should be "we.*-server-\w+"$`},
		plan:     "update group/*/server",
	},
	"a detached floating IP": {
		do: func(w *world) {
			w.cloud.call("network", http.MethodPut, "/v2.0/floatingips/"+w.made()["address"][0], `{"floatingip": {"port_id": null}}`, nil)
		},
		findings: []string{`^address: port_id is unset, and should be "[\w-]{36}"$`},
		plan:     "update address",
	},
	"a deleted pool member": {
		do: func(w *world) {
			made := w.made()
			w.cloud.call("load-balancer", http.MethodDelete, kinds["pool"].path+"/"+made["pool"][0]+"/members/"+made["member"][0], "", nil)
			w.cloud.await("the member to go", func() bool { return len(w.cloud.list("member")) == 1 })
		},
		findings: []string{`^group/\w+/member1: it was deleted outside anneal$`},
		plan:     "create group/*/member1", renews: counts{"member": 1},
	},
}

func (w *world) madeOne(kind string, fits func(object) bool) object {
	w.Helper()
	found := slices.DeleteFunc(w.cloud.list(kind), func(o object) bool { return slices.Contains(w.found[kind], o.id()) || !fits(o) })
	w.equal("how many fit of "+kind, len(found), 1)
	return found[0]
}

// settings is what the meddlings change, as the cloud has it.
func (w *world) settings() (lines []string) {
	for kind, fields := range map[string][]string{
		"rule": {"security_group_id", "direction", "protocol", "port_range_min", "port_range_max"}, "server": {"id", "name"},
		"address": {"id", "port_id"}, "member": {"address", "protocol_port"},
	} {
		for _, o := range w.cloud.list(kind) {
			words := []string{kind}
			for _, field := range fields {
				words = append(words, o.text(field))
			}
			lines = append(lines, strings.Join(words, " "))
		}
	}
	return slices.Sorted(slices.Values(lines))
}

func (w *world) expectDrift(patterns ...string) {
	w.Helper()
	r := w.run("drift", "web", "--json")
	var report struct{ Findings []step }
	must(w.T, json.Unmarshal([]byte(r.stdout), &report))
	w.equal("writes of drift", proxy.Writes(r.requests), []proxy.Request{})
	w.equal("the exit code and the number of findings in "+r.stdout, []int{r.code, len(report.Findings)}, []int{2 * min(len(patterns), 1), len(patterns)})
	for i, finding := range report.Findings {
		if got := finding.Address + ": " + finding.Message; !regexp.MustCompile(patterns[i]).MatchString(got) {
			w.Errorf("found %s, want %s", got, patterns[i])
		}
	}
}

func TestDriftIsFoundAndRepaired(t *testing.T) {
	w := newWorld(t)
	w.succeeds(append([]string{"up", "web", "--yes"}, withEnvironment(example("lb-ports/one-port"))...)...)
	w.expectDrift()
	want := w.settings()
	for _, name := range slices.Sorted(maps.Keys(meddlings)) {
		m, before := meddlings[name], w.made()
		m.do(w)
		w.expectDrift(m.findings...)
		if strings.HasPrefix(m.plan, "update") {
			w.equal("writes of a plain up after "+name, proxy.Writes(w.succeeds("up", "web", "--yes").requests), []proxy.Request{})
		}
		changes, _, _ := w.deploy("web", "--repair")
		w.equal("the repair of "+name, anyMember(changes), []string{m.plan})
		w.equal("new objects after "+name, w.made().less(before).counts(), m.renews)
		w.equal("the cloud after "+name, w.settings(), want)
		w.expectDrift()
	}
	w.expectSettled("web", "--repair")
	w.down("web")
}

func TestKilledRepairIsFinishedByTheNext(t *testing.T) {
	w := newWorld(t)
	w.succeeds(append([]string{"up", "web", "--yes"}, withEnvironment(example("lb-ports/one-port"))...)...)
	want, repair := w.settings(), []string{"up", "web", "--repair", "--yes"}
	for name, m := range meddlings {
		m.do(w)
		namer := writeNamer{}
		for _, request := range proxy.Writes(w.succeeds(repair...).requests) {
			write := namer.name(request)
			for _, moment := range []string{"before", "after"} {
				m.do(w)
				w.killAt(write, moments[moment], repair...)
				w.succeeds(repair...)
				w.equal(fmt.Sprintf("the cloud after %s and a kill %s %s", name, moment, write), w.settings(), want)
			}
		}
	}
	w.expectDrift()
	w.down("web")
}
