package api

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/gophercloud/gophercloud/v2"

	"anneal/internal/resource"
	"anneal/internal/value"
)

const (
	readTimeout  = 40 * time.Second
	writeTimeout = 2 * time.Minute // Neutron and Nova do some slow work before they reply
)

// Fields is a JSON object on its way into value.Of.
type Fields = map[string]any

// Request is one call to a service.
type Request struct {
	Service      *Service
	Method       string   // "" is GET
	Path         []string // segments, which may hold any text
	Query        url.Values
	Header       map[string]string
	Body         value.Value // its secrets are kept out of errors
	Microversion string

	// Once is set if carrying the request out twice would do harm. After a lost
	// reply the error is then resource.ErrOutcomeUnknown.
	Once bool

	document string // the URL of a version document, in place of Path
}

// Do sends a request, and again while it fails for a reason that passes. When
// the context ends, a write already sent is seen through to its reply.
func (s *Session) Do(ctx context.Context, r Request) (value.Value, error) {
	if err := s.Require(ctx, r.Service, r.Microversion); err != nil {
		return value.Null, err
	}
	reply, err := s.persist(ctx, r)
	return reply.body, err
}

func firstOnly() url.Values { return url.Values{"limit": {"1"}} }

type reply struct {
	status int
	body   value.Value
	header http.Header
}

func (s *Session) persist(ctx context.Context, r Request) (reply, error) {
	r.Method = cmp.Or(r.Method, http.MethodGet)
	target, err := s.target(r)
	if err != nil {
		return reply{}, err
	}
	var outage, crowd *backoff
	for {
		leave, err := s.admit(ctx, r)
		if err != nil {
			return reply{}, err
		}
		sent := newBackoff()
		answer, err := s.send(ctx, r, target.String())
		s.outdate(r)
		if leave(err == nil); err == nil {
			return answer, nil
		}
		failure := sortError(err, r.Service.Name, r.Method+" "+target.Path)
		failure.once, failure.Message = r.Once, oneLine(value.Redact(failure.Message, r.Body))

		var again bool
		switch {
		case ctx.Err() != nil:
		case !failure.passing():
			if failure.Class == Unknown && failure.retryAfter > 0 { // the caller looks, and may send another
				resource.Waiting(ctx, r.Service.Name+" to answer")
				sent.wait(ctx, busyPatience, failure.retryAfter)
			}
		case failure.Class == Busy || failure.Class == Throttled || failure.retryAfter > 0:
			resource.Waiting(ctx, r.Service.Name+" to accept "+failure.Call)
			outage, crowd = nil, cmp.Or(crowd, sent)
			again = crowd.wait(ctx, patienceIn(ctx, busyPatience), failure.retryAfter)
		default:
			resource.Waiting(ctx, r.Service.Name+" to answer")
			outage = cmp.Or(outage, sent)
			again = outage.wait(ctx, patienceIn(ctx, outagePatience), failure.retryAfter)
		}
		if !again {
			return reply{}, interrupted(ctx, failure)
		}
	}
}

func (s *Session) target(r Request) (*url.URL, error) {
	if r.document != "" {
		return url.Parse(r.document)
	}
	endpoint, err := s.Locate(r.Service)
	if err != nil {
		return nil, err
	}
	segments := []string{endpoint.URL}
	for _, segment := range r.Path {
		if slices.Contains([]string{"", ".", ".."}, segment) { // each would name another path
			return nil, fmt.Errorf("%q is not an id of %s", segment, r.Service.Name)
		}
		segments = append(segments, url.PathEscape(segment))
	}
	target, err := url.Parse(strings.Join(segments, "/"))
	if err != nil {
		return nil, err
	}
	target.RawQuery = r.Query.Encode()
	return target, nil
}

var successes = []int{http.StatusOK, http.StatusCreated, http.StatusAccepted, http.StatusNoContent}

func (s *Session) send(ctx context.Context, r Request, target string) (reply, error) {
	if ctx.Err() != nil {
		return reply{}, fmt.Errorf("not sent: %s", ctx.Err().Error())
	}
	timeout := readTimeout
	if r.Method != http.MethodGet {
		ctx, timeout = context.WithoutCancel(ctx), writeTimeout
	}
	ctx, cancel := within(ctx, timeout)
	defer cancel()

	header := map[string]string{}
	maps.Copy(header, r.Header)
	if r.Microversion != "" {
		header[versionHeader] = r.Service.at(r.Microversion)
		if r.Service == Nova {
			header[novaVersionHeader] = r.Microversion
		}
	}
	accepted := successes
	if r.document != "" {
		accepted = []int{http.StatusOK, http.StatusMultipleChoices}
	}
	response, err := s.provider.Request(ctx, r.Method, target, &gophercloud.RequestOpts{
		JSONBody: r.Body.Native(), MoreHeaders: header, OkCodes: accepted, KeepResponseBody: true,
	})
	if err != nil {
		return reply{}, err
	}
	defer response.Body.Close()
	answer := reply{status: response.StatusCode, header: response.Header}
	data, err := io.ReadAll(response.Body)
	if r.Service == Swift && r.Method == http.MethodGet && answer.status == http.StatusNoContent { // one form of an empty list
		data = []byte("[]")
	}
	// Only a reply with nothing to tell may be empty or plain text.
	if err == nil && (r.Method == http.MethodGet || strings.HasPrefix(string(data), "{")) {
		answer.body, err = value.ParseJSON(data)
	}
	if err != nil {
		return reply{}, fmt.Errorf("%w: %w", errBadReply, err)
	}
	return answer, nil
}
