package sandbox

import (
	"cmp"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"net/http"
	"slices"
	"strings"
)

// serverSettings can be given on create, update and rebuild.
var serverSettings = fields{
	"name":              optional(serverName),
	"description":       mutable(nullable(shortText), nil).since(19),
	"accessIPv4":        mutable(ipAddress, ""),
	"accessIPv6":        mutable(ipAddress, ""),
	"OS-DCF:diskConfig": mutable(oneOf("AUTO", "MANUAL"), "MANUAL"),
	"hostname":          optional(matching("hostname", `[a-zA-Z0-9]([a-zA-Z0-9-]{0,61}[a-zA-Z0-9])?`)).since(90),
}

var serverFields = serverSettings.and(fields{
	"name":                       required(serverName),
	"flavorRef":                  required(flavorRef),
	"imageRef":                   optional(imageRef),
	"networks":                   optional(networkRequests),
	"security_groups":            optional(list(record(fields{"name": required(text(1, 255))}))),
	"key_name":                   fixed(text(1, 255), nil),
	"metadata":                   fixed(metadata, object{}),
	"tags":                       fixed(serverTagList, none).since(52),
	"availability_zone":          fixed(text(1, 255), ""),
	"config_drive":               fixed(boolean, false),
	"user_data":                  optional(userData),
	"adminPass":                  optional(text(0, maxBody)),
	"min_count":                  optional(exactlyOne),
	"max_count":                  optional(exactlyOne),
	"block_device_mapping":       optional(list(record(legacyMappingFields))),
	"block_device_mapping_v2":    optional(list(anything)),
	"personality":                optional(list(unsimulated.check)).until(56),
	"return_reservation_id":      unsimulated,
	"trusted_image_certificates": unsimulated.since(63),
	"host":                       unsimulated.since(74),
	"hypervisor_hostname":        unsimulated.since(74),
})

func serverName(value any) (any, error) {
	if name := textOf(value); strings.TrimSpace(name) != name {
		return nil, errors.New("it may not start or end with whitespace")
	}
	return text(1, 255)(value)
}

func flavorRef(value any) (any, error) {
	if number, isNumber := value.(float64); isNumber {
		return textOf(number), nil
	}
	return text(1, 255)(value)
}

func imageRef(value any) (any, error) {
	if value == "" {
		return value, nil
	}
	return identifier(value)
}

func userData(value any) (any, error) {
	if _, err := base64.StdEncoding.DecodeString(textOf(value)); err != nil {
		return nil, errors.New("it is not a 'base64'")
	}
	return text(0, 65535)(value)
}

func exactlyOne(value any) (any, error) {
	if textOf(value) != "1" {
		return nil, errUnsimulated
	}
	return value, nil
}

func createServer(r *request) (reply, error) {
	for _, key := range r.body.keys() {
		if key != "server" && !strings.HasSuffix(key, ":scheduler_hints") && !r.service.dropsUnknown {
			return reply{}, novaMisfit(misfit{problem: unknownField, parent: "body", field: key})
		}
	}
	given, err := r.parse("server", serverFields, onCreate)
	if err != nil {
		return reply{}, err
	}
	given = serverFields.initial().with(given)
	flavor, err := checkBoot(r, given)
	if err != nil {
		return reply{}, err
	}
	serverGroup, err := hintedGroup(r)
	if err != nil {
		return reply{}, err
	}
	groupIDs, err := resolveGroups(r, given.texts("security_groups.name"))
	if err != nil {
		return reply{}, err
	}
	nics, err := resolveNetworks(r, given["networks"])
	if err != nil {
		return reply{}, err
	}
	if err := checkComputeQuota(r, nil, flavor); err != nil {
		return reply{}, err
	}
	server := given.only(serverSettings.names()...).with(bootData(r, given)).
		with(given.only("key_name", "metadata", "tags", "availability_zone", "config_drive")).
		with(object{
			"id": r.newID(), "project_id": r.account.projectID, "created": r.timestamp(),
			"hostname": cmp.Or(given.text("hostname"), hostnameFor(given.text("name"))),
			"flavor":   flavor, "min_disk": flavor["disk"], "image": given["imageRef"], "vm_state": "building", "server_group": serverGroup,
		})
	if err := mapDisks(r, r.put(servers, server), given); err != nil {
		return reply{}, err
	}
	startTask(r, server, taskBuild, object{"nics": nics, "groups": groupIDs})
	shown := object{
		"id": server.id(), "links": r.novaLinks("/servers/" + server.id()), "OS-DCF:diskConfig": server["OS-DCF:diskConfig"],
		"security_groups": []object{{"name": defaultGroupName}}, "adminPass": adminPassword(given),
	}
	r.header.Set("Location", r.origin()+r.service.root+"/servers/"+server.id())
	return reply{http.StatusAccepted, object{"server": shown.with(given.only("security_groups"))}}, nil
}

