package nova

import (
	"context"
	"fmt"
	"strings"

	"anneal/internal/provider/openstack/api"
	"anneal/internal/resource"
	"anneal/internal/value"
)

// Suspend implements resource.Suspender. A server that is not running is left as it is.
func (s *server) Suspend(ctx context.Context, obj resource.Object) error {
	return s.leave(ctx, obj, "ACTIVE", "suspend")
}

// Resume implements resource.Suspender.
func (s *server) Resume(ctx context.Context, obj resource.Object) error {
	return s.leave(ctx, obj, "SUSPENDED", "resume")
}

// leave takes a server out of a state by an action, if it is in that state.
func (s *server) leave(ctx context.Context, obj resource.Object, status, action string) error {
	return api.Insist(ctx, func() error {
		current, err := s.settle(ctx, obj)
		if err != nil || s.servers.Status(current) != status {
			return err
		}
		if err := s.act(ctx, obj, action, value.Null, ""); err != nil {
			return err
		}
		if current, err = s.settle(ctx, obj); err == nil && s.servers.Status(current) == status {
			return fmt.Errorf("the server is still %s: see `openstack server event list %s`", strings.ToLower(status), obj.ID)
		}
		return err
	})
}
