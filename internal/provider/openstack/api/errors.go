package api

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gophercloud/gophercloud/v2"

	"anneal/internal/resource"
	"anneal/internal/value"
)

// Class says what a failed request means for its sender.
type Class uint8

// The classes. Only after Unknown may the request have been carried out.
const (
	Refused   Class = iota // and would be again
	Gone                   // a 404: the object, something it names, or the whole path
	Conflict               // another object is in the way
	Stale                  // the object changed after it was read
	Busy                   // the object is in the middle of another change
	Throttled              // the client is asked to slow down
	Unreached              // the request was never sent
	Unknown                // a time-out, a dropped connection, a 5xx
)

// Error is a failed request.
type Error struct {
	Class     Class
	Service   string
	Call      string // "POST /v2.0/ports"
	Status    int    // 0 if there was no reply
	Type      string // Neutron's name for the error
	Message   string
	RequestID string

	retryAfter time.Duration
	once       bool
}

func (e *Error) Error() string {
	text := e.Service + " " + e.Call + ": "
	if e.Status != 0 {
		text += fmt.Sprintf("%d %s: ", e.Status, http.StatusText(e.Status))
	}
	text = strings.TrimSuffix(text+e.Message, ": ")
	if e.RequestID != "" {
		text += " (request " + e.RequestID + ")"
	}
	return text
}

// Is makes the unknown outcome of a Once request match resource.ErrOutcomeUnknown.
func (e *Error) Is(target error) bool {
	return target == resource.ErrOutcomeUnknown && e.once && e.Class == Unknown
}

// Is reports whether err is a failed request of the class.
func Is(err error, class Class) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && failure.Class == class
}

// passing reports whether the same request may safely be sent again, and succeed.
func (e *Error) passing() bool {
	return e.Class == Busy || e.Class == Throttled || e.Class == Unreached || e.Class == Unknown && !e.once
}

func sortError(err error, service, call string) *Error {
	if login, ok := errors.AsType[*gophercloud.ErrUnableToReauthenticate](err); ok {
		failure := sortError(login.ErrReauth, "Keystone", "new login for "+service+" "+call)
		if failure.passing() {
			failure.Class = Unreached // the request itself was turned away
		} else {
			failure.Class = Refused
		}
		return failure
	}
	failure := &Error{Service: service, Call: call, Message: err.Error()}
	if reply, ok := errors.AsType[gophercloud.ErrUnexpectedResponseCode](err); ok {
		failure.readReply(reply)
		return failure
	}
	transport, sent := errors.AsType[*url.Error](err)
	if sent {
		failure.Message = transport.Err.Error() // the URL's query may hold a secret
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	socket, _ := errors.AsType[*net.OpError](err)
	switch {
	case untrusted || errors.Is(err, http.ErrSchemeMismatch):
		failure.Class = Refused
	case socket != nil && (socket.Op == "dial" || socket.Op == "proxyconnect"):
		failure.Class = Unreached
	case sent || socket != nil || errors.Is(err, errBadReply) || errors.Is(err, io.ErrUnexpectedEOF):
		failure.Class = Unknown
	}
	return failure
}

const swiftRateLimited = 498

var errBadReply = errors.New("unreadable reply")

// busy tells the conflicts that pass by themselves: no status or field does.
var busy = regexp.MustCompile(`is immutable and cannot be updated|Invalid state PENDING_|while it is in task_state|^Project busy`)

func (e *Error) readReply(reply gophercloud.ErrUnexpectedResponseCode) {
	header := reply.ResponseHeader
	e.Status = reply.Actual
	e.Type, e.Message = explanation(reply.Body)
	e.RequestID = cmp.Or(header.Get("X-Openstack-Request-Id"), header.Get("X-Compute-Request-Id"))
	if seconds, err := strconv.Atoi(header.Get("Retry-After")); err == nil {
		e.retryAfter = time.Duration(seconds) * time.Second
	} else if date, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		e.retryAfter = time.Until(date)
	}
	switch status := e.Status; {
	case status < http.StatusBadRequest && header.Get("Location") != "":
		e.Message = "redirects to " + header.Get("Location") + ", which anneal does not follow; correct the endpoint"
	case status == http.StatusNotFound:
		e.Class = Gone
	case status == http.StatusTooManyRequests || status == swiftRateLimited || status == http.StatusRequestEntityTooLarge && e.retryAfter > 0: // older rate limiters; Cinder's full quota says 0
		e.Class = Throttled
	case status == http.StatusPreconditionFailed:
		e.Class = Stale
	case (status == http.StatusConflict || status == http.StatusServiceUnavailable) && busy.MatchString(e.Message):
		e.Class = Busy
	case status == http.StatusConflict && e.Type != "OverQuota":
		e.Class = Conflict
	case status == http.StatusRequestTimeout || status >= http.StatusInternalServerError && status != http.StatusNotImplemented:
		e.Class = Unknown
	}
}

var markup = regexp.MustCompile(`<[^>]*>`)

// explanation finds a service's own words in the body of an error.
func explanation(body []byte) (kind, message string) {
	document, err := value.ParseJSON(body)
	if err != nil { // a proxy's page
		const most = 300
		text := []rune(oneLine(markup.ReplaceAllString(string(body), " ")))
		return "", string(text[:min(len(text), most)])
	}
	// Designate tells what is wrong with an object only in a list of its own.
	for _, part := range slices.Concat(document.Get("errors").Get("errors").Items(), []value.Value{document}, document.Items()) {
		if text := cmp.Or(part.Get("faultstring").Str(), part.Get("message").Str()); text != "" {
			return part.Get("type").Str(), text
		}
	}
	return "", document.String()
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
