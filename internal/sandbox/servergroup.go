package sandbox

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
)

const (
	antiAffinity = "anti-affinity"
	affinity     = "affinity"
	perHost      = "max_server_per_host"
)

func serverGroupFields(microversion int) fields {
	policy := oneOf(antiAffinity, affinity)
	if microversion >= 15 {
		policy = oneOf(antiAffinity, affinity, "soft-"+antiAffinity, "soft-"+affinity)
	}
	return fields{
		"name":     required(serverName),
		"policies": required(list(policy)).until(63),
		"policy":   required(policy).since(64),
		"rules":    optional(record(fields{perHost: optional(integer(1, 1<<31-1))})).since(64),
	}
}

func createServerGroup(r *request) (reply, error) {
	given, err := r.parse("server_group", serverGroupFields(r.microversion), onCreate)
	if err != nil {
		return reply{}, err
	}
	policies, rules := append(given.texts("policies"), given.texts("policy")...), given.child("rules")
	switch {
	case len(policies) != 1:
		return reply{}, badRequest("Invalid input for field/attribute policies. It must hold exactly one item.")
	case len(rules) > 0 && policies[0] != antiAffinity:
		return reply{}, badRequest("Only anti-affinity policy supports rules.")
	}
	group := r.put(serverGroups, object{
		"id": r.newID(), "name": given["name"], "policy": policies[0], "rules": rules.with(nil),
		"project_id": r.account.projectID, "user_id": r.account.userID,
	})
	return replyOK(object{"server_group": showServerGroup(r, group)})
}

func showServerGroup(r *request, group object) object {
	shown := group.only("id", "name").with(object{"members": each(r.where(servers, "server_group", group.id()), object.id)})
	if r.microversion >= 13 {
		shown = shown.with(group.only("project_id", "user_id"))
	}
	if r.microversion >= 64 {
		return shown.with(group.only("policy", "rules"))
	}
	return shown.with(object{"policies": group.texts("policy"), "metadata": object{}})
}

// listServerGroups pages by offset, and gives no link to the next page.
func listServerGroups(r *request) (reply, error) {
	query, asked := r.http.URL.Query(), map[string]int{}
	for _, name := range []string{"offset", "limit"} {
		var err error
		if asked[name], err = strconv.Atoi(cmp.Or(query.Get(name), "0")); err != nil || asked[name] < 0 {
			return reply{}, badRequest("Invalid input for query parameters %s. It must be a non-negative integer.", name)
		}
	}
	page := r.where(serverGroups, "project_id", r.account.projectID)
	page = page[min(asked["offset"], len(page)):]
	page = page[:min(cmp.Or(asked["limit"], novaPageSize), novaPageSize, len(page))]
	return replyOK(object{"server_groups": each(page, func(group object) object { return showServerGroup(r, group) })})
}

func withServerGroup(h func(r *request, group object) (reply, error)) handler {
	return func(r *request) (reply, error) {
		group := r.own(serverGroups, r.http.PathValue("id"))
		if group == nil {
			return reply{}, notFound("Instance group %s could not be found.", r.http.PathValue("id"))
		}
		return h(r, group)
	}
}

func getServerGroup(r *request, group object) (reply, error) {
	return replyOK(object{"server_group": showServerGroup(r, group)})
}

// deleteServerGroup is allowed while the group has members.
func deleteServerGroup(r *request, group object) (reply, error) {
	r.drop(serverGroups, group.id())
	return reply{status: http.StatusNoContent}, nil
}

// hintedGroup returns the id of the group that a new server is to join, or "".
func hintedGroup(r *request) (string, error) {
	hints := r.body.child("OS-SCH-HNT:scheduler_hints").with(r.body.child("os:scheduler_hints"))
	if len(without(hints.keys(), "group")) > 0 {
		return "", notSimulated("scheduler hints other than group")
	}
	given, err := r.parseValue("os:scheduler_hints", hints, fields{"group": optional(identifier)}, onCreate)
	if given.has("group") && r.own(serverGroups, given.text("group")) == nil {
		return "", badRequest("Instance group %s could not be found.", given["group"])
	}
	return given.text("group"), err
}

// groupsOf lists the one group that a server can be in.
func groupsOf(r *request, server object) []string {
	return keep(server.texts("server_group"), func(id string) bool { return r.get(serverGroups, id) != nil })
}

// schedule returns the zone for a server, or "" if no host will have it. A zone has one host.
func schedule(r *request, server object) string {
	group, peers := r.get(serverGroups, server.text("server_group")), map[string]int{}
	if group != nil {
		for _, peer := range r.where(servers, "server_group", group.id()) {
			if peer.has("launched_at") {
				peers[peer.text("availability_zone")]++
			}
		}
	}
	policy, asked := group.text("policy"), server.text("availability_zone")
	fitting := keep(zones, func(zone string) bool {
		switch {
		case zone == fullZone || asked != "" && zone != asked:
			return false
		case policy == antiAffinity:
			return peers[zone] < max(1, group.child("rules").number(perHost))
		default:
			return policy != affinity || len(peers) == 0 || peers[zone] > 0
		}
	})
	if len(fitting) == 0 {
		return ""
	}
	aversion := map[string]int{"soft-" + antiAffinity: 1, "soft-" + affinity: -1}[policy]
	return slices.MinFunc(fitting, func(a, b string) int {
		return cmp.Or(aversion*(peers[a]-peers[b]), r.count(servers, "availability_zone", a)-r.count(servers, "availability_zone", b))
	})
}
