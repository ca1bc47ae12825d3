package openstack

import (
	"context"
	"slices"

	"github.com/gophercloud/gophercloud/v2"

	"anneal/internal/provider/openstack/api"
)

// What a server needs, which logs in once and then works for others.

// Fresh returns the same login with nothing remembered from earlier runs.
func (c *Cloud) Fresh() *Cloud {
	fresh := *c
	fresh.session = c.session.Fresh()
	return &fresh
}

// AuthURL returns Keystone's.
func (c *Cloud) AuthURL() string { return c.session.AuthURL }

// HasRole reports whether the login has one.
func (c *Cloud) HasRole(name string) bool { return slices.Contains(c.session.Roles, name) }

// Validate is api.Session's.
func (c *Cloud) Validate(ctx context.Context, token string) (api.Holder, error) {
	return c.session.Validate(ctx, token)
}

// Entrust is api.Session's.
func (c *Cloud) Entrust(ctx context.Context, token string, holder api.Holder) (string, error) {
	return c.session.Entrust(ctx, token, holder)
}

// WithToken uses the same cloud and region with another's token, until that expires.
func (c *Cloud) WithToken(ctx context.Context, token string) (*Cloud, error) {
	return c.as(ctx, gophercloud.AuthOptions{IdentityEndpoint: c.credentials.auth.IdentityEndpoint, TokenID: token})
}

// WithTrust logs in again, to act by a trust.
func (c *Cloud) WithTrust(ctx context.Context, trust string) (*Cloud, error) {
	auth := c.credentials.auth
	auth.TenantID, auth.TenantName, auth.Scope = "", "", &gophercloud.AuthScope{TrustID: trust}
	return c.as(ctx, auth)
}

// CanUseTrusts reports whether the login is by password. Keystone scopes no application credential to a trust.
func (c *Cloud) CanUseTrusts() bool { return c.credentials.auth.Password != "" }

func (c *Cloud) as(ctx context.Context, auth gophercloud.AuthOptions) (*Cloud, error) {
	credentials := c.credentials
	credentials.auth, credentials.endpoint.Region = auth, c.Region()
	return connect(ctx, credentials, c.transport)
}
