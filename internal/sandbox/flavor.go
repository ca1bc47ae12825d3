package sandbox

import (
	"slices"
	"strconv"
	"strings"
)

const maxMetadataItems = 128

// allFlavors sorts by id, as Nova does.
func allFlavors(r *request) []object {
	all := slices.Concat(flavors, r.all(addedFlavors))
	slices.SortFunc(all, func(a, b object) int { return strings.Compare(a.id(), b.id()) })
	return all
}

func listFlavors(detailed bool) handler {
	return func(r *request) (reply, error) {
		query := r.http.URL.Query()
		least := map[string]int{}
		for parameter, key := range map[string]string{"minRam": "ram", "minDisk": "disk"} {
			var err error
			if least[key], err = strconv.Atoi(query.Get(parameter)); err != nil && query.Has(parameter) {
				return reply{}, badRequest("Invalid %s filter [%s]", parameter, query.Get(parameter))
			}
		}
		if query.Has("sort_key") || query.Has("sort_dir") {
			return reply{}, notSimulated("sorting")
		}
		largeEnough := func(f object) bool { return f.number("ram") >= least["ram"] && f.number("disk") >= least["disk"] }
		return r.novaList("flavors", allFlavors(r), largeEnough, func(flavor object) object {
			if detailed {
				return showFlavor(r, flavor)
			}
			return showFlavor(r, flavor).only("id", "name", "links", "description")
		})
	}
}

func withFlavor(h func(r *request, flavor object) (reply, error)) handler {
	return func(r *request) (reply, error) {
		flavor := lookup(allFlavors(r), "id", r.http.PathValue("id"))
		if flavor == nil {
			return reply{}, notFound("Flavor %s could not be found.", r.http.PathValue("id"))
		}
		return h(r, flavor)
	}
}

func getFlavor(r *request, flavor object) (reply, error) {
	return replyOK(object{"flavor": showFlavor(r, flavor)})
}

func getExtraSpecs(*request, object) (reply, error) { return replyOK(object{"extra_specs": object{}}) }

func showFlavor(r *request, flavor object) object {
	shown := flavor.with(object{
		"swap": "", "rxtx_factor": 1, "OS-FLV-EXT-DATA:ephemeral": 0, "OS-FLV-DISABLED:disabled": false,
		"os-flavor-access:is_public": true, "links": r.novaLinks("/flavors/" + flavor.id()),
	})
	if r.microversion >= 55 {
		shown["description"] = nil
	}
	if r.microversion >= 61 {
		shown["extra_specs"] = object{}
	}
	if r.microversion >= 75 {
		shown["swap"] = 0
	}
	return shown
}

// flavorByRef reads a flavorRef, which is an id or a URL that ends in one.
func flavorByRef(r *request, ref string) (object, error) {
	id := ref[strings.LastIndex(ref, "/")+1:]
	if flavor := lookup(allFlavors(r), "id", id); flavor != nil {
		return flavor, nil
	}
	return nil, badRequest("Flavor %s could not be found.", id)
}

// footprint is what a server of a flavor takes from each compute quota.
func footprint(flavor object) map[string]int {
	return map[string]int{"instances": 1, "cores": flavor.number("vcpus"), "ram": flavor.number("ram")}
}

func computeUsage(r *request) map[string]int {
	used := map[string]int{"server_groups": r.count(serverGroups, "project_id", r.account.projectID)}
	for _, server := range r.where(servers, "project_id", r.account.projectID) {
		for name, amount := range footprint(server.child("flavor")) {
			used[name] += amount
		}
	}
	return used
}

// checkComputeQuota refuses a server of flavor wanted in place of one of flavor
// current, which is nil for a new server.
func checkComputeQuota(r *request, current, wanted object) error {
	if len(r.account.quotas) == 0 {
		return nil
	}
	used, more := computeUsage(r), footprint(wanted)
	if current != nil {
		for name, amount := range footprint(current) {
			more[name] -= amount
		}
	}
	over := keep([]string{"cores", "instances", "ram"}, func(name string) bool {
		return more[name] > 0 && r.account.exceeds(name, used[name]+more[name])
	})
	if len(over) == 0 {
		return nil
	}
	figures := func(amounts map[string]int) string {
		return strings.Join(each(over, func(name string) string { return strconv.Itoa(amounts[name]) }), ", ")
	}
	return forbidden("Quota exceeded for %s: Requested %s, but already used %s of %s %[1]s",
		strings.Join(over, ", "), figures(more), figures(used), figures(r.account.quotas))
}

func getLimits(r *request) (reply, error) {
	used, quota := computeUsage(r), r.account.quota
	return replyOK(object{"limits": object{"rate": none, "absolute": object{
		"maxTotalInstances": quota("instances"), "totalInstancesUsed": used["instances"],
		"maxTotalCores": quota("cores"), "totalCoresUsed": used["cores"],
		"maxTotalRAMSize": quota("ram"), "totalRAMUsed": used["ram"],
		"maxServerGroups": -1, "maxServerGroupMembers": -1, "totalServerGroupsUsed": used["server_groups"],
		"maxTotalKeypairs": -1, "maxServerMeta": maxMetadataItems,
	}}})
}

func getQuotaSet(detailed bool) handler {
	return func(r *request) (reply, error) {
		if r.http.PathValue("project") != r.account.projectID {
			return reply{}, novaPolicy("os-quota-sets:show")
		}
		used, quotas := computeUsage(r), object{"metadata_items": maxMetadataItems}
		for _, name := range []string{"instances", "cores", "ram", "key_pairs", "server_groups", "server_group_members"} {
			quotas[name] = r.account.quota(name)
		}
		if detailed {
			for name, limit := range quotas {
				quotas[name] = object{"limit": limit, "in_use": used[name], "reserved": 0}
			}
		}
		return replyOK(object{"quota_set": quotas.with(object{"id": r.account.projectID})})
	}
}
