// Package openstack connects to a cloud and offers its resource types.
//
// Below it, api owns the connection, plain owns the life cycle that most types
// share, and each service has a package of declarations.
//
// TestCloud takes every type through its life on the sandbox and, with -tags lab,
// on real services. The other tests use only the sandbox or a scripted cloud.
package openstack

import (
	"context"
	"net"
	"net/http"
	"time"

	"anneal/internal/provider/openstack/aodh"
	"anneal/internal/provider/openstack/api"
	"anneal/internal/provider/openstack/cinder"
	"anneal/internal/provider/openstack/designate"
	"anneal/internal/provider/openstack/glance"
	"anneal/internal/provider/openstack/heat"
	"anneal/internal/provider/openstack/neutron"
	"anneal/internal/provider/openstack/nova"
	"anneal/internal/provider/openstack/octavia"
	"anneal/internal/provider/openstack/swift"
	"anneal/internal/resource"
)

// Cloud is one project in one region.
type Cloud struct {
	session     *api.Session
	credentials Credentials
	transport   http.RoundTripper
}

// Connect logs in, and makes no other request.
func Connect(ctx context.Context, c Credentials) (*Cloud, error) {
	return connect(ctx, c, &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
		TLSClientConfig:     c.tls,
		TLSHandshakeTimeout: 10 * time.Second,
		MaxIdleConnsPerHost: 32,
		// Apache drops an idle connection after 5 s, and a create sent down one
		// just then would have an unknown outcome.
		IdleConnTimeout: 4 * time.Second,
	})
}

func connect(ctx context.Context, c Credentials, transport http.RoundTripper) (*Cloud, error) {
	session, err := api.Login(ctx, api.Options{
		Auth: c.auth, Region: c.endpoint.Region, Interface: string(c.endpoint.Availability),
		Overrides: c.overrides, Transport: transport,
	})
	if err != nil {
		return nil, err
	}
	return &Cloud{session, c, transport}, nil
}

// ProjectID returns the id of the project that the login is scoped to.
func (c *Cloud) ProjectID() string { return c.session.ProjectID }

// ProjectName returns that project's name.
func (c *Cloud) ProjectName() string { return c.session.ProjectName }

// Region returns the region that was given, or else the catalog's only one.
func (c *Cloud) Region() string { return c.session.Region }

// Heat returns the project's Heat, to adopt stacks from.
func (c *Cloud) Heat() *heat.Client { return heat.NewClient(c.session) }

// Register adds the types, lookups and facts to a catalog. With a nil cloud, only the
// schemas and the kinds of lookup may be used.
func Register(catalog *resource.Catalog, cloud *Cloud) {
	var session *api.Session
	if cloud != nil {
		session = cloud.session
	}
	aodh.Register(catalog, session)
	cinder.Register(catalog, session)
	designate.Register(catalog, session)
	glance.Register(catalog, session)
	neutron.Register(catalog, session)
	nova.Register(catalog, session)
	octavia.Register(catalog, session)
	swift.Register(catalog, session)
}
