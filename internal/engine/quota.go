package engine

import (
	"context"
	"slices"
	"sync"

	"anneal/internal/resource"
	"anneal/internal/source"
	"anneal/internal/value"
)

// checkQuotas holds the peak of the run against what the project has left.
func (t *tree) checkQuotas(ctx context.Context, found *findings) {
	unchecked := func(err error) { found.add(source.Warnf(source.Pos{}, "cannot check the quota: %v", err)) }
	m := &metering{tree: t, ctx: ctx}
	peak := m.demandOf(t.root.nodes...).peak
	if m.err != nil {
		unchecked(m.err)
	}

	byService := map[string][]resource.Meter{}
	for meter, amount := range peak {
		if amount > 0 && t.Catalog.Quotas[meter.Service] != nil { // not every service tells its quotas
			byService[meter.Service] = append(byService[meter.Service], meter)
		}
	}
	var group sync.WaitGroup
	for service, meters := range byService {
		group.Go(func() {
			quotas, err := t.Catalog.Quotas[service](ctx)
			if err != nil {
				unchecked(err)
			}
			for _, meter := range meters {
				if quota, known := quotas[meter.Unit]; known && quota.Limit >= 0 && quota.Used+peak[meter] > quota.Limit {
					found.add(t.overQuota(meter, peak[meter], quota))
				}
			}
		})
	}
	group.Wait()
}

func (t *tree) overQuota(meter resource.Meter, needed int64, quota resource.Quota) source.Diagnostic {
	d := source.Errorf(source.Pos{}, "the quota of %s is %d with %d in use, and this run needs %d more at its peak",
		meter.Unit, quota.Limit, quota.Used, needed)
	if t.request.IgnoreQuota {
		d.Severity = source.Warning
		return d
	}
	return d.WithHint("old objects go only after their replacements are built; free some, have the quota raised, or try anyway with --ignore-quota")
}

// demand is what building some nodes adds to the project's usage.
type demand struct {
	peak  resource.Amounts // at the worst moment
	added resource.Amounts // for good, before old objects are cleaned up
}

// metering works demands out. It goes on past an error, with what it knows.
type metering struct {
	*tree
	ctx context.Context
	err error
}

func (m *metering) usage(typ resource.Type, inputs value.Value) resource.Amounts {
	metered, ok := typ.(resource.Metered)
	if !ok {
		return nil
	}
	amounts, err := metered.Usage(m.ctx, inputs)
	if err != nil && m.err == nil {
		m.err = redact(err, inputs)
	}
	return amounts
}

// freedBy is what removing the records gives back.
func (m *metering) freedBy(records []*record) resource.Amounts {
	freed := resource.Amounts{}
	for _, rec := range records {
		if !rec.gone && !rec.retained && !m.wanted[rec] {
			freed = combine(freed, m.usage(rec.typ, rec.Inputs), plus)
		}
	}
	return freed
}

// demandOf is the demand of nodes that may all be at their peaks at once.
func (m *metering) demandOf(nodes ...*node) (total demand) {
	for _, n := range nodes {
		var own demand
		switch {
		case n.group != nil:
			own = m.demandOfGroup(n.group)
		case n.inner != nil:
			own = m.demandOf(n.inner.nodes...)
		case n.writes():
			own = m.demandOfObject(n)
		}
		total = demand{combine(total.peak, own.peak, plus), combine(total.added, own.added, plus)}
	}
	return total
}

func (m *metering) demandOfObject(n *node) demand {
	added := m.usage(n.typ, n.step.inputs)
	if n.step.keep != nil {
		added = combine(added, m.usage(n.typ, n.step.before), beyond)
	}
	// What goes first makes room, but only for the object that takes its place.
	early := slices.DeleteFunc(m.obstacles(n, m.dooms).evicted, func(rec *record) bool { return rec.succeeded })
	if m.early[n.step.old] {
		early = append(early, n.step.old)
	}
	return demand{peak: combine(added, m.freedBy(early), beyond), added: added}
}

// demandOfGroup follows a rolling update, in which each batch frees what it has replaced.
func (m *metering) demandOfGroup(g *grouping) demand {
	if len(g.changed) == 0 || g.layout.Update.Size == 0 {
		return m.demandOf(g.members...)
	}
	level := m.demandOf(slices.Concat(g.added, g.spares)...).peak
	peak := level
	for batch := range slices.Chunk(g.changed, g.layout.Update.Size) {
		own := m.demandOf(batch...)
		peak = combine(peak, combine(level, own.peak, plus), func(a, b int64) int64 { return max(a, b) })
		level = combine(combine(level, own.added, plus), m.freedBy(m.leftByBatch(batch)), func(a, b int64) int64 { return a - b })
	}
	return demand{peak, m.demandOf(g.members...).added}
}

func plus(a, b int64) int64   { return a + b }
func beyond(a, b int64) int64 { return max(a-b, 0) }

func combine(a, b resource.Amounts, f func(a, b int64) int64) resource.Amounts {
	result := resource.Amounts{}
	for _, amounts := range []resource.Amounts{a, b} {
		for meter := range amounts {
			result[meter] = f(a[meter], b[meter])
		}
	}
	return result
}
