// Package server is `anneal serve`: Heat's API, the signal URLs, the alarms and the web
// page, over the same engine and state as the command line. Any number of replicas can share a state.
package server

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"time"

	"golang.org/x/sync/errgroup"

	"anneal/internal/engine"
	"anneal/internal/server/access"
	"anneal/internal/server/alarm"
	"anneal/internal/server/heat"
	"anneal/internal/server/web"
	"anneal/internal/server/work"
	"anneal/internal/state"
)

// Listening is how requests come in.
type Listening struct {
	Listener net.Listener
	TLS      *tls.Config // nil for plain HTTP
	Limits   Limits
	Log      *slog.Logger
}

// Config is all that a server is given.
type Config struct {
	Listening
	Store     *state.Store
	Gate      *access.Gate
	PublicURL string

	Prometheus *url.URL // may be nil
	AlarmEvery time.Duration
}

// Run serves until ctx ends. It then finishes the requests and the cloud calls
// in flight, and leaves its operations for the next replica.
func Run(ctx context.Context, c Config) error {
	m := newMetrics(c.Log)
	team := c.Gate.Scope
	if c.Gate.Trusts {
		team.Project = ""
	}
	operator := &work.Operator{Store: c.Store, Observe: m.observe, Connect: func(ctx context.Context, stack *state.Stack) (*engine.Engine, error) {
		cloud, err := c.Gate.CloudOf(ctx, stack)
		return c.Gate.NewEngine(stack.Scope, cloud), err
	}}
	queue, err := work.NewQueue(ctx, operator, fmt.Sprint(team), c.Gate.Serves, c.Log)
	if err != nil {
		return err
	}
	api := &heat.API{Store: c.Store, Log: c.Log, Gate: c.Gate, PublicURL: c.PublicURL, Wake: queue.Wake, Signalled: m.signalled}
	alarms := &alarm.Evaluator{
		Store: c.Store, Gate: c.Gate, Prometheus: alarm.Prometheus{URL: c.Prometheus, ByAddress: !c.Gate.Trusts},
		Every: c.AlarmEvery, Deliver: api.Deliver, Log: c.Log, Evaluated: m.evaluated,
	}

	limited := http.NewServeMux()
	limited.Handle("/", api.Handler())
	limited.Handle("/ui/", (&web.Page{Store: c.Store, Gate: c.Gate, Log: c.Log, PublicURL: c.PublicURL}).Handler())
	limited.Handle("GET /metrics", m.handler())
	limited.HandleFunc("GET /readyz", func(w http.ResponseWriter, r *http.Request) { ready(w, r, c.Store) })
	mux := http.NewServeMux()
	mux.Handle("/", m.record(c.Limits.around(limited)))
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })

	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return queue.Run(ctx) })
	group.Go(func() error { alarms.Run(ctx); return nil })
	group.Go(func() error { return c.serve(ctx, mux) })
	return group.Wait()
}

func ready(w http.ResponseWriter, r *http.Request, store *state.Store) {
	ctx, cancel := context.WithTimeout(r.Context(), 5*time.Second)
	defer cancel()
	if db, _ := store.Database(); db.PingContext(ctx) != nil {
		http.Error(w, "the state cannot be reached", http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(w, "ok")
}

// Hear serves only the URLs that guests use, until ctx ends. It is for a run from the command line.
func Hear(ctx context.Context, l Listening, store *state.Store) error {
	return l.serve(ctx, l.Limits.around((&heat.API{Store: store, Log: l.Log}).Handler()))
}

func (l Listening) serve(ctx context.Context, handler http.Handler) error {
	const grace = 20 * time.Second
	s := &http.Server{
		Handler: handler, TLSConfig: l.TLS, ErrorLog: slog.NewLogLogger(l.Log.Handler(), slog.LevelDebug), MaxHeaderBytes: 64 << 10,
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute, WriteTimeout: 5 * time.Minute, IdleTimeout: 2 * time.Minute,
	}
	ended := make(chan error, 1)
	go func() {
		if l.TLS != nil {
			ended <- s.ServeTLS(l.Listener, "", "")
		} else {
			ended <- s.Serve(l.Listener)
		}
	}()
	select {
	case err := <-ended:
		return err
	case <-ctx.Done():
	}
	patience, cancel := context.WithTimeout(context.WithoutCancel(ctx), grace)
	defer cancel()
	if err := s.Shutdown(patience); errors.Is(err, context.DeadlineExceeded) {
		return s.Close()
	}
	return nil
}
