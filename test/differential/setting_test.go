//go:build differential

package differential

import (
	"cmp"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"
)

// publicKey is well formed, and nobody has its private half.
const publicKey = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA"

var (
	labFlavors = []string{"m1.small", "m1.medium", "m1.large", "m1.tiny", "t1"}
	labValues  = map[role]string{"external": "ext-net", "zone": "az2", "volume type": "__DEFAULT__", "public key": publicKey}
	namesAnID  = regexp.MustCompile(`(?i)(_|uu)id$`)
)

// setting is what a template needs around it. It follows from the template by
// rule, and both sides get the same.
type setting struct {
	Parameters map[string]string // "@KIND NAME" stands for the id of a fixture
	Fixtures   []fixture
	Routed     bool // the networks among the fixtures reach ext-net
	Attaches   bool // servers sit on ext-net itself

	*survey
	prefixes map[term]netip.Prefix // by network
	hosts    int                   // how many addresses were handed out
}

type fixture struct {
	Kind role
	Name string
	CIDR string // of a network's subnet, which has the same name
}

// settingFor replaces the parameters that name things in the author's cloud, and fills the missing ones.
func settingFor(s *survey) *setting {
	c := &setting{Parameters: map[string]string{}, survey: s, prefixes: map[term]netip.Prefix{}}
	c.Routed = slices.ContainsFunc(s.types, func(name string) bool { return strings.Contains(name, "FloatingIP") })
	for _, networksFirst := range []bool{true, false} {
		for _, u := range s.uses {
			if (u.role == "network" && u.term != onlyNetwork) == networksFirst {
				c.provide(u)
			}
		}
	}
	for name, declaration := range s.template.child("parameters").sorted() {
		if _, known := c.valueOf(parameter(name)); !known {
			c.Parameters[name] = invent(name, asObject(declaration))
		}
	}
	return c
}

// valueOf returns a term's text, as filled in so far or as its author gave it.
func (c *setting) valueOf(t term) (string, bool) {
	p, isParameter := t.(parameter)
	if !isParameter {
		text, isText := t.(string)
		return text, isText
	}
	name := string(p)
	if text, filled := c.Parameters[name]; filled {
		return text, true
	}
	for _, given := range []any{
		c.environment.child("parameters")[name], c.environment.child("parameter_defaults")[name],
		c.template.child("parameters").child(name)["default"],
	} {
		if given != nil {
			return fmt.Sprint(given), true
		}
	}
	return "", false
}

// set gives a parameter its value, unless an earlier use has.
func (c *setting) set(t term, text string) {
	if name, isParameter := t.(parameter); isParameter && c.Parameters[string(name)] == "" {
		c.Parameters[string(name)] = text
	}
}

func (c *setting) provide(u use) {
	given, isGiven := c.valueOf(u.term)
	_, isReference := u.term.(reference)
	switch {
	case u.term == onlyNetwork:
		c.anyNetwork()
	case isReference, isGiven && given == "", slices.Contains(c.declared, use{term: u.term, role: u.role}):
	case u.role == "network" && (given == "ext-net" && u.term == given || slices.Contains(c.rolesOf(u.term), "external")):
		c.Attaches = true
	case labValues[u.role] != "":
		c.set(u.term, labValues[u.role])
	case u.role == "flavor":
		allowed := c.allowed(u.term)
		c.set(u.term, labFlavors[max(0, slices.IndexFunc(labFlavors, func(name string) bool { return slices.Contains(allowed, any(name)) }))])
	case u.role == "mac" && !macPattern.MatchString(given):
		c.hosts++
		c.set(u.term, fmt.Sprintf("fa:16:3e:00:00:%02x", c.hosts))
	case u.role == "cidr" && !strings.Contains(given, "/"):
		c.set(u.term, c.prefixOf(u.within).String())
	case strings.HasSuffix(string(u.role), "address"), u.role == "gateway":
		if !addressPattern.MatchString(given) {
			c.set(u.term, c.addressFor(u))
		}
	case u.role != "mac" && u.role != "cidr":
		c.furnish(u)
	}
}

func (c *setting) allowed(t term) []any {
	name, _ := t.(parameter)
	return asList(constraintsOf(c.template.child("parameters")[string(name)])["allowed_values"])
}

