// Package heat reads a stack out of a running Heat, and has Heat let go of it.
// It needs only the ordinary API and a member's rights.
package heat

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"anneal/internal/provider/openstack/api"
	"anneal/internal/resource"
	"anneal/internal/value"
)

// ErrNoSuchStack means that Heat lists no such stack in the project.
var ErrNoSuchStack = errors.New("Heat has no such stack") //nolint:staticcheck // a name

// remoteType's stack is a top stack to Heat, and a nested one to us.
const remoteType = "OS::Heat::Stack"

// Client is one project's Heat.
type Client struct{ stacks api.Collection }

// NewClient makes no request.
func NewClient(session *api.Session) *Client {
	return &Client{api.Collection{Session: session, Service: api.Heat, Noun: "stack", Path: "stacks", One: "stack", Many: "stacks", NameField: "stack_name"}}
}

// Stack is a top or nested stack, or a group, with all that is in it.
type Stack struct {
	Name, ID string
	Status   string // "UPDATE_FAILED"
	Reason   string

	client    *Client
	shown     value.Value
	resources []*entry
	events    []value.Value // oldest first; nil until they are needed
	reading   chan struct{} // a lock on events
}

// entry is one of a stack's resources.
type entry struct {
	stack   *Stack
	address resource.Address
	listed  value.Value
	inner   *Stack // of a nested stack or group

	// shadowed is set if a newer object has its name. An update that failed was replacing it.
	shadowed bool
}

func (e *entry) name() string     { return e.listed.Get("resource_name").Str() }
func (e *entry) id() string       { return e.listed.Get("physical_resource_id").Str() }
func (e *entry) typeName() string { return e.listed.Get("resource_type").Str() }
func (e *entry) status() string   { return e.listed.Get("resource_status").Str() }
func (e *entry) failed() bool     { return strings.HasSuffix(e.status(), "_FAILED") }
func (e *entry) born() time.Time  { return timeOf(e.listed.Get("creation_time")) }

// exists reports whether anything came of the resource. Some types have no id even so.
func (e *entry) exists() bool {
	return e.status() != "INIT_COMPLETE" && e.status() != "DELETE_COMPLETE" && (e.id() != "" || !e.failed())
}

func timeOf(v value.Value) time.Time {
	t, _ := time.Parse("2006-01-02T15:04:05", strings.TrimSuffix(v.Str(), "Z")) // none is the zero time
	return t
}

// Read returns the top stack with a name, or with "id" as the field, an id.
func (c *Client) Read(ctx context.Context, field, text string) (*Stack, error) {
	name, id, err := c.locate(ctx, field, text)
	if err != nil {
		return nil, err
	}
	return c.read(ctx, "", name, id)
}

// locate goes by the list, since Heat answers a short URL with a redirect to a host of its own choosing.
func (c *Client) locate(ctx context.Context, field, text string) (name, id string, err error) {
	listed, err := c.stacks.List(ctx, url.Values{field: {text}})
	for _, stack := range listed {
		name, id = stack.Get("stack_name").Str(), stack.Get("id").Str()
		// An administrator's list holds other projects' stacks too.
		if project := stack.Get("project").Str(); (name == text || id == text) && (project == "" || project == c.stacks.Session.ProjectID) {
			return name, id, nil
		}
	}
	return "", "", cmp.Or(err, ErrNoSuchStack)
}

func (c *Client) read(ctx context.Context, address resource.Address, name, id string) (*Stack, error) {
	s := &Stack{Name: name, ID: id, client: c, reading: make(chan struct{}, 1)}
	if err := s.refresh(ctx); err != nil {
		return nil, err
	}
	if s.Status == "DELETE_COMPLETE" {
		return nil, ErrNoSuchStack
	}
	listed, err := s.get(ctx, nil, "resources")
	if err != nil {
		return nil, err
	}
	for _, item := range listed.Get("resources").Items() {
		s.resources = append(s.resources, &entry{stack: s, address: address.Child(item.Get("resource_name").Str()), listed: item})
	}
	if !s.settled() {
		if err := s.findShadowed(ctx); err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(s.resources, func(a, b *entry) int { return cmp.Or(a.born().Compare(b.born()), cmp.Compare(a.name(), b.name())) })

	group, ctx := errgroup.WithContext(ctx)
	for _, e := range s.resources {
		group.Go(func() error { return e.readInner(ctx) })
	}
	return s, group.Wait()
}

func (s *Stack) refresh(ctx context.Context) error {
	reply, err := s.get(ctx, url.Values{"resolve_outputs": {"False"}})
	if api.Is(err, api.Gone) {
		return ErrNoSuchStack
	}
	s.shown = reply.Get("stack")
	s.Status, s.Reason = s.shown.Get("stack_status").Str(), s.shown.Get("stack_status_reason").Str()
	return err
}

// readInner reads the entry's nested stack, if it has one. If that is gone, so is the entry.
func (e *entry) readInner(ctx context.Context) (err error) {
	var name string
	for _, link := range e.listed.Get("links").Items() {
		if address, _ := url.Parse(link.Get("href").Str()); address != nil && link.Get("rel").Str() == "nested" {
			name = path.Base(path.Dir(address.Path))
		}
	}
	if e.typeName() == remoteType && e.id() != "" {
		name, _, err = e.stack.client.locate(ctx, "id", e.id())
		if errors.Is(err, ErrNoSuchStack) && e.status() != "DELETE_COMPLETE" && !e.stack.leaving() {
			return fmt.Errorf("%s is a stack in another region or project, or was deleted; anneal cannot take that", e.address)
		}
	}
	if name != "" {
		e.inner, err = e.stack.client.read(ctx, e.address, name, e.id())
	}
	if errors.Is(err, ErrNoSuchStack) {
		e.listed, err = e.listed.With("resource_status", value.String("DELETE_COMPLETE")), nil
	}
	return err
}

func (s *Stack) do(ctx context.Context, r api.Request) (value.Value, error) {
	r.Path = append([]string{s.Name, s.ID}, r.Path...)
	return s.client.stacks.Do(ctx, r)
}

func (s *Stack) get(ctx context.Context, query url.Values, path ...string) (value.Value, error) {
	return s.do(ctx, api.Request{Path: path, Query: query})
}

// settled reports whether the stack's last step applied its template in full. A check or a resume may hide that one did not.
func (s *Stack) settled() bool {
	return slices.Contains([]string{"CREATE_COMPLETE", "UPDATE_COMPLETE", "ROLLBACK_COMPLETE", "ADOPT_COMPLETE", "RESTORE_COMPLETE"}, s.Status)
}

func (s *Stack) busy() bool { return strings.HasSuffix(s.Status, "_IN_PROGRESS") }

// all iterates over the stack and those within it, inner ones first.
func (s *Stack) all() iter.Seq[*Stack] {
	return func(yield func(*Stack) bool) { s.walk(yield) }
}

func (s *Stack) walk(yield func(*Stack) bool) bool {
	for _, e := range s.resources {
		if e.inner != nil && !e.inner.walk(yield) {
			return false
		}
	}
	return yield(s)
}

// entries returns the resources that exist, at every depth.
func (s *Stack) entries() (entries []*entry) {
	for stack := range s.all() {
		entries = append(entries, slices.DeleteFunc(slices.Clone(stack.resources), func(e *entry) bool { return !e.exists() })...)
	}
	return entries
}
