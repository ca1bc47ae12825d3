//go:build lab

package e2e

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
)

// newUser returns the token of a new user with one role in the project.
func (w *witness) newUser(role string) *witness {
	admin, name := newWitness(w.t, account{labAuthURL, "admin", labPassword}), "e2e-"+rand.Text()[:8]
	var made struct{ User object }
	admin.call("identity", http.MethodPost, "/users", fmt.Sprintf(`{"user": {"name": %q, "password": %q, "domain_id": "default"}}`, name, labPassword), &made)
	admin.call("identity", http.MethodPut, fmt.Sprintf("/projects/%s/users/%s/roles/%s", w.projectID, made.User.id(), admin.get("identity", "/roles?name="+role, "roles")[0].id()), "", nil)
	user := *w
	user.token = w.call("identity", http.MethodPost, "/auth/tokens", fmt.Sprintf(`{"auth": {"scope": {"project": {"id": %q}},
		"identity": {"methods": ["password"], "password": {"user": {"id": %q, "password": %q}}}}}`, w.projectID, made.User.id(), labPassword), nil).Get("X-Subject-Token")
	return &user
}

func (w *witness) revoke() { w.call("identity", http.MethodDelete, "/auth/tokens", "", nil) }

const growing = `
resources:
  group: {type: OS::Heat::AutoScalingGroup, properties: {min_size: 1, max_size: 2, resource: {type: OS::Neutron::Port, properties: {network: demo-net}}}}
  grow: {type: OS::Heat::ScalingPolicy, properties: {auto_scaling_group_id: {get_resource: group}, adjustment_type: change_in_capacity, scaling_adjustment: 1}}
outputs: {grow: {value: {get_attr: [grow, alarm_url]}}}`

func TestOneServerServesManyProjectsByTrusts(t *testing.T) {
	service := newWorld(t)
	tenant := newWorldIn(t, openProject(t))
	r := service.serve("--trusts")
	member := tenant.cloud.newUser("member")
	path := r.as(member).submit("web", growing)
	r.api.submit("own", "")
	watcher, reader := r.as(tenant.cloud), r.as(tenant.cloud.newUser("reader"))
	service.equal("the tenant's stacks", watcher.settled(), counts{"CREATE_COMPLETE": 1})
	service.equal("the other project's stacks", r.api.settled(), counts{"CREATE_COMPLETE": 1})

	revoked, url := tenant.cloud.newUser("member"), watcher.endpoints["heat"]+path
	revoked.revoke()
	service.equal("statuses", []int{
		reader.status(http.MethodGet, url), reader.status(http.MethodDelete, url), revoked.status(http.MethodGet, url),
		r.api.status(http.MethodGet, url), r.api.status(http.MethodGet, r.api.endpoints["heat"]+path), r.api.status(http.MethodDelete, r.api.endpoints["heat"]+path),
	}, []int{200, 403, 401, 403, 404, 404})

	// With the member's token gone and a new server, only the trust is left to work by.
	member.revoke()
	r.stop()
	r = service.serve("--trusts", "--listen", r.address)
	var shown struct{ Output object }
	watcher.call("heat", http.MethodGet, path+"/outputs/grow", "", &shown)
	service.equal("the signal", (&witness{t: t}).status(http.MethodPost, shown.Output.text("output_value")), http.StatusOK)
	service.equal("statuses", watcher.settled(), counts{"UPDATE_COMPLETE": 1})
	service.equal("the tenant's objects", tenant.made().counts(), counts{"port": 2})
	service.equal("the service's objects", service.made(), inventory{})
	service.equal("the log holds a token", slices.ContainsFunc([]string{member.token, watcher.token}, func(token string) bool { return strings.Contains(r.log(), token) }), false)

	watcher.call("heat", http.MethodDelete, path, "", nil)
	service.equal("statuses", watcher.settled(), counts{})
	service.equal("the tenant's project afterwards", tenant.cloud.inventory(), tenant.found)
}
