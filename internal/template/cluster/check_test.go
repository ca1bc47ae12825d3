package cluster

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"anneal/internal/source"
	"anneal/internal/template"
)

const (
	version = "anneal_cluster_version: 1\n"
	onCloud = version + "cloud: openstack\nimage: cirros\n"
	onAWS   = version + "cloud: aws\nimage: ami-1\n"
	onePool = "pools: {web: {}}\n"
	aKey    = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8g"
)

func definition(text string) *template.Definition {
	return &template.Definition{Root: "c.yaml", Files: source.FromMemory(map[string]string{"c.yaml": text})}
}

func mustRead(t *testing.T, text string) *file {
	t.Helper()
	f := read(definition(text))
	if f.diagnostics.HasErrors() {
		t.Fatal(f.diagnostics)
	}
	return f
}

func expectWords(t *testing.T, about, got string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(got, word) {
			t.Errorf("%s\ngives: %s\nwhich lacks %q", about, got, word)
		}
	}
}

func TestEachMistakeIsNamedWithItsPlaceAndItsFix(t *testing.T) {
	pool := func(settings string) string { return onCloud + "pools:\n  web: {" + settings + "}" }
	for text, words := range map[string][]string{
		"cloud: aws\n" + onePool:    {`needs the key "anneal_cluster_version"`},
		"anneal_cluster_version: 2": {"c.yaml:1:", "upgrade anneal"},
		version:                     {"no pools and no hosts"},
		version + onePool:           {"c.yaml:2:", "pools need a cloud"},
		version + "cloud: opnstack": {`did you mean "openstack"?`},
		onCloud + "pool: {web: {}}": {"c.yaml:4:1", `did you mean "pools"?`},
		version + "cloud: aws\nssh: {bastion: true}\npools: {a: {image: x}}": {"uses the `image:` at the top"},
		onCloud + "pools: [web]":       {"pools must be a map"},
		onCloud + onePool + onePool:    {"c.yaml:5:1: error", "repeats"},
		onCloud + "hosts: {a: {}}":     {"image is for the machines of pools"},
		onCloud + "pools: {Web_1: {}}": {"cannot name a pool"},

		pool("cuont: 2"):                             {"c.yaml:5:9", `did you mean "count"?`},
		pool("roles: [node, no]"):                    {"roles.1 must be text", "put it in quotes"},
		pool("constraints: {mem: 2G}"):               {"must be text, not a map", "cores=2 mem=8G"},
		pool("volumes: [100G]"):                      {"data: 100G"},
		pool("count: -1"):                            {"from 0 to 5000"},
		pool("count: "):                              {"count has no value"},
		pool("roles: node"):                          {"put it in brackets"},
		pool("flavor: m1.small"):                     {"constraints: instance-type=NAME"},
		pool("expose: [http]"):                       {"is not a port"},
		pool("expose: [90-80]"):                      {"out of range"},
		pool("volumes: {data: 100}"):                 {"write 100G"},
		pool("volumes: {data: {type: ssd}}"):         {`needs the key "size"`},
		pool("public_addresses: {one: 1.2.3.4}"):     {"not the number of a machine"},
		pool("public_addresses: {0: a, 1: a}"):       {"is borrowed by pools.web.public_addresses.0 too"},
		pool("cloud_init: echo hello"):               {"starts with #!"},
		pool("cloud_init: {ssh_keys: {}}"):           {"cannot set ssh_keys"},
		pool("constraints: mem=8"):                   {"write 8G"},
		pool("constraints: memory=8G"):               {`no constraint "memory"`},
		pool("constraints: mem = 8G"):                {"none around ="},
		pool("constraints: 'mem=8G,cores=2'"):        {"not commas"},
		pool("constraints: mem=1G mem=2G"):           {"given twice"},
		pool("constraints: spaces=dmz"):              {"network.subnets"},
		pool("constraints: instance-role=nodes"):     {"is for AWS"},
		pool("constraints: instance-type=a mem=1G"):  {"keep one or the other"},
		pool("constraints: root-disk-source=volume"): {"needs the volume's size"},

		onCloud + onePool + "ssh: {allow: [10.0.0.1/8]}":                        {"write 10.0.0.0/8"},
		onCloud + onePool + "ssh: {allow: ['::/0']}":                            {"not IPv4"},
		onCloud + onePool + "ssh: {private_key_file: id_rsa}":                   {"starts with / or ~/"},
		onCloud + onePool + "ssh: {key_name: k, public_key: " + aKey + "}":      {"both give a key"},
		onCloud + onePool + "network: {name: n, cidr: 10.0.0.0/24}":             {"is for a new network"},
		onAWS + onePool + "network: {cidr: 10.0.0.0/8}":                         {"from /16 to /24"},
		onAWS + onePool + "network: {external: ext}":                            {"is for OpenStack"},
		onCloud + onePool + "api: {load_balancer: managed}":                     {"give a pool the role master"},
		onCloud + onePool + "api: {host: web, hostname: api.test}":              {"two endpoints"},
		onCloud + onePool + "api: {host: wbe}":                                  {`did you mean "web"?`},
		onCloud + onePool + "api: {hostname: 'https://api.test:6443'}":          {"leave out any scheme"},
		onCloud + onePool + "api: {hostname: 10.0.0.256}":                       {"c.yaml:5:7", "must be a DNS name or an IP address"},
		onCloud + onePool + "network: {dns: ['2001:db8::1']}":                   {"must be an IPv4 address"},
		onCloud + onePool + "network: {cidr: 0.0.0.0/0}":                        {"the whole internet"},
		onCloud + onePool + "hosts: {a: {address: 10.0.1}}":                     {"hosts.a.address must be"},
		onCloud + onePool + "hosts: {'w[1:3]': {}}":                             {`"w[1:3]" cannot name a host`},
		onCloud + onePool + "hosts: {web: {}}":                                  {"both named web"},
		onAWS + onePool + "cloud_init: {x: " + strings.Repeat("x", 16000) + "}": {"has room for 15360"},
	} {
		compiled, diagnostics := Compile(definition(text))
		if compiled != nil {
			t.Errorf("%s\nis accepted", text)
		}
		expectWords(t, text, diagnostics.Error(), words...)
	}
}

