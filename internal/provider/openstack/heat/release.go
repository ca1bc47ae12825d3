package heat

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"anneal/internal/provider/openstack/api"
	"anneal/internal/resource"
	"anneal/internal/value"
	"anneal/internal/words"
)

// Release has Heat forget a stack and delete none of its objects. Each step starts
// from what Heat shows, so a release that is killed anywhere is finished by another.
type Release struct {
	// Gone reports whether an object is surely no longer in the cloud, so that Heat may try to delete it.
	Gone func(ctx context.Context, typeName, id string, properties value.Value) (bool, error)

	// Accept sees the stack before Heat is asked anything, and again once no alarm can scale it.
	Accept func(*Stack) error

	Tell func(text string)
}

// updatesAtOnce keeps a large tree from swamping Heat's engines.
const updatesAtOnce = 6

// Run releases a stack, and returns once Heat no longer lists it.
func (r Release) Run(ctx context.Context, held *Stack) error {
	top, err := held.atRest(ctx)
	if errors.Is(err, ErrNoSuchStack) { // an earlier release had sent the delete
		return held.awaitGone(ctx)
	} else if err != nil {
		return err
	}
	if err := errors.Join(r.Accept(top), top.checkSnapshots(ctx)); err != nil {
		return err
	}
	if err := top.innerFirst(ctx, r.abandon); !errors.Is(err, errNoAbandon) {
		return err
	}

	if top.Status == "DELETE_FAILED" {
		return fmt.Errorf("the stack is DELETE_FAILED in Heat, which then takes no update; only abandon can release it: %s", top.Reason)
	}
	r.Tell("Heat does not allow abandon, so each resource is retained before the stack is deleted.")
	if top, err = r.freeze(ctx, top); err != nil {
		return err
	}
	updates, err := r.prepare(ctx, top)
	if err := errors.Join(err, r.Accept(top)); err != nil {
		return err
	}
	if err := top.innerFirst(ctx, func(ctx context.Context, s *Stack) error { return r.retain(ctx, s, updates[s]) }); err != nil {
		return err
	}
	if err := r.verify(ctx, top, true); err != nil {
		return err
	}
	r.Tell("Every resource is retained. Deleting the stack in Heat.")
	if _, err := top.do(ctx, api.Request{Method: http.MethodDelete, Once: true}); err != nil {
		return err
	}
	return top.awaitGone(ctx)
}

// atRest reads the tree again, until Heat is doing nothing in it.
func (s *Stack) atRest(ctx context.Context) (fresh *Stack, err error) {
	err = poll(ctx, func() (bool, error) {
		if fresh, err = s.reread(ctx); err != nil {
			return false, err
		}
		for stack := range fresh.all() {
			if stack.busy() {
				return false, nil
			}
		}
		return true, nil
	})
	return fresh, err
}

func (s *Stack) reread(ctx context.Context) (*Stack, error) {
	var address resource.Address
	if len(s.resources) > 0 {
		address = s.resources[0].address.Parent()
	}
	return s.client.read(ctx, address, s.Name, s.ID)
}

func poll(ctx context.Context, done func() (bool, error)) error {
	for pause := time.Second / 4; ; pause = min(pause*3/2, 3*time.Second) {
		if ok, err := done(); ok || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("%w, waiting for Heat", context.Cause(ctx))
		case <-time.After(pause):
		}
	}
}

func (s *Stack) awaitGone(ctx context.Context) error {
	return poll(ctx, func() (bool, error) {
		switch err := s.refresh(ctx); {
		case errors.Is(err, ErrNoSuchStack) || s.Status == "DELETE_COMPLETE":
			_, _, err := s.client.locate(ctx, "id", s.ID) // only a list that works proves it
			if errors.Is(err, ErrNoSuchStack) {
				return true, nil
			}
			return false, err
		case s.Status == "DELETE_FAILED":
			return false, fmt.Errorf("the stack %s is DELETE_FAILED in Heat: %s", s.Name, s.Reason)
		default:
			return false, err
		}
	})
}

// checkSnapshots refuses a stack whose images and backups Heat would delete with it, retained or not.
func (s *Stack) checkSnapshots(ctx context.Context) error {
	reply, err := s.get(ctx, nil, "snapshots")
	if n := reply.Get("snapshots").Len(); n > 0 {
		return fmt.Errorf("Heat would delete the images and backups of the stack's %s; "+ //nolint:staticcheck // a name
			"copy those that you need, and delete each with `openstack stack snapshot delete`", words.Count(n, "snapshot"))
	}
	return err
}

