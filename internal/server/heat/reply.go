package heat

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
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

func each[T, U any](items []T, convert func(T) U) []U {
	converted := make([]U, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}
