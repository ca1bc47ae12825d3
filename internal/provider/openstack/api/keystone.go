package api

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack/identity/v3/tokens"
	"github.com/gophercloud/gophercloud/v2/openstack/identity/v3/trusts"
)

// ErrBadToken is Keystone's verdict on a token that is made up, has expired or was revoked.
var ErrBadToken = errors.New("the token is not valid")

// Holder is whom a token stands for. Project is "" if it is not scoped to one.
type Holder struct {
	UserID, UserName, Project string
	Roles                     []string // sorted
	Expires                   time.Time
}

// keystoneAs calls the session's Keystone with another's token.
func (s *Session) keystoneAs(token string) *gophercloud.ServiceClient {
	provider := &gophercloud.ProviderClient{HTTPClient: s.provider.HTTPClient, UserAgent: s.provider.UserAgent, TokenID: token}
	return &gophercloud.ServiceClient{ProviderClient: provider, Endpoint: s.AuthURL + "/"}
}

// Validate asks Keystone about a token. The token vouches for itself, so the session needs no special role.
func (s *Session) Validate(ctx context.Context, token string) (Holder, error) {
	ctx, cancel := within(ctx, briefTimeout)
	defer cancel()
	var reply struct {
		ExpiresAt time.Time `json:"expires_at"`
		User      tokens.User
		Project   tokens.Project
		Roles     []tokens.Role
	}
	err := tokens.Get(ctx, s.keystoneAs(token), token).ExtractInto(&reply)
	if gophercloud.ResponseCodeIs(err, http.StatusUnauthorized) || gophercloud.ResponseCodeIs(err, http.StatusNotFound) {
		return Holder{}, ErrBadToken
	} else if err != nil {
		return Holder{}, sortError(err, "Keystone", "GET /v3/auth/tokens")
	}
	holder := Holder{UserID: reply.User.ID, UserName: reply.User.Name, Project: reply.Project.ID, Expires: reply.ExpiresAt}
	for _, role := range reply.Roles {
		holder.Roles = append(holder.Roles, role.Name)
	}
	slices.Sort(holder.Roles)
	return holder, nil
}

// Entrust returns a trust by which the session's user acts as a token's holder, with
// the holder's roles. One that exists is used again, so a user has one for each project.
func (s *Session) Entrust(ctx context.Context, token string, holder Holder) (id string, err error) {
	ctx, cancel := within(ctx, readTimeout)
	defer cancel()
	keystone := s.keystoneAs(token)
	pages, err := trusts.List(keystone, trusts.ListOpts{TrustorUserID: holder.UserID}).AllPages(ctx)
	var existing []trusts.Trust
	if err == nil {
		existing, err = trusts.ExtractTrusts(pages)
	}
	if err != nil {
		return "", sortError(err, "Keystone", "GET /v3/OS-TRUST/trusts")
	}
	for _, trust := range existing {
		if trust.TrusteeUserID != s.UserID || trust.ProjectID != holder.Project || !trust.Impersonation || !trust.ExpiresAt.IsZero() || trust.RemainingUses != 0 {
			continue
		}
		whole, err := trusts.Get(ctx, keystone, trust.ID).Extract() // a list omits the roles
		if err == nil && slices.Equal(roleNames(whole.Roles), holder.Roles) {
			return trust.ID, nil
		}
	}
	wanted := trusts.CreateOpts{TrustorUserID: holder.UserID, TrusteeUserID: s.UserID, ProjectID: holder.Project, Impersonation: true}
	for _, name := range holder.Roles {
		wanted.Roles = append(wanted.Roles, trusts.Role{Name: name})
	}
	made, err := trusts.Create(ctx, keystone, wanted).Extract()
	if err != nil {
		return "", sortError(err, "Keystone", "POST /v3/OS-TRUST/trusts")
	}
	return made.ID, nil
}

func roleNames(roles []trusts.Role) (names []string) {
	for _, role := range roles {
		names = append(names, role.Name)
	}
	return slices.Sorted(slices.Values(names))
}