var errNoAbandon = errors.New("abandon is not allowed")

// abandon has Heat forget one stack. Its nested stacks would stay, with nothing above them, so they have to go first.
func (r Release) abandon(ctx context.Context, s *Stack) error {
	_, err := s.do(ctx, api.Request{Method: http.MethodDelete, Path: []string{"abandon"}, Once: true})
	if refusal, ok := errors.AsType[*api.Error](err); ok && (refusal.Status == http.StatusForbidden || refusal.Type == "NotSupported") {
		return errNoAbandon
	} else if err == nil {
		err = s.awaitGone(ctx)
	}
	if err == nil {
		r.Tell("Heat has abandoned " + s.Name + ".")
	}
	return err
}

// innerFirst visits a stack once those within it have been, and a few stacks at a time. It stops at the first error.
func (s *Stack) innerFirst(ctx context.Context, visit func(context.Context, *Stack) error) error {
	slots := make(chan struct{}, updatesAtOnce)
	var failed atomic.Bool
	var descend func(*Stack) error
	descend = func(s *Stack) error {
		var group errgroup.Group
		for _, e := range s.resources {
			if e.inner != nil {
				group.Go(func() error { return descend(e.inner) })
			}
		}
		err := group.Wait()
		slots <- struct{}{}
		defer func() { <-slots }()
		if err == nil && !failed.Load() {
			err = visit(ctx, s)
		}
		if err != nil {
			failed.Store(true)
		}
		return err
	}
	return descend(s)
}

// freeze stops alarms from scaling: a scaling would give a group's members their
// old templates back. Heat ignores signals for a group that is marked unhealthy.
func (r Release) freeze(ctx context.Context, top *Stack) (*Stack, error) {
	if _, err := r.prepare(ctx, top); err != nil { // what would stop the release is found before this leaves a trace
		return nil, err
	}
	for _, e := range top.entries() {
		if e.inner != nil && strings.HasSuffix(e.typeName(), "::AutoScalingGroup") && !e.failed() {
			if err := e.markUnhealthy(ctx, true); err != nil {
				return nil, err
			}
		}
	}
	return top.atRest(ctx)
}

func (e *entry) markUnhealthy(ctx context.Context, unhealthy bool) error {
	_, err := e.stack.do(ctx, api.Request{Method: http.MethodPatch, Path: []string{"resources", e.name()},
		Body: value.Of(api.Fields{"mark_unhealthy": unhealthy, "resource_status_reason": releasing})})
	return err
}

// retain sends a stack's update, which drops its nested stacks, so that Heat deletes those.
func (r Release) retain(ctx context.Context, s *Stack, update value.Value) error {
	if update.IsNull() {
		return nil
	}
	if err := r.verify(ctx, s, false); err != nil {
		return err
	}
	if _, err := s.do(ctx, api.Request{Method: http.MethodPut, Body: update, Once: true}); err != nil {
		return err
	}
	err := poll(ctx, func() (bool, error) {
		err := s.refresh(ctx)
		return s.leaving() && !s.busy(), err
	})
	if err == nil && !s.settled() {
		err = fmt.Errorf("retaining the resources of %s has failed in Heat: %s", s.Name, value.Redact(s.Reason, update))
	} else if err == nil {
		r.Tell("Retained the resources of " + s.Name + ".")
	}
	return err
}

// verify reads the tree afresh, and fails unless deleting the stacks within it, or the whole, would delete no object.
func (r Release) verify(ctx context.Context, s *Stack, whole bool) error {
	fresh, err := s.reread(ctx)
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	for stack := range fresh.all() {
		if stack.busy() {
			return fmt.Errorf("Heat has begun to change %s meanwhile", stack.Name) //nolint:staticcheck // a name
		}
		if stack != fresh || whole {
			group.Go(func() error {
				found, err := r.survey(ctx, stack)
				if err == nil && len(found.exposed) > 0 {
					err = fmt.Errorf("cannot be sure that Heat would retain %s, so no delete was sent", found.exposed[0].address)
				}
				return err
			})
		}
	}
	return group.Wait()
}
