package cluster

import (
	"cmp"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"anneal/internal/inventory"
)

// ports are a protocol's ports. With no protocol they are all traffic.
type ports struct {
	protocol  string
	low, high int
}

func tcp(port int) ports { return ports{"tcp", port, port} }

// rule lets a range of addresses in.
type rule struct {
	ports
	from netip.Prefix
}

var anywhere = netip.MustParsePrefix("0.0.0.0/0")

var portsForm = regexp.MustCompile(`^(\d{1,5})(?:-(\d{1,5}))?(?:/(tcp|udp))?$`)

func parsePorts(text string) (ports, error) {
	const hint = "write 80/tcp, 53/udp, 30000-32767/tcp or icmp"
	if strings.EqualFold(text, "icmp") {
		return ports{protocol: "icmp"}, nil
	}
	match := portsForm.FindStringSubmatch(strings.ToLower(text))
	if match == nil {
		return ports{}, mistake(hint, "%q is not a port", text)
	}
	low, _ := strconv.Atoi(match[1])
	high, _ := strconv.Atoi(cmp.Or(match[2], match[1]))
	if low < 1 || low > high || high > 65535 {
		return ports{}, mistake("ports go from 1 to 65535, the lower first", "%q is out of range", text)
	}
	return ports{cmp.Or(match[3], "tcp"), low, high}, nil
}

// parseRange reads an IPv4 range, or one address.
func parseRange(text string) (netip.Prefix, error) {
	prefix, err := netip.ParsePrefix(text)
	if !strings.Contains(text, "/") {
		prefix, err = netip.ParsePrefix(text + "/32")
	}
	switch {
	case err != nil:
		return prefix, mistake("write one like 198.51.100.0/24", "%q is not an address or a range", text)
	case !prefix.Addr().Is4():
		return prefix, mistake("a cluster's machines have IPv4 addresses only", "%q is not IPv4", text)
	case prefix != prefix.Masked():
		return prefix, mistake("write "+prefix.Masked().String()+" for the range, or "+prefix.Addr().String()+" for the one address",
			"%q has bits set beyond its prefix", text)
	default:
		return prefix, nil
	}
}

func rulesFor(p ports, sources []netip.Prefix) (rules []rule) {
	for _, from := range sources {
		rules = append(rules, rule{p, from})
	}
	return rules
}

// isMember reports whether a host takes part in Kubernetes, and so has to reach the machines.
func (h *host) isMember() bool {
	return h.has(inventory.Master) || h.has(inventory.Node) || h.has(inventory.Etcd)
}

// sources returns the addresses that a host may call from, as far as the file tells.
func (h *host) sources() (sources []netip.Prefix) {
	for _, text := range []string{h.IP, h.Address} {
		if address, err := netip.ParseAddr(text); err == nil && address.Is4() {
			sources = append(sources, netip.PrefixFrom(address, address.BitLen()))
		}
	}
	return sources
}

// hostRules admit an existing host to what its roles need of the machines.
func (f *file) hostRules(h *host) (needed []ports) {
	if h.isMember() {
		return []ports{{}}
	}
	if h.has(inventory.Bastion) {
		needed = append(needed, f.sshPort())
	}
	if h.name == f.API.Host {
		needed = append(needed, tcp(f.API.Port))
	}
	return needed
}

func (f *file) sshPort() ports { return tcp(cmp.Or(f.SSH.Port, 22)) }

// clusterRules hold for every machine, besides that machines may reach each other.
func (f *file) clusterRules() (rules []rule) {
	if len(f.poolsWith(inventory.Bastion)) == 0 {
		rules = rulesFor(f.sshPort(), f.SSH.allowed)
	}
	for _, h := range f.hosts {
		for _, needed := range f.hostRules(h) {
			rules = append(rules, rulesFor(needed, h.sources())...)
		}
	}
	return distinct(rules)
}

// poolRules hold for one pool's machines.
func (f *file) poolRules(p *pool) (rules []rule) {
	if p.has(inventory.Bastion) {
		rules = rulesFor(f.sshPort(), f.SSH.allowed)
	}
	if p.has(inventory.Master) || p.name == f.API.Host {
		rules = append(rules, rulesFor(tcp(f.API.Port), f.API.allowed)...)
	}
	for _, exposed := range p.exposed {
		rules = append(rules, rule{exposed, anywhere})
	}
	return distinct(rules)
}

// apiClients are those who may reach the managed load balancer, besides the machines.
func (f *file) apiClients() []netip.Prefix {
	clients := slices.Clone(f.API.allowed)
	for _, h := range matching(f.hosts, (*host).isMember) {
		clients = append(clients, h.sources()...)
	}
	return distinct(clients)
}

func (f *file) hasBalancer() bool { return f.API.LoadBalancer != "" }

// balancerIsPublic reports whether anyone who is allowed in would come from the internet.
func (f *file) balancerIsPublic() bool {
	return f.API.PublicAddress != "" || slices.ContainsFunc(f.API.allowed, func(p netip.Prefix) bool { return !p.Addr().IsPrivate() })
}
