package sandbox_test

import (
	"path/filepath"
	"testing"

	"anneal/internal/sandbox"
)

const serverGroups = nova + "/os-server-groups"

func (c *client) makeGroup(fields string) answer {
	c.t.Helper()
	a := c.want(200, "POST", serverGroups, `{"server_group": {"name": "g", `+fields+`}}`)
	c.ids["group"] = a.at("server_group.id")
	return a
}

// join boots a server in the group, and returns its zone, or its fault.
func (c *client) join(fields string) string {
	c.t.Helper()
	c.ids["server"] = c.want(202, "POST", nova+"/servers", `{"server": {`+tinyServer+fields+`}, "os:scheduler_hints": {"group": "$group"}}`).at("server.id")
	if a := c.get(theServer); a.at("server.status") == "ERROR" {
		return a.at("server.fault.message")
	}
	return c.get(theServer).at("server.OS-EXT-AZ:availability_zone")
}

func TestServerGroupsFollowTheMicroversion(t *testing.T) {
	c := demo(t)
	refused := func(version, fields, words string) {
		t.Helper()
		c.microversion(version).want(400, "POST", serverGroups, `{"server_group": {"name": "g", `+fields+`}}`).says(words)
	}
	refused("2.14", `"policies": ["soft-anti-affinity"]`, "soft-anti-affinity")
	refused("2.15", `"policies": ["affinity", "anti-affinity"]`, "exactly one")
	refused("2.63", `"policy": "affinity"`, "'policy' was unexpected")
	refused("2.64", `"policies": ["affinity"]`, "'policies' was unexpected")
	refused("2.64", `"policy": "affinity", "rules": {"max_server_per_host": 2}`, "Only anti-affinity")

	c.makeGroup(`"policies": ["affinity"]`).has("server_group.metadata", "{}").has("server_group.project_id", "(absent)")
	c.microversion("2.15").makeGroup(`"policies": ["soft-anti-affinity"]`).has("server_group.project_id", "$project")
	c.join("")
	c.microversion("2.64").get(serverGroups+"/$group").
		has("server_group.policy", "soft-anti-affinity").has("server_group.rules", "{}").has("server_group.members", `["$server"]`)
	c.get(serverGroups+"?offset=1").has("server_groups.*.id", `["$group"]`)
	c.as("small").get(serverGroups).has("server_groups", "[]")
	c.get(nova+"/limits").has("limits.absolute.totalServerGroupsUsed", "2")

	c.microversion("2.71").get(theServer).has("server.server_groups", `["$group"]`)
	c.want(204, "DELETE", serverGroups+"/$group", "")
	c.microversion("2.71").get(theServer).has("server.server_groups", "[]")
	for hints, words := range map[string]string{`"group": "$group"`: "could not be found", `"group": "g"`: "UUID", `"same_host": []`: "does not simulate"} {
		c.want(400, "POST", nova+"/servers", `{"server": {`+tinyServer+`}, "os:scheduler_hints": {`+hints+`}}`).says(words)
	}
}

func TestServerGroupsPlaceTheirMembers(t *testing.T) {
	const noHost, inNova = "No valid host was found. ", `, "availability_zone": "nova"`
	for policy, boots := range map[string][][2]string{
		`"anti-affinity"`: {{inNova, "nova"}, {inNova, noHost}, {"", "az2"}, {"", noHost}},
		`"anti-affinity", "rules": {"max_server_per_host": 2}`: {{inNova, "nova"}, {inNova, "nova"}, {inNova, noHost}},
		`"soft-anti-affinity"`:                                 {{inNova, "nova"}, {inNova, "nova"}, {"", "az2"}},
		`"affinity"`:                                           {{"", "az2"}, {"", "az2"}, {inNova, noHost}},
		`"soft-affinity"`:                                      {{"", "az2"}, {"", "az2"}, {inNova, "nova"}},
	} {
		c := demo(t)
		c.microversion("2.64").makeGroup(`"policy": ` + policy)
		for i, boot := range boots {
			if got := c.join(boot[0]); got != boot[1] {
				t.Errorf("with %s, server %d got %q, want %q", policy, i, got, boot[1])
			}
		}
	}
}

func TestOnlyTheAdministratorAddsFlavors(t *testing.T) {
	const body = `{"flavor": {"name": "snug", "id": "11", "ram": 1024, "vcpus": 1, "disk": 5}}`
	c := demo(t)
	admin := c.logIn("admin")
	c.want(403, "POST", nova+"/flavors", body)
	admin.want(200, "POST", nova+"/flavors", body)
	admin.want(409, "POST", nova+"/flavors", body)
	admin.want(400, "GET", neutron+"/networks", "").says("does not simulate")
	c.get(nova+"/flavors/detail").has("flavors.2.name", "snug").has("flavors.2.ram", "1024")

	c.make("server", nova+"/servers", tinyServer+`, "flavorRef": "11"`)
	c.want(403, "DELETE", nova+"/flavors/11", "")
	admin.want(202, "DELETE", nova+"/flavors/11", "")
	c.want(404, "GET", nova+"/flavors/11", "")
	c.get(theServer).has("server.flavor.id", "11")
}

func TestOnlyTheAdministratorReadsBootDataAndOnlyFromMemory(t *testing.T) {
	const field = "server.OS-EXT-SRV-ATTR:user_data"
	for path, want := range map[string]string{"": "c2VjcmV0", filepath.Join(t.TempDir(), "cloud"): "null"} {
		c := open(t, sandbox.Options{Path: path}).microversion("2.3")
		c.make("server", nova+"/servers", tinyServer+`, "user_data": "c2VjcmV0"`)
		c.get(theServer).has(field, "(absent)")
		c.logIn("admin").microversion("2.3").get(c.expand(theServer)).has(field, want).has("server.status", "ACTIVE")
	}
}
