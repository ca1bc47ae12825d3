package openstack

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"

	"anneal/internal/resource"
	"anneal/internal/value"
)

// scenario takes one object, named $it, through its whole life.
type scenario struct {
	name, typ string
	given     []fixture
	stages    []stage // it is created as the first says, and updated to each of the rest

	// replaced is the first stage with a change that takes a new object. Each
	// type's minimal scenario has one, unless no property replaces it.
	replaced  string
	lookalike bool // an import cannot tell the first object from its replacement

	only    venue
	account string // "admin", if a member may not make such objects

	path    string // where the cloud shows it
	creates string // the end of the path of the request that creates it

	// An attachment has no marker, and no path of its own to be deleted at.
	unmarked bool
	remove   [2]string // the request and body that remove it from outside
	gone     string    // what the path shows then, if not 404

	removal func(*world) // removes it from outside, where no fixed request can
}

// venue is where a scenario can run.
type venue int

const (
	anywhere venue = iota
	onLab          // the sandbox does not simulate it
	onStub         // nor has the lab it, so a test of its own runs it against a stub
)

// fixture is an object of a type, or where anneal has none, a path and the body to post there.
type fixture struct{ typ, name, properties string }

type stage struct {
	properties string
	cloud      string            // a pattern for what the path shows
	elsewhere  map[string]string // patterns for other paths
	attributes string

	rewrites bool // the cloud does not show enough to tell that this update is done
}

func (w *world) provide(fixtures ...fixture) {
	for _, f := range fixtures {
		if strings.Contains(f.typ, "/") {
			w.stranger(f.name, f.typ, f.properties)
		} else {
			w.add(f.typ, f.name, f.properties)
		}
	}
}

// routedNetwork is what most scenarios stand on. They share it and run at once, so no two may claim one IP or MAC address.
var routedNetwork = []fixture{
	{"Neutron::Net", "net", `{}`},
	{"Neutron::Subnet", "subnet", `{network: $net, cidr: 10.77.0.0/24, allocation_pools: [{start: 10.77.0.100, end: 10.77.0.250}]}`},
	{"Neutron::Router", "router", `{external_gateway_info: {network: ext-net}}`},
	{"Neutron::RouterInterface", "interface", `{router: $router, subnet: $subnet}`},
	{"Neutron::SecurityGroup", "group", `{}`},
}

func (w *world) lookUp(name, kind, nameOrID string) {
	id, err := w.catalog.Lookups[kind](w.ctx, nameOrID)
	w.must(err)
	w.names[name] = id
}

// TestCloud runs on the sandbox, and with -tags lab on real services.
func TestCloud(t *testing.T) {
	w := openWorld(t)
	w.lookUp("external", "neutron.network", "ext-net")
	w.lookUp("default", "neutron.security_group", "default")
	w.lookUp("cirros", "glance.image", "cirros")
	w.lookUp("ubuntu", "glance.image", "Ubuntu 16.04 LTS")
	w.lookUp("t1", "nova.flavor", "t1")
	w.lookUp("tiny", "nova.flavor", "m1.tiny")
	w.provide(routedNetwork...)
	w.serveDisk()

	tests := maps.Clone(stories)
	for _, s := range scenarios {
		if s.only == anywhere || s.only == testVenue {
			tests[s.typ+" "+s.name] = s.run
		}
	}
	w.sideBySide(tests)
}

func (s scenario) run(w *world) {
	if s.account != "" {
		w = w.as(s.account)
	}
	w.provide(s.given...)
	th := s.createWithLostReply(w)
	s.check(w, th, s.stages[0])
	if writes := w.writesDuring(func() { _, err := th.Finish(w.ctx, th.obj); w.must(err) }); len(writes) > 0 {
		w.Errorf("a second Finish wrote: %v", writes)
	}
	if s.replaced != "" && w.passesFor(th, s.replaced) != s.lookalike {
		w.Errorf("an import as %s finds nothing amiss: %v", s.replaced, !s.lookalike)
	}
	first := th.obj.Inputs
	for _, next := range s.stages[1:] {
		s.advance(w, th, next)
	}
	if len(s.stages) > 1 && *inStacks {
		last := th.obj.Inputs
		th.obj.Inputs = first // as if the updates had been another's
		repaired := w.repair(th)
		th.obj.Inputs = last // in which it can be deleted
		w.update(th, resource.Change{Properties: repaired, Before: first})
	}
	if surveyor, ok := th.Driver.(resource.Surveyor); ok == s.unmarked {
		w.Errorf("is a Surveyor: %v", ok)
	} else if ok {
		if ids, err := surveyor.Survey(w.ctx, w.stack); err != nil || !slices.Contains(ids, th.obj.ID) {
			w.Errorf("Survey gives %v, %v", ids, err)
		}
	}

	if s.name == "minimal" {
		seen, err := th.Read(w.ctx, []resource.Object{{ID: th.obj.ID}})
		if _, found := seen[th.obj.ID]; found == th.Schema().Dependent {
			w.Errorf("by its id alone, as for an external_id, Read finds it: %v, %v", found, err)
		}
		s.removeFromOutside(w)
	}
	for range 2 {
		w.must(th.Delete(w.ctx, th.obj))
		s.expectGone(w)
	}
	if _, found := w.read(th); found {
		w.Error("Read finds it after Delete")
	}
	if s.name == "minimal" && *inStacks {
		s.inStack(w)
	}
}

func (s scenario) expectGone(w *world) {
	if s.gone != "" {
		w.expect(s.path, s.gone)
	} else if held, err := w.call("GET "+s.path, ""); !isGone(err) {
		w.Errorf("after Delete the cloud has %s, %v", held, err)
	}
}

