package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"anneal/internal/resource"
	"anneal/internal/source"
	"anneal/internal/state"
	"anneal/internal/value"
	"anneal/internal/words"
)

// lostFor is how long a request may plausibly take to land.
const lostFor = 24 * time.Hour

// leavingPatience bounds a plan's wait for a delete, which a dead host can hold up for good.
const leavingPatience = time.Minute

// refresh learns what the cloud holds. It writes nothing, not even to the state.
func (r *run) refresh(ctx context.Context) error {
	records := r.ledger.within("")
	if err := r.findAll(ctx, records, overtaken(records)); err != nil {
		return err
	}
	if r.stack.Action == state.Delete {
		return nil // deleting accepts what is gone, so there is no need to know
	}
	// An object can take others along, as a server does its volume. So those that
	// may be going are seen out before the rest are read.
	deadline := time.Now().Add(leavingPatience)
	doomed := r.ledger.collect("", func(rec *record) bool { return rec.Phase == state.Deleting })
	if err := r.observeAtRest(ctx, doomed, deadline); err != nil {
		return err
	}
	if err := r.observeAtRest(ctx, records, deadline); err != nil || !r.request.Repair || r.undoing {
		return err // nobody sees a rollback's plan, so it takes on no repairs
	}
	return r.audit(ctx)
}

// observeAtRest observes until the cloud is deleting none of the objects, or the deadline passes.
func (r *run) observeAtRest(ctx context.Context, records []*record, deadline time.Time) error {
	for pause := time.Second / 4; ; pause = min(2*pause, 8*time.Second) {
		if err := r.observe(ctx, records); err != nil {
			return err
		}
		if !slices.ContainsFunc(records, func(rec *record) bool { return rec.seen.Leaving }) || time.Now().After(deadline) {
			return nil
		}
		if err := sleep(ctx, pause); err != nil {
			return err
		}
	}
}

