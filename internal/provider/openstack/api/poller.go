package api

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"anneal/internal/value"
)

const (
	restFactor       = 3
	longestRoundTrip = 200 * time.Millisecond // what takes longer is the service's work, not the way to it
)

// poller serves all who have one question, each about an object of their own, in rounds of one list call.
type poller struct {
	ask     func(ctx context.Context, keys []string) (map[string]value.Value, error)
	turn    chan struct{} // held by the round that is asking, or resting
	fastest time.Duration // of the rounds so far

	mu   sync.Mutex
	next *round // still open to more ids
}

func newPoller(ask func(context.Context, []string) (map[string]value.Value, error)) *poller {
	return &poller{ask: ask, turn: make(chan struct{}, 1), fastest: longestRoundTrip}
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
	r.objects, r.err = p.ask(ctx, ids)
	close(r.done)
	// An answer that is slower than it can be means a loaded cloud: leave it time for its real work.
	took := time.Since(start)
	p.fastest = min(p.fastest, took)
	time.AfterFunc(min(restFactor*(took-p.fastest), longestPause), func() { <-p.turn })
}
