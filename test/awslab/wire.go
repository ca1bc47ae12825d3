package awslab

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
)

// Call is one request to AWS.
type Call struct {
	Service   string // as it is signed for: "ec2"
	Operation string // "CreateVpc"; for a REST service, the method and the path
	Write     bool
	Body      string
	Request   *http.Request
}

func (c Call) String() string { return c.Service + " " + c.Operation }

// Fault decides what becomes of a call. forward sends it on.
type Fault func(call Call, forward func() (*http.Response, error)) (*http.Response, error)

// Wire carries calls to AWS, counts the writes, and can put faults in their way.
type Wire struct {
	mu     sync.Mutex
	faults []Fault
	writes []string
}

// Inject replaces the faults. The first is nearest the caller.
func (w *Wire) Inject(faults ...Fault) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.faults = faults
}

// WritesDuring returns the writes that were sent while f ran.
func (w *Wire) WritesDuring(f func()) []string {
	w.mu.Lock()
	start := len(w.writes)
	w.mu.Unlock()
	f()
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.writes[start:])
}

// RoundTrip implements http.RoundTripper.
func (w *Wire) RoundTrip(request *http.Request) (*http.Response, error) {
	call, err := parse(request)
	if err != nil {
		return nil, err
	}
	w.mu.Lock()
	faults := w.faults
	if call.Write {
		w.writes = append(w.writes, call.String())
	}
	w.mu.Unlock()

	forward := func() (*http.Response, error) { return send(request, call.Body) }
	for _, fault := range slices.Backward(faults) {
		next := forward
		forward = func() (*http.Response, error) { return fault(call, next) }
	}
	return forward()
}

// send sees a request through even if its sender dies, as AWS would.
func send(request *http.Request, body string) (*http.Response, error) {
	again := request.Clone(context.WithoutCancel(request.Context()))
	if again.Body, again.ContentLength = http.NoBody, int64(len(body)); body != "" {
		again.Body = io.NopCloser(strings.NewReader(body))
	}
	return http.DefaultTransport.RoundTrip(again)
}

// Serve puts the wire in front of moto, for another process, and returns its URL.
func (w *Wire) Serve(t *testing.T, a *Account) string {
	t.Helper()
	target, err := url.Parse(*a.Config.BaseEndpoint)
	if err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(&httputil.ReverseProxy{
		Transport:    w,
		Rewrite:      func(r *httputil.ProxyRequest) { r.SetURL(target) },
		ErrorHandler: func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) },
	})
	t.Cleanup(server.Close)
	return server.URL
}

var (
	signedService = regexp.MustCompile(`/([\w-]+)/aws4_request`)
	readOperation = regexp.MustCompile(`^(Describe|Get|List|GET |HEAD )`)
)

func parse(request *http.Request) (Call, error) {
	var body bytes.Buffer
	if request.Body != nil {
		defer request.Body.Close()
		if _, err := body.ReadFrom(request.Body); err != nil {
			return Call{}, err
		}
	}
	call := Call{Request: request, Body: body.String(), Operation: request.Method + " " + request.URL.Path}
	if match := signedService.FindStringSubmatch(request.Header.Get("Authorization") + request.URL.Query().Get("X-Amz-Credential")); match != nil {
		call.Service = match[1]
	}
	_, target, _ := strings.Cut(request.Header.Get("X-Amz-Target"), ".")
	_, remote, _ := strings.Cut(request.URL.Path, "/operation/")
	switch action := call.Form().Get("Action"); {
	case action != "" || target != "" || remote != "":
		call.Operation = action + target + remote
	case call.Service == "s3" && request.URL.RawQuery != "":
		call.Operation += "?" + strings.FieldsFunc(request.URL.RawQuery, func(r rune) bool { return r == '=' || r == '&' })[0]
	}
	// Route 53 lists tags in bulk with a POST.
	listsTags := call.Service == "route53" && strings.Contains(call.Body, "ListTagsForResourcesRequest")
	call.Write = !readOperation.MatchString(call.Operation) && !listsTags
	return call, nil
}

// Form returns the parameters of a call to EC2, or to another service that takes a form.
func (c Call) Form() url.Values {
	if !strings.HasPrefix(c.Request.Header.Get("Content-Type"), "application/x-www-form-urlencoded") {
		return nil
	}
	form, _ := url.ParseQuery(c.Body)
	return form
}
