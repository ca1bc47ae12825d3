package sandbox

import (
	"errors"
	"net/http"
	"slices"
)

// A NIC request is an object with a "port", or with the "uuid" of a network and perhaps a "fixed_ip".
var nicRequests = list(record(fields{
	"uuid":     optional(identifier),
	"port":     optional(nullable(identifier)),
	"fixed_ip": optional(ipAddress),
	"tag":      unsimulated,
}))

var attachmentFields = fields{
	"port_id":   optional(identifier),
	"net_id":    optional(identifier),
	"fixed_ips": optional(list(record(fields{"ip_address": required(ipAddress)}))),
	"tag":       unsimulated.since(49),
}

func networkRequests(value any) (any, error) {
	if value == "auto" || value == "none" {
		return value, nil
	}
	return nicRequests(value)
}

// resolveGroups turns names or ids of security groups into ids.
func resolveGroups(r *request, references []string) ([]string, error) {
	var ids []string
	for _, reference := range references {
		found := keep(append(r.where(groups, "id", reference), r.where(groups, "name", reference)...), r.owns)
		switch {
		case len(found) == 0:
			return nil, badRequest("Unable to find security_group with name or id '%s'", reference)
		case len(found) > 1:
			return nil, conflict("Multiple security groups found matching '%s'. Use an ID to be more specific.", reference)
		case !slices.Contains(ids, found[0].id()):
			ids = append(ids, found[0].id())
		}
	}
	return ids, nil
}

// resolveNetworks checks the networks of a new server, and returns its NIC requests.
func resolveNetworks(r *request, asked any) ([]object, error) {
	keyword, isKeyword := asked.(string)
	switch {
	case asked == nil && r.microversion >= 37:
		return nil, novaMisfit(misfit{problem: missingField, parent: "server", field: "networks"})
	case isKeyword && r.microversion < 37:
		return nil, badRequest("Invalid input for field/attribute networks. '%s' is not of type 'array'", keyword)
	case keyword == "none":
		return nil, nil
	}
	nics := each(listOf(asked), objectOf)
	if isKeyword || len(nics) == 0 {
		var err error
		if nics, err = defaultNICs(r); err != nil {
			return nil, err
		}
		if isKeyword && len(nics) == 0 {
			return nil, badRequest("Unable to automatically allocate a network for project %s", r.account.projectID)
		}
	}
	for _, nic := range nics {
		if err := checkNIC(r, nic); err != nil {
			return nil, err
		}
	}
	toMake := keep(nics, func(nic object) bool { return nic["port"] == nil })
	if len(toMake) > 0 && r.account.exceeds(string(ports), r.used(ports)+len(toMake)) {
		return nil, forbidden("Maximum number of ports exceeded")
	}
	return nics, nil
}

// defaultNICs puts a server on the project's network, if it has exactly one.
func defaultNICs(r *request) ([]object, error) {
	own := r.where(networks, "project_id", r.account.projectID)
	if len(own) > 1 {
		return nil, conflict("Multiple possible networks found, use a Network ID to be more specific.")
	}
	return each(own, func(network object) object { return object{"uuid": network.id()} }), nil
}

// checkPortFree refuses a port that a server cannot take. A missing one is a 400
// on create and a 404 on attach.
func checkPortFree(r *request, id string, missing func(string, ...any) error) error {
	switch port := r.own(ports, id); {
	case port == nil:
		return missing("Port id %s could not be found.", id)
	case port.text("device_id") != "":
		return conflict("Port %s is still in use.", id)
	case len(port.children("fixed_ips")) == 0:
		return badRequest("Port %s requires a FixedIP in order to be used.", id)
	}
	return nil
}

// checkNIC is what Nova checks before it accepts a new server.
func checkNIC(r *request, nic object) error {
	if id := nic.text("port"); id != "" {
		if nic.has("fixed_ip") {
			return badRequest("Specified Fixed IP '%s' cannot be used with port '%s': the two cannot be specified together.", nic["fixed_ip"], id)
		}
		return checkPortFree(r, id, badRequest)
	}
	id := nic.text("uuid")
	switch {
	case id == "":
		return badRequest("Bad network format: missing 'uuid'")
	case !r.sees(r.get(networks, id)):
		return badRequest("Network %s could not be found.", id)
	case r.count(subnets, "network_id", id) == 0:
		return badRequest("Network %s requires a subnet in order to boot instances on.", id)
	}
	if holder := lookup(r.where(ports, "fixed_ips.ip_address", nic.text("fixed_ip")), "network_id", id); holder != nil {
		return badRequest("Fixed IP address %s is already in use on instance %s.", nic["fixed_ip"], holder["device_id"])
	}
	return nil
}

