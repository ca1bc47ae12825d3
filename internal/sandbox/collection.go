package sandbox

import (
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// A collection declares one kind of object of Neutron or Octavia. Every hook is
// optional, and one that fails undoes the whole request.
type collection struct {
	kind    kind
	fields  fields
	filters map[string]string // list filters that look at another path than their name; "" refuses one

	// create checks and completes o, which is stored afterwards.
	create func(r *request, o object) error
	// update checks and completes o, which is old with the given changes on top.
	update func(r *request, old, given, o object) error
	// remove refuses the deletion or deals with what depends on o.
	remove func(r *request, o object) error
	// view adds to shown what is derived from other objects.
	view func(r *request, o, shown object)

	missing func(id string) error
}

func (r *request) owns(o object) bool { return o.text("project_id") == r.account.projectID }

func (r *request) sees(o object) bool { return r.owns(o) || o.flag("router:external") }

// own returns an object of the caller's project, or nil.
func (r *request) own(k kind, id string) object {
	if o := r.get(k, id); r.owns(o) {
		return o
	}
	return nil
}

// find returns an object that the caller may see, or its service's 404.
func (r *request) find(k kind, id string) (object, error) {
	if o := r.get(k, id); r.sees(o) {
		return o, nil
	}
	return nil, r.collections[k].missing(id)
}

// draft is a new object of the caller's, before its collection has seen it.
func (r *request) draft(k kind, given object) object {
	return r.collections[k].fields.initial().with(given).with(object{
		"id":         r.newID(),
		"project_id": r.account.projectID,
		"tenant_id":  r.account.projectID,
	})
}

// foreign reports whether a body names a project other than the caller's.
func (r *request) foreign(given object) bool {
	return slices.ContainsFunc(append(given.texts("project_id"), given.texts("tenant_id")...),
		func(id string) bool { return id != r.account.projectID })
}

func (r *request) used(k kind) int { return r.count(k, "project_id", r.account.projectID) }

func (r *request) atQuota(k kind) bool { return r.account.exceeds(string(k), r.used(k)+1) }

// show returns o as a client sees it, narrowed to the fields that it asked for.
func (r *request) show(k kind, o object) object {
	shown := o.public()
	if view := r.collections[k].view; view != nil {
		view(r, o, shown)
	}
	if wanted := r.http.URL.Query()["fields"]; len(wanted) > 0 {
		return shown.only(wanted...)
	}
	return shown
}

// listReply filters and pages objects. unknownFilter and badMarker are the
// service's own refusals; pageSize 0 means no limit.
func (r *request) listReply(c *collection, objects []object, pageSize int, unknownFilter, badMarker func(string) error) (reply, error) {
	query := r.http.URL.Query()
	objects, found := afterMarker(objects, query)
	if !found {
		return reply{}, badMarker(query.Get("marker"))
	}
	for _, name := range slices.Sorted(maps.Keys(query)) {
		switch {
		case name == "limit" || name == "marker" || name == "fields":
		case slices.Contains([]string{"sort", "sort_key", "sort_dir", "page_reverse", "changed_since"}, name):
			return reply{}, notSimulated("the query parameter '" + name + "'")
		default:
			test := c.filter(name, query[name])
			if test == nil {
				return reply{}, unknownFilter(name)
			}
			objects = keep(objects, test)
		}
	}
	objects, links, err := r.page(objects, pageSize)
	if err != nil {
		return reply{}, err
	}
	body := object{c.kind.plural(): each(objects, func(o object) object { return r.show(c.kind, o) })}
	if len(links) > 0 || pageSize > 0 {
		body[c.kind.plural()+"_links"] = links
	}
	return replyOK(body)
}

// filter returns the test for a query parameter, or nil. A repeated one means "or".
func (c *collection) filter(name string, wanted []string) func(object) bool {
	if test := tagFilter(name, wanted); test != nil {
		return test
	}
	if name == "fixed_ips" && c.kind == ports {
		return fixedIPFilter(wanted)
	}
	path, known := c.filters[name]
	if _, declared := c.fields[name]; declared && !known {
		path = name
	}
	if path == "" {
		return nil
	}
	return func(o object) bool {
		if b, isFlag := o[path].(bool); isFlag {
			return slices.ContainsFunc(wanted, func(w string) bool { return strings.EqualFold(w, strconv.FormatBool(b)) })
		}
		return overlap(o.texts(path), wanted)
	}
}

// tagFilter returns the test for one of the four tag filters, or nil.
func tagFilter(name string, values []string) func(object) bool {
	wanted := strings.Split(strings.Join(values, ","), ",")
	hasAny := func(o object) bool { return overlap(o.texts("tags"), wanted) }
	hasAll := func(o object) bool {
		return !slices.ContainsFunc(wanted, func(tag string) bool { return !slices.Contains(o.texts("tags"), tag) })
	}
	switch name {
	case "tags":
		return hasAll
	case "tags-any":
		return hasAny
	case "not-tags":
		return func(o object) bool { return !hasAll(o) }
	case "not-tags-any":
		return func(o object) bool { return !hasAny(o) }
	}
	return nil
}

func overlap(a, b []string) bool {
	return slices.ContainsFunc(a, func(s string) bool { return slices.Contains(b, s) })
}

// afterMarker drops the objects up to the query's marker, if it has one.
func afterMarker(objects []object, query url.Values) (rest []object, found bool) {
	marker := query.Get("marker")
	if marker == "" {
		return objects, true
	}
	i := slices.IndexFunc(objects, func(o object) bool { return o.id() == marker })
	return objects[i+1:], i >= 0
}

// page cuts objects to the query's limit. Like the real services it links to a
// next page whenever this one is full, so the last page may be empty.
func (r *request) page(objects []object, pageSize int) (page, links []object, err error) {
	query := r.http.URL.Query()
	limit := pageSize
	if query.Has("limit") {
		asked, err := strconv.Atoi(query.Get("limit"))
		if err != nil || asked < 0 {
			return nil, nil, refuse(http.StatusBadRequest, "BadRequest", "Limit must be an integer 0 or greater and not '%s'.", query.Get("limit"))
		}
		if asked > 0 && (pageSize == 0 || asked < pageSize) {
			limit = asked
		}
	}
	if limit == 0 || len(objects) < limit {
		return objects, []object{}, nil
	}
	query.Set("marker", objects[limit-1].id())
	return objects[:limit], []object{link("next", r.origin()+r.http.URL.EscapedPath()+"?"+query.Encode())}, nil
}
