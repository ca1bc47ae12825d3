package sandbox

import (
	"crypto/sha256"
	"net"
	"slices"
	"strings"
)

var portType = collection{
	kind:    ports,
	missing: missingAs("PortNotFound", "Port %s could not be found."),
	fields: neutronFields.and(fields{
		"name":                  mutable(shortText, ""),
		"network_id":            required(identifier),
		"admin_state_up":        mutable(boolean, true),
		"mac_address":           optional(macAddress).forAdmin(onUpdate),
		"device_id":             mutable(shortText, ""),
		"device_owner":          mutable(shortText, ""),
		"port_security_enabled": optional(boolean),
		"security_groups":       optional(emptyIfNull(set(identifier))),
		"fixed_ips": optional(list(record(fields{
			"subnet_id": optional(identifier), "ip_address": optional(ipAddress),
		}))),
		"allowed_address_pairs": mutable(emptyIfNull(set(record(fields{
			"ip_address": required(addressOrCIDR), "mac_address": optional(macAddress),
		}))), none),
		"extra_dhcp_opts": mutable(emptyIfNull(list(record(fields{
			"opt_name": required(text(1, 64)), "opt_value": required(nullable(shortText)), "ip_version": fixed(ipVersion, 4),
		}))), none),
		"binding:vnic_type": mutable(oneOf("normal", "direct", "macvtap", "baremetal", "direct-physical",
			"virtio-forwarder", "smart-nic", "vdpa", "accelerator-direct", "accelerator-direct-physical", "remote-managed"), "normal"),
		"binding:host_id":      adminOnly,
		"binding:profile":      adminOnly,
		"device_profile":       unsimulated,
		"numa_affinity_policy": unsimulated,
		"status":               readOnly("DOWN"),
	}),
	create: createPort,
	update: updatePort,
	remove: func(r *request, port object) error {
		if isRouterInterface(r, port) {
			return clash("ServicePortInUse", "Port %s cannot be deleted directly via the port API: has device owner %s.", port.id(), routerInterface)
		}
		destroyPort(r, port.id())
		return nil
	},
}

func createPort(r *request, port object) error {
	network, err := ownNetwork(r, port.text("network_id"), ports)
	if err != nil {
		return err
	}
	inUse := func(mac string) bool {
		return lookup(r.where(ports, "mac_address", mac), "network_id", network.id()) != nil
	}
	port["mac_address"] = strings.ToLower(port.text("mac_address"))
	if inUse(port.text("mac_address")) {
		return clash("MacAddressInUse", "Unable to complete operation for network %s. The mac address %s is in use.", network.id(), port["mac_address"])
	}
	for sum := sha256.Sum256([]byte(port.id())); port["mac_address"] == ""; sum = sha256.Sum256(sum[:]) {
		if mac := (net.HardwareAddr{0xfa, 0x16, 0x3e, sum[0], sum[1], sum[2]}).String(); !inUse(mac) {
			port["mac_address"] = mac
		}
	}
	if err := allocate(r, port, nil); err != nil {
		return err
	}
	trusted := strings.HasPrefix(port.text("device_owner"), "network:")
	if !port.has("port_security_enabled") {
		port["port_security_enabled"] = network.flag("port_security_enabled") && !trusted
	}
	if !port.has("security_groups") {
		port["security_groups"] = none
		if port.flag("port_security_enabled") && !trusted {
			port["security_groups"] = []string{defaultGroup(r).id()}
		}
	}
	port["extra_dhcp_opts"] = mergeDHCPOptions(nil, port.children("extra_dhcp_opts"))
	return checkPortSecurity(r, port)
}

func updatePort(r *request, old, given, port object) error {
	if given.has("fixed_ips") {
		if err := allocate(r, port, old.children("fixed_ips")); err != nil {
			return err
		}
		if isRouterInterface(r, old) && !slices.Equal(port.texts("fixed_ips.ip_address"), old.texts("fixed_ips.ip_address")) {
			return rejected("BadRequest", "Bad port request: Changing the fixed IPs of a router port is not allowed.")
		}
	}
	if !port.flag("port_security_enabled") && !given.has("security_groups") && len(port.texts("security_groups")) > 0 {
		return clash("PortSecurityPortHasSecurityGroup", "Port has security group associated. Cannot disable port security or IP address until security group is removed.")
	}
	if old["status"] == "ACTIVE" && port["binding:vnic_type"] != old["binding:vnic_type"] {
		return clash("PortInUse", "Unable to complete operation on port %s for network %s. Port already has an attached device %s.", port.id(), port["network_id"], old["device_id"])
	}
	port["extra_dhcp_opts"] = mergeDHCPOptions(old.children("extra_dhcp_opts"), given.children("extra_dhcp_opts"))
	return checkPortSecurity(r, port)
}

// checkPortSecurity also gives address pairs the port's MAC where they have none.
func checkPortSecurity(r *request, port object) error {
	for _, id := range port.texts("security_groups") {
		if _, err := r.find(groups, id); err != nil {
			return err
		}
	}
	pairs := port.children("allowed_address_pairs")
	switch secured := port.flag("port_security_enabled"); {
	case !secured && len(port.texts("security_groups")) > 0:
		return rejected("PortSecurityAndIPRequiredForSecurityGroups", "Port security must be enabled and port must have an IP address in order to use security groups.")
	case !secured && len(pairs) > 0:
		return clash("AddressPairAndPortSecurityRequired", "Port Security must be enabled in order to have allowed address pairs on a port.")
	case len(pairs) > 10:
		return rejected("AllowedAddressPairExhausted", "The number of allowed address pair exceeds the maximum 10.")
	}
	port["allowed_address_pairs"] = each(pairs, port.only("mac_address").with)
	return nil
}

// mergeDHCPOptions updates options one by one; a null value removes one.
func mergeDHCPOptions(options, changes []object) []object {
	for _, changed := range changes {
		options = keep(options, func(o object) bool {
			return o["opt_name"] != changed["opt_name"] || o.number("ip_version") != changed.number("ip_version")
		})
		if changed["opt_value"] != nil {
			options = append(options, changed)
		}
	}
	return append([]object{}, options...)
}

// destroyPort deletes a port, if it still exists. Its floating IPs stay allocated.
func destroyPort(r *request, id string) {
	for _, floating := range r.where(floatingIPs, "port_id", id) {
		r.revise(floatingIPs, floating.id(), unassociated)
	}
	r.drop(ports, id)
}

// fixedIPFilter reads terms such as "subnet_id=ID". Terms with one key are
// alternatives, and one address must satisfy every key.
func fixedIPFilter(terms []string) func(object) bool {
	wanted := map[string][]string{}
	for _, term := range terms {
		key, value, _ := strings.Cut(term, "=")
		wanted[key] = append(wanted[key], value)
	}
	matches := func(ip object) bool {
		for key, values := range wanted {
			if !slices.ContainsFunc(values, func(value string) bool {
				return ip.text(key) == value || key == "ip_address_substr" && strings.Contains(ip.text("ip_address"), value)
			}) {
				return false
			}
		}
		return true
	}
	return func(port object) bool { return slices.ContainsFunc(port.children("fixed_ips"), matches) }
}
