//go:build differential

package differential

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// role is the kind of thing that a property wants.
type role string

var propertyRoles = map[string]role{
	"image": "image", "image_id": "image", "flavor": "flavor", "key_name": "keypair", "public_key": "public key",
	"availability_zone": "zone", "volume_type": "volume type", "volume_id": "volume", "snapshot_id": "snapshot",
	"instance_uuid": "server", "server_id": "server", "external_id": "server", "floatingip_id": "floatingip",
	"network": "network", "network_id": "network", "uuid": "network", "router": "router", "router_id": "router",
	"floating_network": "external", "floating_network_id": "external",
	"subnet": "subnet", "subnet_id": "subnet", "vip_subnet": "subnet", "security_groups": "security_group",
	"cidr": "cidr", "remote_ip_prefix": "cidr", "mac_address": "mac", "ip_address": "address", "fixed_ip": "address",
	"fixed_ip_address": "address", "vip_address": "address", "address": "address",
	"gateway_ip": "gateway", "start": "first address", "end": "last address",
}

var constraintRoles = map[string]role{
	"glance.image": "image", "nova.flavor": "flavor", "nova.keypair": "keypair", "neutron.network": "network",
	"neutron.subnet": "subnet", "neutron.security_group": "security_group", "neutron.router": "router",
	"cinder.volume": "volume", "cinder.snapshot": "snapshot", "ip_addr": "address", "net_cidr": "cidr", "mac_addr": "mac",
}

var typeRoles = map[string]role{
	"OS::Neutron::Net": "network", "OS::Neutron::Subnet": "subnet", "OS::Neutron::SecurityGroup": "security_group", "OS::Nova::KeyPair": "keypair",
}

// A term is what can be told of a value without building: it is a string as
// written, a parameter of the top template, or a reference to a resource.
type (
	term      any
	parameter string
	reference string
)

// use is a term in a role. An address or a subnet also says what it lies in.
type use struct {
	term   term
	role   role
	within term // a network or subnet, or nil
}

// survey is what a template, with all that it nests, asks of the cloud.
type survey struct {
	template, environment object
	files                 map[string]string

	types    []string
	uses     []use
	declared []use // the names of what the stack itself makes
	waits    bool  // for a guest's signal
	fetches  bool  // Heat would download a template
}

func surveyOf(b bundle) *survey {
	s := &survey{template: parse(b.Template), environment: parse(b.Environment), files: b.Files}
	scope := object{}
	for name := range s.template.child("parameters") {
		scope[name] = parameter(name)
	}
	s.stack(s.template, scope, "")
	for name, declaration := range s.template.child("parameters").sorted() {
		if r := constraintRoles[constraintsOf(declaration).text("custom_constraint")]; r != "" && len(s.rolesOf(parameter(name))) == 0 {
			s.uses = append(s.uses, use{term: parameter(name), role: r})
		}
	}
	return s
}

// parse returns nil for anything but a JSON object.
func parse(text []byte) (o object) {
	_ = json.Unmarshal(text, &o)
	return o
}

func (s *survey) stack(template, scope object, path string) {
	for name, declaration := range template.child("resources").sorted() {
		s.resource(asObject(substitute(declaration, scope, path)), path+name)
	}
}

func (s *survey) nested(file string, given object, path string) {
	template, scope := parse([]byte(s.files[file])), object{}
	for name, declaration := range template.child("parameters") {
		scope[name] = asObject(declaration)["default"]
	}
	maps.Copy(scope, s.environment.child("parameter_defaults"))
	maps.Copy(scope, given)
	s.stack(template, scope, path+"/")
}