// findAll looks for the markers of the records that have no id, but for those to skip.
func (r *run) findAll(ctx context.Context, records []*record, skip map[*record]bool) error {
	ids := make([]string, len(records))
	group, ctx := errgroup.WithContext(ctx)
	for i, rec := range records {
		if driver, ok := rec.typ.(resource.Driver); ok && rec.ID == "" && !skip[rec] {
			group.Go(func() (err error) {
				if ids[i], err = driver.Find(ctx, rec.Object.Object); err != nil {
					return fmt.Errorf("%s: look for an unfinished create: %w", rec.Address, redact(err, rec.Inputs, rec.Private))
				}
				return nil
			})
		}
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for i, rec := range records {
		// A type with no room for a marker may find the object of a later attempt.
		if ids[i] != "" && !r.ledger.holds(rec.typ, ids[i]) {
			r.ledger.identify(rec, ids[i])
		}
		if rec.gone = rec.ID == ""; rec.gone {
			rec.Phase = state.Lost
		}
	}
	return nil
}

// overtaken returns the unmarked intents for something that another of the records
// now holds. Looking for one would find that object, and the sweep would delete it.
func overtaken(records []*record) map[*record]bool {
	intents := map[string][]*record{}
	for _, rec := range records {
		if rec.Form == state.Plain && rec.ID == "" && rec.typ.Schema().Unmarked {
			for key := range claims(rec.typ.Schema(), rec.Inputs) {
				intents[key] = append(intents[key], rec)
			}
		}
	}
	found := map[*record]bool{}
	for _, rec := range records {
		if len(intents) > 0 && rec.Form == state.Plain && rec.ID != "" {
			for key := range claims(rec.typ.Schema(), rec.Inputs) {
				for _, intent := range intents[key] {
					found[intent] = true
				}
			}
		}
	}
	return found
}

// forEachType asks each type, side by side, about those of the records that name an object in the cloud.
func forEachType(ctx context.Context, records []*record, ask func(context.Context, resource.Driver, []*record) error) error {
	byType := map[string][]*record{}
	for _, rec := range records {
		if driver, ok := rec.typ.(resource.Driver); ok && rec.ID != "" {
			byType[driver.Schema().Name] = append(byType[driver.Schema().Name], rec)
		}
	}
	group, ctx := errgroup.WithContext(ctx)
	for _, records := range byType {
		group.Go(func() error { return ask(ctx, records[0].typ.(resource.Driver), records) })
	}
	return group.Wait()
}

func objectsOf(records []*record) []resource.Object {
	objects := make([]resource.Object, len(records))
	for i, rec := range records {
		objects[i] = rec.Object.Object
	}
	return objects
}

// observe reads the records' objects, with one call for each type.
func (r *run) observe(ctx context.Context, records []*record) error {
	return forEachType(ctx, records, func(ctx context.Context, driver resource.Driver, records []*record) error {
		seen, err := driver.Read(ctx, objectsOf(records))
		if err != nil {
			return fmt.Errorf("read the stack's %s objects: %w", driver.Schema().Name, err)
		}
		for _, rec := range records {
			observation, found := seen[rec.ID]
			rec.see(observation)
			rec.gone = !found
		}
		return nil
	})
}

// see notes an observation, in which the cloud may repeat the object's secrets.
func (rec *record) see(observation resource.Observation) {
	rec.seen = resource.Observation{
		Attributes: value.Taint(observation.Attributes, rec.Inputs, rec.Private),
		Broken:     value.Redact(observation.Broken, rec.Inputs, rec.Private),
		Leaving:    observation.Leaving,
		Zone:       observation.Zone,
		Lacking:    observation.Lacking,
	}
}

// recordFindings stores what refresh found out about unfinished creates, and
// removes what was prepared for those that came to nothing.
func (r *run) recordFindings(ctx context.Context) error {
	var group errgroup.Group
	for _, rec := range r.ledger.within("") {
		switch {
		case rec.phantom():
			group.Go(func() error { return r.abandon(ctx, rec) })
		case rec.Phase != state.Ready:
			r.journal.SaveProgress(&rec.Object)
		}
	}
	return group.Wait()
}

// abandon gives up on a create that left no object, but keeps its marker.
func (r *run) abandon(ctx context.Context, rec *record) error {
	rec.Phase, rec.gone = state.Lost, true
	r.ledger.reopen(rec)
	r.journal.SaveProgress(&rec.Object)
	if err := rec.typ.(resource.Driver).Delete(ctx, rec.Object.Object); err != nil {
		return fmt.Errorf("%s: clear up an unfinished create: %w", rec.Address, redact(err, rec.Inputs, rec.Private))
	}
	return nil
}

// sweep deletes the objects of requests that landed after they were given up,
// and forgets the markers that are too old to turn up.
func (r *run) sweep(ctx context.Context) error {
	if ctx.Err() != nil {
		return nil //nolint:nilerr // the next run sweeps
	}
	phantoms := r.ledger.collect("", (*record).phantom)
	_, err := r.deleteLatecomers(ctx, phantoms, overtaken(r.ledger.within("")))
	for _, rec := range phantoms {
		if err == nil && rec.phantom() && time.Since(rec.CreatedAt) > lostFor {
			r.forget(rec)
		}
	}
	return err
}

// deleteLatecomers reports whether any of the phantoms had become an object.
func (r *run) deleteLatecomers(ctx context.Context, phantoms []*record, skip map[*record]bool) (found bool, err error) {
	if err := r.findAll(ctx, phantoms, skip); err != nil {
		return false, err
	}
	for _, rec := range phantoms {
		if !rec.phantom() {
			found, err = true, errors.Join(err, r.remove(ctx, rec))
		}
	}
	return found, err
}

// surveyNamesakes looks for objects marked with a new stack's name. Failing to
// look is no reason to stop.
func (t *tree) surveyNamesakes(ctx context.Context) source.Diagnostics {
	var mu sync.Mutex
	var group sync.WaitGroup
	asked, strangers := map[string]bool{}, 0
	for _, n := range t.nodes {
		surveyor, ok := n.typ.(resource.Surveyor)
		if !ok || asked[n.typ.Schema().Name] {
			continue
		}
		asked[n.typ.Schema().Name] = true
		group.Go(func() {
			ids, _ := surveyor.Survey(ctx, t.stack.Name)
			mu.Lock()
			defer mu.Unlock()
			for _, id := range ids {
				if t.ledger.withID(id) == nil {
					strangers++
				}
			}
		})
	}
	if group.Wait(); strangers == 0 {
		return nil
	}
	return source.Diagnostics{
		source.Warnf(source.Pos{}, "the cloud already holds %s that anneal made for a stack named %s", words.Count(strangers, "object"), t.stack.Name).
			WithHint("they belong to another state file or a lost one, or were retained; this stack leaves them alone"),
	}
}

// redact masks the secrets of the values in an error's text.
func redact(err error, values ...value.Value) error {
	if text := value.Redact(err.Error(), values...); text != err.Error() {
		return errors.New(text)
	}
	return err
}
