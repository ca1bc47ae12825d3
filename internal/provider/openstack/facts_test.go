package openstack

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"anneal/internal/template"
	"anneal/internal/value"
)

func (w *world) ask(fact template.Fact, subject string) value.Value {
	w.Helper()
	answer, err := w.catalog.Facts[fact](w.ctx, w.expand(subject))
	w.must(err)
	return answer
}

func (w *world) expectFact(fact template.Fact, subject, pattern string) {
	w.Helper()
	w.expectValue(string(fact)+" "+subject, w.ask(fact, subject), pattern)
}

// expectAmong is expectFact for a list that others add to.
func (w *world) expectAmong(fact template.Fact, pattern string) {
	w.Helper()
	listed := w.ask(fact, "")
	if !slices.ContainsFunc(listed.Items(), func(item value.Value) bool { return fits(item, w.parse(pattern)) == nil }) {
		w.Errorf("%s: nothing like %s in %s", fact, pattern, listed)
	}
}

func machineFacts(w *world) {
	w.expectAmong(template.Flavors, `{id: "3", name: m1.medium, cores: 2, memory_mib: 4096, disk_gib: 40, special: false}`)
	w.expectFact(template.Zones, "", `[az-full, az2, nova]`)
	for _, subject := range []string{"cirros", "$cirros"} {
		w.expectFact(template.Images, subject, `[{id: $cirros, name: cirros, architecture: "", min_disk_gib: 1}]`)
	}
	for _, fact := range []template.Fact{template.Images, template.Networks, template.PublicAddresses} {
		for _, subject := range []string{"", "$stack-none", "00000000-0000-4000-8000-000000000000"} {
			w.expectFact(fact, subject, `[]`)
		}
	}
}

func networkFacts(w *world) {
	w.expectAmong(template.ExternalNetworks, `{id: $external, name: ext-net}`)
	w.expectFact(template.Networks, "$net", `[{id: $net, no_firewall: false, subnets: [{id: $subnet, external: $external}]}]`)
	w.provide(fixture{"Neutron::Net", "open", `{name: $stack-facts, port_security_enabled: false}`},
		fixture{"Neutron::Subnet", "four", `{network: $open, name: four, cidr: 10.78.0.0/24}`},
		fixture{"Neutron::Subnet", "six", `{network: $open, cidr: "fd00:78::/64", ip_version: 6}`},
		fixture{"Neutron::Net", "twin", `{name: $stack-facts}`})
	w.expectFact(template.Networks, "$stack-facts",
		`[{id: $open, no_firewall: true, subnets: [{id: $four, name: four, cidr: 10.78.0.0/24, external: ""}]}, {id: $twin}]`)

	w.provide(fixture{"Neutron::Port", "port", `{network: $net}`})
	w.names["ip"] = w.add("Neutron::FloatingIP", "address", `{floating_network: ext-net}`).attributes.Get("floating_ip_address").Str()
	w.expectFact(template.PublicAddresses, "$ip", `[{id: $address, address: $ip, holder: ""}]`)
	w.add("Neutron::FloatingIPAssociation", "association", `{floatingip_id: $address, port_id: $port}`)
	w.expectFact(template.PublicAddresses, "$address", `[{address: $ip, holder: $port}]`)

	if testVenue == onLab { // where an administrator sees every project
		admin := w.as("admin")
		admin.expectFact(template.Networks, "$stack-facts", `[]`)
		admin.expectFact(template.Networks, "$net", `[{subnets: [{id: $subnet, external: $external}]}]`)
		admin.expectFact(template.PublicAddresses, "$ip", `[]`)
	}
}

// answerWith gives every request the same reply, as a cloud that ignores filters would.
func (w *oddWorld) answerWith(part, document string) {
	body := value.PythonJSON(w.parse(document), true)
	w.misbehave(func(r *http.Request, sandbox http.RoundTripper) (*http.Response, error) {
		response, err := sandbox.RoundTrip(r)
		if err != nil || !strings.HasSuffix(r.URL.Path, part) {
			return response, err
		}
		odd, err := answer(http.StatusOK, body)
		odd.Header = response.Header
		return odd, err
	})
}

