//go:build lab

package e2e

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"testing"
)

const (
	labAuthURL  = "http://127.0.0.1:15000/v3"
	labPassword = "anneal-lab"

	defaultSweepStep = 29
)

// idleProjects were left as they were found, and can serve another test.
var idleProjects = make(chan account, 16)

// openProject gives a test a project that nothing else uses. Projects stay until
// the lab is reset. With no lab, logging in fails.
func openProject(t *testing.T) (a account) {
	select {
	case a = <-idleProjects:
	default:
		a = newProject(t)
	}
	t.Cleanup(func() {
		if !t.Failed() && len(idleProjects) < cap(idleProjects) {
			idleProjects <- a
		}
	})
	return a
}

func openSmallProject(*testing.T) account { return account{labAuthURL, "small", labPassword} }

func newProject(t *testing.T) account {
	a := account{labAuthURL, "e2e-" + rand.Text()[:8], labPassword}
	admin := newWitness(t, account{labAuthURL, "admin", labPassword})
	var made struct{ Project, User object }
	admin.call("identity", http.MethodPost, "/projects", fmt.Sprintf(`{"project": {"name": %q, "domain_id": "default"}}`, a.project), &made)
	admin.call("identity", http.MethodPost, "/users", fmt.Sprintf(`{"user": {"name": %q, "password": %q, "domain_id": "default"}}`, a.project, a.password), &made)
	for _, role := range admin.get("identity", "/roles", "roles") {
		if name := role.text("name"); name == "member" || name == "load-balancer_member" {
			admin.call("identity", http.MethodPut, fmt.Sprintf("/projects/%s/users/%s/roles/%s", made.Project.id(), made.User.id(), role.id()), "", nil)
		}
	}
	newWitness(t, a).furnish()
	return a
}

// furnish gives a project a routed network, like the one among the lab's fixtures.
func (w *witness) furnish() {
	network := w.create("network", `"name": "demo-net"`)
	subnet := w.create("subnet", fmt.Sprintf(`"name": "private-subnet", "network_id": %q, "ip_version": 4, "cidr": "10.0.0.0/16"`, network.id()))
	router := w.create("router", fmt.Sprintf(`"name": "demo-router", "external_gateway_info": {"network_id": %q}`, w.named("network", "ext-net").id()))
	w.call("network", http.MethodPut, "/v2.0/routers/"+router.id()+"/add_router_interface", fmt.Sprintf(`{"subnet_id": %q}`, subnet.id()), nil)
}

// offerBetter gives the project alone a flavor that fits 2 GiB more closely than m1.small, and a second, newer cirros.
func (w *world) offerBetter() {
	admin := newWitness(w.T, account{labAuthURL, "admin", labPassword})
	var made struct{ Flavor object }
	admin.call("compute", http.MethodPost, "/flavors",
		fmt.Sprintf(`{"flavor": {"name": "snug-%s", "ram": 2048, "vcpus": 1, "disk": 1, "os-flavor-access:is_public": false}}`, rand.Text()[:8]), &made)
	w.Cleanup(func() { admin.call("compute", http.MethodDelete, "/flavors/"+made.Flavor.id(), "", nil) })
	admin.call("compute", http.MethodPost, "/flavors/"+made.Flavor.id()+"/action", fmt.Sprintf(`{"addTenantAccess": {"tenant": %q}}`, w.cloud.projectID), nil)

	var image object
	w.cloud.call("image", http.MethodPost, "/v2/images", `{"name": "cirros", "disk_format": "raw", "container_format": "bare"}`, &image)
	w.Cleanup(func() { w.cloud.call("image", http.MethodDelete, "/v2/images/"+image.id(), "", nil) })
	w.cloud.call("image", http.MethodPut, "/v2/images/"+image.id()+"/file", "newer", nil)
}
