package state

import (
	"cmp"
	"context"
	"database/sql"
	"maps"
	"slices"
	"time"

	"anneal/internal/resource"
)

// Standing is how a resource stands: what last happened at its address, even if no object came of it.
type Standing struct {
	Address resource.Address
	Type    string
	Action  Action
	Outcome Outcome
	Reason  string
	Time    time.Time

	Awaiting string // what a run is waiting for there
	Hook     string // at which it has paused

	Needs  []resource.Address // what it waits for, less what the stacks around it do
	Object *Object            // the newest at the address, or nil
}

// Foresee gives a resource that is yet to be made its Standing.
func (j *Journal) Foresee(address resource.Address, typeName string, needs []resource.Address) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.statuses[address] = &Standing{Type: typeName, Action: Init, Outcome: Complete, Time: time.Now(), Needs: needs}
}

func (j *Journal) post(e Event) {
	j.mu.Lock()
	defer j.mu.Unlock()
	s := cmp.Or(j.statuses[e.Address], &Standing{})
	s.Type, s.Awaiting, s.Hook = e.Type, "", ""
	switch {
	case e.Outcome == Waiting:
		s.Awaiting = e.Message
	case e.Action == Hook && e.Outcome == InProgress:
		s.Awaiting, s.Hook = "the hook "+e.Message+" to be cleared", e.Message
	case e.Action == Hook:
	case e.Action == Delete && e.Outcome == Complete:
		s = nil
	default:
		s.Action, s.Outcome, s.Reason, s.Time = e.Action, e.Outcome, e.Message, e.Time
	}
	j.statuses[e.Address] = s
}

// flushStatuses queues one write for each address, however often it has changed. With no action, the stored one stays.
func (j *Journal) flushStatuses() {
	j.mu.Lock()
	defer j.mu.Unlock()
	for address, s := range j.statuses {
		next := statement{`DELETE FROM statuses WHERE stack = $1 AND address = $2`, []any{j.stack, address}}
		switch {
		case s == nil:
		case s.Action == "":
			next = statement{`INSERT INTO statuses VALUES ($1, $2, $3, '', '', '', $4, $5, 'null', 0)
				ON CONFLICT (stack, address) DO UPDATE SET awaiting = $4, hook = $5`, append(next.args, s.Type, s.Awaiting, s.Hook)}
		default:
			next = statement{`INSERT INTO statuses VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10) ON CONFLICT (stack, address) DO UPDATE
				SET type = $3, action = $4, outcome = $5, reason = $6, awaiting = $7, hook = $8, time = $10,
				needs = CASE WHEN $9 = 'null' THEN statuses.needs ELSE $9 END`,
				append(next.args, s.Type, s.Action, s.Outcome, s.Reason, s.Awaiting, s.Hook, toJSON(s.Needs), s.Time.UnixMicro())}
		}
		j.queue = append(j.queue, next)
	}
	clear(j.statuses)
}

func (s *Store) standings(ctx context.Context, where string, args ...any) ([]*Standing, error) {
	return query(ctx, s, func(rows *sql.Rows) (*Standing, error) {
		var at Standing
		return &at, rows.Scan(&at.Address, &at.Type, &at.Action, &at.Outcome, &at.Reason, &at.Awaiting, &at.Hook, fromJSON(&at.Needs), micros{&at.Time})
	}, `SELECT address, type, action, outcome, reason, awaiting, hook, needs, time FROM statuses WHERE stack = $1 `+where, args...)
}

// Waits returns the Standings, with no objects, at which a run is waiting.
func (s *Store) Waits(ctx context.Context, stack *Stack) ([]*Standing, error) {
	if stack.Outcome != InProgress {
		return nil, nil
	}
	waits, err := s.standings(ctx, `AND awaiting != ''`, stack.key)
	slices.SortFunc(waits, byAddress)
	return waits, err
}

// LastChange returns when the resource at an address was last made or updated, if that is the last thing that happened to it.
func (s *Store) LastChange(ctx context.Context, stack *Stack, address resource.Address) (time.Time, error) {
	at, err := only(s.standings(ctx, `AND address = $2 AND action IN ($3, $4)`, stack.key, address, Create, Update))
	return cmp.Or(at, &Standing{}).Time, err
}

func byAddress(a, b *Standing) int { return a.Address.Compare(b.Address) }

// Standings returns every resource of a stack that Find gave, in the order of their addresses.
func (s *Store) Standings(ctx context.Context, stack *Stack) ([]*Standing, error) {
	stored, err := s.standings(ctx, "", stack.key)
	if err != nil {
		return nil, err
	}
	objects, err := s.Objects(ctx, stack)
	if err != nil {
		return nil, err
	}
	all := map[resource.Address]*Standing{}
	for _, at := range stored {
		all[at.Address] = at
	}
	attach(all, objects)
	sorted := slices.SortedFunc(maps.Values(all), byAddress)
	for _, at := range slices.Backward(sorted) { // a container after its contents
		at.settle(stack)
		switch parent := all[at.Address.Parent()]; {
		case parent == nil || at.Outcome != Failed:
		case parent.Outcome == InProgress && stack.Outcome != InProgress:
			parent.Outcome, parent.Reason = Failed, at.Address.Name()+": "+at.Reason
		case parent.Outcome == Complete && at.Action == Check:
			parent.Action, parent.Outcome, parent.Reason = Check, Failed, at.Reason
		}
	}
	return sorted, nil
}

// attach gives each Standing its object. One that was stored before there were Standings gets one.
func attach(all map[resource.Address]*Standing, objects []Object) {
	addresses := map[int64]resource.Address{}
	for i, o := range objects {
		if addresses[o.Key] = o.Address; o.Phase == Lost {
			continue
		}
		if all[o.Address] == nil {
			all[o.Address] = &Standing{Address: o.Address, Type: o.Type}
		}
		all[o.Address].Object = &objects[i]
	}
	for _, at := range all {
		if at.Object == nil || at.Object.Form != Plain && at.Object.Phase == Creating {
			continue
		}
		var inherited []int64
		if parent := all[at.Address.Parent()]; parent != nil && parent.Object != nil {
			inherited = parent.Object.DependsOn
		}
		at.Needs = nil
		for _, key := range at.Object.DependsOn {
			if addresses[key] != "" && !slices.Contains(inherited, key) {
				at.Needs = append(at.Needs, addresses[key])
			}
		}
	}
}

func (at *Standing) settle(stack *Stack) {
	o := at.Object
	if at.Action == "" && o != nil {
		at.Action, at.Outcome = o.Progress()
		at.Reason, at.Time = o.Fault, o.CreatedAt
	}
	if at.Action == "" {
		at.Action, at.Outcome = Init, Complete
	}
	if stack.Outcome != InProgress {
		if at.Awaiting, at.Hook = "", ""; at.Outcome == InProgress {
			at.Outcome = Interrupted
		}
	}
	if o != nil && o.Unhealthy != "" && at.Outcome == Complete {
		at.Action, at.Outcome, at.Reason = Check, Failed, o.Unhealthy
	}
}
