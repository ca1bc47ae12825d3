package sandbox

import (
	"cmp"
	"net/http"
	"regexp"
)

// adminRoutes matches the routes on which the administrator is simulated: those
// that a test needs to change the flavors on offer, or to read a server's boot data.
var adminRoutes = regexp.MustCompile(`^GET /identity/|/flavors|^GET .*/servers/\{id\}$`)

var flavorFields = fields{
	"name":                       required(serverName),
	"ram":                        required(integer(1, 1<<31-1)),
	"vcpus":                      required(integer(1, 1<<31-1)),
	"disk":                       required(integer(0, 1<<31-1)),
	"id":                         optional(nullable(flavorRef)),
	"swap":                       unsimulated,
	"rxtx_factor":                unsimulated,
	"OS-FLV-EXT-DATA:ephemeral":  unsimulated,
	"os-flavor-access:is_public": unsimulated,
	"description":                unsimulated.since(55),
}

func createFlavor(r *request) (reply, error) {
	given, err := r.parse("flavor", flavorFields, onCreate)
	switch {
	case err != nil:
		return reply{}, err
	case r.account != operator:
		return reply{}, novaPolicy("os-flavor-manage:create")
	case lookup(allFlavors(r), "name", given.text("name")) != nil:
		return reply{}, conflict("Flavor with name %s already exists.", given["name"])
	case lookup(allFlavors(r), "id", given.text("id")) != nil:
		return reply{}, conflict("Flavor with ID %s already exists.", given["id"])
	}
	return getFlavor(r, r.put(addedFlavors, given.with(object{"id": cmp.Or(given.text("id"), r.newID())})))
}

func deleteFlavor(r *request, flavor object) (reply, error) {
	switch {
	case r.account != operator:
		return reply{}, novaPolicy("os-flavor-manage:delete")
	case r.get(addedFlavors, flavor.id()) == nil:
		return reply{}, notSimulated("deleting a flavor that is a fixture")
	}
	r.drop(addedFlavors, flavor.id())
	return reply{status: http.StatusAccepted}, nil
}

// getServerAsAdmin shows a server of any project.
func getServerAsAdmin(r *request) (reply, error) {
	server, err := findServer(r.as(accountOf(r.get(servers, r.http.PathValue("id")).text("project_id"))))
	if err != nil {
		return reply{}, err
	}
	shown := showServer(r.as(accountOf(server.text("project_id"))), server, true)
	if r.microversion >= 3 {
		shown["OS-EXT-SRV-ATTR:user_data"] = server["user_data"]
	}
	return replyOK(object{"server": shown})
}

// bootData picks what is kept of a server's boot data. It holds secrets, so it never goes into a file.
func bootData(r *request, given object) object {
	if !r.inMemory {
		return nil
	}
	return given.only("user_data")
}
