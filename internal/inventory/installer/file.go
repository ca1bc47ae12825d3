package installer

import (
	"cmp"
	"slices"

	"anneal/internal/inventory"
	"anneal/internal/source"
	"anneal/internal/value"
)

const (
	balancerRole = "master_lb"
	sshUser      = "ansible_ssh_user"
)

// file is what an installer.cfg.yml says, in the terms of v2.
type file struct {
	root     *source.Node
	problems source.Diagnostics

	variant  string
	release  string // of the installer that goes with the variant's version
	vars     value.Value
	roles    []role
	hosts    []host
	hostsPos source.Pos
	claims   []claim // on the endpoint
}

type role struct {
	name string
	pos  source.Pos
	vars value.Value
}

func (f *file) fail(pos source.Pos, hint, format string, args ...any) {
	f.problems = append(f.problems, source.Errorf(pos, format, args...).WithHint(hint))
}

func (f *file) warn(pos source.Pos, hint, format string, args ...any) {
	f.problems = append(f.problems, source.Warnf(pos, format, args...).WithHint(hint))
}

// isBlank reports whether a key is absent or, which the installer takes for the same, empty.
func isBlank(node *source.Node) bool {
	return node == nil || node.Kind == value.KindNull || node.Kind == value.KindString && node.Scalar.Str() == ""
}

// optional returns a key's value, or nil if it is blank or, with an error, of another kind.
func (f *file) optional(parent *source.Node, key string, kind value.Kind) *source.Node {
	node := parent.Get(key)
	if isBlank(node) {
		return nil
	}
	if node.Kind != kind {
		f.fail(parent.Locate(key), "", "%s must be %s, and is %s", key, kind, node.Kind)
		return nil
	}
	return node
}

// required is optional for a key that must be there. The parent's name ends in a dot, or is "".
func (f *file) required(parent *source.Node, parentName, key string, kind value.Kind, hint string) *source.Node {
	if isBlank(parent.Get(key)) {
		f.fail(parent.Locate(key), hint, "%s%s is missing", parentName, key)
	}
	return f.optional(parent, key, kind)
}

func (f *file) read(spelledVersion string) {
	if f.root.Kind != value.KindMap {
		f.fail(f.root.Pos, "", "an installer's file is a map with the keys version, variant and deployment")
		return
	}
	version := f.root.Get("version")
	isV1 := version.Value().Str() == "v1"
	if isBlank(version) {
		isV1 = f.root.Get("hosts") != nil && f.root.Get("deployment") == nil
		f.fail(f.root.Locate("version"), "add `version: v2`, or `version: v1` if hosts is at the top level", "version is missing")
	}
	f.readVariant(spelledVersion)
	if isV1 {
		f.readV1()
	} else {
		f.readV2()
	}
}

func (f *file) readV1() {
	user := f.required(f.root, "", sshUser, value.KindString, "name the user to log in as, such as root")
	f.vars = f.vars.With(sshUser, user.Value())
	f.readHosts(f.root, "", f.upgradeHost)
	for _, name := range v1Roles {
		if len(f.with(name)) > 0 {
			f.roles = append(f.roles, role{name: name})
		}
	}
}

func (f *file) readV2() {
	deployment := f.required(f.root, "", "deployment", value.KindMap, "it holds ansible_ssh_user, hosts and roles; hosts at the top level is `version: v1`")
	if deployment == nil {
		return
	}
	f.vars = f.variables(f.takeClaims(deployment, "deployment"), renames, "hosts", "roles")
	if top := f.root.Get(sshUser); isBlank(deployment.Get(sshUser)) && !isBlank(top) {
		f.vars = f.vars.With(sshUser, f.optional(f.root, sshUser, value.KindString).Value())
	} else {
		f.required(deployment, "deployment.", sshUser, value.KindString, "name the user to log in as, such as root")
	}
	f.readHosts(deployment, "deployment.", func(node *source.Node) *source.Node { return node })

	roles := f.required(deployment, "deployment.", "roles", value.KindMap, "declare each role that the hosts use, as in `master: {}`")
	for _, pair := range pairs(roles) {
		vars := f.optional(roles, pair.Key, value.KindMap)
		if pair.Key == inventory.Master {
			vars = f.takeClaims(vars, "roles.master")
		}
		f.roles = append(f.roles, role{name: pair.Key, pos: pair.KeyPos, vars: f.variables(vars, renames)})
	}
}

func pairs(node *source.Node) []source.Pair {
	if node == nil {
		return nil
	}
	return node.Pairs
}

// renames are the short names of a deployment's and a role's variables.
var renames = map[string]string{
	"master_routingconfig_subdomain": "openshift_master_default_subdomain",
	"proxy_http":                     "openshift_http_proxy",
	"proxy_https":                    "openshift_https_proxy",
	"proxy_exclude_hosts":            "openshift_no_proxy",
	"variant_subtype":                "deployment_subtype",
}

// variables returns a map's keys as Ansible is to have them, less some.
func (f *file) variables(node *source.Node, renames map[string]string, except ...string) value.Value {
	var entries []value.Entry
	given := map[string]source.Pair{}
	for _, pair := range pairs(node) {
		if isBlank(pair.Value) || slices.Contains(except, pair.Key) {
			continue
		}
		name, v := cmp.Or(renames[pair.Key], pair.Key), structured(pair.Value.Value())
		if !inventory.IsVariableName(name) {
			f.fail(pair.KeyPos, inventory.VariableNameRule, "Ansible cannot take %q as the name of a variable", name)
		}
		if first, twice := given[name]; twice && !value.Equal(structured(first.Value.Value()), v) {
			f.fail(pair.KeyPos, "keep one", "%s and %s both set %s, and differ", first.Key, pair.Key, name)
		}
		given[name] = pair
		entries = append(entries, value.Entry{Key: name, Value: v})
	}
	return value.Map(entries...)
}
