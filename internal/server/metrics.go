package server

import (
	"context"
	"log/slog"
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"anneal/internal/provider/builtin"
	"anneal/internal/state"
)

// metrics counts and logs what the server does. Anyone may read the counts, so no label names a project or a stack.
type metrics struct {
	log      *slog.Logger
	registry *prometheus.Registry

	requests                     *prometheus.HistogramVec
	runs, steps, signals, alarms *prometheus.CounterVec
	running                      prometheus.Gauge
}

func newMetrics(log *slog.Logger) *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	add := promauto.With(registry)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return add.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	return &metrics{
		log: log, registry: registry,
		requests: add.NewHistogramVec(prometheus.HistogramOpts{Name: "anneal_request_seconds", Help: "How long requests took."}, []string{"route", "code"}),
		running:  add.NewGauge(prometheus.GaugeOpts{Name: "anneal_runs_in_progress", Help: "Runs that this replica is working on."}),
		runs:     counter("anneal_runs_total", "Runs that have ended.", "action", "outcome"),
		steps:    counter("anneal_steps_total", "Steps on resources that have ended.", "action", "outcome"),
		signals:  counter("anneal_signals_total", "Signals that bore the right secret or token.", "accepted"),
		alarms:   counter("anneal_alarm_evaluations_total", "Evaluations of alarms.", "state"),
	}
}

func (m *metrics) handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{})
}

func (m *metrics) observe(stack *state.Stack, e state.Event) {
	level := slog.LevelDebug
	switch ended := e.Outcome != state.InProgress && e.Outcome != state.Waiting; {
	case e.Address == "" && ended:
		m.running.Dec()
		m.runs.WithLabelValues(string(e.Action), string(e.Outcome)).Inc()
		level = slog.LevelInfo
	case e.Address == "":
		m.running.Inc()
		level = slog.LevelInfo
	case ended:
		m.steps.WithLabelValues(string(e.Action), string(e.Outcome)).Inc()
	}
	if e.Outcome == state.Failed {
		level = slog.LevelWarn
	}
	m.log.Log(context.Background(), level, "event", "project", stack.Scope.Project, "stack", stack.Name, "address", e.Address, "action", e.Action, "outcome", e.Outcome, "message", e.Message)
}

func (m *metrics) signalled(s builtin.Signal, receipt builtin.Receipt) {
	m.signals.WithLabelValues(strconv.FormatBool(receipt.Accepted)).Inc()
	m.log.Info("signal", "project", s.Stack.Scope.Project, "stack", s.Stack.Name, "address", s.Address, "accepted", receipt.Accepted, "reason", receipt.Reason)
}

func (m *metrics) evaluated(state string) { m.alarms.WithLabelValues(state).Inc() }

// record logs each request without its query, which may hold a secret.
func (m *metrics) record(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		began, reply := time.Now(), &statusWriter{w, http.StatusOK}
		next.ServeHTTP(reply, r)
		took, level := time.Since(began), slog.LevelInfo
		if (r.Method == http.MethodGet || r.Method == http.MethodHead) && reply.status < http.StatusBadRequest {
			level = slog.LevelDebug // guests and clients poll
		}
		m.requests.WithLabelValues(r.Pattern, strconv.Itoa(reply.status)).Observe(took.Seconds())
		m.log.Log(r.Context(), level, "request", "method", r.Method, "path", r.URL.Path, "status", reply.status, "seconds", took.Seconds(), "from", r.RemoteAddr)
	})
}

type statusWriter struct {
	http.ResponseWriter
	status int
}

func (w *statusWriter) WriteHeader(status int) {
	w.status = status
	w.ResponseWriter.WriteHeader(status)
}
