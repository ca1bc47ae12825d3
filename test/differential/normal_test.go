//go:build differential

package differential

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

const (
	stackName    = "sample"
	randomString = "OS::Heat::RandomString"
)

// build is what one side made of a template, as it was observed.
type build struct {
	UpError, DownError string

	Objects   map[string][]object // all that the project held, by kind
	Outputs   object
	Resources []made
	Labels    map[string]string // by id, for what was there before the stack
	Left      map[string]int    // by kind, after the stack was taken down
}

// made is one resource of a stack. With no address, it is the stack.
type made struct{ Address, Type, ID, Secret string }

// keyOf returns an object's id, or its name where there are no ids.
func keyOf(o object) string { return cmp.Or(o.text("id"), o.text("name")) }

var (
	macPattern     = regexp.MustCompile(`\b[0-9a-f]{2}(?::[0-9a-f]{2}){5}\b`)
	addressPattern = regexp.MustCompile(`\b\d+\.\d+\.\d+\.\d+\b|\b[0-9a-f]{1,4}:[0-9a-f:]*:[0-9a-f]{1,4}\b`)
	uuidPattern    = regexp.MustCompile(`[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
	markerPattern  = regexp.MustCompile(` ?anneal:` + stackName + `:[a-z2-7]{20}`)
	hostPattern    = regexp.MustCompile(`\bhost-\d+-\d+-\d+-\d+\b`) // Neutron names a port after its address

	// Each side serves signals at URLs of its own, which name the resource last.
	signalPattern = regexp.MustCompile(`http://127\.0\.0\.1:1?800[04]/v1/[^\s'"?]*(?:/resources/|/<)([\w-]+)[^\s'"]*`)

	// A generated name joins the names of stacks and a resource, each with a random
	// suffix. One that is too long keeps two letters and its end.
	generatedPattern = regexp.MustCompile(`\b` + stackName + `-[\w.-]+`)
	suffixPattern    = regexp.MustCompile(`-[a-z2-7]{12}\b`)
	shortenedPattern = regexp.MustCompile(`\b` + stackName[:2] + `-[\w.-]{30,}-[a-z2-7]{12}\b`)
)

// unstable are the fields that the cloud fills differently each time.
var unstable = []string{
	"created", "updated", "created_at", "updated_at", "attached_at", "OS-SRV-USG:launched_at", "timestamp", "state_timestamp", "evaluate_timestamp",
	"revision_number", "standard_attr_id", "links", "hostId", "OS-EXT-SRV-ATTR:instance_name", "OS-EXT-SRV-ATTR:reservation_id",
}

// unordered are the lists whose order is the cloud's own.
var unordered = []string{
	"security_group_rules", "security_groups", "tags", "subnets", "fixed_ips", "members", "listeners", "pools", "sub_ports",
	"os-extended-volumes:volumes_attached", "allowed_address_pairs", "server_groups", "dns_assignment",
}

// normalizer gives what was generated a label that says whose it is, so that
// two builds are equal only if they are also wired alike.
type normalizer struct {
	inputs  string            // the template, its files and its parameters
	labels  map[string]string // by id or random string
	tokens  map[string]string // by generated address
	members map[string]bool   // the random names in scaling groups
	names   *strings.Replacer
}

// normalize returns what must be equal between two builds of the same inputs.
func normalize(b *build, inputs string) map[string]any {
	n := &normalizer{inputs: inputs, labels: map[string]string{}, tokens: map[string]string{}, members: map[string]bool{}}
	n.label(b)
	result := map[string]any{"outputs": n.value(b.Outputs), "left behind": fmt.Sprint(b.Left)}
	for kind, objects := range b.Objects {
		for _, o := range objects {
			key := kind + " " + n.text(keyOf(o))
			result[key] = sortedList(append(asList(result[key]), n.object(o)))
		}
	}
	return result
}

func (n *normalizer) label(b *build) {
	for id, label := range b.Labels {
		n.labels[id] = "<" + label + ">"
	}
	if !strings.Contains(n.inputs, "az2") { // then the zone is the scheduler's choice
		n.labels["az2"] = "nova"
	}
	for _, m := range b.Resources {
		for _, member := range memberPattern.FindAllString(m.Address, -1) {
			n.members[strings.Trim(member, "/")] = true
		}
		address := memberPattern.ReplaceAllString(m.Address, "/*$1")
		if m.Secret != "" {
			n.labels[m.Secret] = fmt.Sprintf("<%d random characters of %s>", len(m.Secret), address)
		}
		if uuidPattern.FindString(m.ID) == m.ID && m.ID != "" && n.labels[m.ID] == "" && !isLink(m.Type) {
			n.labels[m.ID] = "<" + cmp.Or(address, "stack") + ">"
		}
	}
	n.index()
	for _, o := range b.Objects["security_group"] {
		n.labelOwn(o, "group "+o.text("name"))
	}
	for _, o := range b.Objects["port"] {
		n.labelOwn(o, "port of "+o.text("device_id")+" on "+o.text("network_id"))
	}
	for _, o := range b.Objects["volume"] {
		for _, attachment := range asList(o["attachments"]) {
			n.labelOwn(o, "volume of "+asObject(attachment).text("server_id")+" at "+asObject(attachment).text("device"))
		}
	}
	n.index()
	n.labelAddresses(b)
}

// memberPattern finds the random name of a scaling group's member in an address.
var memberPattern = regexp.MustCompile(`/[a-z2-7]{12}(/|$)`)

// isLink reports whether a type's id is that of another resource's object.
func isLink(typeName string) bool {
	return strings.HasSuffix(typeName, "Attachment") || strings.HasSuffix(typeName, "Association")
}

// labelOwn labels an object that is no resource, but was made for one.
func (n *normalizer) labelOwn(o object, label string) {
	if id := o.text("id"); n.labels[id] == "" {
		n.labels[id] = "<" + n.text(label) + ">"
	}
}

func (n *normalizer) labelAddresses(b *build) {
	written := addressPattern.FindAllString(n.inputs, -1)
	written = append(written, macPattern.FindAllString(strings.ToLower(n.inputs), -1)...)
	for _, subnet := range b.Objects["subnet"] {
		written = append(written, subnet.text("gateway_ip"))
		for _, pool := range asList(subnet["allocation_pools"]) { // a port may be given either end by chance
			written = slices.DeleteFunc(written, func(a string) bool { return a == asObject(pool).text("start") || a == asObject(pool).text("end") })
		}
	}
	add := func(address, label string) {
		if !slices.Contains(written, address) {
			n.tokens[address] = "<" + n.text(label) + ">"
		}
	}
	for _, o := range b.Objects["port"] {
		add(o.text("mac_address"), "MAC of "+keyOf(o))
		for _, ip := range asList(o["fixed_ips"]) {
			add(asObject(ip).text("ip_address"), "address of "+keyOf(o)+" in "+asObject(ip).text("subnet_id"))
		}
	}
	for _, o := range b.Objects["floatingip"] {
		add(o.text("floating_ip_address"), "address of "+keyOf(o))
	}
	for _, o := range b.Objects["router"] {
		for _, ip := range asList(o.child("external_gateway_info")["external_fixed_ips"]) {
			add(asObject(ip).text("ip_address"), "gateway of "+keyOf(o))
		}
	}
}

// index makes the labels take effect, the longest first.
func (n *normalizer) index() {
	var pairs []string
	for _, key := range slices.SortedFunc(maps.Keys(n.labels), func(a, b string) int { return len(b) - len(a) }) {
		pairs = append(pairs, key, n.labels[key])
	}
	n.names = strings.NewReplacer(pairs...)
}

func (n *normalizer) object(o object) any {
	o = maps.Clone(o)
	if encoded := o.text(userDataField); encoded != "" {
		o[userDataField] = decodeUserData(encoded)
	}
	// Below microversion 2.19, Nova copies a server's name into its description.
	if _, isServer := o["flavor"]; isServer && o["description"] == o["name"] {
		o["description"] = nil
	}
	if o["default_tls_container_ref"] == "" { // Octavia takes it as null
		o["default_tls_container_ref"] = nil
	}
	return n.value(o)
}

func (n *normalizer) value(v any) any {
	if text, isText := v.(string); isText {
		return n.text(text)
	}
	if list, isList := v.([]any); isList {
		// Nova hears late of a floating IP. Neutron's own record of it is compared.
		list = slices.DeleteFunc(slices.Clone(list), func(item any) bool { return asObject(item).text("OS-EXT-IPS:type") == "floating" })
		return mapList(list, n.value)
	}
	if asObject(v) == nil {
		return v
	}
	result := map[string]any{}
	for key, child := range asObject(v) {
		if slices.Contains(unstable, key) || key == "anneal_marker" || strings.HasPrefix(key, "X-Container-Meta-Anneal-") {
			continue
		}
		if key != "allocation_pools" { // whose ends are no port's, even if one has that address
			child = n.value(child)
		}
		if list := asList(child); list != nil && slices.Contains(unordered, key) {
			child = sortedList(slices.DeleteFunc(list, func(item any) bool { return item == "" }))
		}
		if n.members[key] {
			result["<members>"] = sortedList(append(asList(result["<members>"]), child))
		} else {
			result[n.text(key)] = child
		}
	}
	return result
}

func (n *normalizer) text(s string) string {
	token := func(found string) string { return cmp.Or(n.tokens[found], found) }
	s = n.names.Replace(markerPattern.ReplaceAllString(s, ""))
	s = signalPattern.ReplaceAllString(s, "<signal to $1>")
	s = hostPattern.ReplaceAllStringFunc(s, func(name string) string {
		return "host " + strings.ReplaceAll(strings.TrimPrefix(name, "host-"), "-", ".")
	})
	s = shortenedPattern.ReplaceAllString(s, "<shortened name>")
	s = generatedPattern.ReplaceAllStringFunc(s, func(name string) string { return suffixPattern.ReplaceAllString(name, "-*") })
	s = addressPattern.ReplaceAllStringFunc(macPattern.ReplaceAllStringFunc(s, token), token)
	return uuidPattern.ReplaceAllStringFunc(s, func(id string) string {
		if strings.Contains(n.inputs, id) {
			return id
		}
		return "<id>"
	})
}

func sortedList(list []any) []any {
	text := func(v any) string {
		data, _ := json.Marshal(v)
		return string(data)
	}
	slices.SortFunc(list, func(a, b any) int { return cmp.Compare(text(a), text(b)) })
	return list
}
