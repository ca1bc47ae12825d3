package heat

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"anneal/internal/server/access"
	"anneal/internal/value"
)

// call is one request.
type call struct {
	*API
	ctx    context.Context
	w      http.ResponseWriter
	r      *http.Request
	query  url.Values
	caller *access.Caller
}

func (api *API) public(handle func(*call) error) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		c := &call{API: api, ctx: r.Context(), w: w, r: r, query: r.URL.Query()}
		if err := handle(c); err != nil {
			c.fail(err)
		}
	})
}

func (api *API) guarded(route Route) http.Handler {
	return api.public(func(c *call) (err error) {
		c.caller, err = api.Gate.Admit(c.ctx, c.r.Header.Get("X-Auth-Token"))
		switch {
		case err != nil:
			return err
		case c.caller.Project != c.r.PathValue("project"):
			return fmt.Errorf("%w: the token is for another project than the URL", access.ErrForbidden)
		case route.Writes && !c.caller.Writer:
			return fmt.Errorf("%w: this needs one of the roles %v", access.ErrForbidden, api.Gate.WriterRoles)
		default:
			return route.handle(c)
		}
	})
}

// body reads a JSON object.
func (c *call) body() (value.Value, error) {
	data, err := io.ReadAll(c.r.Body)
	if err != nil {
		return value.Null, unreadable(err)
	}
	body, err := value.ParseJSON(data)
	if err != nil || body.Kind() != value.KindMap { // the library's words may quote a password
		return value.Null, badRequest("the request's body must be a JSON object")
	}
	return body, nil
}

func unreadable(err error) error {
	if tooLarge, is := errors.AsType[*http.MaxBytesError](err); is {
		return &fault{http.StatusRequestEntityTooLarge, "RequestLimitExceeded", fmt.Sprintf("the request is over the limit of %d bytes", tooLarge.Limit)}
	}
	return badRequest("the request's body was cut short")
}

// origin is the start of links. A client that came by the public URL may have come through a proxy.
func (c *call) origin() string {
	if public, err := url.Parse(c.PublicURL); err == nil && public.Host == c.r.Host {
		return strings.TrimRight(c.PublicURL, "/")
	} else if c.r.TLS != nil {
		return "https://" + c.r.Host
	}
	return "http://" + c.r.Host
}

func (c *call) url(path ...string) string {
	return c.origin() + "/v1/" + strings.Join(each(append([]string{c.caller.Project}, path...), url.PathEscape), "/")
}

func link(rel, href string) object { return object{"rel": rel, "href": href} }