// checkBoot checks what a new server refers to outside Neutron, and returns its flavor.
func checkBoot(r *request, given object) (object, error) {
	image, mapped := given.text("imageRef"), len(given.children("block_device_mapping"))+len(given.children("block_device_mapping_v2")) > 0
	switch zone := given.text("availability_zone"); {
	case image == "" && !mapped:
		return nil, badRequest("Missing imageRef attribute")
	case image != "" && lookup(images, "id", image) == nil:
		return nil, badRequest("Can not find requested image")
	case strings.Contains(zone, ":"):
		return nil, novaPolicy("servers:create:forced_host")
	case zone != "" && !slices.Contains(zones, zone):
		return nil, badRequest("The requested availability zone is not available")
	}
	if err := errors.Join(checkKeyName(r, given), checkMetadataQuota(given.child("metadata"))); err != nil {
		return nil, err
	}
	return flavorByRef(r, given.text("flavorRef"))
}

func checkKeyName(r *request, given object) error {
	if name := given.text("key_name"); name != "" && r.get(keypairs, keypairID(r, name)) == nil {
		return badRequest("Invalid key_name provided.")
	}
	return nil
}

func adminPassword(given object) string { return cmp.Or(given.text("adminPass"), rand.Text()[:12]) }

func hostnameFor(name string) string {
	hostname := strings.Map(func(c rune) rune {
		switch {
		case 'a' <= c && c <= 'z' || '0' <= c && c <= '9':
			return c
		case strings.ContainsRune(" _.-", c):
			return '-'
		}
		return -1
	}, strings.ToLower(name))
	return strings.Trim(hostname[:min(len(hostname), 63)], "-")
}

func findServer(r *request) (object, error) {
	if server := r.own(servers, r.http.PathValue("id")); server != nil {
		return server, nil
	}
	return nil, notFound("Instance %s could not be found.", r.http.PathValue("id"))
}

func withServer(h func(r *request, server object) (reply, error)) handler {
	return func(r *request) (reply, error) {
		server, err := findServer(r)
		if err != nil {
			return reply{}, err
		}
		return h(r, server)
	}
}

func changeServer(r *request, server, changes object) object {
	return r.patch(servers, server.id(), changes.with(object{"updated": r.timestamp()}))
}

func getServer(r *request) (reply, error) {
	if r.account == operator {
		return getServerAsAdmin(r)
	}
	server, err := findServer(r)
	if err != nil {
		return reply{}, err
	}
	return replyOK(object{"server": showServer(r, server, true)})
}

func updateServer(r *request, server object) (reply, error) {
	given, err := r.parse("server", serverSettings, onUpdate)
	if err != nil {
		return reply{}, err
	}
	return replyOK(object{"server": showServer(r, changeServer(r, server, given), r.microversion >= 75)})
}

// deleteServer is allowed in any state, and cancels the task in progress.
func deleteServer(r *request, server object) (reply, error) {
	if server["task_state"] != taskDelete {
		startTask(r, server, taskDelete, nil)
	}
	return reply{status: http.StatusNoContent}, nil
}
