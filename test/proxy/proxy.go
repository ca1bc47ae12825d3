// Package proxy stands between a client and an OpenStack on loopback. It records
// every request, and makes the ones that a test chooses go wrong.
//
// It rewrites the catalog so that each service is reached through it, under a
// path prefix named for the service's type.
package proxy

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
)

// Request is one request, as the cloud would get it.
type Request struct {
	Service string // its type in the catalog
	Method  string
	Path    string
	Query   url.Values
	Header  http.Header
	Body    []byte
}

func (r Request) String() string { return r.Method + " " + r.Service + " " + r.Path }

// IsWrite reports whether the request may change the cloud. Logging in does not.
func (r Request) IsWrite() bool { return r.Method != http.MethodGet && r.Service != identity }

const identity = "identity"

// Proxy is a running proxy.
type Proxy struct {
	server  *httptest.Server
	authURL string

	mu       sync.Mutex
	origins  map[string]string // by service
	rule     Rule
	catalog  func(service, url string) string
	requests []Request
	late     []Request
	active   int
	idle     *sync.Cond
}

// Rule chooses the fault for a request, or nil. It is called for one request at a time.
type Rule func(Request) Fault

// New starts a proxy for the cloud that logs in at authURL.
func New(authURL *url.URL) *Proxy {
	p := &Proxy{origins: map[string]string{}}
	p.idle = sync.NewCond(&p.mu)
	p.server = httptest.NewServer(http.HandlerFunc(p.serve))
	p.authURL = p.route(identity, authURL)
	return p
}

// Close stops the proxy.
func (p *Proxy) Close() { p.server.Close() }

// AuthURL is where to log in through the proxy.
func (p *Proxy) AuthURL() string { return p.authURL }

// SetRule sets the faults from now on. With nil there are none.
func (p *Proxy) SetRule(rule Rule) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.rule = rule
}

// RewriteCatalog changes the cloud's own URL for each service at every later
// login. An empty result takes the service out of the catalog.
func (p *Proxy) RewriteCatalog(rewrite func(service, url string) string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.catalog = rewrite
}

// Drain waits for the requests in flight, and returns those since the last Drain.
func (p *Proxy) Drain() []Request {
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.active > 0 {
		p.idle.Wait()
	}
	requests := p.requests
	p.requests = nil
	return requests
}

// Writes returns the requests that may change the cloud.
func Writes(requests []Request) []Request {
	return slices.DeleteFunc(slices.Clone(requests), func(r Request) bool { return !r.IsWrite() })
}

// route returns the proxy's URL for one of the cloud's.
func (p *Proxy) route(service string, target *url.URL) string {
	p.origins[service] = target.Scheme + "://" + target.Host
	return p.server.URL + "/" + service + target.Path
}

func (p *Proxy) serve(w http.ResponseWriter, incoming *http.Request) {
	body, err := io.ReadAll(incoming.Body)
	if err != nil {
		return // the client died while sending
	}
	service, path, _ := strings.Cut(strings.TrimPrefix(incoming.URL.EscapedPath(), "/"), "/")
	request := Request{service, incoming.Method, "/" + path, incoming.URL.Query(), incoming.Header.Clone(), body}

	p.mu.Lock()
	p.requests, p.active = append(p.requests, request), p.active+1
	var fault Fault
	if p.rule != nil {
		fault = p.rule(request)
	}
	p.mu.Unlock()
	defer func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.active--
		p.idle.Broadcast()
	}()

	if fault == nil {
		fault = Pass
	}
	reply := fault(p, request)
	if reply == nil {
		panic(http.ErrAbortHandler) // drops the connection
	}
	maps.Copy(w.Header(), reply.Header)
	w.Header().Del("Content-Length")
	w.WriteHeader(reply.Status)
	_, _ = w.Write(reply.Body) // the client may be dead
}

// Reply is the answer to a request.
type Reply struct {
	Status int
	Header http.Header
	Body   []byte
}

var upstream = &http.Transport{DisableKeepAlives: true}

// Pass sends a request to the cloud and sees it through, whatever becomes of the client.
func Pass(p *Proxy, r Request) *Reply {
	p.mu.Lock()
	target := p.origins[r.Service] + r.Path
	p.mu.Unlock()
	if len(r.Query) > 0 {
		target += "?" + r.Query.Encode()
	}
	outgoing, err := http.NewRequestWithContext(context.Background(), r.Method, target, bytes.NewReader(r.Body))
	if err != nil {
		return nil
	}
	outgoing.Header = r.Header.Clone()
	outgoing.Header.Del("Accept-Encoding")
	response, err := upstream.RoundTrip(outgoing)
	if err != nil {
		return nil
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return nil
	}
	if r.Service == identity && response.StatusCode == http.StatusCreated {
		body = p.redirectCatalog(body)
	}
	return &Reply{response.StatusCode, response.Header, body}
}

func (p *Proxy) redirectCatalog(body []byte) []byte {
	var login map[string]map[string]any
	if json.Unmarshal(body, &login) != nil {
		return body
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	catalog, _ := login["token"]["catalog"].([]any)
	for _, entry := range catalog {
		entry := entry.(map[string]any)
		entry["endpoints"] = slices.DeleteFunc(entry["endpoints"].([]any), func(e any) bool {
			service, endpoint := entry["type"].(string), e.(map[string]any)
			address := endpoint["url"].(string)
			if p.catalog != nil {
				address = p.catalog(service, address)
			}
			target, err := url.Parse(address)
			if err != nil || address == "" {
				return true
			}
			endpoint["url"] = p.route(service, target)
			return false
		})
	}
	body, _ = json.Marshal(login) // it came from JSON
	return body
}
