package installer

import (
	"net"
	"slices"
	"strconv"
	"strings"

	"anneal/internal/inventory"
	"anneal/internal/source"
	"anneal/internal/value"
)

type host struct {
	node  *source.Node
	name  string // connect_to, less any port
	roles []string
	vars  value.Value

	preconfigured bool // someone else runs it
	isNew         bool
}

func (h host) has(role string) bool { return slices.Contains(h.roles, role) }

// with returns the hosts that have a role, in order.
func (f *file) with(role string) []host {
	return slices.DeleteFunc(slices.Clone(f.hosts), func(h host) bool { return !h.has(role) })
}

func names(hosts []host) []string {
	var all []string
	for _, h := range hosts {
		all = append(all, h.name)
	}
	return all
}

func listed(hosts []host) string { return strings.Join(names(hosts), ", ") }

func (f *file) readHosts(parent *source.Node, parentName string, toV2 func(*source.Node) *source.Node) {
	const hint = "list each host with its connect_to"
	f.hostsPos = parent.Locate("hosts")
	list := f.required(parent, parentName, "hosts", value.KindList, hint)
	if list == nil {
		return
	}
	if len(list.Items) == 0 {
		f.fail(f.hostsPos, hint, "%shosts lists no hosts", parentName)
	}
	for _, node := range list.Items {
		if node.Kind != value.KindMap {
			f.fail(node.Pos, hint, "each of %shosts must be a map, and this is %s", parentName, node.Kind)
			continue
		}
		f.hosts = append(f.hosts, f.readHost(toV2(node)))
	}
}

var hostRenames = map[string]string{
	"ip":              "openshift_ip",
	"public_ip":       "openshift_public_ip",
	"hostname":        "openshift_hostname",
	"public_hostname": "openshift_public_hostname",
	"node_labels":     "openshift_node_labels",
	"schedulable":     "openshift_schedulable",
}

func (f *file) readHost(node *source.Node) host {
	h := host{node: node, preconfigured: f.flag(node, "preconfigured"), isNew: f.flag(node, "new_host")}
	for _, key := range []string{"ip", "public_ip", "hostname", "public_hostname"} {
		f.optional(node, key, value.KindString)
	}
	f.flag(node, "schedulable")
	for _, role := range f.optional(node, "roles", value.KindList).Value().Items() {
		if role.Str() == "" {
			f.fail(node.Locate("roles"), "", "each of a host's roles must be a name")
		}
		h.roles = append(h.roles, role.Str())
	}

	except := []string{"roles", "preconfigured"}
	if !f.flag(node, "containerized") {
		except = append(except, "containerized")
	}
	for _, key := range []string{"node_labels", "schedulable"} {
		if !h.has(inventory.Node) && !isBlank(node.Get(key)) {
			f.warn(node.Locate(key), "", "%s has no effect on a host that is not a node", key)
			except = append(except, key)
		}
	}
	h.vars = f.variables(node, hostRenames, except...)
	if labels := node.Get("node_labels"); !isBlank(labels) && structured(labels.Value()).Kind() != value.KindMap {
		f.fail(node.Locate("node_labels"), "write it as {region: infra}", "node_labels must be a map, or a string that holds a Python dict")
	}

	h.name = f.required(node, "a host's ", "connect_to", value.KindString, "it is the name or address for SSH").Value().Str()
	// In the installer's inventory, Ansible read this as a host and its port.
	if name, digits, err := net.SplitHostPort(h.name); err == nil {
		if port, err := strconv.ParseUint(digits, 10, 16); err == nil && name != "" {
			h.name, h.vars = name, inventory.Merge(value.Null.With("ansible_port", value.Int(int(port))), h.vars)
		}
	}
	if h.name != "" && !inventory.IsHostName(h.name) {
		f.fail(node.Locate("connect_to"), "give one DNS name or IP address", "Ansible cannot take the connect_to %q as the name of a host", h.name)
	}
	return h
}

func (f *file) flag(node *source.Node, key string) bool {
	return f.optional(node, key, value.KindBool).Value().Bool()
}

var (
	v1Roles = []string{inventory.Master, inventory.Node, inventory.Etcd, inventory.Storage, balancerRole}
	v1Keys  = []string{"connect_to", "ip", "public_ip", "hostname", "public_hostname", "containerized", "preconfigured"}
)

// upgradeHost returns a host of v1, whose roles are booleans, as one of v2.
func (f *file) upgradeHost(old *source.Node) *source.Node {
	roles := &source.Node{Pos: old.Pos, Kind: value.KindList}
	upgraded := &source.Node{Pos: old.Pos, Kind: value.KindMap, Pairs: []source.Pair{{Key: "roles", KeyPos: old.Pos, Value: roles}}}
	for _, pair := range old.Pairs {
		switch {
		case slices.Contains(v1Keys, pair.Key):
			upgraded.Pairs = append(upgraded.Pairs, pair)
		case !slices.Contains(v1Roles, pair.Key):
			f.warn(pair.KeyPos, "", "%s has no effect in a file of version v1", pair.Key)
		case f.flag(old, pair.Key):
			roles.Items = append(roles.Items, &source.Node{Pos: pair.KeyPos, Kind: value.KindString, Scalar: value.String(pair.Key)})
		}
	}
	return upgraded
}
