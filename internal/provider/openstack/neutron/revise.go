package neutron

import (
	"context"
	"fmt"
	"net/http"

	"golang.org/x/sync/semaphore"

	"anneal/internal/provider/openstack/api"
	"anneal/internal/resource"
	"anneal/internal/value"
)

// inTurn runs a write when no other of ours is under way on the same object.
func (c *Client) inTurn(ctx context.Context, id string, write func() error) error {
	stored, _ := c.turns.LoadOrStore(id, semaphore.NewWeighted(1))
	turn := stored.(*semaphore.Weighted)
	if err := turn.Acquire(ctx, 1); err != nil {
		return err
	}
	defer turn.Release(1)
	return write()
}

// queueOn is the Queue of the objects that take turns on what a property names.
func (c *Client) queueOn(property string) func(context.Context, resource.Object, func() error) error {
	return func(ctx context.Context, obj resource.Object, write func() error) error {
		return c.inTurn(ctx, obj.Inputs.Get(property).Str(), write)
	}
}

// condition says whether a write holds after someone else has changed the object.
type condition bool

const (
	ifUnchanged condition = true

	// A router's gateway is set in several steps, of which each trips the next one's If-Match.
	regardless condition = false
)

// revise sets the fields that decide returns, if any, for an object as it is: null
// if it is gone. If the condition fails or the reply is lost, decide is asked again.
func (c *Client) revise(ctx context.Context, collection api.Collection, id string, when condition,
	decide func(current value.Value) (api.Fields, error),
) error {
	return c.inTurn(ctx, id, func() error {
		return api.Insist(ctx, func() error {
			current, err := collection.Get(ctx, id)
			if err != nil {
				return err
			}
			fields, err := decide(current)
			switch {
			case err != nil || fields == nil:
				return err
			case current.IsNull():
				return collection.Vanished(id)
			}
			request := api.Request{Method: http.MethodPut, Path: []string{id}, Body: collection.Wrap(value.Of(fields)), Once: true}
			if revision := current.Get("revision_number"); when == ifUnchanged && revision.IsNumber() {
				request.Header = map[string]string{"If-Match": "revision_number=" + value.Text(revision)}
			}
			_, err = collection.Do(ctx, request)
			return err
		})
	})
}

// created is the result of a Create that revises another object. What failed may
// be the look after a lost reply, so not every error means that nothing was made.
func created(ctx context.Context, id string, err error) (string, error) {
	switch {
	case err == nil:
		return id, nil
	case ctx.Err() != nil || api.Is(err, api.Unknown) || api.Is(err, api.Unreached):
		return "", fmt.Errorf("%w: %w", resource.ErrOutcomeUnknown, err)
	default:
		return "", err
	}
}
