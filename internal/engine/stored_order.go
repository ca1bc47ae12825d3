package engine

import (
	"context"

	"anneal/internal/dag"
	"anneal/internal/resource"
	"anneal/internal/state"
)

// inStoredOrder visits records by the dependencies that they were made with: each after
// those that depend on it, which is how the comments below put it, or else before them.
func (t *tree) inStoredOrder(ctx context.Context, records []*record, usersFirst bool, visit func(context.Context, *record) error) error {
	order := func(later, earlier *dag.Task, firmness dag.Firmness) {
		if !usersFirst {
			later, earlier = earlier, later
		}
		later.After(earlier, firmness)
	}
	var graph dag.Graph
	tasks := map[*record]*dag.Task{}
	for _, rec := range records {
		tasks[rec] = graph.Add(string(rec.Address), func(ctx context.Context) error { return t.paced(ctx, visit(ctx, rec)) })
		_, inCloud := rec.typ.(resource.Driver)
		tasks[rec].Brief = !inCloud && len(rec.Hooks) == 0
	}

	// Depending on a container is depending on all that is in it. Its contents go
	// after its gate, and its own row after its drain.
	type barriers struct{ gate, drain *dag.Task }
	containers := map[resource.Address]barriers{}
	var around func(resource.Address) barriers
	around = func(address resource.Address) barriers {
		if _, known := containers[address]; !known {
			inner := barriers{graph.Add(string(address), nil), graph.Add(string(address), nil)}
			containers[address] = inner
			if address != "" {
				order(inner.gate, around(address.Parent()).gate, dag.Required)
				order(around(address.Parent()).drain, inner.drain, dag.Required)
			}
		}
		return containers[address]
	}

	// Rows of different runs can disagree on the order. Holding an id is the surer sign.
	for _, rec := range records {
		task := tasks[rec]
		order(task, around(rec.Address.Parent()).gate, dag.Required)
		order(around(rec.Address.Parent()).drain, task, dag.Required)
		if rec.Form != state.Plain {
			order(task, around(rec.Address).drain, dag.Required)
		}
		for _, user := range t.index.users[rec] {
			if tasks[user] != nil {
				order(task, tasks[user], dag.Preferred)
			}
		}
		for _, key := range rec.DependsOn {
			switch dependency := t.ledger.withKey(key); {
			case dependency != nil && dependency.Form != state.Plain:
				order(around(dependency.Address).gate, task, dag.Guessed)
			case tasks[dependency] != nil:
				order(tasks[dependency], task, dag.Guessed)
			}
			for _, old := range t.leftBehindBy(t.ledger.withKey(key)) {
				if tasks[old] != nil {
					order(tasks[old], task, dag.Guessed)
				}
			}
		}
	}
	graph.Untangle() // the required edges follow the tree, so they hold no cycle
	return graph.Run(ctx)
}
