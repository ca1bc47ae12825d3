package sandbox

import (
	"strconv"
	"strings"
)

const maxMetadataItems = 128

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
