package api

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"anneal/internal/resource"
	"anneal/internal/value"
)

// The pause between two looks at an object grows with the time already waited.
const (
	shortestPause = 25 * time.Millisecond
	longestPause  = 3 * time.Second
	pauseFraction = 5
)

// Await watches an object until pending, which says what is still being waited
// for, returns "". The object is null once it is gone. Every look is taken after
// Await was called, and is shared with all who watch the same collection.
func (c Collection) Await(ctx context.Context, id string, pending func(object value.Value) string) (value.Value, error) {
	key := c.Service.Type + " " + c.Microversion + " " + strings.Join(c.path(), "/")
	p := lazily(c.Session, c.Session.pollers, key, func() *poller {
		return &poller{collection: c, turn: make(chan struct{}, 1)}
	})
	start, reported := time.Now(), ""
	for pause := time.Duration(0); ; pause = min(shortestPause+time.Since(start)/pauseFraction, longestPause) {
		object, err := p.observe(ctx, id, pause)
		if err != nil {
			return value.Null, err
		}
		what := pending(object)
		if what == "" {
			return object, nil
		}
		if what != reported {
			resource.Waiting(ctx, what)
			reported = what
		}
	}
}

// Observe is Get for many callers at once, who then share a request.
func (c Collection) Observe(ctx context.Context, id string) (value.Value, error) {
	return c.Await(ctx, id, func(value.Value) string { return "" })
}

// poller serves all who watch one collection, in rounds of one list call each.
type poller struct {
	collection Collection
	turn       chan struct{} // held by the round that is asking, or resting

	mu   sync.Mutex
	next *round // still open to more ids
}

type round struct {
	watchers map[string]int // by id
	due      time.Time
	timer    *time.Timer

	done    chan struct{}
	objects map[string]value.Value
	err     error
}

// observe joins the next round, and has it start within the pause if it can.
func (p *poller) observe(ctx context.Context, id string, pause time.Duration) (value.Value, error) {
	due := time.Now().Add(pause)
	p.mu.Lock()
	r := p.next
	if r == nil {
		r = &round{watchers: map[string]int{}, due: due, timer: time.NewTimer(pause), done: make(chan struct{})}
		p.next = r
		go p.run(context.WithoutCancel(ctx), r) // others may still need it when this watcher leaves
	} else if due.Before(r.due) {
		r.due = due
		r.timer.Reset(pause)
	}
	r.watchers[id]++
	p.mu.Unlock()

	select {
	case <-r.done:
		return r.objects[id], r.err
	case <-ctx.Done():
		p.mu.Lock()
		defer p.mu.Unlock()
		if r.watchers[id]--; r.watchers[id] == 0 {
			delete(r.watchers, id)
		}
		return value.Null, context.Cause(ctx)
	}
}

func (p *poller) run(ctx context.Context, r *round) {
	<-r.timer.C
	p.turn <- struct{}{}
	p.mu.Lock()
	p.next = nil
	ids := slices.Sorted(maps.Keys(r.watchers))
	p.mu.Unlock()

	start := time.Now()
	r.objects, r.err = p.collection.GetAll(ctx, ids)
	close(r.done)
	// A slow answer means a loaded cloud: leave it as long again for its real work.
	time.AfterFunc(min(time.Since(start), longestPause), func() { <-p.turn })
}