// furnish adds the object that a use names, and points its parameter at it.
func (c *setting) furnish(u use) {
	f := fixture{Kind: u.role, Name: c.nameFor(u.term)}
	switch u.role {
	case "subnet":
		if f.Name = c.nameFor(c.networkOf(u.term)); !c.has("network", f.Name) {
			f.Name = c.anyNetwork()
		}
	case "network":
		f.CIDR = c.prefixOf(u.term).String()
	}
	isStock := f == fixture{Kind: "security_group", Name: "default"} || f == fixture{Kind: "image", Name: "cirros"}
	if u.role != "subnet" && !isStock && !c.has(f.Kind, f.Name) {
		c.Fixtures = append(c.Fixtures, f)
	}
	byID := slices.Contains([]role{"volume", "snapshot", "server", "floatingip"}, u.role) || namesAnID.MatchString(fmt.Sprint(u.term))
	if byID && u.role != "keypair" && len(c.allowed(u.term)) == 0 {
		c.set(u.term, fmt.Sprintf("@%s %s", f.Kind, f.Name))
	} else {
		c.set(u.term, f.Name)
	}
}

func (c *setting) nameFor(t term) string {
	if allowed := c.allowed(t); len(allowed) > 0 {
		return fmt.Sprint(allowed[0])
	}
	if name, isParameter := t.(parameter); isParameter {
		return "given-" + strings.ReplaceAll(string(name), "_", "-")
	}
	return fmt.Sprint(t)
}

func (c *setting) has(kind role, name string) bool {
	return slices.ContainsFunc(c.Fixtures, func(f fixture) bool { return f.Kind == kind && f.Name == name })
}

func (c *setting) anyNetwork() string {
	for _, f := range c.Fixtures {
		if f.Kind == "network" {
			return f.Name
		}
	}
	c.Fixtures = append(c.Fixtures, fixture{"network", "given-network", c.prefixOf(onlyNetwork).String()})
	return "given-network"
}

// networkOf returns the network that a subnet is used with, or else the term itself.
func (c *setting) networkOf(t term) term {
	for _, u := range c.uses {
		if u.role == "subnet" && u.term == t && u.within != t && u.within != nil {
			return u.within
		}
	}
	return t
}

// prefixOf returns a network's range: the one given, one around the addresses given, or a new one.
func (c *setting) prefixOf(place term) netip.Prefix {
	network := c.networkOf(place)
	prefix := c.prefixes[network]
	if prefix.IsValid() {
		return prefix
	}
	for _, u := range c.uses {
		if network == nil || c.networkOf(u.within) != network {
			continue
		}
		text, _ := c.valueOf(u.term)
		if given, err := netip.ParsePrefix(text); err == nil && u.role == "cidr" {
			prefix = given.Masked()
			break
		}
		if address, err := netip.ParseAddr(text); err == nil && address.Is4() {
			prefix = cmp.Or(prefix, netip.PrefixFrom(address, 24).Masked())
			for !prefix.Contains(address) {
				prefix = netip.PrefixFrom(address, prefix.Bits()-1).Masked()
			}
		}
	}
	c.prefixes[network] = cmp.Or(prefix, netip.PrefixFrom(netip.AddrFrom4([4]byte{10, byte(200 + len(c.prefixes)), 0, 0}), 24))
	return c.prefixes[network]
}

func (c *setting) addressFor(u use) string {
	c.hosts++
	address := c.prefixOf(u.within).Addr()
	for range cmp.Or(map[role]int{"gateway": 1, "first address": 50, "last address": 200}[u.role], 10+c.hosts) {
		address = address.Next()
	}
	return address.String()
}

// invent returns a value that meets a parameter's type and constraints, if a plain one does.
func invent(name string, declaration object) string {
	constraints := constraintsOf(declaration)
	if allowed := asList(constraints["allowed_values"]); len(allowed) > 0 {
		return fmt.Sprint(allowed[0])
	}
	switch declaration.text("type") {
	case "number":
		return fmt.Sprint(cmp.Or(constraints.child("range")["min"], 2))
	case "boolean":
		return "true"
	case "json":
		return `{"key": "value"}`
	case "comma_delimited_list":
		return "0,1"
	}
	least, _ := constraints.child("length")["min"].(float64)
	most, bounded := constraints.child("length")["max"].(float64)
	pattern, err := regexp.Compile("^(?:" + cmp.Or(constraints.text("allowed_pattern"), ".*") + ")$")
	candidates := []string{"some-" + strings.ReplaceAll(name, "_", "-"), "Sample01", "sample", "10.250.0.5", "10.250.0.0/24", "1"}
	for _, text := range candidates {
		if size := float64(len(text)); size >= least && (!bounded || size <= most) && (err != nil || pattern.MatchString(text)) {
			return text
		}
	}
	return candidates[0]
}
