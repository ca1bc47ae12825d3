package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"anneal/internal/resource"
	"anneal/internal/source"
	"anneal/internal/state"
	"anneal/internal/template"
	"anneal/internal/value"
)

// A resource's metadata can let anneal choose zones, for it and all within it:
//
//	metadata: {anneal: {zones: any}}
//	metadata: {anneal: {zones: [az1, az2]}}
const (
	ownMetadata = "anneal"
	zonesKey    = "zones"
	anyZone     = "any"
	allowZones  = "metadata: {anneal: {zones: any}}"
)

func (n *node) ownZones() value.Value { return n.facade.Metadata.Get(ownMetadata).Get(zonesKey) }

// metadata returns the node's metadata without what is meant for anneal.
func (n *node) metadata() value.Value { return n.facade.Metadata.Without(ownMetadata) }

// checkOwnMetadata refuses settings that would have no effect.
func (s *scope) checkOwnMetadata() {
	n, settings := s.node, s.node.facade.Metadata.Get(ownMetadata)
	refuse := func(hint, format string, args ...any) {
		s.Report(source.Errorf(n.decl.Pos, format, args...).WithHint(hint))
	}
	if settings.IsNull() || settings.IsUnknown() {
		return
	}
	if settings.Kind() != value.KindMap {
		refuse("write "+allowZones, "metadata.anneal must be a map, not %s", settings.Kind())
	}
	for _, key := range settings.Without(zonesKey).Keys() {
		refuse(source.Suggest(key, []string{zonesKey}), "metadata.anneal has no setting %q", key)
	}

	zones := n.ownZones()
	isName := func(v value.Value) bool { return v.Str() != "" && !v.IsSecret() || v.IsUnknown() }
	_, placeable := n.typ.(resource.Placer)
	switch {
	case zones.IsNull():
	case n.form == state.Plain && !placeable && !n.typ.Schema().Placeholder:
		refuse("put it on a server, or on a group or nested stack above one", "anneal cannot choose a zone for %s", n.typeName)
	case zones.IsUnknown() || zones.Str() == anyZone:
	case zones.Kind() != value.KindList || zones.Len() == 0 || slices.ContainsFunc(zones.Items(), func(v value.Value) bool { return !isName(v) }):
		refuse("a single zone goes in brackets too", "metadata.anneal.zones must be any, or a list of zone names, not %s", zones)
	}
}

// inputsIn returns the inputs for creating the node's object in a zone.
func (n *node) inputsIn(zone string) value.Value {
	inputs := n.step.inputs
	for property, v := range n.perZone.Get(zone).All() {
		inputs = inputs.With(property, v)
	}
	return inputs
}

// zoneSetter returns the nearest node whose setting lets anneal choose this one's zone, or nil.
func (n *node) zoneSetter() *node {
	if placer, ok := n.typ.(resource.Placer); !ok || n.isExternal() || placer.FixedBy(n.step.inputs) != "" {
		return nil
	}
	for at := range n.lineage {
		if !at.ownZones().IsNull() {
			return at
		}
	}
	return nil
}

// allowedZones returns the available zones that a node's setting allows, in the order to try them.
func (n *node) allowedZones(ctx context.Context) ([]string, error) {
	available, err := n.typ.(resource.Placer).Zones(ctx)
	if err != nil {
		return nil, err
	}
	allowed := slices.Sorted(maps.Keys(available))
	if setting := n.zoneSetter().ownZones(); setting.Kind() == value.KindList {
		for _, zone := range setting.Strings() {
			if !slices.Contains(allowed, zone) {
				return nil, &template.Mistake{Message: fmt.Sprintf("the cloud has no zone %q", zone), Hint: source.Suggest(zone, allowed)}
			}
		}
		allowed = setting.Strings()
	}
	if allowed = slices.DeleteFunc(allowed, func(zone string) bool { return !available[zone] }); len(allowed) == 0 {
		return nil, &template.Mistake{Message: "none of the allowed zones is available"}
	}
	return allowed, nil
}

