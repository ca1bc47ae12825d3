package builtin

import (
	"context"
	"net/url"
	"regexp"

	"anneal/internal/resource"
	"anneal/internal/state"
	"anneal/internal/value"
)

// signalled gives each object of a type the secret that its signals must bear.
type signalled struct{}

func (signalled) Prepare(context.Context, resource.Object) (value.Value, error) {
	return resource.NewSecret(), nil
}

// addressee is an object of such a type, as the address of a signal.
type addressee struct {
	resource.Object
	at resource.Place
}

func (a addressee) route() []string {
	return []string{a.at.Project, "stacks", a.at.StackName, a.at.StackID, "resources", a.at.Resource, "signal"}
}

// endpoint is the route of Heat's API, for a sender that puts the secret in a header.
func (a addressee) endpoint() string  { return a.URL(a.route()...) }
func (a addressee) signalURL() string { return a.SecretURL(a.route()...) }
func (a addressee) alarmURL() string  { return a.SecretURL("signal", a.at.StackID, a.ID) }

// secret returns text made from the above, which is not known until the object exists.
func (a addressee) secret(text string) value.Value {
	if a.Private.IsUnknown() {
		return value.Unknown().AsSecret()
	}
	return value.String(text).AsSecret()
}

// Target is what one of those URLs says. It names its object by Resource or by ID.
type Target struct {
	Project            string // if the URL has it
	StackName, StackID string // of a top or nested stack
	Resource, ID       string
	Secret             string
}

var signalRoutes = regexp.MustCompile(`/v1/(?:signal/([^/]+)/([^/]+)|([^/]+)/stacks/([^/]+)/([^/]+)/resources/([^/]+)/signal)$`)

// parseTarget reads a URL that anneal gave out, under any public URL.
func parseTarget(text string) (_ Target, ours bool) {
	address, err := url.Parse(text)
	if err != nil {
		return Target{}, false
	}
	parts := signalRoutes.FindStringSubmatch(address.EscapedPath())
	if parts == nil {
		return Target{}, false
	}
	for i := range parts {
		parts[i], _ = url.PathUnescape(parts[i]) // Parse has checked it
	}
	t := Target{StackID: parts[1] + parts[5], ID: parts[2], Project: parts[3], StackName: parts[4], Resource: parts[6], Secret: address.Query().Get("secret")}
	return t, t.Secret != ""
}

// Open returns the object that a target names and its top stack, or nils unless the secret is that object's.
func (t Target) Open(ctx context.Context, store *state.Store) (*state.Stack, *state.Object, error) {
	stack, o, err := t.openInPlace(ctx, store)
	if o == nil && err == nil {
		stack, o, err = t.openMoved(ctx, store)
	}
	if o == nil {
		return nil, nil, err
	}
	o.Stack = resource.Stack{ID: stack.ID, Name: stack.Name}
	return stack, o, nil
}

// openMoved finds an object that has left the place which its URLs name. That stack may be gone.
func (t Target) openMoved(ctx context.Context, store *state.Store) (*state.Stack, *state.Object, error) {
	stack, err := store.WithOriginIn(ctx, t.StackID)
	if stack == nil {
		return nil, nil, err
	}
	named := resource.Place{Project: t.Project, StackName: t.StackName, StackID: t.StackID, Resource: t.Resource}
	for id, origin := range stack.Settings.Origins {
		if origin != named && (id != t.ID || origin.StackID != t.StackID) {
			continue
		}
		if o, err := store.ObjectOf(ctx, stack, id); err != nil || o != nil && o.OpenedBy(t.Secret) {
			return stack, o, err
		}
	}
	return nil, nil, nil
}

func (t Target) openInPlace(ctx context.Context, store *state.Store) (*state.Stack, *state.Object, error) {
	stack, err := store.WithID(ctx, t.StackID)
	if stack == nil {
		return nil, nil, err
	}
	around := &state.Object{Object: resource.Object{Name: stack.Name}}
	if stack.ID != t.StackID {
		if around, err = store.ObjectOf(ctx, stack, t.StackID); around == nil {
			return nil, nil, err
		}
	}
	var o *state.Object
	if t.ID != "" {
		o, err = store.ObjectOf(ctx, stack, t.ID)
	} else if t.Project == stack.Scope.Project && t.StackName == around.Name {
		o, err = store.ObjectAt(ctx, stack, around.Address.Child(t.Resource))
	}
	if o == nil || !o.OpenedBy(t.Secret) {
		return nil, nil, err
	}
	return stack, o, nil
}