func TestTwoHostsCannotBeOneMachine(t *testing.T) {
	for hosts, words := range map[string]string{
		"a: {address: 192.0.2.1}, b: {address: 192.0.2.1, port: 22}":   "error: hosts a and b are both reached at 192.0.2.1, port 22",
		"a: {address: '2001:db8::1'}, b: {address: '2001:DB8:0::1'}":   "error: hosts a and b",
		"a.test: {}, b: {address: A.test.}":                            "error: hosts a.test and b",
		"a: {ip: 10.0.0.1}, b: {ip: 10.0.0.1}":                         "warning: hosts a and b both have the ip 10.0.0.1",
		"a: {address: 192.0.2.1}, b: {address: 192.0.2.1, port: 2222}": "",
		"a: {address: 10.0.0.1}, b: {address: 10.0.0.1, via: a}":       "",
		"a: {}, b: {address: a, vars: {ansible_port: 2222}}":           "",
	} {
		_, diagnostics := Compile(definition(version + "hosts: {" + hosts + "}"))
		if len(diagnostics) != min(1, len(words)) {
			t.Errorf("%s\ngives: %v", hosts, diagnostics)
		}
		expectWords(t, hosts, diagnostics.Error(), words)
	}
}

func TestAPrivateKeyInThePlaceOfAPublicOneIsNotShown(t *testing.T) {
	_, diagnostics := Compile(definition(onCloud + onePool + "ssh: {public_key: BEGIN hunter2, port: hunter2x}\n"))
	_, later := Compile(definition(onCloud + onePool + "ssh: {public_key: BEGIN hunter2}\n"))
	if text := diagnostics.Error() + later.Error(); strings.Contains(text, "hunter2") || !strings.Contains(text, "is not a public key") {
		t.Error(text)
	}
}

func TestAClusterThatWouldBeOutOfReachDrawsAWarning(t *testing.T) {
	for text, words := range map[string]string{
		onePool:                               "lets nobody in over SSH",
		onePool + "ssh: {allow: [192.0.2.1]}": "no machine has a public address",
		"ssh: {allow: [192.0.2.1]}\npools: {a: {constraints: allocate-public-ip=true}, b: {roles: [bastion]}}": "through pool b, which has no public address",
		"pools: {m: {roles: [master]}}\napi: {hostname: api.test}":                                             "does not let the external load balancer",
		onePool + "hosts: {old.test: {roles: [node]}}":                                                         "cannot admit host old.test",
	} {
		expectWords(t, text, mustRead(t, onCloud+text).diagnostics.Error(), words)
	}
}

func TestNamesThatLookLikeNumbersAreKeptAsSpelt(t *testing.T) {
	f := mustRead(t, version+"cloud: openstack\nimage: 22.10\npools: {web: {expose: [80, 53/UDP]}}")
	if p := f.pools[0]; p.Image != "22.10" || p.exposed[0] != tcp(80) || p.exposed[1] != (ports{"udp", 53, 53}) {
		t.Errorf("%+v", p)
	}
}

func TestTheExamplesDrawNoRemark(t *testing.T) {
	paths, _ := filepath.Glob("../../../examples/cluster/*.yaml")
	if len(paths) == 0 {
		t.Fatal("no examples")
	}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		if _, diagnostics := Compile(definition(string(text))); len(diagnostics) > 0 {
			t.Errorf("%s: %v", path, diagnostics)
		}
	}
}

func FuzzCompile(f *testing.F) {
	f.Add(onCloud + "pools: {a: {count: 2, roles: [master], constraints: mem=2G, volumes: {d: 1G}}}\napi: {load_balancer: managed}")
	f.Add(onAWS + onePool + "ssh: {bastion: true}\nhosts: {h: {via: web}}\ncloud_init: {runcmd: [x]}")
	f.Fuzz(func(t *testing.T, text string) {
		if compiled, diagnostics := Compile(definition(text)); (compiled == nil) != diagnostics.HasErrors() {
			t.Errorf("compiled: %v, with %v", compiled != nil, diagnostics)
		}
	})
}
