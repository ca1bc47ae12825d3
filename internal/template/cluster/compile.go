package cluster

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"anneal/internal/inventory"
	"anneal/internal/source"
	"anneal/internal/template"
	"anneal/internal/value"
)

// A pool is a resource of its own name, whose members are nested stacks: control/0/server.
// Every other top resource has an underscore in its name, which no pool may have.
const (
	userKey   = "ssh_key"
	keyPair   = "ssh_key_pair"
	firewall  = "cluster_firewall"
	seniority = "cluster_seniority"
)

func (p *pool) firewall() string  { return "firewall_" + p.name }
func (p *pool) placement() string { return "placement_" + p.name }

// cloud is what differs between OpenStack and AWS.
type cloud interface {
	// ground declares what all machines stand on.
	ground(top *stack)

	// pool declares what one pool's machines have in common. It returns what each of
	// them is told, as the parameter "shared", and what else they wait for.
	pool(top *stack, p *pool) (shared func(scope) fields, after []string)

	// machine declares the resource "server" and its parts, and returns what is known of it.
	machine(m *stack, p *pool) (facts func(scope) fields)

	// balancer declares the managed load balancer, and returns its addresses.
	balancer(top *stack) expr

	keyPair(name, publicKey value.Value) fields
}

func (f *file) compile() *template.Template {
	top := newStack()
	if len(f.pools) > 0 {
		c := map[string]cloud{OpenStack: openstack{f}, AWS: aws{f}}[f.Cloud]
		c.ground(top)
		f.declareKey(top, c)
		for _, p := range f.pools {
			f.declarePool(top, c, p)
		}
		top.output(f.pos("pools"), machinesOutput, func(s scope) any { return f.machines(s) })
		if f.hasBalancer() {
			top.output(f.pos("api"), balancerOutput, c.balancer(top))
		}
	}
	top.choice(f.pos(), seniority, value.Null, f.rank)
	top.output(f.pos(), seniorityOutput, func(s scope) any { return s.chosen(seniority) })
	return &top.Template
}

func (f *file) declareKey(top *stack, c cloud) {
	if f.SSH.KeyName != "" {
		return
	}
	at, public := f.pos("ssh", "public_key"), func(scope) value.Value { return value.String(f.SSH.PublicKey) }
	if f.SSH.PublicKey == "" {
		top.add(at, userKey, sshKeyType, fixed(nil))
		top.output(at, privateKeyOutput, func(s scope) any { return s.attribute(userKey, "private_key") })
		public = func(s scope) value.Value { return s.attribute(userKey, "public_key") }
	}
	typeName := map[string]string{OpenStack: "OS::Nova::KeyPair", AWS: "AWS::EC2::KeyPair"}[f.Cloud]
	top.add(at, keyPair, typeName, func(s scope) fields {
		// A name of its own lets a new key pair stand beside the old one while machines are replaced.
		return c.keyPair(joined(clusterName(s), fingerprint(s.Stack().ID, public(s))), public(s))
	})
}

func (f *file) declarePool(top *stack, c cloud, p *pool) {
	at, typeName := f.pos(p.path...), "machine of "+p.name
	shared, after := c.pool(top, p)
	top.add(at, p.name, poolType, func(s scope) fields {
		told := shared(s)
		if told["cluster"], told["key"] = clusterName(s), value.String(f.SSH.KeyName); f.SSH.KeyName == "" {
			told["key"] = s.id(keyPair)
		}
		return fields{"count": p.count(), "member": fields{"type": typeName, "properties": fields{"shared": told}}}
	}).DependsOn = after

	m := newStack("number", "shared")
	sizing{p, f.Cloud == OpenStack && p.needs.rootSource != volumeDisk}.declare(m, f.pos(f.origin(p, "image")...), f.pos(f.origin(p, "constraints")...))
	m.add(at, "host_key", sshKeyType, fixed(nil))
	facts := c.machine(m, p)
	m.reference = func(s scope) any { return s.id("server") }
	m.attributes = func(s scope) any {
		all, volumes := facts(s), fields{}
		for _, v := range p.volumes {
			volumes[v.name] = s.id(v.resource())
		}
		maps.Copy(all, fields{"id": s.id("server"), "pool": p.name, "host_key": s.attribute("host_key", "public_key"), "volumes": optional(volumes)})
		return present(all)
	}
	top.nested[typeName] = &m.Template
}

func (v volume) resource() string   { return "volume_" + v.name }
func (v volume) attachment() string { return "attachment_" + v.name }

func (v volume) onDelete() template.Expr {
	if !v.Keep {
		return nil
	}
	return evaluated(source.Pos{}, func(scope) any { return string(template.Retain) })
}

// What a machine's expressions can ask of it.

func (s scope) shared(key string) value.Value { return s.Parameter("shared").Get(key) }
func (s scope) number() string                { return s.Parameter("number").Str() }

func (p *pool) within(s scope, resource string) string {
	return p.name + "/" + s.number() + "/" + resource
}

// machineName is the same in the cloud, the guest and the inventory, as Kubernetes' cloud providers need.
func (p *pool) machineName(s scope) value.Value {
	const longest = 63
	name := joined(s.shared("cluster"), value.String(p.name), s.Parameter("number"))
	if len(name.Str()) > longest {
		return s.fail("shorten the stack's name or the pool's", "the host name %s is longer than %d characters", name.Str(), longest)
	}
	return name
}

func (p *pool) userData(s scope) value.Value {
	return s.must(userData(p.cloudConfig, s.attribute("host_key")))
}

// runsKubernetes is for the marks that `anneal check` and the cloud providers know nodes by.
func (p *pool) runsKubernetes() bool { return p.has(inventory.Master) || p.has(inventory.Node) }

var notInHostNames = regexp.MustCompile(`[^a-z0-9]+`)

// Name returns what a stack's cluster is called in host names and tags.
func Name(stack string) string {
	return strings.Trim(notInHostNames.ReplaceAllString(strings.ToLower(stack), "-"), "-")
}

// clusterName may be asked only in the top stack.
func clusterName(s scope) value.Value {
	return derived(s.Stack().Name, func(stack value.Value) any { return Name(stack.Str()) })
}

func joined(parts ...value.Value) value.Value {
	if slices.ContainsFunc(parts, value.Value.IsUnknown) {
		return value.Unknown()
	}
	return value.String(strings.Join(value.List(parts...).Strings(), "-"))
}

// placeIn lets the engine choose a server's zone, from a list or from "any".
func placeIn(zones any) fields { return fields{"anneal": fields{"zones": zones}} }

// members returns an attribute of each machine of the pools, under POOL-NUMBER.
func members(s scope, pools []*pool, path ...any) value.Value {
	var entries []value.Entry
	for _, p := range pools {
		for number, v := range s.attribute(p.name, path...).All() {
			entries = append(entries, value.Entry{Key: p.name + "-" + number, Value: v})
		}
	}
	return value.Map(entries...)
}
