package cluster

import (
	"cmp"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/crypto/ssh"

	"anneal/internal/inventory"
	"anneal/internal/source"
)

var (
	label    = regexp.MustCompile(`^[a-z]([a-z0-9-]{0,28}[a-z0-9])?$`)
	userName = regexp.MustCompile(`^[a-z_][a-z0-9_.-]{0,31}$`)
)

const (
	labelHint   = "use up to 30 lower-case letters, digits and hyphens, and start with a letter"
	defaultCIDR = "10.30.0.0/20"
)

// check finds the mistakes that the schema cannot, and fills in what follows from the file.
func (f *file) check() {
	f.checkCloud()
	f.checkSSH()
	f.checkNetwork()
	f.checkPools()
	f.checkHosts()
	f.checkAPI()
	if f.diagnostics.HasErrors() {
		return
	}
	f.warnOfIdleSettings()
	if len(f.pools) > 0 {
		f.warnOfClosedDoors()
	}
}

// refuse fails each of the dotted keys that the file gives.
func (f *file) refuse(why, hint string, keys ...string) {
	for _, key := range keys {
		if path := strings.Split(key, "."); f.node(path...) != nil {
			f.fail(path, hint, "%s %s", key, why)
		}
	}
}

func (f *file) checkCloud() {
	switch {
	case len(f.pools)+len(f.hosts) == 0:
		f.fail(nil, "add machines to build under pools, or ones that exist under hosts", "the cluster has no pools and no hosts")
	case len(f.pools) == 0:
		f.refuse("is for the machines of pools, and there are none", "remove it, or add a pool",
			"image", "constraints", "cloud_init", "network", "ssh.allow", "ssh.public_key", "ssh.key_name", "ssh.bastion", "api.allow")
	case f.Cloud == "":
		f.fail([]string{"pools"}, "add `cloud: openstack` or `cloud: aws`", "pools need a cloud")
	case f.Cloud == AWS:
		f.refuse("is for OpenStack", "remove it", "network.external", "api.public_address")
	}
}

func (f *file) checkSSH() {
	s := &f.SSH
	s.allowed = f.ranges(s.Allow, "ssh", "allow")
	if len(f.pools) > 0 && !userName.MatchString(f.machineUser()) {
		f.fail([]string{"ssh", "user"}, "use lower-case letters, digits, _ and -", "cloud-init cannot make a user %q", s.User)
	}
	if s.PublicKey != "" {
		s.PublicKey = f.publicKey(s.PublicKey, "ssh", "public_key")
		f.refuse("and ssh.public_key both give a key", "keep one", "ssh.key_name")
	}
	if s.PrivateKeyFile != "" && !strings.HasPrefix(s.PrivateKeyFile, "/") && !strings.HasPrefix(s.PrivateKeyFile, "~/") {
		f.fail([]string{"ssh", "private_key_file"}, "later commands may run in another directory", "ssh.private_key_file must be a path that starts with / or ~/")
	}
}

// publicKey returns a key without its comment. No message shows the text, which may be a private key.
func (f *file) publicKey(text string, path ...string) string {
	key, _, options, rest, err := ssh.ParseAuthorizedKey([]byte(text))
	if err != nil || len(rest) > 0 || len(options) > 0 {
		f.fail(path, "paste the one line of the .pub file, such as ssh-ed25519 AAAA...", "%s is not a public key", dotted(path))
		return text
	}
	return strings.TrimSpace(string(ssh.MarshalAuthorizedKey(key)))
}

func (f *file) ranges(texts []string, path ...string) (prefixes []netip.Prefix) {
	for i, text := range texts {
		prefix, err := parseRange(text)
		f.blame(append(path, strconv.Itoa(i)), err)
		prefixes = append(prefixes, prefix)
	}
	return prefixes
}

func (f *file) checkIP(text string, path ...string) {
	if _, err := netip.ParseAddr(text); text != "" && err != nil {
		f.fail(path, "", "%s must be an IP address, not %q", dotted(path), text)
	}
}

func (f *file) checkAddress(text string, path ...string) {
	if text != "" && !inventory.IsAddress(text) {
		f.fail(path, "check its spelling, and leave out any scheme, user or port", "%s must be a DNS name or an IP address", dotted(path))
	}
}

