package plain

import (
	"context"
	"sync"
	"time"

	"anneal/internal/resource"
)

// readTimeout bounds a shared read, which no one caller's context may end.
const readTimeout = 15 * time.Minute

// watcher lets many goroutines watch their objects with one call. Those that ask
// while a read is in flight share the next one.
type watcher[T any] struct {
	read func(context.Context, []resource.Object) (map[string]T, error)

	reading sync.Mutex
	mu      sync.Mutex
	next    *round[T]
}

type round[T any] struct {
	objs  []resource.Object
	done  chan struct{}
	found map[string]T
	err   error
}

func (w *watcher[T]) see(ctx context.Context, obj resource.Object) (current T, listed bool, err error) {
	w.mu.Lock()
	if w.next == nil {
		w.next = &round[T]{done: make(chan struct{})}
		go w.run(context.WithoutCancel(ctx))
	}
	r := w.next
	r.objs = append(r.objs, obj)
	w.mu.Unlock()

	select {
	case <-r.done:
		current, listed = r.found[obj.ID]
		return current, listed, r.err
	case <-ctx.Done():
		return current, false, context.Cause(ctx)
	}
}

func (w *watcher[T]) run(ctx context.Context) {
	w.reading.Lock()
	defer w.reading.Unlock()
	w.mu.Lock()
	r := w.next
	w.next = nil
	w.mu.Unlock()

	// The caller that began the round may have finished, and then has no progress to report.
	ctx, cancel := context.WithTimeout(resource.WithProgress(ctx, func(string) {}), readTimeout)
	defer cancel()
	r.found, r.err = w.read(ctx, r.objs)
	close(r.done)
}
