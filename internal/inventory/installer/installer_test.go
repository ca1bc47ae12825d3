package installer

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"anneal/internal/inventory"
	"anneal/internal/source"
	"anneal/internal/value"
)

const small = `version: v2
variant: openshift-enterprise
variant_version: 3.4
deployment:
  ansible_ssh_user: root
  hosts:
  - {connect_to: m1, roles: [master, node]}
  - {connect_to: n1, roles: [node]}
  roles:
    master: {}
    node: {}
`

// Edits of small, as pairs of old and new text.
var (
	threeMasters = withHosts("{connect_to: m2, roles: [master]}", "{connect_to: m3, roles: [master]}")
	balancerUsed = []string{"    node: {}\n", "    node: {}\n    master_lb:\n"}
)

func withHosts(hosts ...string) []string {
	return []string{"\n  roles:\n", "\n  - " + strings.Join(hosts, "\n  - ") + "\n  roles:\n"}
}

func inDeployment(line string) []string { return []string{"  hosts:\n", "  " + line + "\n  hosts:\n"} }
func onNode(keys string) []string       { return []string{"n1, ", "n1, " + keys + ", "} }
func onMasters(keys string) []string    { return []string{"master: {}", "master: {" + keys + "}"} }

func readEdited(t *testing.T, edits ...[]string) (inventory.Inventory, inventory.Cluster, source.Diagnostics) {
	t.Helper()
	text := small
	for _, edit := range edits {
		if !strings.Contains(text, edit[0]) {
			t.Fatalf("no %q to edit", edit[0])
		}
		text = strings.Replace(text, edit[0], edit[1], 1)
	}
	return Read(source.FromMemory(map[string]string{"f.yml": text}), "f.yml")
}

func TestRefusals(t *testing.T) {
	type edits = [][]string
	for want, edits := range map[string]edits{
		"1: an installer's file is a map":                                   {{small, "- a\n"}},
		"1: version is missing":                                             {{"version: v2\n", ""}},
		"1: variant is missing":                                             {{"variant: openshift-enterprise\n", ""}},
		`2: the installer has no variant "okd"`:                             {{"openshift-enterprise", "okd"}},
		`3: the variant origin has no variant_version "3.4"`:                {{"openshift-enterprise", "origin"}},
		`3: the variant openshift-enterprise has no variant_version "3.10"`: {{"3.4", "3.10"}},
		"1: deployment is missing":                                          {{"deployment:", "deploy:"}},
		"5: deployment.ansible_ssh_user is missing":                         {{"root", "''"}},
		"5: deployment.hosts is missing":                                    {{"  hosts:", "  machines:"}},
		"6: deployment.hosts lists no hosts":                                {{"  hosts:", "  hosts: []\n  machines:"}},
		"5: deployment.roles is missing":                                    {{"\n  roles:", "\n  kinds:"}},
		"9: each of deployment.hosts must be a map":                         {withHosts("n2")},
		"8: a host's connect_to is missing":                                 {{"connect_to: n1", "hostname: n1"}},
		`8: Ansible cannot take the connect_to "n[1:3]"`:                    {{"n1", "'n[1:3]'"}},
		"8: connect_to names M1 twice; the first is on line 7":              {{"n1", "M1"}},
		"8: roles must be a list":                                           {{"[node]", "node"}},
		"8: preconfigured must be a boolean":                                {onNode("preconfigured: 'false'")},
		"8: node_labels must be a map":                                      {onNode("node_labels: region=infra")},
		"8: ip and openshift_ip both set openshift_ip":                      {onNode("ip: 192.0.2.1, openshift_ip: 192.0.2.2")},
		`6: Ansible cannot take "a-b" as the name of a variable`:            {inDeployment("a-b: 1")},
		"8: the role etcd, of n1, is not in deployment.roles":               {{"[node]", "[node, etcd]"}},
		"12: deployment.roles declares master_lb, which no host has":        {balancerUsed},
		"12: the role nodes would have the group nodes":                     {{"[node]", "[node, nodes]"}, {"node: {}", "node: {}\n    nodes:"}},
		"6: no host has the role master":                                    {{"master, node", "node"}, {"    master: {}\n", ""}},
		"6: the 3 masters (m1, m2, m3) need one endpoint":                   {threeMasters, onMasters("cluster_public_hostname: api")},
		"12: only one host can have the role master_lb, and 2 do (a, b)":    {threeMasters, balancerUsed, withHosts("{connect_to: a, roles: [master_lb]}", "{connect_to: b, roles: [master_lb]}")},
		"8: the master_lb host n1 cannot also be a master or a node":        {threeMasters, balancerUsed, {"[node]", "[node, master_lb]"}},
		"11: roles.master.cluster_hostname says b, but deployment.openshift_master_cluster_hostname (line 6) says a": {
			inDeployment("openshift_master_cluster_hostname: a"), onMasters("cluster_hostname: b"),
		},
		"11: roles.master.cluster_public_hostname says c, but the master_lb host lb1 (line 9) says b": {
			balancerUsed, withHosts("{connect_to: lb1, hostname: a, public_hostname: b, roles: [master_lb]}"), onMasters("cluster_public_hostname: c"),
		},
	} {
		inv, _, problems := readEdited(t, edits...)
		if len(problems) != 1 || !problems.HasErrors() || len(inv.Hosts) > 0 ||
			!strings.HasPrefix(fmt.Sprintf("%d: %s", problems[0].Line, problems[0].Message), want) {
			t.Errorf("want only %q, got %v", want, problems)
		}
	}
}

