package sandbox

import (
	"errors"
	"fmt"
	"net/http"
	"time"
)

// A request is one transaction on the cloud, and the call that caused it.
type request struct {
	*store
	collections map[kind]*collection
	now         time.Time
	delay       time.Duration
	newID       func() string
	account     *account
	inMemory    bool // the cloud is kept in no file

	// These are unset while seeding and settling.
	service      *service
	http         *http.Request
	header       http.Header // of the reply
	body         object
	microversion int // the N of Nova's 2.N, or Cinder's 3.N
}

type handler func(*request) (reply, error)

type reply struct {
	status int
	body   object
}

func replyOK(body object) (reply, error) { return reply{http.StatusOK, body}, nil }

// as continues the transaction for another account.
func (r *request) as(a *account) *request {
	other := *r
	other.account = a
	return &other
}

// origin is the address at which the caller reached us.
func (r *request) origin() string {
	if r.http.TLS != nil {
		return "https://" + r.http.Host
	}
	return "http://" + r.http.Host
}

func (r *request) timestamp() string { return r.now.Format(time.RFC3339) }

func link(rel, href string) object { return object{"rel": rel, "href": href} }

// A service is one API at one root, with its own way of saying no.
type service struct {
	root      string
	admit     func(*request) error // optional; runs before each authenticated handler
	errorBody func(*fault) object
	misfit    func(misfit) error
	// dropsUnknown ignores the body fields that others refuse.
	dropsUnknown bool
	// nullIsDefault reads null as a field's default.
	nullIsDefault bool
}

func (s *service) failure(err error) reply {
	f, refused := errors.AsType[*fault](err)
	switch {
	case !refused:
		f = &fault{http.StatusInternalServerError, "HTTPInternalServerError", "The sandbox failed: " + err.Error()}
	case f.status == http.StatusUnauthorized:
		// Keystone's middleware answers before the service sees the request.
		return reply{f.status, keystoneError(f)}
	}
	return reply{f.status, s.errorBody(f)}
}

// A fault is a refusal. Only Neutron shows its class.
type fault struct {
	status  int
	class   string
	message string
}

func (f *fault) Error() string { return f.message }

func refuse(status int, class, format string, args ...any) error {
	return &fault{status, class, fmt.Sprintf(format, args...)}
}

func badRequest(format string, args ...any) error {
	return refuse(http.StatusBadRequest, "HTTPBadRequest", format, args...)
}

func notFound(format string, args ...any) error {
	return refuse(http.StatusNotFound, "HTTPNotFound", format, args...)
}

func forbidden(format string, args ...any) error {
	return refuse(http.StatusForbidden, "HTTPForbidden", format, args...)
}

func conflict(format string, args ...any) error {
	return refuse(http.StatusConflict, "Conflict", format, args...)
}

// notSimulated is a 400 because clients retry a 5xx, and this will never work.
func notSimulated(what string) error {
	return badRequest("The sandbox does not simulate %s.", what)
}
