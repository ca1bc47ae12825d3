package api

import (
	"context"
	"time"
)

// Soon reports whether something comes true in the time that reads may trail a write.
func (c *Cloud) Soon(ctx context.Context, what string, holds func() (bool, error)) (held bool, err error) {
	start := time.Now()
	err = c.Await(ctx, what, func() (bool, error) {
		last := time.Since(start) > c.Lag
		var err error
		held, err = holds()
		return held || last, err
	})
	return held, err
}
