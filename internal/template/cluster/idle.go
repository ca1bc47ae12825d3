package cluster

import (
	"regexp"
	"slices"
	"strings"

	"anneal/internal/inventory"
	"anneal/internal/source"
	"anneal/internal/value"
)

// warnOfIdleSettings tells of what is well formed, and would still not do what it seems to say.
func (f *file) warnOfIdleSettings() {
	var given []string
	for _, p := range f.pools {
		given = append(given, p.Roles...)
		f.warnOfRoles(p.Roles, p.at("roles"))
		if len(p.Roles) == 0 && p.name != f.API.Host && f.Inventory != inventory.Roles {
			f.warn(p.at(), "give it `roles: [node]`, or a role of your own", "pool %s has no roles, so the %s playbooks leave it out", p.name, f.Inventory)
		}
	}
	for _, h := range f.hosts {
		given = append(given, h.Roles...)
		f.warnOfRoles(h.Roles, h.at("roles"))
	}
	if f.API.Host != "" {
		given = append(given, inventory.Balancer)
	}
	if f.Inventory == inventory.Kubespray {
		given = append(given, inventory.Etcd)
	}
	for _, role := range f.node("role_vars").Value().Keys() {
		if !slices.Contains(given, role) {
			f.warn([]string{"role_vars", role}, source.Suggest(role, distinct(given)), "no pool or host has the role %s, so these variables reach none", role)
		}
	}
	f.warnOfUserVariables()
}

// usualNames are what people call the roles that the layouts know.
var usualNames = map[string]string{
	"master": inventory.Master, "control": inventory.Master, "controller": inventory.Master, "controlplane": inventory.Master,
	"node": inventory.Node, "worker": inventory.Node, "agent": inventory.Node, "minion": inventory.Node,
	"etcd": inventory.Etcd,
}

func (f *file) warnOfRoles(roles, at []string) {
	if f.Inventory == inventory.Roles {
		return
	}
	for _, role := range roles {
		meant := usualNames[strings.TrimSuffix(strings.ReplaceAll(strings.ToLower(role), "_", ""), "s")]
		if meant != "" && !slices.Contains(roles, meant) && role != f.Inventory.Group(meant) { // the group's own name is an error
			f.warn(at, "write "+meant+" if that is meant", "the role %s is only a group of your own, which the %s playbooks do not read", role, f.Inventory)
		}
	}
}

// warnOfUserVariables is for those who name the user as they would in an inventory.
func (f *file) warnOfUserVariables() {
	if f.SSH.User != "" {
		return
	}
	for _, p := range f.pools {
		scopes := [][]string{{"vars"}, p.at("vars")}
		for _, role := range p.Roles {
			scopes = append(scopes, []string{"role_vars", role})
		}
		for _, at := range scopes {
			if user := inventory.SSHSetting(f.node(at...).Value(), "user"); user != "" && user != defaultUser {
				f.warn(at, "name the user with ssh.user", "%s names a user to log in as, but the machines' user is made as %s", dotted(at), defaultUser)
			}
		}
	}
}

var tenthRelease = regexp.MustCompile(`^[1-9]\d*\.[1-9]\d*0$`)

// warnOfLostZero is for a version such as 1.30, which Ansible would get as 1.3.
func (f *file) warnOfLostZero(spelt string, at []string) {
	if tenthRelease.MatchString(spelt) && f.node(at...).Value().Kind() == value.KindFloat {
		f.warn(at, "put it in quotes if it is a version", "YAML reads %s as a number, and drops the zero at its end", dotted(at))
	}
}
