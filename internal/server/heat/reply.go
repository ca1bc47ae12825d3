package heat

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	"anneal/internal/provider/builtin"
	"anneal/internal/provider/openstack/api"
	"anneal/internal/server/access"
	"anneal/internal/state"
)

// fault is an error for the client, with Heat's name for its kind.
type fault struct {
	status        int
	kind, message string
}

func (f *fault) Error() string { return f.message }

func badRequest(format string, args ...any) error {
	return &fault{http.StatusBadRequest, "HTTPBadRequest", fmt.Sprintf(format, args...)}
}

func notSupported(format string, args ...any) error {
	return &fault{http.StatusBadRequest, "NotSupported", fmt.Sprintf(format, args...)}
}

func notFound(format string, args ...any) error {
	return &fault{http.StatusNotFound, "EntityNotFound", fmt.Sprintf(format, args...)}
}

// forProtection makes a protection's refusal, if there is one, the client's.
func forProtection(refusal error) error {
	if refusal == nil {
		return nil
	}
	return notSupported("%v", refusal)
}

func busy(stack *state.Stack) error {
	return &fault{http.StatusConflict, "ActionInProgress", fmt.Sprintf("stack %s is %s; try again when that has ended", stack.Name, status(stack.Action, stack.Outcome))}
}

func (c *call) fail(err error) {
	f, known := errors.AsType[*fault](err)
	_, ofCloud := errors.AsType[*api.Error](err)
	switch {
	case known:
	case errors.Is(err, access.ErrUnauthorized):
		c.w.Header().Set("WWW-Authenticate", fmt.Sprintf("Keystone uri=%q", c.Gate.Cloud.AuthURL()))
		f = &fault{http.StatusUnauthorized, "NotAuthenticated", err.Error()}
	case errors.Is(err, access.ErrForbidden):
		f = &fault{http.StatusForbidden, "Forbidden", err.Error()}
	case errors.Is(err, state.ErrGone):
		f = &fault{http.StatusNotFound, "EntityNotFound", err.Error()}
	case ofCloud && c.caller != nil:
		f = &fault{http.StatusServiceUnavailable, "CloudError", err.Error()}
	default:
		c.Log.Error("a request failed", "method", c.r.Method, "path", c.r.URL.Path, "error", err)
		f = &fault{http.StatusServiceUnavailable, "ServiceUnavailable", "the server cannot reach its state or Keystone; its log says more"}
	}
	Refuse(c.w, f.status, f.kind, f.message)
}

// Refuse writes an error in Heat's form.
func Refuse(w http.ResponseWriter, status int, kind, message string) {
	write(w, status, object{
		"code": status, "title": http.StatusText(status), "explanation": message,
		"error": object{"type": kind, "message": message, "traceback": nil},
	})
}

func write(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // it fails only when the client has gone
}

func (c *call) reply(status int, body any) error {
	if body == nil {
		c.w.WriteHeader(status)
	} else {
		write(c.w, status, body)
	}
	return nil
}

func (c *call) ok(body any) error { return c.reply(http.StatusOK, body) }

// status is Heat's for an action and its outcome. Heat has no replacing, and nothing between running and failed.
func status(action state.Action, outcome state.Outcome) string {
	if action == state.Replace {
		action = state.Create
	}
	if outcome == state.Interrupted {
		outcome = state.Failed
	}
	return state.Status(action, outcome)
}

func timestamp(t time.Time) any {
	if t.IsZero() {
		return nil
	}
	return builtin.HeatTime(t)
}

// allows reports whether the query's filter of a name, if it has one, lets a text through.
func (c *call) allows(filter, text string) bool {
	return !c.query.Has(filter) || slices.Contains(c.query[filter], text)
}

// allowsStatus is allows for the filters action and status, of which the second may be given whole.
func (c *call) allowsStatus(actionFilter, statusFilter, whole string) bool {
	action, rest := splitStatus(whole)
	return c.allows(actionFilter, action) && (c.allows(statusFilter, rest) || c.allows(statusFilter, whole))
}

// page returns the items after the query's marker, up to its limit, and a link to the next page if there may be one.
func page[T any](c *call, items []T, id func(T) string) (_ []T, links []object, _ error) {
	if marker := c.query.Get("marker"); marker != "" {
		at := slices.IndexFunc(items, func(item T) bool { return id(item) == marker })
		if at < 0 {
			return nil, nil, badRequest("the marker %q is the id of nothing in this list", marker)
		}
		items = items[at+1:]
	}
	if !c.query.Has("limit") {
		return items, nil, nil
	}
	limit, err := strconv.Atoi(c.query.Get("limit"))
	switch {
	case err != nil || limit < 0:
		return nil, nil, badRequest("limit must be a whole number, not %q", c.query.Get("limit"))
	case limit == 0 || limit > len(items):
		return items[:min(limit, len(items))], nil, nil
	}
	next := c.r.URL.Query()
	next.Set("marker", id(items[limit-1]))
	return items[:limit], []object{link("next", c.origin()+c.r.URL.EscapedPath()+"?"+next.Encode())}, nil
}

// descending reads sort_dir.
func (c *call) descending(otherwise bool) (bool, error) {
	switch direction := c.query.Get("sort_dir"); direction {
	case "":
		return otherwise, nil
	case "asc", "desc":
		return direction == "desc", nil
	default:
		return false, badRequest("sort_dir must be asc or desc, not %q", direction)
	}
}

// depth reads nested_depth.
func (c *call) depth() (int, error) {
	text := c.query.Get("nested_depth")
	depth, err := strconv.Atoi(text)
	switch {
	case text == "":
		return 0, nil
	case text == "MAX":
		return 1 << 10, nil
	case err != nil || depth < 0:
		return 0, badRequest("nested_depth must be a whole number or MAX, not %q", text)
	default:
		return depth, nil
	}
}

func each[T, U any](items []T, convert func(T) U) []U {
	converted := make([]U, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}
