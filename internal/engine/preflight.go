package engine

import (
	"context"
	"errors"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"anneal/internal/resource"
	"anneal/internal/source"
	"anneal/internal/template"
)

// askedAtOnce bounds the goroutines of a preflight. Its answers are shared, so few reach the cloud.
const askedAtOnce = 64

// findings are diagnostics from many goroutines.
type findings struct {
	mu          sync.Mutex
	diagnostics source.Diagnostics
}

func (f *findings) add(d source.Diagnostic) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.diagnostics = append(f.diagnostics, d)
}

// preflight finds what would stop the plan part-way. What cannot be checked is only a warning.
func (t *tree) preflight(ctx context.Context) source.Diagnostics {
	var found findings
	var group errgroup.Group
	group.SetLimit(askedAtOnce)
	group.Go(func() error {
		t.checkQuotas(ctx, &found)
		return nil
	})
	for _, n := range t.nodes {
		if n.writes() {
			t.vetRivals(n, &found)
			group.Go(func() error {
				n.vet(ctx, &found)
				return nil
			})
		}
	}
	for _, rec := range t.doomedWithin("") {
		group.Go(func() error {
			t.vetBequests(ctx, rec, &found)
			return nil
		})
	}
	_ = group.Wait() // all that goes wrong is among the findings
	return slices.Concat(t.plan.Warnings, found.diagnostics).Sorted()
}

// writes reports whether the node is sure to be built or changed in the cloud.
func (n *node) writes() bool {
	_, inCloud := n.typ.(resource.Driver)
	return inCloud && (n.step.keep == nil || len(n.step.changed) > 0) && !n.conditional() && !n.isExternal()
}

func (n *node) vet(ctx context.Context, found *findings) {
	unchecked := func(err error) {
		found.add(source.Warnf(source.Pos{}, "cannot check in advance what the cloud offers: %v", redact(err, n.step.inputs)))
	}
	report := func(problems []resource.Problem, err error) {
		if err != nil {
			unchecked(err)
		}
		for _, problem := range problems {
			found.add(source.Errorf(n.locate(problem.Path...), "%s", problem.Message).WithHint(problem.Hint))
		}
	}
	if vetter, ok := n.typ.(resource.Vetter); ok {
		report(vetter.Vet(ctx, n.step.inputs))
	}
	if vetter, ok := n.typ.(resource.ChangeVetter); ok && n.step.keep != nil {
		object := n.step.object.Object
		object.Inputs = n.step.inputs
		report(vetter.VetChange(ctx, object, resource.Change{Properties: n.step.changed, Before: n.step.before}))
	}
	if setter := n.zoneSetter(); setter != nil && n.step.keep == nil && !setter.ownZones().HasUnknown() {
		_, err := n.allowedZones(ctx)
		if _, isMistake := errors.AsType[*template.Mistake](err); isMistake {
			found.add(template.Diagnose(setter.decl.Pos, err))
		} else if err != nil {
			unchecked(err)
		}
	}
}
