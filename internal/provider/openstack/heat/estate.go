package heat

import (
	"context"
	"fmt"
	"net/url"
	"strings"
	"time"

	"anneal/internal/provider/openstack/api"
	"anneal/internal/resource"
	"anneal/internal/value"
)

// CheckAtRest says why the stack cannot be taken just now.
func (s *Stack) CheckAtRest() error {
	for stack := range s.all() {
		switch {
		case stack.busy():
			return fmt.Errorf("the stack %s is %s in Heat; wait for that, or if it is stuck, end it with `openstack stack cancel --no-rollback %s`", stack.Name, stack.Status, stack.Name)
		case stack.Status == "DELETE_FAILED" && stack == s:
			return fmt.Errorf("the stack %s is DELETE_FAILED, and Heat no longer has its template; `anneal import` what you want to keep of it", s.Name)
		case strings.HasPrefix(stack.Status, "SUSPEND"):
			return fmt.Errorf("the stack %s is %s in Heat; run `openstack stack resume %s` first", stack.Name, stack.Status, s.Name)
		}
	}
	return nil
}

// Lagging reports whether some of the stack's objects may not be as its template says.
func (s *Stack) Lagging() bool {
	for stack := range s.all() {
		if !stack.settled() {
			return true
		}
	}
	return false
}

// CreatedAt returns when the stack was made.
func (s *Stack) CreatedAt() time.Time { return timeOf(s.shown.Get("creation_time")) }

// ChangedAt returns when a stack of the tree was last made or updated, other than by a release.
func (s *Stack) ChangedAt() time.Time {
	if s.leaving() {
		return time.Time{}
	}
	times := []time.Time{timeOf(s.shown.Get("updated_time"))}
	for _, e := range s.resources {
		if e.inner != nil {
			times = append(times, e.inner.ChangedAt())
		}
	}
	latest := s.CreatedAt()
	for _, t := range times {
		if t.After(latest) {
			latest = t
		}
	}
	return latest
}

// Options returns the stack's tags, its time-out and whether a failed update is rolled back.
func (s *Stack) Options() (tags []string, timeout time.Duration, rollback bool) {
	return s.shown.Get("tags").Strings(), time.Duration(s.shown.Get("timeout_mins").Int()) * time.Minute, !s.shown.Get("disable_rollback").Bool()
}

// Objects describes all that the stack has made.
func (s *Stack) Objects() (objects []resource.Legacy) {
	for _, e := range s.entries() {
		objects = append(objects, e.legacy())
	}
	return objects
}

func (e *entry) legacy() resource.Legacy {
	legacy := resource.Legacy{Address: e.address, ID: e.id(), Type: e.typeName(), CreatedAt: e.born(), Attribute: e.attribute, Applied: e.applied}
	if e.failed() {
		legacy.Fault = "in Heat it was " + e.status() + ": " + e.listed.Get("resource_status_reason").Str()
	}
	if e.inner != nil {
		legacy.Name = e.inner.Name
		for _, member := range e.inner.resources {
			if !member.shadowed {
				legacy.Members = append(legacy.Members, member.name())
			}
		}
	}
	return legacy
}

// attribute also answers output_values, with all of a deployment's outputs.
func (e *entry) attribute(ctx context.Context, name string) (value.Value, error) {
	if name == "output_values" {
		reply, err := e.stack.client.stacks.Session.Do(ctx, api.Request{Service: api.Heat, Path: []string{"software_deployments", e.id()}})
		return reply.Get("software_deployment").Get(name), err
	}
	reply, err := e.stack.get(ctx, url.Values{"with_attr": {name}}, "resources", e.name())
	if shown := reply.Get("resource").Get("physical_resource_id").Str(); err == nil && shown != e.id() {
		err = fmt.Errorf("a failed update was replacing it, and Heat shows only the other object's %s; finish or roll back that update in Heat first", name)
	}
	return reply.Get("resource").Get("attributes").Get(name), err
}
