package sandbox

import (
	"net/http"
	"strings"
)

const (
	octaviaPageSize = 1000
	octaviaTime     = "2006-01-02T15:04:05"

	pendingCreate = "PENDING_CREATE"
	pendingUpdate = "PENDING_UPDATE"
	pendingDelete = "PENDING_DELETE"
)

// octaviaFields are common to all of Octavia's objects. Each also names its load
// balancer in "_balancer", and members and monitors their pool in "_pool".
var octaviaFields = fields{
	"id":                  readOnly(absent),
	"project_id":          fixed(shortText, absent),
	"tenant_id":           fixed(shortText, absent),
	"name":                mutable(shortText, ""),
	"admin_state_up":      mutable(boolean, true),
	"tags":                mutable(list(shortText), none),
	"provisioning_status": readOnly(pendingCreate),
	"operating_status":    readOnly("OFFLINE"),
	"created_at":          readOnly(absent),
	"updated_at":          readOnly(nil),
}

func (c *Cloud) serveOctavia() {
	s := &service{root: "/load-balancer", misfit: octaviaMisfit, errorBody: octaviaError, nullIsDefault: true}
	c.handleDocument(s, "", http.StatusOK, func(r *request) object {
		links := []object{link("self", r.origin()+"/load-balancer/v2")}
		return object{"versions": []object{
			{"id": "v2.0", "status": "SUPPORTED", "updated": "2016-12-11T00:00:00Z", "links": links},
			{"id": "v2.26", "status": "CURRENT", "updated": "2022-08-29T00:00:00Z", "links": links},
		}}
	})
	for _, root := range []string{"/v2/lbaas/", "/v2.0/lbaas/"} {
		for _, t := range []*collection{&balancerType, &listenerType, &poolType, &memberType, &monitorType} {
			c.collections[t.kind] = t
			api, path := octaviaAPI{t}, root+t.kind.plural()
			if t.kind == members {
				path = root + "pools/{pool}/members"
			}
			c.handle(s, http.MethodGet, path, api.list)
			c.handle(s, http.MethodPost, path, api.post)
			c.handle(s, http.MethodGet, path+"/{id}", api.get)
			c.handle(s, http.MethodPut, path+"/{id}", api.put)
			c.handle(s, http.MethodDelete, path+"/{id}", api.delete)
		}
		c.handle(s, http.MethodGet, root+"loadbalancers/{id}/status", getStatusTree)
		c.handle(s, http.MethodGet, root+"loadbalancers/{id}/statuses", getStatusTree)
		c.handle(s, http.MethodGet, root+"quotas/{project}", getOctaviaQuotas)
		// None can be made here, but a client may look.
		c.handle(s, http.MethodGet, root+"l7policies", func(*request) (reply, error) { return replyOK(object{"l7policies": []object{}}) })
	}
	// Gophercloud asks for quotas here.
	c.handle(s, http.MethodGet, "/v2.0/quotas/{project}", getOctaviaQuotas)
	c.handleRest(s)
}

func octaviaError(f *fault) object {
	side := "Client"
	if f.status >= http.StatusInternalServerError {
		side = "Server"
	}
	return object{"faultcode": side, "faultstring": f.message, "debuginfo": nil}
}

func octaviaMisfit(m misfit) error {
	switch m.problem {
	case missingBody:
		return badRequest("Missing argument: \"%s\"", m.parent)
	case missingField:
		return badRequest("Invalid input for field/attribute %s. Value: 'None'. Mandatory field missing.", m.field)
	case invalidValue:
		return badRequest("Invalid input for field/attribute %s. %v", m.field, m.reason)
	}
	return badRequest("Unknown attribute for argument %s: %s", m.parent, m.field)
}

var errOctaviaPolicy = forbidden("Policy does not allow this request to be performed.")

func validationFailure(format string, args ...any) error {
	return badRequest("Validation failure: "+format, args...)
}

func octaviaMissing(title string) func(id string) error {
	return missingAs("", title+" %s not found.")
}

func getOctaviaQuotas(r *request) (reply, error) {
	if r.http.PathValue("project") != r.account.projectID {
		return reply{}, errOctaviaPolicy
	}
	return replyOK(object{"quota": object{
		"load_balancer": r.account.quota(string(balancers)),
		"listener":      -1, "pool": -1, "member": -1, "health_monitor": -1, "l7policy": -1, "l7rule": -1,
	}})
}

// octaviaAPI serves the verbs that all of Octavia's collections share.
type octaviaAPI struct{ *collection }

// findOctavia differs from find in that Octavia admits to the objects of other projects.
func findOctavia(r *request, k kind, id string) (object, error) {
	if o := r.get(k, id); o != nil && !r.owns(o) {
		return nil, errOctaviaPolicy
	}
	return r.find(k, id)
}

// target finds the object that the path names.
func (api octaviaAPI) target(r *request) (object, error) {
	id := r.http.PathValue("id")
	if api.kind == members {
		pool, err := findOctavia(r, pools, r.http.PathValue("pool"))
		if err != nil {
			return nil, err
		}
		if r.get(members, id)["_pool"] != pool.id() {
			return nil, api.missing(id)
		}
	}
	return findOctavia(r, api.kind, id)
}

func (api octaviaAPI) list(r *request) (reply, error) {
	path, value := "project_id", r.account.projectID
	if api.kind == members {
		path, value = "_pool", r.http.PathValue("pool")
		if _, err := findOctavia(r, pools, value); err != nil {
			return reply{}, err
		}
	}
	return r.listReply(api.collection, r.where(api.kind, path, value), octaviaPageSize,
		func(string) error { return badRequest("One or more arguments are either duplicate or invalid") },
		func(marker string) error { return badRequest("Supplied pagination marker '%s' is not valid.", marker) })
}