// plug binds the port of a NIC request to a server, making the port if there is
// none. The security groups apply only to a port that it makes.
func plug(r *request, server, nic object, groupIDs []string) (object, error) {
	position := 0
	if attached := portsOf(r, server); len(attached) > 0 {
		position = attached[len(attached)-1].number("_position") + 1
	}
	binding := object{
		"device_id": server.id(), "device_owner": "compute:" + server.text("availability_zone"),
		"status": "ACTIVE", "_position": position,
	}
	if id := nic.text("port"); id != "" {
		return r.revise(ports, id, binding), nil
	}
	port := binding.with(object{"network_id": nic["uuid"], "_made_by_nova": true})
	if nic.has("fixed_ip") {
		port["fixed_ips"] = []object{{"ip_address": nic["fixed_ip"]}}
	}
	// Asking for the default group alone is the same as asking for none.
	if len(groupIDs) > 0 && !slices.Equal(groupIDs, []string{defaultGroup(r).id()}) {
		port["security_groups"] = groupIDs
	}
	return r.insert(ports, port)
}

// portsOf returns a server's ports in the order in which they were plugged in.
func portsOf(r *request, server object) []object {
	attached := keep(r.where(ports, "device_id", server.id()), r.owns)
	slices.SortStableFunc(attached, func(a, b object) int { return a.number("_position") - b.number("_position") })
	return attached
}

// releasePort deletes a port that Nova made, and only unbinds one that it was given.
func releasePort(r *request, port object) {
	if port.flag("_made_by_nova") {
		destroyPort(r, port.id())
		return
	}
	r.revise(ports, port.id(), object{"device_id": "", "device_owner": "", "status": "DOWN"})
}

func showInterface(port object) object {
	return object{
		"port_id": port.id(), "net_id": port["network_id"], "mac_addr": port["mac_address"],
		"port_state": port["status"], "fixed_ips": port["fixed_ips"],
	}
}

func listInterfaces(r *request, server object) (reply, error) {
	return replyOK(object{"interfaceAttachments": each(portsOf(r, server), showInterface)})
}

func getInterface(r *request, server object) (reply, error) {
	port := lookup(portsOf(r, server), "id", r.http.PathValue("port"))
	if port == nil {
		return reply{}, notFound("Instance %s does not have a port with id %s", server.id(), r.http.PathValue("port"))
	}
	return replyOK(object{"interfaceAttachment": showInterface(port)})
}

func attachInterface(r *request, server object) (reply, error) {
	nic, err := attachmentRequest(r)
	if err != nil {
		return reply{}, err
	}
	if err := checkState(server, "attach_interface", "active", "stopped"); err != nil {
		return reply{}, err
	}
	if nic.has("port") {
		if err := checkPortFree(r, nic.text("port"), notFound); err != nil {
			return reply{}, err
		}
	}
	port, err := plug(r, server, nic, nil)
	if f, refused := errors.AsType[*fault](err); refused {
		return reply{}, attachFailure(f, nic)
	}
	return reply{http.StatusOK, object{"interfaceAttachment": showInterface(port)}}, err
}

// attachFailure is what Nova makes of Neutron's refusal to make a port. Most of
// them it does not expect, even those that are the client's mistake.
func attachFailure(f *fault, nic object) error {
	switch {
	case f.class == "IpAddressAlreadyAllocated":
		return conflict("Fixed IP %s is already in use.", nic["fixed_ip"])
	case f.status == http.StatusForbidden:
		return f
	}
	return refuse(http.StatusInternalServerError, "", "Unexpected API Error. %s", f.message)
}

func attachmentRequest(r *request) (object, error) {
	given, err := r.parseValue("interfaceAttachment", object{}.with(r.body.child("interfaceAttachment")), attachmentFields, onCreate)
	if err != nil {
		return nil, err
	}
	addresses := given.texts("fixed_ips.ip_address")
	switch {
	case given.has("net_id") && given.has("port_id"):
		return nil, badRequest("Must not input both network_id and port_id")
	case given.has("fixed_ips") && (len(addresses) != 1 || !given.has("net_id")):
		return nil, badRequest("Must input network_id and one address when request IP address")
	case given.has("port_id"):
		return object{"port": given["port_id"]}, nil
	case given.has("fixed_ips"):
		return object{"uuid": given["net_id"], "fixed_ip": addresses[0]}, nil
	case given.has("net_id"):
		return object{"uuid": given["net_id"]}, nil
	}
	nics, err := defaultNICs(r)
	return first(nics), err
}

// detachInterface accepts a port that is not attached, as Nova does: the compute host finds out later.
func detachInterface(r *request, server object) (reply, error) {
	if err := checkState(server, "detach_interface", "active", "stopped"); err != nil {
		return reply{}, err
	}
	if port := lookup(portsOf(r, server), "id", r.http.PathValue("port")); port != nil && r.get(transitions, port.id()) == nil {
		r.later(stepDetach, port.id(), object{"server": server.id()})
	}
	return accepted, nil
}

func finishDetach(r *request, detach object) {
	if port := r.get(ports, detach.id()); port["device_id"] == detach["server"] {
		releasePort(r, port)
	}
}
