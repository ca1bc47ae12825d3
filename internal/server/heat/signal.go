package heat

import (
	"cmp"
	"context"
	"io"
	"net/http"

	"anneal/internal/provider/builtin"
)

// mostSignal bounds a signal's body, which may hold what a script printed.
const mostSignal = 1 << 20

// errWrongSecret is the same for an object that does not exist, so it tells a stranger nothing.
var errWrongSecret = &fault{http.StatusForbidden, "Forbidden", "this URL opens nothing: it has been altered, or its resource was replaced or deleted"}

// withSecrets serves the URLs that carry their own secret, and hands the rest on.
func (api *API) withSecrets(withToken http.Handler) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/", withToken)
	byID := func(c *call) builtin.Target {
		return builtin.Target{StackID: c.r.PathValue("stack"), ID: c.r.PathValue("object"), Secret: c.query.Get("secret")}
	}
	for _, method := range []string{http.MethodPost, http.MethodPut} { // cfn-signal puts
		mux.Handle(method+" /v1/signal/{stack}/{object}", api.public(func(c *call) error { return c.signalBySecret(byID(c), nil) }))
	}
	mux.Handle("POST /v1/{project}"+stackPath+"/resources/{resource}/signal", api.public(func(c *call) error {
		target := builtin.Target{
			Project: c.r.PathValue("project"), StackName: c.r.PathValue("name"), StackID: c.r.PathValue("id"), Resource: c.r.PathValue("resource"),
			Secret: cmp.Or(c.query.Get("secret"), c.r.Header.Get("X-Auth-Token")),
		}
		if c.query.Has("secret") {
			return c.signalBySecret(target, nil)
		}
		return c.signalBySecret(target, withToken) // the header holds a handle's secret, or a Keystone token
	}))
	mux.Handle("GET /v1/metadata/{stack}/{object}", api.public(func(c *call) error { return c.pollMetadata(byID(c)) }))
	return mux
}

func (c *call) signalBySecret(target builtin.Target, otherwise http.Handler) error {
	top, o, err := target.Open(c.ctx, c.Store)
	switch {
	case o != nil:
		return c.send(builtin.Signal{Stack: top, Address: o.Address, Object: o})
	case err == nil && otherwise != nil:
		otherwise.ServeHTTP(c.w, c.r)
		return nil
	default:
		return cmp.Or[error](err, errWrongSecret)
	}
}

func (c *call) signalResource() error {
	f, err := c.resource()
	if err != nil {
		return err
	}
	return c.send(builtin.Signal{Stack: f.around.top, Address: f.Address, Object: f.Object, Trusted: true})
}

// send answers 200 to a signal that only came at the wrong time, since its sender should not repeat it.
func (c *call) send(signal builtin.Signal) (err error) {
	if signal.Body, err = io.ReadAll(http.MaxBytesReader(c.w, c.r.Body, mostSignal)); err != nil {
		return unreadable(err)
	}
	receipt, err := c.Deliver(c.ctx, signal)
	switch {
	case err != nil:
		return err
	case receipt.Mistaken:
		return badRequest("the signal to %s is refused: %s", signal.Address, receipt.Reason)
	default:
		return c.ok(receipt)
	}
}

// Deliver sends a signal, and has any scaling that it asks for carried out.
func (api *API) Deliver(ctx context.Context, signal builtin.Signal) (builtin.Receipt, error) {
	signal.Unscalable = "this is `anneal up --listen`, and only `anneal serve` scales groups"
	if api.Gate != nil {
		signal.Unscalable = api.Gate.Hindrance(signal.Stack)
	}
	receipt, err := signal.Send(ctx, api.Store)
	if err != nil {
		return receipt, err
	}
	if api.Signalled != nil {
		api.Signalled(signal, receipt)
	}
	if receipt.Queued {
		api.Wake(ctx, signal.Stack)
	}
	return receipt, nil
}
