package check

import (
	"context"
	"slices"
	"time"

	"anneal/internal/engine"
	"anneal/internal/source"
	"anneal/internal/value"
)

// patience bounds each reading of the cloud, since a run can go on without its warnings.
const patience = 30 * time.Second

// stake is what a change can have to do with a cluster.
type stake uint8

const (
	noStake      stake = iota
	mayAffect          // it may break a cluster, or turn out to hold nodes
	holdsCluster       // it holds nodes
)

// Watch turns findings into the warnings of one plan or up. A stack is told of the
// faults of a cluster that it has nodes in, and of any that its change brings about.
type Watch struct {
	*Checker
	stacks func(context.Context) ([]Stack, error)

	change    *change
	old, told map[symptom]bool // there before the run; warned of already
	excused   bool             // it has said that the cloud cannot be read
}

// symptom is a fault at one place, in terms that outlast the making of an object.
type symptom struct {
	rule, topic, id string
	place           place
}

// Watch starts to watch a run. stacks returns what is stored at the time.
func (c *Checker) Watch(stacks func(context.Context) ([]Stack, error)) *Watch {
	return &Watch{Checker: c, stacks: stacks, told: map[symptom]bool{}}
}

// Foresee returns what is sure to be wrong once the plan is carried out.
func (w *Watch) Foresee(ctx context.Context, plan *engine.Plan) source.Diagnostics {
	w.change = newChange(plan, func() ([]Stack, error) { return w.stacks(ctx) })
	if w.change.stake = w.cloud.stake(w.change, w.options); w.change.stake == noStake {
		w.change = &change{stake: noStake} // its copy of a large plan is worth freeing
		return nil
	}
	stacks, err := w.change.stacks()
	if err != nil {
		return w.unread(err)
	}
	m, err := w.read(ctx, slices.Concat(w.change.objects(), w.change.leaving()), stacks)
	if err != nil {
		return w.unread(err)
	}
	names := newDirectory(m, stacks)
	w.old = map[symptom]bool{}
	for _, f := range m.judge(w.options).faults {
		for _, s := range names.symptoms(f) {
			w.old[s] = true
		}
	}
	if len(plan.Undecided) > 0 { // what is held back may mend anything
		return nil
	}
	m.lay(w.change)
	for _, object := range w.change.objects() {
		names.add(plan.Stack, object)
	}
	return w.warn(m, names)
}

// Review returns what has become known now that the plan is carried out.
func (w *Watch) Review(ctx context.Context) source.Diagnostics {
	if w.change.stake == noStake || len(w.change.plan.Changes)+len(w.change.plan.Undecided) == 0 {
		return nil
	}
	stacks, err := w.stacks(ctx)
	if err != nil {
		return w.unread(err)
	}
	m, err := w.read(ctx, slices.Concat(objectsOf(w.change.plan.Stack, stacks), w.change.leaving()), stacks)
	if err != nil {
		return w.unread(err)
	}
	return w.warn(m, newDirectory(m, stacks))
}

func (w *Watch) read(ctx context.Context, objects []Object, stacks []Stack) (model, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var cluster []string
	if w.change.stake == holdsCluster {
		cluster = []string{w.change.plan.Stack}
	}
	return w.cloud.read(ctx, sorted(w.cluesIn(objects)), stacks, cluster)
}

// unread keeps a cluster's owner from taking silence for a pass.
func (w *Watch) unread(err error) source.Diagnostics {
	if w.change.stake != holdsCluster || w.excused {
		return nil
	}
	w.excused = true
	var inputs []value.Value
	for _, object := range w.change.objects() {
		inputs = append(inputs, object.Inputs)
	}
	warning := source.Warnf(source.Pos{}, "could not tell whether Kubernetes will get its load balancer: %s", value.Redact(err.Error(), inputs...))
	return source.Diagnostics{warning.WithHint("run `anneal check " + w.change.plan.Stack + "` later")}
}

func (w *Watch) warn(m model, names *directory) (warnings source.Diagnostics) {
	own := func(id string) bool { return names.place(id).stack == w.change.plan.Stack }
	for _, f := range m.judge(w.options).faults {
		symptoms := names.symptoms(f)
		brought := w.old != nil && !every(symptoms, func(s symptom) bool { return w.old[s] })
		concerns := (brought || slices.ContainsFunc(f.nodes, own)) && (!f.presumed || w.change.stake == holdsCluster)
		if !concerns || every(symptoms, func(s symptom) bool { return w.told[s] }) {
			continue
		}
		at := w.position(where(slices.Concat(f.objects, f.nodes), own), names)
		warnings = append(warnings, source.Warnf(at, "%s", names.finding(f).Message))
		for _, s := range symptoms {
			w.told[s] = true
		}
	}
	return warnings
}

// position is that of the first of the objects that the template has, or else of
// the first resource that changes. For what is only deleted there is just the file.
func (w *Watch) position(ids []string, names *directory) source.Pos {
	resources := w.change.plan.Resources
	for _, id := range ids {
		if i := slices.IndexFunc(resources, func(r engine.Planned) bool { return r.Address == names.place(id).address }); i >= 0 {
			return resources[i].Pos
		}
	}
	if i := slices.IndexFunc(resources, func(r engine.Planned) bool { return r.Action != "" }); i >= 0 {
		return resources[i].Pos
	}
	if len(resources) > 0 {
		return source.Pos{File: resources[0].Pos.File}
	}
	return source.Pos{}
}

func (d *directory) symptoms(f fault) []symptom {
	symptoms := make([]symptom, len(f.extent))
	for i, id := range f.extent {
		if symptoms[i] = (symptom{f.rule, f.topic, "", d.place(id)}); symptoms[i].place == (place{}) {
			symptoms[i].id = id
		}
	}
	return symptoms
}

func objectsOf(name string, stacks []Stack) []Object {
	if i := slices.IndexFunc(stacks, func(s Stack) bool { return s.Name == name }); i >= 0 {
		return stacks[i].Objects
	}
	return nil
}
