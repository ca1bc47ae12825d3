package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/middleware"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"anneal/internal/resource"
)

const (
	mostHiccups   = 8
	usualInFlight = 16
)

// Route 53 allows an account five requests a second, and IAM is a single slow writer.
var inFlight = map[string]int{"Route 53": 2, "IAM": 4}

// persist takes the place of the SDK's retries, which would repeat a create.
func (c *Cloud) persist(stack *middleware.Stack) error {
	return stack.Initialize.Add(middleware.InitializeMiddlewareFunc("Persist",
		func(ctx context.Context, in middleware.InitializeInput, next middleware.InitializeHandler) (out middleware.InitializeOutput, metadata middleware.Metadata, err error) {
			err = c.carryOut(ctx, middleware.GetServiceID(ctx), stack.ID(), func(ctx context.Context) (err error) {
				out, metadata, err = next.HandleInitialize(ctx, in)
				return err
			})
			return out, metadata, err
		}), middleware.Before)
}

type finalKey struct{}

// FailingAtOnceOn returns a context whose calls wait out no refusal with one of the
// codes, for a caller with a better way around it. Each must mean that nothing was done.
func FailingAtOnceOn(ctx context.Context, codes ...string) context.Context {
	return context.WithValue(ctx, finalKey{}, codes)
}

func (c *Cloud) carryOut(ctx context.Context, service, operation string, send func(context.Context) error) error {
	pace, hiccups, since := c.Pace(), 0, map[*hindrance]time.Time{}
	for {
		err := c.inTurn(ctx, service, operation, send)
		if err == nil {
			return nil
		}
		if _, theirs := errors.AsType[*smithy.OperationError](err); theirs {
			// Nothing was sent. Were the cause kept, a login service's "not found" would pass for the object's.
			return errors.New("renew the AWS login: " + err.Error())
		}
		var h *hindrance
		if e := refusal(err); e != nil {
			err, h = e, hindranceIn(e, operation)
		}
		switch final, _ := ctx.Value(finalKey{}).([]string); {
		case Is(err, final...):
			return err
		case h != nil:
			since[h] = cmp.Or(since[h], time.Now())
			if time.Since(since[h]).Seconds() > h.patience*c.Lag.Seconds() {
				return h.final(err)
			}
			resource.Waiting(ctx, fmt.Sprintf("%s (%s)", h.awaiting, cmp.Or(refusal(err).Message, refusal(err).Code)))
		case !isHiccup(err, operation):
			return err
		case !IsRead(operation) && !neverSent(err):
			return fmt.Errorf("%w: %w", resource.ErrOutcomeUnknown, err)
		default:
			if hiccups++; hiccups == mostHiccups {
				return err
			}
		}
		if pace.Wait(ctx) != nil {
			return err
		}
	}
}

func (h *hindrance) final(err error) error {
	if h.advice == "" {
		return err
	}
	return fmt.Errorf("%w; %s", err, h.advice)
}

// inTurn sends one request, when the service has room for it.
func (c *Cloud) inTurn(ctx context.Context, service, operation string, send func(context.Context) error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if operation == "Invoke" { // it lasts as long as the function does, so it holds no turn and can be left
		return send(ctx)
	}
	stored, _ := c.turns.LoadOrStore(service, make(chan struct{}, cmp.Or(inFlight[service], usualInFlight)))
	turns := stored.(chan struct{})
	select {
	case turns <- struct{}{}:
		defer func() { <-turns }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if !IsRead(operation) {
		ctx = context.WithoutCancel(ctx) // its reply says whether there is something to record
	}
	return send(ctx)
}

// isHiccup reports whether the failure lies in the network or the service, and not in the request.
func isHiccup(err error, operation string) bool {
	if e := refusal(err); e != nil {
		if operation == "Invoke" && (e.Status == http.StatusBadGateway || e.Status == http.StatusRequestTimeout) && strings.HasSuffix(e.Code, "Exception") {
			return false // Lambda names what kept the function from starting: its key, network, file system or code
		}
		return e.Status >= http.StatusInternalServerError && e.Status != http.StatusNotImplemented ||
			e.Status == http.StatusRequestTimeout || e.Code == "RequestTimeout"
	}
	_, unanswered := errors.AsType[*smithyhttp.RequestSendError](err)
	_, garbled := errors.AsType[*smithy.DeserializationError](err)
	return unanswered || garbled
}

func neverSent(err error) bool {
	failure, ok := errors.AsType[*net.OpError](err)
	return ok && failure.Op == "dial"
}
