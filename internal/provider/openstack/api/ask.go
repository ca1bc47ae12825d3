package api

import (
	"context"
	"errors"
	"strings"
	"time"

	"anneal/internal/value"
)

// What a question is given when a run can go on without its answer.
const (
	briefPatience = 3 * time.Second // with failures that may pass
	briefTimeout  = 10 * time.Second
)

type briefKey struct{}

// Briefly asks a question under a context whose requests are given up early.
func Briefly[T any](ctx context.Context, ask func(context.Context) (T, error)) (T, error) {
	ctx, cancel := within(context.WithValue(ctx, briefKey{}, true), briefTimeout)
	defer cancel()
	return ask(ctx)
}

// within is context.WithTimeout, with an error that people can read.
func within(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, timeout, errors.New("no answer in "+timeout.String()))
}

func patienceIn(ctx context.Context, usual time.Duration) time.Duration {
	if ctx.Value(briefKey{}) != nil {
		return briefPatience
	}
	return usual
}

// question is one thing that a session asks the cloud, for all who want to know.
type question struct {
	answered chan struct{}
	answer   any
	err      error
}

// Recall asks a question briefly, and once in a session. A failure is remembered
// too, or each of a thousand objects would wait for it again. Callers share the
// answer, and do not change it.
func Recall[T any](ctx context.Context, s *Session, topic string, ask func(context.Context) (T, error)) (answer T, err error) {
	q := lazily(s, s.questions, topic, func() *question {
		q := &question{answered: make(chan struct{})}
		go func() {
			defer close(q.answered)
			q.answer, q.err = Briefly(context.WithoutCancel(ctx), ask) // others may still need it when this caller leaves
		}()
		return q
	})
	select {
	case <-q.answered:
		return q.answer.(T), q.err
	case <-ctx.Done():
		return answer, context.Cause(ctx)
	}
}

// Fetch returns what a service's document holds under a key.
func (s *Session) Fetch(ctx context.Context, service *Service, key string, path ...string) (value.Value, error) {
	document, err := s.Do(ctx, Request{Service: service, Path: path})
	if err == nil && !document.Has(key) {
		err = Collection{Service: service, Path: strings.Join(path, "/")}.strangeReply()
	}
	return document.Get(key), err
}
