// Package api is the connection to one OpenStack project: the login, the
// endpoints, and requests that ride out whatever passes.
//
// It sends credentials and tokens only to hosts that the user or the catalog
// names, never repeats a request that may already have made something, and
// calls an object gone only when its service is seen to work.
package api

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack"
	"github.com/gophercloud/gophercloud/v2/openstack/identity/v3/tokens"
)

// loginPatience is short because a cloud that never answered is most often a typo.
const loginPatience = 3 * time.Second

// Options say where and how to log in.
type Options struct {
	Auth      gophercloud.AuthOptions
	Region    string            // "" takes the catalog's only one
	Interface string            // public, internal or admin
	Overrides map[string]string // endpoints, by service type
	Transport http.RoundTripper
}

// Session is one login. It renews its token, and is safe for concurrent use.
type Session struct {
	ProjectID, ProjectName, Region string
	UserID, UserName               string
	Roles                          []string
	AuthURL, Interface             string

	provider  *gophercloud.ProviderClient
	endpoints endpoints
	windows   *sync.Map // by lane

	mu            sync.Mutex
	pollers       map[string]*poller
	questions     map[string]*question
	newborn       sync.Map     // the reply to each create, by id, until it is taken
	sightings     sync.Map     // see Recent
	writes        atomic.Int64 // that may have outdated a sighting
	microversions sync.Map     // those that a service was seen to honour
}

// Login authenticates, and makes no other request.
func Login(ctx context.Context, o Options) (*Session, error) {
	provider, err := authenticate(ctx, o)
	if err != nil {
		return nil, err
	}
	token := provider.GetAuthResult().(interface {
		ExtractProject() (*tokens.Project, error)
		ExtractUser() (*tokens.User, error)
		ExtractRoles() ([]tokens.Role, error)
		ExtractServiceCatalog() (*tokens.ServiceCatalog, error)
	})
	project, err := token.ExtractProject()
	if err != nil || project == nil {
		return nil, errors.New("the login is not scoped to a project: set project_name in clouds.yaml, or OS_PROJECT_NAME")
	}
	catalog, err := token.ExtractServiceCatalog()
	if err != nil {
		return nil, fmt.Errorf("reading the service catalog: %w", err)
	}
	found := endpoints{catalog: catalog.Entries, overrides: o.Overrides, face: o.Interface, project: project.ID}
	if found.region, err = found.chooseRegion(o.Region); err != nil {
		return nil, err
	}
	s := &Session{
		ProjectID: project.ID, ProjectName: project.Name, Region: found.region, AuthURL: provider.IdentityBase + "v3", Interface: o.Interface,
		provider: provider, endpoints: found,
		windows: new(sync.Map), pollers: map[string]*poller{}, questions: map[string]*question{},
	}
	// These are only reported, so a token may do without them.
	if user, _ := token.ExtractUser(); user != nil {
		s.UserID, s.UserName = user.ID, user.Name
	}
	roles, _ := token.ExtractRoles()
	for _, role := range roles {
		s.Roles = append(s.Roles, role.Name)
	}
	slices.Sort(s.Roles)
	return s, nil
}

// Fresh returns the same login with nothing remembered, for another run in a process that
// outlives the first. Both share the token and the limits on requests in flight.
func (s *Session) Fresh() *Session {
	return &Session{
		ProjectID: s.ProjectID, ProjectName: s.ProjectName, Region: s.Region, UserID: s.UserID, UserName: s.UserName,
		Roles: s.Roles, AuthURL: s.AuthURL, Interface: s.Interface, provider: s.provider, endpoints: s.endpoints,
		windows: s.windows, pollers: map[string]*poller{}, questions: map[string]*question{},
	}
}

func authenticate(ctx context.Context, o Options) (*gophercloud.ProviderClient, error) {
	address, err := parseEndpoint(o.Auth.IdentityEndpoint)
	if err != nil {
		return nil, fmt.Errorf("%w: correct auth_url in clouds.yaml, or OS_AUTH_URL", err)
	}
	provider, err := openstack.NewClient(o.Auth.IdentityEndpoint)
	if err != nil {
		return nil, err
	}
	provider.UserAgent.Prepend("anneal")
	provider.HTTPClient = http.Client{
		Transport:     o.Transport,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	o.Auth.AllowReauth = o.Auth.TokenID == ""

	var failure *Error
	for pace := newBackoff(); ; {
		attempt, cancel := within(ctx, readTimeout)
		err := openstack.AuthenticateV3(attempt, provider, &o.Auth, gophercloud.EndpointOpts{})
		cancel()
		if err == nil {
			return provider, nil
		}
		if failure == nil || ctx.Err() == nil { // an attempt that was cut short says less than the one before
			failure = sortError(err, "Keystone", "login at "+address.Redacted())
		}
		if !failure.passing() || !pace.wait(ctx, loginPatience, failure.retryAfter) {
			break
		}
	}
	switch {
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return nil, fmt.Errorf("%w, logging in: check the auth URL and that the cloud is up (%w)", context.Cause(ctx), failure)
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case failure.Status == http.StatusUnauthorized:
		return nil, fmt.Errorf("the cloud refused the credentials: check the user, the password, the project and their domains (%w)", failure)
	default:
		return nil, fmt.Errorf("cannot log in: check the auth URL, the CA certificate and that the cloud is up (%w)", failure)
	}
}

// lazily returns the entry of one of the session's maps, made on first use.
func lazily[K comparable, V any](s *Session, entries map[K]V, key K, create func() V) V {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, ok := entries[key]; !ok {
		entries[key] = create()
	}
	return entries[key]
}