func TestWarnings(t *testing.T) {
	for want, edit := range map[string][]string{
		"every node is also a master":                      {"  - {connect_to: n1, roles: [node]}\n", ""},
		"idle has no roles, so it is not in the inventory": withHosts("{connect_to: idle}"),
		"node_labels has no effect in a file of version v1": {
			small, "{version: v1, variant: origin, ansible_ssh_user: root, hosts: [{connect_to: m1, master: true, node_labels: {a: b}}]}",
		},
	} {
		if _, _, problems := readEdited(t, edit); len(problems) != 1 || problems.HasErrors() || problems[0].Message != want {
			t.Errorf("want the warning %q, got %v", want, problems)
		}
	}
}

func TestVariables(t *testing.T) {
	type edits = [][]string
	balancer := func(keys string) edits {
		return edits{balancerUsed, withHosts("{connect_to: lb1, roles: [master_lb], " + keys + "}")}
	}
	for name, c := range map[string]struct {
		edits edits
		host  string
		want  string // null for a variable that must be absent
	}{
		"false values stay": {edits{onMasters("a: false, b: 0, c: [], d: '', e: null")}, "m1", `{"a": false, "b": 0, "c": [], "d": null, "e": null}`},
		"text keeps its type": {edits{onNode("a: '3.10', b: two words, c: '[x]', containerized: false, new_host: false")}, "n1",
			`{"a": "3.10", "b": "two words", "c": "[x]", "containerized": null, "new_host": false}`},
		"a host's literal":       {edits{onNode(`a: "[1, 'b']", node_labels: {x: z}`)}, "n1", `{"a": [1, "b"], "openshift_node_labels": {"x": "z"}}`},
		"a role's short name":    {edits{onMasters("proxy_http: p")}, "m1", `{"openshift_http_proxy": "p", "proxy_http": null}`},
		"schedulable overrides":  {edits{{"m1, ", "m1, schedulable: true, "}}, "m1", `{"openshift_schedulable": true, "schedulable": null}`},
		"the user below wins":    {edits{{"deployment:", "ansible_ssh_user: top\ndeployment:"}}, "m1", `{"ansible_ssh_user": "root", "ansible_become": null}`},
		"the user above serves":  {edits{{"deployment:\n  ansible_ssh_user: root", "ansible_ssh_user: top\ndeployment:"}}, "m1", `{"ansible_ssh_user": "top", "ansible_become": "yes"}`},
		"any other version is 2": {edits{{"v2", "7"}}, "m1", `{"deployment_type": "openshift-enterprise"}`},
		"a subtype":              {edits{{"deployment:", "variant_subtype: registry\ndeployment:"}}, "m1", `{"deployment_subtype": "registry"}`},
		"3.0 as a number":        {edits{{"3.4", "3.0"}}, "m1", `{"openshift_image_tag": null}`},
		"3.1":                    {edits{{"3.4", "3.1"}}, "m1", `{"openshift_image_tag": "v3.1.1.6"}`},
		"origin 1.5":             {edits{{"3.4", "1.5"}, {"openshift-enterprise", "origin"}}, "m1", `{"openshift_override_hostname_check": true}`},
		"3.9": {edits{{"3.4", "3.9"}, inDeployment("cluster_hostname: api")}, "m1",
			`{"openshift_hostname_check": false, "openshift_schedulable": true, "openshift_master_cluster_method": null}`},
		"sources that agree": {append(balancer("hostname: api"), inDeployment("cluster_hostname: api"), onMasters("openshift_master_cluster_hostname: API")), "m1",
			`{"openshift_master_cluster_hostname": "api", "openshift_master_cluster_public_hostname": "api", "cluster_hostname": null}`},
		"a balancer with no hostname": {balancer("public_hostname: out"), "n1",
			`{"openshift_master_cluster_hostname": "lb1", "openshift_master_cluster_public_hostname": "lb1", "openshift_master_cluster_method": "native"}`},
		"a public name for a balancer": {append(balancer("hostname: api"), onMasters("cluster_public_hostname: out, cluster_method: pacemaker")), "n1",
			`{"openshift_master_cluster_public_hostname": "out", "openshift_master_cluster_method": "pacemaker"}`},
	} {
		t.Run(name, func(t *testing.T) {
			inv, _, problems := readEdited(t, c.edits...)
			want, err := value.ParseJSON([]byte(c.want))
			if len(problems) > 0 || err != nil {
				t.Fatal(problems, err)
			}
			got := seenBy(inv, c.host)
			for name, v := range want.All() {
				if !value.Equal(got.Get(name), v) || got.Has(name) == v.IsNull() {
					t.Errorf("want %s to be %v in %v", name, v, got)
				}
			}
		})
	}
}

