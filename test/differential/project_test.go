//go:build differential

package differential

import (
	"crypto/rand"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"sync"
	"testing"
)

// projects lends out empty projects, each with a user of the same name. They are
// used again, because making one empties Keystone's caches.
type projects struct {
	mu        sync.Mutex
	all, idle []account
}

type account struct{ name, projectID, userID string }

func newProjects(t *testing.T) *projects {
	pool := &projects{}
	t.Cleanup(func() {
		admin := login(t, "admin")
		for _, a := range pool.all {
			for _, group := range admin.list("network", "/v2.0/security-groups?project_id="+a.projectID, "security_groups") {
				admin.call("network", http.MethodDelete, "/v2.0/security-groups/"+group.text("id"), nil)
			}
			admin.call("identity", http.MethodDelete, "/users/"+a.userID, nil)
			admin.call("identity", http.MethodDelete, "/projects/"+a.projectID, nil)
		}
	})
	return pool
}

func (pool *projects) take(admin *client) (a account) {
	pool.mu.Lock()
	defer pool.mu.Unlock()
	if len(pool.idle) > 0 {
		a, pool.idle = pool.idle[0], pool.idle[1:]
		return a
	}
	a.name = "differential-" + rand.Text()[:8]
	a.projectID = admin.create("identity", "/projects", "project", object{"name": a.name, "domain_id": "default"})
	a.userID = admin.create("identity", "/users", "user", object{"name": a.name, "password": labPassword, "domain_id": "default"})
	pool.all = append(pool.all, a)
	for _, r := range admin.list("identity", "/roles", "roles") {
		if name := r.text("name"); name == "member" || name == "load-balancer_member" {
			admin.call("identity", http.MethodPut, fmt.Sprintf("/projects/%s/users/%s/roles/%s", a.projectID, a.userID, r.text("id")), nil)
		}
	}
	return a
}

// project is one on loan.
type project struct {
	*client
	admin    *client
	name     string
	external string              // the id of ext-net
	ids      map[string]string   // of the fixtures, by "@KIND NAME"
	labels   map[string]string   // by id: the fixtures, and what the lab shares
	held     map[string][]object // if known: all that is left to sweep
}

// with lends a project to work, and empties it afterwards.
func (pool *projects) with(t *testing.T, work func(*project)) {
	admin := login(t, "admin")
	a := pool.take(admin)
	external := admin.list("network", "/v2.0/networks?name=ext-net", "networks")[0]
	p := &project{client: login(t, a.name), admin: admin, name: a.name, external: external.text("id"), ids: map[string]string{}}
	p.labels = map[string]string{a.projectID: "project", a.userID: "user", p.external: "ext-net", fmt.Sprint(asList(external["subnets"])[0]): "ext-subnet"}
	for _, image := range p.list("image", "/v2/images", "images") {
		p.labels[image.text("id")] = "image " + image.text("name")
	}
	defer func() {
		p.sweep()
		if share := p.ids["@share"]; share != "" {
			admin.call("network", http.MethodDelete, "/v2.0/rbac-policies/"+share, nil)
		}
		pool.mu.Lock()
		defer pool.mu.Unlock()
		pool.idle = append(pool.idle, a)
	}()
	work(p)
}

// furnish makes a setting's fixtures, and returns its parameters with their ids filled in.
func (p *project) furnish(c *setting) map[string]string {
	if c.Attaches {
		p.ids["@share"] = p.admin.create("network", "/v2.0/rbac-policies", "rbac_policy",
			object{"object_type": "network", "object_id": p.external, "action": "access_as_shared", "target_tenant": p.projectID})
	}
	for _, f := range c.Fixtures {
		p.keep(f.Kind, f.Name, p.make(f, c.Routed))
	}
	parameters := maps.Clone(c.Parameters)
	for name, text := range parameters {
		if strings.HasPrefix(text, "@") {
			parameters[name] = p.ids[text]
		}
	}
	return parameters
}

func (p *project) keep(kind role, name, id string) string {
	if id != "" {
		label := fmt.Sprintf("%s %s", kind, name)
		p.ids["@"+label], p.labels[id] = id, label
	}
	return id
}

func (p *project) make(f fixture, routed bool) string {
	neutron := func(key string, fields object) string {
		return p.create("network", "/v2.0/"+strings.ReplaceAll(key, "_", "-")+"s", key, fields)
	}
	switch f.Kind {
	case "image":
		id := p.call("image", http.MethodPost, "/v2/images", object{"name": f.Name, "disk_format": "raw", "container_format": "bare"}).text("id")
		p.call("image", http.MethodPut, "/v2/images/"+id+"/file", make([]byte, 1024))
		return id
	case "keypair":
		return p.create("compute", "/os-keypairs", "keypair", object{"name": f.Name, "public_key": publicKey})
	case "network":
		id := neutron("network", object{"name": f.Name})
		subnet := p.keep("subnet", f.Name, neutron("subnet", object{"name": f.Name, "network_id": id, "ip_version": 4, "cidr": f.CIDR}))
		if routed {
			p.call("network", http.MethodPut, "/v2.0/routers/"+p.sharedRouter()+"/add_router_interface", object{"subnet_id": subnet})
		}
		return id
	case "router":
		return neutron("router", object{"name": f.Name, "external_gateway_info": object{"network_id": p.external}})
	case "security_group":
		return neutron("security_group", object{"name": f.Name})
	case "floatingip":
		return neutron("floatingip", object{"floating_network_id": p.external})
	case "volume":
		return p.settled("volumev3", "volume", "available", object{"name": f.Name, "size": 1, "imageRef": p.anyImage()})
	case "snapshot":
		volume := p.keep("volume", f.Name, p.make(fixture{Kind: "volume", Name: f.Name}, routed))
		return p.settled("volumev3", "snapshot", "available", object{"name": f.Name, "volume_id": volume})
	case "server":
		return p.settled("compute", "server", "ACTIVE", object{"name": f.Name, "imageRef": p.anyImage(), "flavorRef": "1", "networks": "none"})
	}
	p.t.Fatalf("no rule makes a %s", f.Kind)
	return ""
}

func (p *project) sharedRouter() string {
	if id := p.ids["@router given-uplink"]; id != "" {
		return id
	}
	return p.keep("router", "given-uplink", p.make(fixture{Kind: "router", Name: "given-uplink"}, true))
}

func (p *project) anyImage() string {
	return p.list("image", "/v2/images?name=cirros", "images")[0].text("id")
}

func (p *project) settled(service, key, status string, fields object) string {
	id := p.create(service, "/"+key+"s", key, fields)
	p.await("a "+key, func() bool {
		return p.call(service, http.MethodGet, "/"+key+"s/"+id, nil).child(key).text("status") == status
	})
	return id
}