func (s *survey) resource(declaration object, path string) {
	kind, properties := declaration.text("type"), declaration.child("properties")
	for registry := s.environment.child("resource_registry"); registry.text(kind) != "" && registry.text(kind) != kind; {
		kind = registry.text(kind)
	}
	if _, isFile := s.files[kind]; isFile {
		s.nested(kind, properties, path)
		return
	}
	s.types = append(s.types, kind)
	s.declared = append(s.declared, use{term: termOf(properties["name"]), role: typeRoles[kind]})
	switch {
	case strings.Contains(kind, "://"):
		s.fetches = true
	case kind == "OS::Heat::ResourceGroup":
		s.resource(properties.child("resource_def"), path+"/member")
	case kind == "OS::Heat::AutoScalingGroup":
		s.resource(properties.child("resource"), path+"/member")
	case kind == "OS::Heat::Stack":
		s.nested(properties.child("template").text("get_file"), properties.child("parameters"), path)
	case strings.HasSuffix(kind, "WaitCondition"), kind == "OS::Heat::SwiftSignal":
		s.waits = true
	case strings.Contains(kind, "Deployment"):
		s.waits = s.waits || properties.text("signal_transport") != "NO_SIGNAL"
	case kind == "OS::Neutron::Router":
		s.note(properties.child("external_gateway_info")["network"], "external", nil)
	case kind == "OS::Neutron::RouterGateway":
		s.note(properties["network"], "external", nil)
		s.note(properties["network_id"], "external", nil)
	case kind == "OS::Nova::FloatingIP":
		s.note(properties["pool"], "external", nil)
	case kind == "OS::Neutron::Subnet":
		s.note(reference(path), "subnet", placeOf(properties, nil))
		s.properties(properties, nil)
	case kind == "OS::Nova::Server" && declaration["external_id"] != nil:
		s.note(declaration["external_id"], "server", nil)
	case kind == "OS::Nova::Server" && properties["networks"] == nil:
		s.note(onlyNetwork, "network", nil)
		s.properties(properties, nil)
	case !strings.HasPrefix(kind, "OS::Heat::"):
		s.properties(properties, nil)
	}
}

// onlyNetwork stands for the network that Nova picks for a server that names none.
const onlyNetwork = reference("")

func (s *survey) properties(v any, within term) {
	for _, item := range asList(v) {
		s.properties(item, within)
	}
	within = placeOf(asObject(v), within)
	for key, child := range asObject(v).sorted() {
		if r := propertyRoles[key]; r != "" {
			s.note(child, r, within)
		} else if key != "user_data" && key != "metadata" {
			s.properties(child, within)
		}
	}
}

// placeOf returns the network that properties name, or else the subnet.
func placeOf(o object, outer term) term {
	return cmp.Or(termOf(o["network"]), termOf(o["network_id"]), termOf(o["uuid"]), outer,
		termOf(o["subnet"]), termOf(o["subnet_id"]), termOf(o["vip_subnet"]))
}

func (s *survey) note(v any, r role, within term) {
	if branches := asList(asObject(v)["if"]); len(branches) > 0 {
		v = branches[1:]
	}
	for _, item := range asList(v) {
		s.note(item, r, within)
	}
	if t := termOf(v); t != nil {
		s.uses = append(s.uses, use{t, r, within})
	}
}

func (s *survey) rolesOf(t term) (roles []role) {
	for _, u := range s.uses {
		if u.term == t {
			roles = append(roles, u.role)
		}
	}
	return roles
}

func (s *survey) foreign() []string {
	types := slices.DeleteFunc(slices.Clone(s.types), func(name string) bool { return !isForeign(name) })
	return slices.Compact(slices.Sorted(slices.Values(types)))
}

func termOf(v any) term {
	switch v.(type) {
	case string, parameter, reference:
		return v
	}
	return nil
}

// substitute turns each plain get_param and get_resource into a term.
func substitute(v any, scope object, path string) any {
	switch v := v.(type) {
	case []any:
		return mapList(v, func(item any) any { return substitute(item, scope, path) })
	case map[string]any:
		if name := object(v).text("get_param"); name != "" {
			return scope[name]
		}
		if name := object(v).text("get_resource"); name != "" {
			return reference(path + name)
		}
		result := map[string]any{}
		for key, child := range v {
			result[key] = substitute(child, scope, path)
		}
		return result
	}
	return v
}

// constraintsOf merges a parameter's constraints into one map.
func constraintsOf(declaration any) object {
	all := object{}
	for _, constraint := range asList(asObject(declaration)["constraints"]) {
		maps.Copy(all, asObject(constraint))
	}
	return all
}
