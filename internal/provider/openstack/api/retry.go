package api

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"anneal/internal/resource"
)

// How long each kind of trouble is borne.
const (
	outagePatience   = 15 * time.Second
	conflictPatience = 20 * time.Second // a port outlives its server by a few seconds
	busyPatience     = 10 * time.Minute
)

// backoff paces the attempts at one request.
type backoff struct {
	since time.Time
	step  time.Duration
}

func newBackoff() *backoff { return &backoff{since: time.Now(), step: 100 * time.Millisecond} }

// wait sleeps before another attempt, and reports whether to make one.
func (b *backoff) wait(ctx context.Context, patience, atLeast time.Duration) bool {
	const longestStep = 3 * time.Second
	pause := max(atLeast, 0) + b.step/2 + rand.N(b.step/2)
	b.step = min(2*b.step, longestStep)
	if time.Since(b.since)+pause > patience {
		return false
	}
	select {
	case <-time.After(pause):
		return true
	case <-ctx.Done():
		return false
	}
}

// Insist repeats a step until its outcome is known. The step must look at the
// cloud before it writes, so that it finds the work of a lost reply done.
func Insist(ctx context.Context, step func() error) error {
	return repeat(ctx, outagePatience, step, func(err error) bool {
		return errors.Is(err, resource.ErrOutcomeUnknown) || Is(err, Stale)
	})
}

// Outlast repeats a removal for a while, as long as something is in its way.
func Outlast(ctx context.Context, noun string, remove func() error) error {
	return repeat(ctx, conflictPatience, remove, func(err error) bool {
		if !Is(err, Conflict) {
			return false
		}
		resource.Waiting(ctx, "the "+noun+" to fall out of use")
		return true
	})
}

// repeat counts only its pauses against the patience, since a step may itself wait long.
func repeat(ctx context.Context, patience time.Duration, step func() error, again func(error) bool) error {
	for pace := newBackoff(); ; {
		start := time.Now()
		err := step()
		pace.since = pace.since.Add(time.Since(start))
		if !again(err) {
			return err
		}
		if !pace.wait(ctx, patience, 0) {
			return interrupted(ctx, err)
		}
	}
}

// interrupted adds to an error that the context ended, if it did.
func interrupted(ctx context.Context, err error) error {
	if ctx.Err() == nil {
		return err
	}
	return fmt.Errorf("%w, after %w", context.Cause(ctx), err)
}