func (s scenario) createWithLostReply(w *world) *thing {
	th, err := w.intend(s.typ, "it", s.stages[0].properties)
	w.must(err)
	if id, err := th.Find(w.ctx, th.obj); id != "" || err != nil {
		w.Fatalf("before Create, Find gives %q, %v", id, err)
	}
	w.loseReplyTo(w.expand(s.creates))
	id, created := th.Create(w.ctx, th.obj)
	th.obj.ID, err = th.Find(w.ctx, th.obj)
	w.must(err)
	// A driver either owns up to the doubt, or clears it up by itself.
	if th.obj.ID == "" || w.lose != "" || !errors.Is(created, resource.ErrOutcomeUnknown) && id != th.obj.ID {
		w.Fatalf("with its reply lost Create gives %q, %v, and Find %q", id, created, th.obj.ID)
	}
	w.names["it"], w.names["marker"] = th.obj.ID, string(th.obj.Marker)
	th.attributes, err = th.Finish(w.ctx, th.obj)
	w.must(err)
	return th
}

func (s scenario) advance(w *world, th *thing, next stage) {
	before, change := th.attributes, w.change(th, next.properties)
	w.update(th, change)
	s.check(w, th, next)
	w.expectToShowAsDrift(th, change)
	for _, attribute := range th.Schema().Attributes {
		was, is := before.Get(attribute.Name), th.attributes.Get(attribute.Name)
		if !attribute.ChangedBy(change.Properties) && !value.Equal(was, is) && !showsOtherObjects(attribute) {
			w.Errorf("changing %v took %s from %s to %s, which a plan would not foresee", change.Properties, attribute.Name, was, is)
		}
	}
	if next.rewrites {
		return
	}
	if writes := w.writesDuring(func() { w.update(th, change) }); len(writes) > 0 {
		w.Errorf("a second Update to %s wrote: %v", next.properties, writes)
	}
}

// showsOtherObjects reports whether tests that run alongside can change the attribute.
func showsOtherObjects(attribute resource.Attribute) bool {
	return slices.Contains([]string{"addresses", "network"}, attribute.Name)
}

func (s scenario) check(w *world, th *thing, st stage) {
	held := w.outside("GET "+s.path, "")
	w.expectValue(st.properties, held, st.cloud)
	for path, pattern := range st.elsewhere {
		w.expect(path, pattern)
	}
	if !s.unmarked && !strings.Contains(held.String(), string(th.obj.Marker)) {
		w.Errorf("the marker is not in %s", held)
	}
	observation, found := w.read(th)
	if !found || observation.Broken != "" {
		w.Fatalf("Read gives %v, %v", observation, found)
	}
	w.expectDrift(th)
	w.expectDrift(asImported(th))
	for _, attributes := range []value.Value{th.attributes, observation.Attributes} {
		if st.attributes != "" {
			w.expectValue("attributes of "+st.properties, attributes, st.attributes)
		}
		if marker := resource.MarkerIn(attributes.Reveal().String()); marker != "" {
			w.Errorf("a marker shows in %s", attributes)
		}
		for _, declared := range th.Schema().Attributes {
			if attributes.Has(declared.Name) == declared.OnDemand {
				w.Errorf("attribute %s is stored: %v", declared.Name, !declared.OnDemand)
			}
		}
	}
}

func (s scenario) removeFromOutside(w *world) {
	if s.removal != nil {
		s.removal(w)
		return
	}
	if s.unmarked && s.gone != "" {
		w.outside(s.remove[0], s.remove[1])
		w.awaitFit(s.path, s.gone)
		return
	}
	w.outside("DELETE "+s.path, "")
	w.awaitGone(s.path)
}

// TestScenariosCoverTheTypes keeps a new type, or property, from going untried.
func TestScenariosCoverTheTypes(t *testing.T) {
	// These need an administrator, or a service or extension that neither the lab nor the sandbox has.
	untried := []string{
		"segment", // its id is known only once the network is made, so a story of the lab's sets it
		"propagate_uplink_status",
		"default_tls_container_ref", "sni_container_refs",
	}
	catalog := offlineCatalog()
	updated, replaced := map[*resource.Schema][]string{}, map[*resource.Schema]bool{}
	for _, s := range scenarios {
		schema := catalog.Type("OS::" + s.typ).Schema()
		updated[schema] = append(updated[schema], "")
		replaced[schema] = replaced[schema] || s.name == "minimal" && s.replaced != ""
		for i := range s.stages[1:] {
			before, after := parseYAML(t, unbraced(s.stages[i].properties)), parseYAML(t, unbraced(s.stages[i+1].properties))
			updated[schema] = append(updated[schema], changedProperties(schema, before, after)...)
		}
	}
	for _, name := range catalog.Names() {
		if _, local := catalog.Type(name).(resource.Local); local {
			continue // it has no object in the cloud for a scenario to follow
		}
		schema := catalog.Type(name).Schema()
		if updated[schema] == nil {
			t.Errorf("%s has no scenario", name)
		}
		if !replaced[schema] && slices.ContainsFunc(schema.Properties, func(p resource.Property) bool { return p.OnChange == resource.Replace }) {
			t.Errorf("no minimal scenario replaces %s", name)
		}
		for _, p := range schema.Properties {
			if p.OnChange != resource.Replace && p.Refused == "" && !slices.Contains(updated[schema], p.Name) && !slices.Contains(untried, p.Name) {
				t.Errorf("no scenario updates %s of %s", p.Name, name)
			}
		}
	}
}

func unbraced(text string) string { return strings.ReplaceAll(text, "${stack}", "stack") }