func TestFlavorsThatNobodyWouldMeanAreMarkedOrLeftOut(t *testing.T) {
	inOddWorld(t, nil, func(w *oddWorld) {
		w.answerWith("/flavors/detail", `{flavors: [
			{id: a, name: scratch, "OS-FLV-EXT-DATA:ephemeral": 50},
			{id: b, name: off, "OS-FLV-DISABLED:disabled": true},
			{id: c, name: vgpu, extra_specs: {"resources1:VGPU": "1"}},
			{id: d, name: pci, extra_specs: {"pci_passthrough:alias": "a100:1"}},
			{id: e, name: metal, extra_specs: {"resources:CUSTOM_GOLD": "1", "resources:VCPU": "0"}},
			{id: f, name: plain, extra_specs: {"hw_rng:allowed": "True", "resources:VGPU": "0"}}]}`)
		var got []string
		for _, flavor := range w.ask(template.Flavors, "").Items() {
			got = append(got, flavor.Get("name").Str()+" "+flavor.Get("special").String())
		}
		if want := []string{"metal true", "pci true", "plain false", "vgpu true", "scratch false"}; !slices.Equal(got, want) {
			w.Errorf("got %q, want %q", got, want)
		}
	})
}

func TestFlavorsNeedNoMicroversion(t *testing.T) {
	inOddWorld(t, nil, func(w *oddWorld) {
		w.misbehave(func(r *http.Request, sandbox http.RoundTripper) (*http.Response, error) {
			if r.Header.Get("OpenStack-API-Version") != "" {
				return answer(http.StatusNotAcceptable, "")
			}
			return sandbox.RoundTrip(r)
		})
		w.expectAmong(template.Flavors, `{name: m1.small, memory_mib: 2048}`)
	})
}

func TestFactsLeaveOutWhatOnlyAnAdministratorSees(t *testing.T) {
	inOddWorld(t, nil, func(w *oddWorld) {
		w.answerWith("/images", `{images: [
			{id: a, name: os, status: active, visibility: private, owner: $project, architecture: x86_64, min_ram: 512, min_disk: 8},
			{id: b, name: os, status: active, visibility: public, hw_architecture: aarch64, min_disk: 1, virtual_size: 2361393152},
			{id: c, name: os, status: active, visibility: private, owner: other},
			{id: d, name: os, status: deactivated, visibility: public},
			{id: e, name: os, status: active, visibility: public, disk_format: aki},
			{id: f, name: other, status: active, visibility: public}]}`)
		w.expectFact(template.Images, "os", `[{id: a, architecture: amd64, min_memory_mib: 512, min_disk_gib: 8}, {id: b, architecture: arm64, min_disk_gib: 3}]`)
		w.expectFact(template.Images, "c", `[{id: c}]`)

		w.answerWith("/networks", `{networks: [
			{id: a, name: lan, project_id: $project}, {id: b, name: lan, project_id: other}, {id: c, name: lan, shared: true},
			{id: d, name: public, "router:external": true, is_default: true, subnets: [s]}, {id: e, "router:external": true, subnets: []}]}`)
		w.expectFact(template.Networks, "lan", `[{id: a, no_firewall: false}, {id: c}]`)
		w.expectFact(template.ExternalNetworks, "", `[{id: d, default: true}]`)

		w.answerWith("/floatingips", `{floatingips: [{id: a, floating_ip_address: 203.0.113.9, project_id: other}]}`)
		w.expectFact(template.PublicAddresses, "203.0.113.9", `[]`)
	})
}

func TestAnAddressThatIsTakenInARaceStaysWithTheWinner(t *testing.T) {
	inOddWorld(t, nil, func(w *oddWorld) {
		w.provide(fixture{"Neutron::Port", "theirs", `{network: $net}`}, fixture{"Neutron::Port", "ours", `{network: $net}`},
			fixture{"Neutron::FloatingIP", "address", `{floating_network: ext-net}`})
		loseRace := func() {
			w.misbehave(func(r *http.Request, sandbox http.RoundTripper) (*http.Response, error) {
				if r.Method == http.MethodPut {
					rival, _ := http.NewRequestWithContext(r.Context(), r.Method, r.URL.String(), strings.NewReader(w.expand(`{"floatingip": {"port_id": "$theirs"}}`)))
					rival.Header = r.Header.Clone()
					rival.Header.Del("If-Match")
					if _, err := sandbox.RoundTrip(rival); err != nil {
						return nil, err
					}
				}
				return sandbox.RoundTrip(r)
			})
		}
		const borrowed = `{floatingip_id: $address, port_id: $ours}`
		association := w.add("Neutron::FloatingIPAssociation", "first", borrowed)
		loseRace()
		w.must(association.Delete(w.ctx, association.obj))
		w.expect("neutron/floatingips/$address", `{port_id: $theirs}`)

		w.misbehave(nil)
		w.outside("PUT neutron/floatingips/$address", `{floatingip: {port_id: null}}`)
		loseRace()
		_, err := w.try("Neutron::FloatingIPAssociation", "second", borrowed)
		w.wantError(err, "already leads to port $theirs")
		w.expect("neutron/floatingips/$address", `{port_id: $theirs}`)
	})
}
