package api

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"anneal/internal/resource"
)

// mostRepeats bounds the lost replies that one piece of work rides out.
const mostRepeats = 20

// Pace is a series of growing pauses.
type Pace struct {
	next, longest time.Duration
}

// Pace returns pauses that grow from a tenth of a second to five seconds, at the usual Lag.
func (c *Cloud) Pace() *Pace { return &Pace{next: c.Lag / 100, longest: c.Lag / 2} }

// Wait takes the next pause, unless the context ends first.
func (p *Pace) Wait(ctx context.Context) error {
	pause := p.next/2 + rand.N(p.next/2+1)
	p.next = min(p.next*3/2, p.longest)
	select {
	case <-time.After(pause):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Await polls until done says so or fails. what tells the user: "the instance to stop".
func (c *Cloud) Await(ctx context.Context, what string, done func() (bool, error)) error {
	for pace := c.Pace(); ; {
		if ok, err := done(); ok || err != nil {
			return err
		}
		resource.Waiting(ctx, what)
		if err := pace.Wait(ctx); err != nil {
			return err
		}
	}
}

// Repeat does work again while the outcome of one of its writes is unknown. The
// work must look at the cloud first, or be harmless to do twice.
func (c *Cloud) Repeat(ctx context.Context, work func() error) error {
	pace := c.Pace()
	for attempt := 1; ; attempt++ {
		err := work()
		if !errors.Is(err, resource.ErrOutcomeUnknown) || attempt == mostRepeats {
			return err
		}
		resource.Waiting(ctx, "word of a request whose reply was lost")
		if pace.Wait(ctx) != nil {
			return err
		}
	}
}
