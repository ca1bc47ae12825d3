package api

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
)

// How many requests may be in flight through a window.
const (
	usualInFlight   = 8 // at first, and at least
	jostledInFlight = 2 // the same, for Service.Jostled
	mostInFlight    = 32
)

// forgetAfter is the lull after which a window measures anew, since a server outlives a cloud's best day.
const forgetAfter = time.Minute

// window limits the reads, or the writes, in flight to one service. It widens while requests
// wait for it and replies come as fast as ever: then the time goes on the way, not in the service.
type window struct {
	free  *semaphore.Weighted
	least int

	mu      sync.Mutex
	size    int
	wanted  int                      // requests in flight or waiting
	fastest map[string]time.Duration // by kind of request
	used    time.Time
}

func newWindow(least int) *window {
	w := &window{free: semaphore.NewWeighted(mostInFlight), least: least, size: least, fastest: map[string]time.Duration{}}
	w.free.TryAcquire(int64(mostInFlight - least))
	return w
}

// lane is the requests that share a window. Reads have their own, so that one
// which frees the next step does not queue behind a hundred writes.
type lane struct {
	service        *Service
	reads, jostled bool
}

// admit waits until a request may be sent.
func (s *Session) admit(ctx context.Context, r Request) (leave func(succeeded bool), err error) {
	collection, least := cmp.Or(r.Path...), usualInFlight
	if r.Service == Swift { // its paths begin with the user's names
		collection = ""
	}
	key := lane{service: r.Service, reads: r.Method == http.MethodGet}
	if key.jostled = !key.reads && slices.Contains(r.Service.Jostled, collection); key.jostled {
		least = jostledInFlight
	}
	shared, known := s.windows.Load(key)
	if !known {
		shared, _ = s.windows.LoadOrStore(key, newWindow(least))
	}
	return shared.(*window).admit(ctx, r.Method+" "+collection)
}

// admit waits for room. Requests of one kind are taken to cost about the same.
func (w *window) admit(ctx context.Context, kind string) (leave func(succeeded bool), err error) {
	w.want(1)
	if err := w.free.Acquire(ctx, 1); err != nil {
		w.want(-1)
		return nil, context.Cause(ctx)
	}
	start := time.Now()
	return func(succeeded bool) {
		w.free.Release(1 + w.resize(kind, time.Since(start), succeeded))
		w.want(-1)
	}, nil
}

func (w *window) want(more int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.wanted == 0 && time.Since(w.used) > forgetAfter {
		clear(w.fastest)
	}
	w.wanted, w.used = w.wanted+more, time.Now()
}

// resize takes a reply into account, and returns by how much the window has grown.
func (w *window) resize(kind string, took time.Duration, succeeded bool) int64 {
	w.mu.Lock()
	defer w.mu.Unlock()
	fastest, known := w.fastest[kind]
	if succeeded && (!known || took < fastest) {
		w.fastest[kind] = took
	}
	switch prompt := succeeded && took < fastest+fastest/2; {
	case prompt && w.wanted > w.size && w.size < mostInFlight:
		w.size++
		return 1
	case !prompt && w.size > w.least:
		w.size--
		return -1
	default:
		return 0
	}
}
