package cluster

import (
	"cmp"
	"net/netip"
	"slices"

	"anneal/internal/inventory"
	"anneal/internal/source"
	"anneal/internal/template"
	"anneal/internal/value"
)

// file is a cluster file. Its exported fields are as written; the others follow from them.
type file struct {
	Cloud, Image, Constraints string

	SSH       sshSettings
	Network   networkSettings
	API       apiSettings
	Inventory inventory.Layout

	pools []*pool
	hosts []*host

	top         *source.Node // with YAML's own types, for variables and cloud-init
	diagnostics source.Diagnostics
}

type sshSettings struct {
	User           string
	Port           int
	Allow          []string
	PublicKey      string `json:"public_key"`
	KeyName        string `json:"key_name"`
	PrivateKeyFile string `json:"private_key_file"`
	Bastion        bool

	allowed []netip.Prefix
}

type networkSettings struct {
	CIDR, Name, External string
	DNS, Subnets         []string

	prefix netip.Prefix // of a new network
}

type apiSettings struct {
	Port             int
	Host, Hostname   string
	LoadBalancer     string   `json:"load_balancer"`
	PublicHostname   string   `json:"public_hostname"`
	PublicAddress    string   `json:"public_address"`
	CertificateNames []string `json:"certificate_names"`
	Allow            []string

	allowed []netip.Prefix
}

type pool struct {
	Count              *int
	Image, Constraints string
	Roles, Expose      []string
	AntiAffinity       string            `json:"anti_affinity"`
	PublicAddresses    map[string]string `json:"public_addresses"`

	name        string
	path        []string // in the file
	needs       constraints
	exposed     []ports
	volumes     []volume
	cloudConfig value.Value
}

type volume struct {
	Size, Type string
	Keep       bool

	name string
	gib  int64
}

type host struct {
	Address, IP, User, Via string
	Port                   int
	HostKey                string `json:"host_key"`
	Roles                  []string

	name string
}

func (p *pool) has(role string) bool { return slices.Contains(p.Roles, role) }
func (h *host) has(role string) bool { return slices.Contains(h.Roles, role) }

func (p *pool) count() int {
	if p.Count == nil {
		return 1
	}
	return *p.Count
}

func (p *pool) at(keys ...string) []string { return slices.Concat(p.path, keys) }
func (h *host) at(keys ...string) []string { return slices.Concat([]string{"hosts", h.name}, keys) }

func (f *file) pool(name string) *pool {
	return first(f.pools, func(p *pool) bool { return p.name == name })
}

func (f *file) poolsWith(role string) []*pool {
	return matching(f.pools, func(p *pool) bool { return p.has(role) })
}

func (f *file) hasBastionHost() bool {
	return slices.ContainsFunc(f.hosts, func(h *host) bool { return h.has(inventory.Bastion) })
}

// read parses and checks a definition's file. What it holds is whole only if there are no errors.
func read(definition *template.Definition) *file {
	f := new(file)
	written := f.parse(definition)
	if f.diagnostics.HasErrors() {
		return f
	}
	f.decode(written)
	f.check()
	f.diagnostics = f.diagnostics.Sorted()
	return f
}

// parse returns the file with the schema's types. Its scalars are read as spelt, so
// that the image 22.10 and the port 22:22 are not taken for numbers.
func (f *file) parse(definition *template.Definition) value.Value {
	path, data, err := load(definition.Files, definition.Root)
	if err != nil {
		f.fail(nil, "", "cannot read %s: %v", source.Shown(definition.Root), err)
		return value.Null
	}
	f.top, f.diagnostics = source.Parse(path, data)
	for i := range f.diagnostics {
		f.diagnostics[i].Severity = source.Error // a repeated key would lose a pool
	}
	if f.diagnostics.HasErrors() {
		return value.Null
	}
	switch version := f.top.Get(versionKey); {
	case version == nil:
		f.fail(nil, "start it with `"+versionKey+": 1`", "a cluster file needs the key %q", versionKey)
	case version.Value().Float() >= 2:
		f.fail([]string{versionKey}, "upgrade anneal", "this anneal reads cluster files of version 1 only")
	default:
		spelt, _ := source.ParseText(path, data, nil)
		return f.conform(fileShape(), spelt)
	}
	return value.Null
}

func (f *file) decode(written value.Value) {
	top, diagnostics := f.top, f.diagnostics
	*f = decoded[file](written)
	f.top, f.diagnostics, f.Inventory = top, diagnostics, cmp.Or(f.Inventory, inventory.Roles)
	for name, settings := range written.Get("pools").All() {
		p := decoded[pool](settings)
		p.name, p.path = name, []string{"pools", name}
		for name, settings := range settings.Get("volumes").All() {
			if settings.Kind() == value.KindString {
				settings = value.Null.With("size", settings)
			}
			v := decoded[volume](settings)
			v.name = name
			p.volumes = append(p.volumes, v)
		}
		f.pools = append(f.pools, &p)
	}
	for name, settings := range written.Get("hosts").All() {
		h := decoded[host](settings)
		h.name, h.Address = name, cmp.Or(h.Address, name)
		f.hosts = append(f.hosts, &h)
	}
}

// decoded is value.Decode for a value that is known to have T's shape.
func decoded[T any](v value.Value) T {
	result, err := value.Decode[T](v)
	if err != nil {
		panic(err)
	}
	return result
}

func (f *file) node(path ...string) *source.Node {
	node := f.top
	for _, key := range path {
		node = node.Get(key)
	}
	return node
}

func (f *file) pos(path ...string) source.Pos { return f.top.Locate(path...) }

func (f *file) fail(path []string, hint, format string, args ...any) {
	f.diagnostics = append(f.diagnostics, source.Errorf(f.pos(path...), format, args...).WithHint(hint))
}

func (f *file) warn(path []string, hint, format string, args ...any) {
	f.diagnostics = append(f.diagnostics, source.Warnf(f.pos(path...), format, args...).WithHint(hint))
}

// blame reports an error, if there is one, as being about the key at path.
func (f *file) blame(path []string, err error) {
	if err != nil {
		d := template.Diagnose(f.pos(path...), err)
		d.Message = dotted(path) + ": " + d.Message
		f.diagnostics = append(f.diagnostics, d)
	}
}
