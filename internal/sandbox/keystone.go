package sandbox

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	domainID      = "default"
	tokenLifetime = time.Hour
	keystoneTime  = "2006-01-02T15:04:05.000000Z"
)

var errUnauthorized = refuse(http.StatusUnauthorized, "", "The request you have made requires authentication.")

func keystoneError(f *fault) object {
	return object{"error": object{"code": f.status, "title": http.StatusText(f.status), "message": f.message}}
}

func (c *Cloud) serveKeystone() {
	s := &service{root: "/identity", errorBody: keystoneError}
	version := func(r *request) object {
		return object{
			"id": "v3.14", "status": "stable", "updated": "2020-04-07T00:00:00Z",
			"links":       []object{link("self", r.origin()+IdentityPath+"/")},
			"media-types": []object{{"base": "application/json", "type": "application/vnd.openstack.identity-v3+json"}},
		}
	}
	c.handleDocument(s, "", http.StatusMultipleChoices, func(r *request) object {
		return object{"versions": object{"values": []object{version(r)}}}
	})
	c.handleDocument(s, "/v3", http.StatusOK, func(r *request) object { return object{"version": version(r)} })
	c.handlePublic(s, http.MethodPost, "/v3/auth/tokens", logIn)
	c.handle(s, http.MethodGet, "/v3/auth/tokens", validateToken)
	c.handle(s, http.MethodGet, "/v3/auth/catalog", func(r *request) (reply, error) {
		return replyOK(object{"catalog": catalog(r, r.account)})
	})
	c.handleRest(s)
}

func logIn(r *request) (reply, error) {
	auth := r.body.child("auth")
	identity := auth.child("identity")
	if identity == nil {
		return reply{}, badRequest("Expecting to find auth in request body.")
	}
	if !slices.Equal(identity.texts("methods"), []string{"password"}) {
		return reply{}, notSimulated("authentication methods other than password")
	}
	user, project := identity.child("password").child("user"), auth.child("scope").child("project")
	if project == nil {
		return reply{}, notSimulated("tokens that are not scoped to a project")
	}
	for _, named := range []object{user, project} {
		if named.id() == "" && named.child("domain") == nil {
			return reply{}, badRequest("Invalid input for field auth: a user or project needs an id, or a name and a domain.")
		}
	}
	for _, a := range users {
		if refersTo(user, a.userID, a.name) && user["password"] == Password && refersTo(project, a.projectID, a.name) {
			return reply{http.StatusCreated, describeToken(r, a, r.now.Unix())}, nil
		}
	}
	return reply{}, errUnauthorized
}

func refersTo(reference object, id, name string) bool {
	if reference.id() != "" {
		return reference.id() == id
	}
	domain := reference.child("domain")
	return strings.EqualFold(reference.text("name"), name) &&
		(domain.id() == domainID || strings.EqualFold(domain.text("name"), Domain))
}

func validateToken(r *request) (reply, error) {
	subject := r.http.Header.Get("X-Subject-Token")
	switch r.tokenHolder(subject) {
	case nil:
		return reply{}, notFound("Failed to validate token")
	case r.account:
		return replyOK(describeToken(r, r.account, issuedAt(subject)))
	}
	return reply{}, forbidden("You are not authorized to perform the requested action: identity:validate_token.")
}

// token says all there is to know about itself, so that any process can check
// it. It protects nothing: the password is public.
func token(a *account, issued int64) string {
	return fmt.Sprintf("%d-%s", issued, keystoneID(fmt.Sprint("token ", a.name, issued)))
}

func issuedAt(token string) int64 {
	seconds, _, _ := strings.Cut(token, "-")
	issued, _ := strconv.ParseInt(seconds, 10, 64) // 0 has long expired
	return issued
}

// tokenHolder returns nil for a token that is unknown or has expired.
func (r *request) tokenHolder(presented string) *account {
	issued := issuedAt(presented)
	for _, a := range users {
		if presented == token(a, issued) && r.now.Before(time.Unix(issued, 0).Add(tokenLifetime)) {
			return a
		}
	}
	return nil
}

func describeToken(r *request, a *account, issued int64) object {
	r.header.Set("X-Subject-Token", token(a, issued))
	domain := object{"id": domainID, "name": Domain}
	start := time.Unix(issued, 0).UTC()
	roles := []string{"member", "reader", "load-balancer_member"}
	if a == operator {
		roles = append(roles, "admin")
	}
	return object{"token": object{
		"methods":    []string{"password"},
		"user":       object{"id": a.userID, "name": a.name, "domain": domain, "password_expires_at": nil},
		"project":    object{"id": a.projectID, "name": a.name, "domain": domain},
		"is_domain":  false,
		"audit_ids":  []string{r.newID()},
		"issued_at":  start.Format(keystoneTime),
		"expires_at": start.Add(tokenLifetime).Format(keystoneTime),
		"roles": each(roles, func(role string) object {
			return object{"id": keystoneID("role " + role), "name": role}
		}),
		"catalog": catalog(r, a),
	}}
}

func catalog(r *request, a *account) []object {
	entry := func(serviceType, name, path string) object {
		endpoints := each([]string{"public", "internal"}, func(face string) object {
			return object{"id": keystoneID(name + face), "interface": face, "region": Region, "region_id": Region, "url": r.origin() + path}
		})
		return object{"id": keystoneID(name), "type": serviceType, "name": name, "endpoints": endpoints}
	}
	return []object{
		entry("identity", "keystone", IdentityPath),
		entry("compute", "nova", "/compute/v2.1"),
		entry("network", "neutron", "/network"),
		entry("image", "glance", "/image"),
		entry("volumev3", "cinderv3", "/volume/v3/"+a.projectID),
		entry("load-balancer", "octavia", "/load-balancer"),
	}
}