func TestEnvironmentAddsRegistries(t *testing.T) {
	t.Setenv("OO_INSTALL_ADDITIONAL_REGISTRIES", "a.example.test")
	t.Setenv("OO_INSTALL_INSECURE_REGISTRIES", "b.example.test")
	t.Setenv("OO_INSTALL_PUDDLE_REPO", "http://c.example.test/it's")
	inv, _, _ := readEdited(t)
	vars := seenBy(inv, "n1")
	got := []string{
		vars.Get("openshift_docker_additional_registries").Str(), vars.Get("openshift_docker_insecure_registries").Str(),
		vars.Get("openshift_additional_repos").Index(0).Get("baseurl").Str(),
	}
	if diff := cmp.Diff([]string{"a.example.test", "b.example.test", "http://c.example.test/it's"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestClusterHasTheLoginsThatAnsibleWillUse(t *testing.T) {
	_, cluster, problems := readEdited(t, balancerUsed, onMasters("ansible_ssh_user: admin, ansible_port: 2200"),
		onNode("ansible_host: 192.0.2.2"),
		withHosts("{connect_to: '[2001:db8::1]:2222', roles: [node]}", "{connect_to: lb1, roles: [master_lb], preconfigured: true}"))
	var got []string
	for _, h := range cluster.Hosts {
		got = append(got, fmt.Sprintf("%s %s@%s %d", h.Name, h.User, h.Address, h.Port))
	}
	if diff := cmp.Diff([]string{"m1 admin@m1 2200", "n1 root@192.0.2.2 0", "2001:db8::1 root@2001:db8::1 2222"}, got); diff != "" {
		t.Error(diff, problems)
	}
}

func TestRecognize(t *testing.T) {
	for text, want := range map[string]bool{
		small:                          true,
		"deployment: {}":               true,
		"version: v1":                  true,
		"hosts: [{connect_to: a}]":     true,
		"hosts: {a: {address: b}}":     false,
		"Resources: {A: {Type: !X y}}": false,
		"":                             false,

		"{heat_template_version: 2018-08-31, deployment: {}}": false,
		"{anneal_cluster_version: 1, variant: origin}":        false,
		`{"Resources": {}, "version": "v2"}`:                  false,
	} {
		if got := Recognize(source.FromMemory(map[string]string{"f.yml": text}), "f.yml"); got != want {
			t.Errorf("%q: got %v", text, got)
		}
	}
	if !Recognize(source.FromMemory(map[string]string{"installer.cfg.yml": "a: ["}), "installer.cfg.yml") {
		t.Error("a file that does not parse is not told by its name")
	}
}

func TestPythonLiterals(t *testing.T) {
	for text, want := range map[string]string{
		`{u'region': u'infra', "a": [1, -2.5, 1e3, 0x1f,], }`: `{"region": "infra", "a": [1, -2.5, 1000.0, 31]}`,
		" [ True, None, (1,), (2), (), {} ]\n":                `[true, null, [1], 2, [], {}]`,
		`['it\'s "x"', "it's \"x\"", '\d\n\xe9', r'\n', 'é']`: `["it's \"x\"", "it's \"x\"", "\\d\n\u00e9", "\\n", "\u00e9"]`,
	} {
		if got := value.PythonJSON(structured(value.String(text)), false); got != want {
			t.Errorf("%s: got %s", text, got)
		}
	}
	deep := strings.Repeat("[", 1000) + strings.Repeat("]", 1000)
	for _, text := range []string{"{{ a }}", "[a]", "[true]", "[007]", "[inf]", "[1] x", "[1 2]", "['a]", "[,]", "[", "{'a'}", "'a'", "3.10", deep} {
		if got := structured(value.String(text)); got.Str() != text {
			t.Errorf("%s: got %v", text, got)
		}
	}
}