// placement counts the objects in each zone, for every stack and group.
type placement struct {
	mu     sync.Mutex
	counts map[resource.Address]map[string]int
	full   map[string]bool // found so by this run
}

// count starts again from the objects that a plan keeps.
func (p *placement) count(wanted map[*record]bool) {
	p.counts = map[resource.Address]map[string]int{}
	for rec, isWanted := range wanted {
		if zone := cmp.Or(rec.seen.Zone, rec.Zone); isWanted && zone != "" {
			p.add(rec.Address, zone, 1)
		}
	}
}

func outward(address resource.Address) []resource.Address {
	return append(slices.AppendSeq([]resource.Address{address}, address.Ancestors()), "")
}

func (p *placement) add(address resource.Address, zone string, change int) {
	for _, around := range outward(address)[1:] {
		if p.counts[around] == nil {
			p.counts[around] = map[string]int{}
		}
		p.counts[around][zone] += change
	}
}

// choose picks a zone and counts it at once, so that objects made side by side
// spread out. It takes one that is not known to be full, then the emptiest within
// the setter, then within what holds that, and so on outward.
func (p *placement) choose(address, setter resource.Address, zones []string) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	if roomy := slices.DeleteFunc(slices.Clone(zones), func(zone string) bool { return p.full[zone] }); len(roomy) > 0 {
		zones = roomy
	}
	chosen := slices.MinFunc(zones, func(a, b string) (order int) {
		for _, around := range outward(setter) {
			order = cmp.Or(order, p.counts[around][a]-p.counts[around][b])
		}
		return order
	})
	p.add(address, chosen, 1)
	return chosen
}

func (p *placement) giveUp(address resource.Address, zone string, full bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.add(address, zone, -1)
	if p.full == nil {
		p.full = map[string]bool{}
	}
	p.full[zone] = p.full[zone] || full
}

// buildInAnyZone is build, moving on from each zone that fails.
func (t *tree) buildInAnyZone(ctx context.Context, n *node, setter *node) (value.Value, error) {
	untried, err := n.allowedZones(ctx)
	if err != nil {
		return value.Null, err
	}
	var faults []string
	for len(untried) > 0 {
		var zone string
		if n.record != nil { // an earlier run began it
			zone = cmp.Or(n.record.Zone, n.record.seen.Zone)
		} else {
			zone = t.placement.choose(n.address, setter.address, untried)
		}
		attributes, err := t.build(ctx, n, zone)
		refusal, isZonal := errors.AsType[*resource.ZoneError](err)
		if !isZonal || ctx.Err() != nil {
			return attributes, err
		}
		t.placement.giveUp(n.address, zone, refusal.Full)
		untried = slices.DeleteFunc(untried, func(other string) bool { return other == zone })
		faults = append(faults, fmt.Sprintf("%s: %v", zone, redact(err, n.step.inputs)))

		event := n.event()
		event.Message = "leaving zone " + faults[len(faults)-1]
		t.announce(event, state.InProgress)
		if failed := n.record; failed != nil {
			if err := t.delete(ctx, failed, n.typ.(resource.Driver)); err != nil {
				return value.Null, errors.Join(refusal, err)
			}
			t.forget(failed)
			n.record = nil
		}
	}
	return value.Null, fmt.Errorf("it failed in every allowed zone:\n  %s", strings.Join(faults, "\n  "))
}

// withZoneAdvice tells how to allow other zones, if another might have done.
func (n *node) withZoneAdvice(err error) error {
	placer, placeable := n.typ.(resource.Placer)
	if _, isZonal := errors.AsType[*resource.ZoneError](err); !isZonal || !placeable {
		return err
	}
	advice := "add " + allowZones + " to the resource"
	if property := placer.FixedBy(n.step.inputs); property != "" {
		advice = "remove " + property + ", and " + advice
	}
	return fmt.Errorf("%w; to let anneal try other zones, %s", err, advice)
}
