package heat

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"anneal/internal/provider/openstack/api"
	"anneal/internal/resource"
	"anneal/internal/value"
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
func (r Release) Run(ctx context.Context, top *Stack) error {
	err := r.run(ctx, top)
	if errors.Is(err, ErrNoSuchStack) {
		_, _, err = top.client.locate(ctx, "id", top.ID) // only a list that works proves it
		if errors.Is(err, ErrNoSuchStack) {
			return nil
		} else if err == nil {
			err = errors.New("a part of the stack vanished from Heat meanwhile")
		}
	}
	return err
}

func (r Release) run(ctx context.Context, top *Stack) error {
	top, err := top.atRest(ctx)
	if err != nil {
		return err
	}
	if err := errors.Join(r.Accept(top), top.checkSnapshots(ctx)); err != nil {
		return err
	}
	if abandoned, err := r.abandon(ctx, top); err != nil {
		return err
	} else if abandoned {
		return top.awaitGone(ctx)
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
	if err := r.retainAll(ctx, top, updates, make(chan struct{}, updatesAtOnce)); err != nil {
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

// awaitGone succeeds with ErrNoSuchStack.
func (s *Stack) awaitGone(ctx context.Context) error {
	return poll(ctx, func() (bool, error) {
		switch err := s.refresh(ctx); {
		case err != nil:
			return false, err
		case s.Status == "DELETE_FAILED":
			return false, fmt.Errorf("the stack %s is DELETE_FAILED in Heat: %s", s.Name, s.Reason)
		case s.Status == "DELETE_COMPLETE":
			if _, _, err := s.client.locate(ctx, "id", s.ID); err != nil {
				return false, err
			}
		}
		return false, nil
	})
}

// checkSnapshots refuses a stack whose images and backups Heat would delete with it, retained or not.
func (s *Stack) checkSnapshots(ctx context.Context) error {
	reply, err := s.get(ctx, nil, "snapshots")
	if n := reply.Get("snapshots").Len(); n > 0 {
		return fmt.Errorf("Heat would delete the images and backups of the stack's %d snapshot(s); "+ //nolint:staticcheck // a name
			"copy those that you need, and delete each with `openstack stack snapshot delete`", n)
	}
	return err
}

// abandon reports whether Heat has taken the request. It does not follow an OS::Heat::Stack, so those go first.
func (r Release) abandon(ctx context.Context, top *Stack) (bool, error) {
	var tops []*Stack
	for _, e := range top.entries() {
		if e.typeName() == remoteType && e.inner != nil {
			tops = append(tops, e.inner)
		}
	}
	for _, s := range append(tops, top) {
		_, err := s.do(ctx, api.Request{Method: http.MethodDelete, Path: []string{"abandon"}, Once: true})
		if refusal, ok := errors.AsType[*api.Error](err); ok && (refusal.Status == http.StatusForbidden || refusal.Type == "NotSupported") {
			return false, nil
		} else if err != nil {
			return false, err
		}
		r.Tell("Heat is abandoning " + s.Name + ".")
	}
	return true, nil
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

// retainAll sends the updates, inner stacks first: one that is updated drops its nested stacks, which Heat then deletes.
func (r Release) retainAll(ctx context.Context, s *Stack, updates map[*Stack]value.Value, slots chan struct{}) error {
	var group errgroup.Group
	for _, e := range s.resources {
		if e.inner != nil {
			group.Go(func() error { return r.retainAll(ctx, e.inner, updates, slots) })
		}
	}
	update, needed := updates[s]
	if err := group.Wait(); err != nil || !needed {
		return err
	}
	slots <- struct{}{}
	defer func() { <-slots }()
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
