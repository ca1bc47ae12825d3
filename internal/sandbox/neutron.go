package sandbox

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// neutronFields are common to all of Neutron's objects.
var neutronFields = fields{
	"id":              readOnly(absent),
	"project_id":      fixed(shortText, absent),
	"tenant_id":       fixed(shortText, absent),
	"description":     mutable(shortText, ""),
	"tags":            readOnly(none),
	"revision_number": readOnly(1),
	"created_at":      readOnly(absent),
	"updated_at":      readOnly(absent),
}

var neutronExtensions = []string{
	"allowed-address-pairs", "binding", "dvr", "empty-string-filtering", "ext-gw-mode", "external-net",
	"extra_dhcp_opt", "extraroute", "filter-validation", "fip-port-details", "ip-substring-filtering", "l3-ha",
	"net-mtu", "net-mtu-writable", "network_availability_zone", "pagination", "port-security",
	"port-security-groups-filtering", "project-id", "quota_details", "quotas", "revision-if-match",
	"router", "router_availability_zone", "security-group",
	"security-groups-normalized-cidr", "standard-attr-description", "standard-attr-revisions",
	"standard-attr-tag", "standard-attr-timestamp", "stateful-security-group",
}

func (c *Cloud) serveNeutron() {
	s := &service{root: "/network", misfit: neutronMisfit, errorBody: func(f *fault) object {
		return object{"NeutronError": object{"type": f.class, "message": f.message, "detail": ""}}
	}}
	c.handleDocument(s, "", http.StatusOK, func(r *request) object {
		return object{"versions": []object{{"id": "v2.0", "status": "CURRENT", "links": []object{link("self", r.origin()+"/network/v2.0/")}}}}
	})
	all := []*collection{&networkType, &subnetType, &portType, &routerType, &groupType, &ruleType, &floatingIPType}
	for _, t := range all {
		c.collections[t.kind] = t
		api, path := neutronAPI{t}, "/v2.0/"+strings.ReplaceAll(t.kind.plural(), "_", "-")
		c.handle(s, http.MethodGet, path, api.list)
		c.handle(s, http.MethodPost, path, api.post)
		c.handle(s, http.MethodGet, path+"/{id}", api.get)
		c.handle(s, http.MethodPut, path+"/{id}", api.put)
		c.handle(s, http.MethodDelete, path+"/{id}", api.delete)
		if t.kind != rules {
			c.handleTags(s, path+"/{id}", api.tagged)
		}
	}
	c.handle(s, http.MethodPut, "/v2.0/routers/{id}/add_router_interface", addRouterInterface)
	c.handle(s, http.MethodPut, "/v2.0/routers/{id}/remove_router_interface", removeRouterInterface)
	c.handle(s, http.MethodGet, "/v2.0/extensions", func(*request) (reply, error) {
		return replyOK(object{"extensions": each(neutronExtensions, describeExtension)})
	})
	c.handle(s, http.MethodGet, "/v2.0/extensions/{alias}", func(r *request) (reply, error) {
		alias := r.http.PathValue("alias")
		if !slices.Contains(neutronExtensions, alias) {
			return reply{}, notFound("Extension with alias %s does not exist", alias)
		}
		return replyOK(object{"extension": describeExtension(alias)})
	})
	c.handle(s, http.MethodGet, "/v2.0/quotas/{project}", neutronQuotas(all, false))
	c.handle(s, http.MethodGet, "/v2.0/quotas/{project}/details", neutronQuotas(all, true))
	// Gophercloud asks for this one with a suffix.
	c.handle(s, http.MethodGet, "/v2.0/quotas/{project}/details.json", neutronQuotas(all, true))
	c.handleRest(s)
}

func describeExtension(alias string) object {
	return object{"alias": alias, "name": alias, "description": "", "updated": "2022-10-05T00:00:00-00:00", "links": none}
}

func neutronQuotas(all []*collection, detailed bool) handler {
	return func(r *request) (reply, error) {
		if r.http.PathValue("project") != r.account.projectID {
			return reply{}, disallowed("get_quota")
		}
		quotas := object{}
		for _, c := range all {
			name := string(c.kind)
			quotas[name] = r.account.quota(name)
			if detailed {
				quotas[name] = object{"limit": quotas[name], "used": r.used(c.kind), "reserved": 0}
			}
		}
		return replyOK(object{"quota": quotas})
	}
}

// insert makes a Neutron object from fields that are known to be well formed.
func (r *request) insert(k kind, given object) (object, error) {
	if r.atQuota(k) {
		return nil, clash("OverQuota", "Quota exceeded for resources: ['%s'].", k)
	}
	o := r.draft(k, given)
	o["created_at"], o["updated_at"] = r.timestamp(), r.timestamp()
	if create := r.collections[k].create; create != nil {
		if err := create(r, o); err != nil {
			return nil, err
		}
	}
	return r.put(k, o), nil
}

// revise changes a Neutron object and counts the revision.
func (r *request) revise(k kind, id string, changes object) object {
	return r.patch(k, id, changes.with(object{
		"revision_number": r.get(k, id).number("revision_number") + 1,
		"updated_at":      r.timestamp(),
	}))
}

// neutronAPI serves the verbs that all of Neutron's collections share.
type neutronAPI struct{ *collection }

func (api neutronAPI) list(r *request) (reply, error) {
	return r.listReply(api.collection, keep(r.all(api.kind), r.sees), 0, func(name string) error {
		return badRequest("['%s'] is invalid attribute for filtering", name)
	}, api.missing)
}

