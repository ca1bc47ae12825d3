//go:build differential

package differential

import (
	"encoding/json"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

type kind struct{ name, service, path, key string }

// kinds are in an order in which they can be deleted.
var kinds = []kind{
	{"alarm", "alarming", "/v2/alarms", ""},
	{"container", "object-store", "", ""},
	{"dns_zone", "dns", "/v2/zones", "zones"},
	{"loadbalancer", "load-balancer", "/v2/lbaas/loadbalancers", "loadbalancers"},
	{"server", "compute", "/servers", "servers"},
	{"server_group", "compute", "/os-server-groups", "server_groups"},
	{"keypair", "compute", "/os-keypairs", "keypairs"},
	{"backup", "volumev3", "/backups", "backups"},
	{"snapshot", "volumev3", "/snapshots", "snapshots"},
	{"volume", "volumev3", "/volumes", "volumes"},
	{"image", "image", "/v2/images", "images"},
	{"floatingip", "network", "/v2.0/floatingips", "floatingips"},
	{"trunk", "network", "/v2.0/trunks", "trunks"},
	{"port", "network", "/v2.0/ports", "ports"},
	{"router", "network", "/v2.0/routers", "routers"},
	{"subnet", "network", "/v2.0/subnets", "subnets"},
	{"network", "network", "/v2.0/networks", "networks"},
	{"subnetpool", "network", "/v2.0/subnetpools", "subnetpools"},
	{"security_group", "network", "/v2.0/security-groups", "security_groups"},
}

// inventory returns everything that the project owns, by kind.
func (p *project) inventory() map[string][]object {
	held := map[string][]object{}
	for _, k := range kinds {
		held[k.name] = p.objects(k)
	}
	if len(held["loadbalancer"]) > 0 {
		for _, name := range []string{"listener", "pool", "healthmonitor"} {
			held[name] = p.list("load-balancer", "/v2/lbaas/"+name+"s", name+"s")
		}
		held["l7policy"] = p.list("load-balancer", "/v2/lbaas/l7policies", "l7policies")
	}
	for _, pool := range held["pool"] {
		held["member"] = append(held["member"], p.list("load-balancer", "/v2/lbaas/pools/"+pool.text("id")+"/members", "members")...)
	}
	for _, policy := range held["l7policy"] {
		held["l7rule"] = append(held["l7rule"], p.list("load-balancer", "/v2/lbaas/l7policies/"+policy.text("id")+"/rules", "rules")...)
	}
	for _, zone := range held["dns_zone"] {
		held["recordset"] = append(held["recordset"], p.list("dns", "/v2/zones/"+zone.text("id")+"/recordsets", "recordsets")...)
	}
	return held
}

func (p *project) objects(k kind) (objects []object) {
	switch {
	case k.name == "server":
		return p.servers()
	case k.name == "container":
		return p.containers()
	case k.name == "alarm":
		for _, alarm := range p.bareList(k.service, k.path) {
			alarm["id"] = alarm["alarm_id"]
			objects = append(objects, alarm)
		}
		return objects
	case k.name == "keypair":
		for _, wrapped := range p.list(k.service, k.path, k.key) {
			objects = append(objects, wrapped.child("keypair"))
		}
		return objects
	case k.service == "volumev3":
		return p.list(k.service, k.path+"/detail", k.key)
	case k.service == "image":
		return p.list(k.service, k.path+"?owner="+p.projectID, k.key)
	case k.service == "network":
		return p.list(k.service, k.path+"?project_id="+p.projectID, k.key)
	}
	return p.list(k.service, k.path, k.key)
}

func (p *project) bareList(service, path string) (objects []object) {
	r := p.send(service, http.MethodGet, path, nil)
	p.succeeded(r)
	if len(r.body) > 0 {
		must(p.t, json.Unmarshal(r.body, &objects))
	}
	return objects
}

var nicPattern = regexp.MustCompile(`mac_addr": "([^"]+)"`)

// servers asks as the administrator, who alone is shown user data.
func (p *project) servers() (servers []object) {
	for _, server := range p.list("compute", "/servers", "servers") {
		r := p.admin.send("compute", http.MethodGet, "/servers/"+server.text("id"), nil)
		if r.status == http.StatusNotFound {
			continue
		}
		// The order of the interfaces shows only in the order of a map's keys.
		var nics []any
		for _, match := range nicPattern.FindAllSubmatch(r.body, -1) {
			nics = append(nics, string(match[1]))
		}
		server = p.succeeded(r).child("server")
		if server.text("status") == "DELETED" { // Nova shows an administrator these for a while
			continue
		}
		server["interface_order"] = slices.Compact(nics)
		servers = append(servers, server)
	}
	return servers
}

func (p *project) containers() (containers []object) {
	for _, listed := range p.bareList("object-store", "") {
		container := object{"name": listed["name"]}
		for header, values := range p.send("object-store", http.MethodHead, "/"+url.PathEscape(listed.text("name")), nil).header {
			if strings.HasPrefix(header, "X-Container-") {
				container[header] = values[0]
			}
		}
		containers = append(containers, container)
	}
	return containers
}

// sweep empties the project, whatever made the objects.
func (p *project) sweep() {
	if p.held == nil {
		p.held = p.inventory()
	}
	for _, k := range kinds {
		objects := p.held[k.name]
		p.await("each "+k.name+" to go", func() bool {
			objects = slices.DeleteFunc(objects, func(o object) bool { return p.remove(k, o) })
			return len(objects) == 0
		})
	}
}

// remove asks for a deletion, and reports whether the object is gone by now.
func (p *project) remove(k kind, o object) bool {
	path := k.path + "/" + url.PathEscape(keyOf(o))
	switch {
	case k.name == "security_group" && o.text("name") == "default":
		return true
	case k.name == "loadbalancer":
		path += "?cascade=true"
	case k.name == "port" && strings.HasPrefix(o.text("device_owner"), "network:router"):
		router := "/v2.0/routers/" + o.text("device_id")
		r := p.send("network", http.MethodPut, router+"/remove_router_interface", object{"port_id": o["id"]})
		if r.status == http.StatusConflict {
			p.send("network", http.MethodPut, router, object{"router": object{"routes": []any{}}})
		}
		return !r.failed() || r.status == http.StatusNotFound
	}
	r := p.send(k.service, http.MethodDelete, path, nil)
	return r.status == http.StatusNotFound || k.service == "network" && !r.failed()
}
