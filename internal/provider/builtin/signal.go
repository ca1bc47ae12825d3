package builtin

import (
	"context"
	"crypto/rand"
	"net/url"
	"strings"

	"anneal/internal/resource"
	"anneal/internal/value"
)

// signalled gives each object of a type the token that its signals must bear.
type signalled struct{}

func (signalled) Prepare(context.Context, resource.Object) (value.Value, error) {
	return value.String(rand.Text()).AsSecret(), nil
}

// receiver is an object of such a type, as the address of a signal.
type receiver struct {
	resource.Object
	at resource.Place
}

func (r receiver) token() string { return r.Private.Str() }

// endpoint is the route of Heat's API, for a sender that puts the token in a header.
func (r receiver) endpoint() string {
	return r.url(r.at.Project, "stacks", r.at.StackName, r.at.StackID, "resources", r.at.Resource, "signal")
}

func (r receiver) signalURL() string { return r.endpoint() + "?secret=" + r.token() }
func (r receiver) alarmURL() string {
	return r.url("signal", r.at.StackID, r.ID) + "?secret=" + r.token()
}

func (r receiver) url(path ...string) string {
	for i, part := range path {
		path[i] = url.PathEscape(part)
	}
	return strings.TrimRight(r.Inputs.Get(resource.PublicURL).Str(), "/") + "/v1/" + strings.Join(path, "/")
}

// secret returns text made from the above, which is not known until the object exists.
func (r receiver) secret(text string) value.Value {
	if r.Private.IsUnknown() {
		return value.Unknown().AsSecret()
	}
	return value.String(text).AsSecret()
}
