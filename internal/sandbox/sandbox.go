// Package sandbox is a simulated OpenStack: Keystone, Glance, Nova, Cinder,
// Neutron and Octavia behind one http.Handler.
//
// It refuses what the Zed services refuse, with their status codes and error
// bodies, and says so when asked for something that it does not simulate. A
// request takes effect whole or not at all, and is stored before its reply.
// Nothing runs in the background: each request first completes the transitions
// whose time has come.
package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/google/uuid"
)

// The default account, and where it logs in.
const (
	Username     = "demo"
	Password     = "sandbox"
	Project      = "demo"
	Domain       = "Default"
	Region       = "RegionOne"
	IdentityPath = "/identity/v3"
)

// maxBody is the limit that the services put on a request's body.
const maxBody = 112 << 10

// Options configure a Cloud.
type Options struct {
	// Path is the file that keeps the cloud between runs. Several processes may
	// share it. With "" the cloud is kept in memory.
	Path string
	// Delay is how long a transition takes, such as BUILD or PENDING_UPDATE. With
	// 0 it shows in the reply to the write and is over by the next request.
	Delay time.Duration
}

// Cloud is one simulated OpenStack. It is safe for concurrent use.
type Cloud struct {
	delay       time.Duration
	mux         *http.ServeMux
	collections map[kind]*collection

	mu      sync.Mutex
	store   *store
	journal *journal // nil in memory
	closed  bool
}

// New opens the cloud at opts.Path, or makes one that holds only the fixtures.
func New(opts Options) (*Cloud, error) {
	c := &Cloud{delay: opts.Delay, mux: http.NewServeMux(), collections: map[kind]*collection{}, store: newStore()}
	c.serveKeystone()
	c.serveGlance()
	c.serveNova()
	c.serveCinder()
	c.serveNeutron()
	c.serveOctavia()
	var err error
	if opts.Path != "" {
		c.journal, err = newJournal(opts.Path)
	}
	if err == nil {
		err = c.transact(func(*request) error { return nil })
	}
	if err != nil {
		return nil, fmt.Errorf("opening the sandbox: %w", err)
	}
	return c, nil
}

// ServeHTTP answers for every service, each under its own path prefix.
func (c *Cloud) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	c.mux.ServeHTTP(w, req)
}

// Close waits for the request in progress and refuses later ones.
func (c *Cloud) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closed = true
	return nil
}

// transact runs work alone on the current cloud, and undoes it if it fails.
func (c *Cloud) transact(work func(*request) error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return errors.New("the sandbox is closed")
	}
	if c.journal != nil {
		if err := c.journal.acquire(c.store); err != nil {
			return err
		}
		defer c.journal.release()
	}
	// Whatever a failure or a panic leaves uncommitted must not reach the next request.
	defer c.store.rollback(0)

	r := &request{store: c.store, collections: c.collections, now: time.Now().UTC(), delay: c.delay, newID: uuid.NewString, inMemory: c.journal == nil}
	if c.store.size() == 0 {
		if err := seed(r); err != nil {
			return err
		}
	}
	settle(r)
	settled := r.savepoint()
	refusal := work(r)
	if refusal != nil {
		r.rollback(settled)
	}
	if c.journal != nil {
		if err := c.journal.record(c.store); err != nil {
			return err
		}
	}
	c.store.commit()
	return refusal
}

// handle serves a route to callers that hold a token.
func (c *Cloud) handle(s *service, method, path string, h handler) {
	c.handlePublic(s, method, path, func(r *request) (reply, error) {
		if r.account = r.tokenHolder(r.http.Header.Get("X-Auth-Token")); r.account == nil {
			r.header.Set("WWW-Authenticate", fmt.Sprintf("Keystone uri=%q", r.origin()+IdentityPath))
			return reply{}, errUnauthorized
		}
		if r.account == operator && !adminRoutes.MatchString(r.http.Pattern) {
			return reply{}, notSimulated("this request by an administrator")
		}
		if s.admit != nil {
			if err := s.admit(r); err != nil {
				return reply{}, err
			}
		}
		return h(r)
	})
}

// handlePublic serves a route to anyone. An empty method matches all of them.
func (c *Cloud) handlePublic(s *service, method, path string, h handler) {
	c.mux.HandleFunc(method+" "+s.root+path, func(w http.ResponseWriter, req *http.Request) {
		w.Header().Set("X-Openstack-Request-Id", "req-"+uuid.NewString())
		var answer reply
		body, err := readBody(w, req)
		if err == nil {
			err = c.transact(func(r *request) (err error) {
				r.service, r.http, r.header, r.body = s, req, w.Header(), body
				answer, err = h(r)
				return err
			})
		}
		if err != nil {
			answer = s.failure(err)
		}
		if answer.body == nil {
			w.WriteHeader(answer.status)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(answer.status)
		_ = json.NewEncoder(w).Encode(answer.body) // fails only when the client has gone
	})
}

// handleRest answers for the paths of a service that have no route.
func (c *Cloud) handleRest(s *service) {
	c.handle(s, "", "/", func(r *request) (reply, error) {
		return reply{}, refuse(http.StatusNotFound, "HTTPNotFound",
			"The resource could not be found. The sandbox does not simulate %s %s.", r.http.Method, r.http.URL.Path)
	})
}

// handleDocument serves a version document, with and without a final slash.
func (c *Cloud) handleDocument(s *service, path string, status int, document func(r *request) object) {
	for _, end := range []string{"", "/{$}"} {
		c.handlePublic(s, http.MethodGet, path+end, func(r *request) (reply, error) {
			return reply{status, document(r)}, nil
		})
	}
}

func readBody(w http.ResponseWriter, req *http.Request) (object, error) {
	data, err := io.ReadAll(http.MaxBytesReader(w, req.Body, maxBody))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, refuse(http.StatusRequestEntityTooLarge, "HTTPRequestEntityTooLarge", "Request is too large. Larger than %d.", maxBody)
	}
	var body object
	if err != nil || len(data) > 0 && json.Unmarshal(data, &body) != nil {
		return nil, refuse(http.StatusBadRequest, "MalformedRequestBody", "Malformed request body: cannot understand JSON.")
	}
	return body, nil
}
