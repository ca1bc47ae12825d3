// Package servers makes a cluster of the servers of any Heat or CloudFormation
// stack. It knows no cloud: a provider reads them.
package servers

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"anneal/internal/inventory"
	"anneal/internal/resource"
)

// RolesKey is the tag, or the key in the metadata, that lists a server's roles with commas.
const RolesKey = "roles"

// Server is one machine, as its cloud has it now.
type Server struct {
	ID    string
	Roles string // under RolesKey

	IP         string   // on its first interface, or ""
	PublicIP   string   // leads to it, but is on none of its interfaces
	ExternalIP string   // on an interface in an external network
	Networks   []string // or its VPC
}

// Read returns the servers that each id stands for: one, those of a scaling
// group with the oldest first, or none if it is gone.
type Read func(ctx context.Context, ids []string) (map[string][]Server, error)

// Resource is a server or a scaling group in a stack.
type Resource struct {
	Address resource.Address
	ID      string
	Scales  bool
	Names   []string // in its address, less those of groups' members
}

// Cluster returns the resources' servers as hosts, and a warning for each one that it leaves out.
func Cluster(stack string, layout inventory.Layout, resources []Resource, found map[string][]Server) (c inventory.Cluster, warnings []string) {
	c.Layout, c.Endpoint.Port = layout, layout.APIPort()
	var listed []Server
	var paths []string
	for _, r := range slices.SortedFunc(slices.Values(resources), func(a, b Resource) int { return a.Address.Compare(b.Address) }) {
		if len(found[r.ID]) == 0 && !r.Scales {
			warnings = append(warnings, fmt.Sprintf("%s is left out, since the cloud no longer has it", r.Address))
		}
		for _, server := range found[r.ID] {
			address := r.Address
			if r.Scales {
				address = address.Child(server.ID)
			}
			if server.IP == "" {
				warnings = append(warnings, fmt.Sprintf("%s is left out, since it has no address", address))
				continue
			}
			listed, paths = append(listed, server), append(paths, stack+resource.Separator+string(address))
			c.Hosts = append(c.Hosts, inventory.Host{
				Roles: roles(layout, server, r.Names), Address: cmp.Or(server.PublicIP, server.ExternalIP, server.IP), IP: server.IP, PublicIP: server.PublicIP,
			})
		}
	}
	for i, name := range hostNames(paths) {
		c.Hosts[i].Name = name
	}
	addJumps(c.Hosts, listed)
	return c, warnings
}

var (
	notInHost  = regexp.MustCompile(`[^a-z0-9]+`)
	notInGroup = regexp.MustCompile(`[^A-Za-z0-9_]+`)
)

// hostNames spells paths as DNS labels, which Kubernetes wants of a node's name.
// Each has a hyphen, and so is never the name of a group.
func hostNames(paths []string) []string {
	const longest, hashed = 63, 3 // bytes
	names, uses := make([]string, len(paths)), map[string]int{}
	for i, path := range paths {
		names[i] = strings.Trim(notInHost.ReplaceAllString(strings.ToLower(path), "-"), "-")
		uses[names[i]]++
	}
	for i, name := range names {
		if uses[name] > 1 || len(name) > longest || !strings.Contains(name, "-") {
			sum := sha256.Sum256([]byte(paths[i]))
			names[i] = fmt.Sprintf("%.*s-%x", longest-1-2*hashed, cmp.Or(name, "host"), sum[:hashed])
		}
	}
	return names
}

var layoutRoles = []string{inventory.Master, inventory.Node, inventory.Etcd, inventory.Storage, inventory.Bastion}

// roles returns those that the server lists, and one for each name in its address.
func roles(layout inventory.Layout, server Server, names []string) (all []string) {
	for role := range strings.SplitSeq(server.Roles, ",") {
		if role = strings.TrimSpace(role); role != "" {
			all = append(all, asRole(layout, role))
		}
	}
	stated := len(all) > 0 && layout != inventory.Roles
	for _, name := range names {
		// A resource that happens to be called node must not add to what its server says it is.
		if role := asRole(layout, name); !stated || !slices.Contains(layoutRoles, role) {
			all = append(all, role)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(all)))
}

// asRole returns the role whose group is nearest to the name.
func asRole(layout inventory.Layout, name string) string {
	name = notInGroup.ReplaceAllString(name, "_")
	if i := slices.IndexFunc(layoutRoles, func(role string) bool { return layout.Group(role) == name }); i >= 0 {
		return layoutRoles[i]
	}
	alone := inventory.Cluster{Layout: layout, Hosts: []inventory.Host{{Name: "a-host", Roles: []string{name}}}}
	if slices.ContainsFunc(alone.Check(), func(problem inventory.Problem) bool { return problem.Role == name }) {
		return "_" + name // it starts with a digit, or the inventory has such a group already
	}
	return name
}

// addJumps leads each host with no public address through one that has one: on a
// network of its own if there is one, and of those a bastion, or else the first.
func addJumps(hosts []inventory.Host, servers []Server) {
	isPublic := func(s Server) bool { return s.PublicIP != "" || s.ExternalIP != "" }
	for i, server := range servers {
		best := -1
		for j, jump := range servers {
			if isPublic(server) || !isPublic(jump) {
				continue
			}
			merit := 0
			if slices.ContainsFunc(jump.Networks, func(id string) bool { return slices.Contains(server.Networks, id) }) {
				merit += 2
			}
			if slices.ContainsFunc(hosts[j].Roles, func(role string) bool { return strings.EqualFold(role, inventory.Bastion) }) {
				merit++
			}
			if merit > best {
				best, hosts[i].Via = merit, hosts[j].Name
			}
		}
	}
}
