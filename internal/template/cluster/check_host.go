package cluster

import (
	"cmp"
	"net/netip"
	"strings"

	"anneal/internal/inventory"
)

func (f *file) checkHosts() {
	type place struct {
		via, address string
		port         int
	}
	logins, interfaces := map[place]*host{}, map[place]*host{}
	for _, h := range f.hosts {
		f.checkHost(h)
		login, own := place{h.Via, canonical(h.Address), cmp.Or(h.Port, f.sshPort().low)}, place{via: h.Via, address: canonical(h.IP)}
		switch {
		case f.rerouted(h):
			continue
		case logins[login] != nil:
			f.fail(h.at("address"), "correct the address, or list the machine once with all its roles",
				"hosts %s and %s are both reached at %s, port %d", logins[login].name, h.name, h.Address, login.port)
		case h.IP != "" && interfaces[own] != nil:
			f.warn(h.at("ip"), "give each the address by which the others reach it", "hosts %s and %s both have the ip %s", interfaces[own].name, h.name, h.IP)
		}
		logins[login], interfaces[own] = h, h
	}
}

// canonical spells an IP address or a DNS name in one way.
func canonical(address string) string {
	if ip, err := netip.ParseAddr(address); err == nil {
		return ip.Unmap().String()
	}
	return strings.TrimSuffix(strings.ToLower(address), ".")
}

// rerouted reports whether a host's own variables tell Ansible another way to it.
func (f *file) rerouted(h *host) bool {
	vars := f.node(h.at("vars")...).Value()
	return vars.Has("ansible_connection") || inventory.SSHSetting(vars, "host")+inventory.SSHSetting(vars, "port") != ""
}

func (f *file) checkHost(h *host) {
	if f.pool(h.name) != nil {
		f.fail(h.at(), "rename one", "a host and a pool are both named %s", h.name)
	}
	h.Roles = distinct(h.Roles)
	if !inventory.IsHostName(h.name) {
		f.fail(h.at(), inventory.HostNameRule, "%q cannot name a host", h.name)
	}
	if h.Address != h.name {
		f.checkAddress(h.Address, h.at("address")...)
	}
	f.checkIP(h.IP, h.at("ip")...)
	if h.HostKey != "" {
		h.HostKey = f.publicKey(h.HostKey, h.at("host_key")...)
	}
	f.checkTarget(h.Via, h.at("via")...)
	if len(f.pools) > 0 && len(f.hostRules(h)) > 0 && len(h.sources()) == 0 {
		f.warn(h.at(), "give it an ip", "the firewall cannot admit host %s, as it has no IPv4 address here", h.name)
	}
}