func (f *file) checkNetwork() {
	n, at := &f.Network, []string{"network", "cidr"}
	if n.Name != "" {
		f.refuse("is for a new network, and network.name is one that exists", "keep one or the other", "network.cidr", "network.dns")
		if f.Cloud == OpenStack && len(n.Subnets) > 1 {
			f.fail([]string{"network", "subnets"}, "keep one", "on OpenStack a cluster is in one subnet")
		}
		return
	}
	f.refuse("chooses among those of a network that exists", "give that network's name with network.name", "network.subnets")
	for i, server := range n.DNS {
		if address, _ := netip.ParseAddr(server); !address.Is4() {
			f.fail([]string{"network", "dns", strconv.Itoa(i)}, "write one like 192.0.2.53", "a name server must be an IPv4 address, not %q", server)
		}
	}
	var err error
	switch n.prefix, err = parseRange(cmp.Or(n.CIDR, defaultCIDR)); {
	case err != nil:
		f.blame(at, err)
	case f.Cloud == AWS && (n.prefix.Bits() < 16 || n.prefix.Bits() > 24):
		f.fail(at, "it is split into eight subnets", "on AWS, network.cidr must be from /16 to /24")
	case n.prefix.Bits() == 0:
		f.fail(at, "use a private range, such as "+defaultCIDR, "network.cidr is the machines' own range, and cannot be the whole internet")
	case n.prefix.Bits() > 28:
		f.fail(at, "use /28 or a larger range", "network.cidr has no room for machines")
	}
}

// checkTarget checks a key that names a host, or a pool for its first machine.
func (f *file) checkTarget(name string, path ...string) {
	var names []string
	for _, p := range f.pools {
		names = append(names, p.name)
	}
	for _, h := range f.hosts {
		names = append(names, h.name)
	}
	if name != "" && !slices.Contains(names, name) {
		f.fail(path, source.Suggest(name, names), "%s names no host or pool: %q", dotted(path), name)
	}
}

func (f *file) checkAPI() {
	a := &f.API
	a.Port = cmp.Or(a.Port, f.Inventory.APIPort())
	a.allowed = f.ranges(a.Allow, "api", "allow")
	ways := matching([]string{"load_balancer", "host", "hostname"}, func(key string) bool { return f.node("api", key) != nil })
	if len(ways) > 1 {
		f.fail([]string{"api", ways[1]}, "keep one; a DNS name of your own for any endpoint goes in api.public_hostname",
			"api.%s and api.%s are two endpoints, and a cluster has one", ways[0], ways[1])
	}
	f.checkTarget(a.Host, "api", "host")
	f.checkAddress(a.Hostname, "api", "hostname")
	f.checkAddress(a.PublicHostname, "api", "public_hostname")
	for i, name := range a.CertificateNames {
		f.checkAddress(strings.TrimPrefix(name, "*."), "api", "certificate_names", strconv.Itoa(i))
	}

	served := len(f.poolsWith(inventory.Master)) > 0
	switch {
	case !f.hasBalancer():
		f.refuse("is for a load balancer that anneal builds", "add `load_balancer: managed`, or remove it", "api.public_address")
	case !served:
		f.fail([]string{"api", "load_balancer"}, "give a pool the role master, or use api.host or api.hostname",
			"a managed load balancer serves the masters of pools, and there are none")
	default:
		for _, h := range matching(f.hosts, func(h *host) bool { return h.has(inventory.Master) }) {
			f.warn(h.at("roles"), "", "the managed load balancer serves only the masters of pools, and not host %s", h.name)
		}
	}
	if len(f.pools) > 0 && !served && f.pool(a.Host) == nil {
		f.refuse("opens the API on the masters of pools, and there are none", "remove it", "api.allow")
	}
}

// warnOfClosedDoors tells of a cluster that would come up and then be out of reach.
func (f *file) warnOfClosedDoors() {
	public, bastions := slices.ContainsFunc(f.pools, (*pool).mayBePublic), f.poolsWith(inventory.Bastion)
	switch {
	case f.hasBastionHost():
	case len(f.SSH.allowed) == 0:
		f.warn([]string{"ssh"}, "list where you run Ansible from in ssh.allow", "the firewall lets nobody in over SSH")
	case len(bastions) > 0 && !bastions[0].mayBePublic() && f.Network.Name == "":
		f.warn(bastions[0].at(), "add allocate-public-ip=true to its constraints", "all SSH goes through pool %s, which has no public address", bastions[0].name)
	case !public && f.Network.Name == "":
		f.warn([]string{"pools"}, "add allocate-public-ip=true to a pool's constraints, or `bastion: true` under ssh",
			"no machine has a public address, so nothing outside the new network can reach them")
	}
	if f.API.Hostname != "" && len(f.API.allowed) == 0 && len(f.poolsWith(inventory.Master)) > 0 {
		f.warn([]string{"api", "hostname"}, "list its addresses in api.allow", "the firewall does not let the external load balancer reach the masters")
	}
	if f.API.PublicAddress != "" && len(f.API.allowed) == 0 {
		f.warn([]string{"api", "public_address"}, "list who may connect in api.allow", "the load balancer lets nobody in at this address")
	}
}
