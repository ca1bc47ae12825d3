package sandbox

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

func listServers(detailed bool) handler {
	return func(r *request) (reply, error) {
		query := r.http.URL.Query()
		var tests []func(object) bool
		for _, name := range slices.Sorted(maps.Keys(query)) {
			test, err := serverFilter(r, name, query[name])
			if err != nil {
				return reply{}, err
			}
			if test != nil {
				tests = append(tests, test)
			}
		}
		passes := func(server object) bool {
			return !slices.ContainsFunc(tests, func(test func(object) bool) bool { return !test(server) })
		}
		newestFirst := r.where(servers, "project_id", r.account.projectID)
		slices.Reverse(newestFirst)
		return r.novaList("servers", newestFirst, passes, func(server object) object {
			if detailed {
				shown := showServer(r, server, true)
				if strings.HasPrefix(server.child("fault").text("message"), "No valid host") {
					delete(shown, "fault") // Nova's list misses the fault of a server that never reached a cell
				}
				return shown
			}
			return object{"id": server.id(), "name": server["name"], "links": r.novaLinks("/servers/" + server.id())}
		})
	}
}

// serverFilter returns no test for a parameter that Nova drops without a word.
func serverFilter(r *request, name string, values []string) (func(object) bool, error) {
	last := values[len(values)-1]
	switch name {
	case "name":
		pattern, err := regexp.Compile("(?i)" + last) // the database ignores case
		if err != nil {
			return nil, badRequest("Invalid input for query parameters name. Value: %s. '%[1]s' is not a 'regex'", last)
		}
		return func(server object) bool { return pattern.MatchString(server.text("name")) }, nil
	case "status":
		return func(server object) bool { return slices.Contains(each(values, strings.ToUpper), statusOf(server)) }, nil
	case "image":
		return func(server object) bool { return server["image"] == last }, nil
	case "flavor":
		return func(server object) bool { return server.child("flavor").id() == last }, nil
	case "tags", "tags-any", "not-tags", "not-tags-any":
		if r.microversion >= 26 {
			return tagFilter(name, values), nil
		}
	case "all_tenants":
		if wanted, _ := boolean(last); wanted != false {
			return nil, novaPolicy("servers:detail:get_all_tenants")
		}
	case "changes-since", "changes-before", "ip", "ip6", "reservation_id", "sort_key", "sort_dir", "locked":
		return nil, notSimulated("the query parameter '" + name + "'")
	case "availability_zone", "key_name", "config_drive", "created_at", "launched_at", "terminated_at",
		"power_state", "task_state", "vm_state", "progress", "user_id", "hostname":
		if r.microversion >= 83 {
			return nil, notSimulated("the query parameter '" + name + "'")
		}
	case "limit", "marker", "deleted", "project_id", "tenant_id", "uuid", "host", "description":
	default:
		if r.microversion >= 75 {
			return nil, badRequest("Invalid input for query parameters. Additional properties are not allowed ('%s' was unexpected)", name)
		}
	}
	return nil, nil
}

func statusOf(server object) string {
	busy := map[string]string{taskResize: "RESIZE", taskRevert: "REVERT_RESIZE", taskRebuild: "REBUILD", taskReboot: "REBOOT"}
	atRest := map[string]string{"building": "BUILD", "active": "ACTIVE", "stopped": "SHUTOFF", "suspended": "SUSPENDED", "resized": "VERIFY_RESIZE", "error": "ERROR"}
	return cmp.Or(busy[server.text("task_state")], atRest[server.text("vm_state")])
}

// showServer leaves out the extended attributes where Nova does, in the reply to an update or a rebuild.
func showServer(r *request, server object, extended bool) object {
	status, flavor, attached := statusOf(server), server.child("flavor"), portsOf(r, server)
	shown := server.only("id", "name", "metadata", "created", "updated", "accessIPv4", "accessIPv6", "OS-DCF:diskConfig").with(object{
		"status":    status,
		"tenant_id": r.account.projectID,
		"user_id":   r.account.userID,
		"hostId":    "",
		"image":     object{"id": server["image"], "links": []object{r.bookmark("/images/" + server.text("image"))}},
		"flavor":    object{"id": flavor.id(), "links": []object{r.bookmark("/flavors/" + flavor.id())}},
		"addresses": addressesOf(r, attached, extended),
		"links":     r.novaLinks("/servers/" + server.id()),
	})
	if server.text("image") == "" {
		shown["image"] = ""
	}
	if server.has("launched_at") {
		shown["hostId"] = fmt.Sprintf("%x", sha256.Sum224([]byte(r.account.projectID+server.text("availability_zone"))))
	}
	switch status {
	case "ERROR":
		shown["fault"] = server["fault"]
	case "ACTIVE", "BUILD", "REBUILD", "RESIZE", "VERIFY_RESIZE":
		shown["progress"] = 0
	}
	if r.microversion >= 47 {
		shown["flavor"] = flavor.only("vcpus", "ram", "disk").with(object{"original_name": flavor["name"], "ephemeral": 0, "swap": 0, "extra_specs": object{}})
	}
	for _, added := range []struct {
		since int
		key   string
		value any
	}{
		{9, "locked", false},
		{19, "description", server["description"]},
		{26, "tags", server["tags"]},
		{63, "trusted_image_certificates", nil},
		{71, "server_groups", groupsOf(r, server)},
		{73, "locked_reason", nil},
		{90, "OS-EXT-SRV-ATTR:hostname", server["hostname"]},
	} {
		if r.microversion >= added.since {
			shown[added.key] = added.value
		}
	}
	if extended {
		maps.Copy(shown, extendedAttributes(r, server, attached))
	}
	return shown
}

func extendedAttributes(r *request, server object, attached []object) object {
	shown := object{
		"key_name":                             server["key_name"],
		"config_drive":                         "",
		"OS-EXT-AZ:availability_zone":          server["availability_zone"],
		"OS-EXT-STS:vm_state":                  server["vm_state"],
		"OS-EXT-STS:task_state":                server["task_state"],
		"OS-EXT-STS:power_state":               map[string]int{"active": 1, "resized": 1, "stopped": 4, "suspended": 7}[server.text("vm_state")],
		"OS-SRV-USG:launched_at":               server["launched_at"],
		"OS-SRV-USG:terminated_at":             nil,
		"os-extended-volumes:volumes_attached": volumesAttached(r, server),
	}
	if server.flag("config_drive") {
		shown["config_drive"] = "True"
	}
	// Nova repeats a group for each port that has it.
	var names []object
	for _, port := range attached {
		for _, id := range port.texts("security_groups") {
			names = append(names, r.get(groups, id).only("name"))
		}
	}
	if len(names) > 0 {
		shown["security_groups"] = names
	}
	return shown
}

// addressesOf lists the addresses of ports by the name of their network.
func addressesOf(r *request, attached []object, extended bool) map[string][]object {
	addresses := map[string][]object{}
	for _, port := range attached {
		network := r.get(networks, port.text("network_id")).text("name")
		add := func(address, use string) {
			entry := object{"version": versionOf(address), "addr": address}
			if extended {
				entry["OS-EXT-IPS:type"], entry["OS-EXT-IPS-MAC:mac_addr"] = use, port["mac_address"]
			}
			addresses[network] = append(addresses[network], entry)
		}
		for _, address := range port.texts("fixed_ips.ip_address") {
			add(address, "fixed")
			if floating := lookup(r.where(floatingIPs, "port_id", port.id()), "fixed_ip_address", address); floating != nil {
				add(floating.text("floating_ip_address"), "floating")
			}
		}
	}
	return addresses
}