func (api neutronAPI) get(r *request) (reply, error) {
	o, err := r.find(api.kind, r.http.PathValue("id"))
	if err != nil {
		return reply{}, err
	}
	return replyOK(object{string(api.kind): r.show(api.kind, o)})
}

func (api neutronAPI) post(r *request) (reply, error) {
	one, many := string(api.kind), api.kind.plural()
	bodies, bulk := r.body[many].([]any)
	if !bulk {
		bodies = []any{r.body[one]}
	}
	if len(bodies) == 0 {
		return reply{}, badRequest("Resources required")
	}
	var made []object
	for _, body := range bodies {
		if wrapped := objectOf(body); bulk && wrapped.has(one) {
			body = wrapped[one]
		}
		given, err := r.parseValue(one, body, api.fields, onCreate)
		if err != nil {
			return reply{}, err
		}
		if r.foreign(given) {
			return reply{}, badRequest("Specifying 'project_id' or 'tenant_id' other than the authenticated project in request requires admin or advsvc privileges")
		}
		o, err := r.insert(api.kind, given)
		if err != nil {
			return reply{}, err
		}
		made = append(made, r.show(api.kind, o))
	}
	if bulk {
		return reply{http.StatusCreated, object{many: made}}, nil
	}
	return reply{http.StatusCreated, object{one: made[0]}}, nil
}

// writable finds the object of a request that would change it.
func (api neutronAPI) writable(r *request, action string) (object, error) {
	o, err := r.find(api.kind, r.http.PathValue("id"))
	if err != nil {
		return nil, err
	}
	if !r.owns(o) {
		return nil, disallowed(action + "_" + string(api.kind))
	}
	if wanted, conditional := strings.CutPrefix(r.http.Header.Get("If-Match"), "revision_number="); conditional {
		revision, err := strconv.Atoi(wanted)
		if err != nil {
			return nil, rejected("BadRequest", "Revision number etag must be in the format of revision_number=<int>")
		}
		if current := o.number("revision_number"); revision != current {
			return nil, refuse(http.StatusPreconditionFailed, "RevisionNumberConstraintFailed",
				"Constrained to %d, but current revision is %d", revision, current)
		}
	}
	return o, nil
}

func (api neutronAPI) put(r *request) (reply, error) {
	given, err := r.parse(string(api.kind), api.fields, onUpdate)
	if err != nil {
		return reply{}, err
	}
	old, err := api.writable(r, "update")
	if err != nil {
		return reply{}, err
	}
	o := old.with(given)
	if api.update != nil {
		if err := api.update(r, old, given, o); err != nil {
			return reply{}, err
		}
	}
	return replyOK(object{string(api.kind): r.show(api.kind, r.revise(api.kind, o.id(), o))})
}

func (api neutronAPI) delete(r *request) (reply, error) {
	o, err := api.writable(r, "delete")
	if err != nil {
		return reply{}, err
	}
	if api.remove != nil {
		if err := api.remove(r, o); err != nil {
			return reply{}, err
		}
	}
	r.drop(api.kind, o.id())
	return reply{status: http.StatusNoContent}, nil
}

func (api neutronAPI) tagged(r *request) (taggable, error) {
	o, err := r.find(api.kind, r.http.PathValue("id"))
	return taggable{
		tags:    o.texts("tags"),
		check:   set(text(1, 255)),
		readded: http.StatusCreated,
		missing: missingAs("TagNotFound", "Tag %s could not be found."),
		save: func(tags []string) error {
			if _, err := api.writable(r, "update"); err != nil {
				return err
			}
			r.revise(api.kind, o.id(), object{"tags": tags})
			return nil
		},
	}, err
}

func neutronMisfit(m misfit) error {
	switch m.problem {
	case missingBody:
		return badRequest("Unable to find '%s' in request body", m.parent)
	case unknownField:
		return badRequest("Unrecognized attribute(s) '%s'", m.field)
	case missingField:
		return badRequest("Failed to parse request. Required attribute '%s' not specified", m.field)
	case invalidValue:
		return badRequest("Invalid input for %s. Reason: %v.", m.field, m.reason)
	case adminField:
		return disallowedField(m.verb, kind(m.parent), m.field)
	}
	if m.verb == onCreate {
		return badRequest("Attribute '%s' not allowed in POST", m.field)
	}
	return badRequest("Cannot update read-only attribute %s", m.field)
}

func disallowed(rule string) error {
	return refuse(http.StatusForbidden, "PolicyNotAuthorized", "rule:%s is disallowed by policy", rule)
}

func disallowedField(v verb, k kind, name string) error {
	rule := map[verb]string{onCreate: "create_", onUpdate: "update_"}[v] + string(k)
	return refuse(http.StatusForbidden, "PolicyNotAuthorized", "(rule:%s and rule:%[1]s:%s) is disallowed by policy", rule, name)
}

// rejected is a 400 of one of Neutron's exception classes.
func rejected(class, format string, args ...any) error {
	return refuse(http.StatusBadRequest, class, format, args...)
}

// clash is a 409 of one of Neutron's exception classes.
func clash(class, format string, args ...any) error {
	return refuse(http.StatusConflict, class, format, args...)
}

func invalidInput(format string, args ...any) error {
	return rejected("InvalidInput", "Invalid input for operation: "+format+".", args...)
}

func missingAs(class, format string) func(id string) error {
	return func(id string) error { return refuse(http.StatusNotFound, class, format, id) }
}