func (api octaviaAPI) get(r *request) (reply, error) {
	o, err := api.target(r)
	if err != nil {
		return reply{}, err
	}
	return replyOK(object{string(api.kind): r.show(api.kind, o)})
}

func (api octaviaAPI) post(r *request) (reply, error) {
	given, err := r.parse(string(api.kind), api.fields, onCreate)
	if err != nil {
		return reply{}, err
	}
	if api.kind == balancers && r.foreign(given) {
		return reply{}, errOctaviaPolicy
	}
	o := r.draft(api.kind, given)
	o["created_at"] = r.now.Format(octaviaTime)
	if err := api.create(r, o); err != nil {
		return reply{}, err
	}
	return reply{http.StatusCreated, object{string(api.kind): r.show(api.kind, provision(r, api.kind, o, pendingCreate))}}, nil
}

func (api octaviaAPI) put(r *request) (reply, error) {
	given, err := r.parse(string(api.kind), api.fields, onUpdate)
	if err != nil {
		return reply{}, err
	}
	old, err := api.target(r)
	if err != nil {
		return reply{}, err
	}
	if err := api.checkIdle(r, old); err != nil {
		return reply{}, err
	}
	o := old.with(given)
	if api.update != nil {
		if err := api.update(r, old, given, o); err != nil {
			return reply{}, err
		}
	}
	return replyOK(object{string(api.kind): r.show(api.kind, provision(r, api.kind, o, pendingUpdate))})
}

func (api octaviaAPI) delete(r *request) (reply, error) {
	o, err := api.target(r)
	if err != nil {
		return reply{}, err
	}
	if api.kind == balancers && !strings.EqualFold(r.http.URL.Query().Get("cascade"), "true") &&
		r.count(listeners, "_balancer", o.id())+r.count(pools, "_balancer", o.id()) > 0 {
		return reply{}, validationFailure("Cannot delete Load Balancer %s - it has children", o.id())
	}
	if err := api.checkIdle(r, o); err != nil {
		return reply{}, err
	}
	provision(r, api.kind, o, pendingDelete)
	return reply{status: http.StatusNoContent}, nil
}

func (api octaviaAPI) checkIdle(r *request, o object) error {
	if status := o["provisioning_status"]; api.kind == balancers && status != "ACTIVE" {
		return conflict("Invalid state %s of loadbalancer resource %s", status, o.id())
	}
	return checkMutable(r, o.text("_balancer"))
}

// checkMutable refuses a change under a load balancer that is busy with another.
func checkMutable(r *request, balancerID string) error {
	if r.get(balancers, balancerID)["provisioning_status"] != "ACTIVE" {
		return conflict("Load Balancer %s is immutable and cannot be updated.", balancerID)
	}
	return nil
}

// placeUnder puts a new object under the load balancer of a parent, which it returns.
func placeUnder(r *request, o object, k kind, parentID string) (object, error) {
	parent, err := findOctavia(r, k, parentID)
	if err != nil {
		return nil, err
	}
	o["_balancer"] = parent["_balancer"]
	return parent, checkMutable(r, parent.text("_balancer"))
}

// provision stores o as pending, and makes everything above it busy until the change is done.
func provision(r *request, k kind, o object, status string) object {
	var marked []object
	mark := func(k kind, id, status string) {
		r.patch(k, id, object{"provisioning_status": status})
		marked = append(marked, object{"kind": string(k), "id": id})
	}
	r.put(k, o)
	poolID := o.text("_pool")
	if k == pools {
		poolID = o.id()
	} else if poolID != "" {
		mark(pools, poolID, pendingUpdate)
	}
	for _, listener := range r.where(listeners, "default_pool_id", poolID) {
		mark(listeners, listener.id(), pendingUpdate)
	}
	if k != balancers {
		mark(balancers, o.text("_balancer"), pendingUpdate)
	}
	mark(k, o.id(), status)
	r.later(stepProvision, o.text("_balancer"), object{"marked": marked})
	return r.get(k, o.id())
}

func finishProvisioning(r *request, transition object) {
	for _, marked := range transition.children("marked") {
		k := kind(marked.text("kind"))
		o := r.get(k, marked.id())
		if o["provisioning_status"] == pendingDelete {
			purge(r, k, o)
			continue
		}
		changes := object{"provisioning_status": "ACTIVE", "updated_at": r.now.Format(octaviaTime)}
		if k == monitors {
			changes["operating_status"] = "ONLINE"
		}
		r.patch(k, o.id(), changes)
	}
}

// purge deletes an object and what cannot outlive it. A pool outlives its listener.
func purge(r *request, k kind, o object) {
	switch k {
	case balancers:
		for _, child := range []kind{members, monitors, pools, listeners} {
			r.dropWhere(child, "_balancer", o.id())
		}
		if o.flag("_made_port") {
			destroyPort(r, o.text("vip_port_id"))
		}
	case pools:
		r.dropWhere(members, "_pool", o.id())
		r.dropWhere(monitors, "_pool", o.id())
		for _, listener := range r.where(listeners, "default_pool_id", o.id()) {
			r.patch(listeners, listener.id(), object{"default_pool_id": nil})
		}
	}
	r.drop(k, o.id())
}

// references is how Octavia's objects point at each other.
func references(objects ...object) []object {
	return each(objects, func(o object) object { return o.only("id") })
}
