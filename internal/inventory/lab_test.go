//go:build lab

package inventory

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"anneal/internal/value"
)

func writeFile(t *testing.T, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(text), 0o700); err != nil {
		t.Fatal(err)
	}
	return path
}

// ansible runs one of Ansible's commands on an inventory, and returns what it prints and its warnings.
func ansible(t *testing.T, inv Inventory, format Format, command string, args ...string) (out []byte, warnings string) {
	t.Helper()
	data, err := inv.Write(format)
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), command, append(args, "-i", writeFile(t, dir, "hosts."+string(format), string(data)))...)
	cmd.Env, cmd.Stderr = append(os.Environ(), "HOME="+dir, "LC_ALL=C.UTF-8", "ANSIBLE_SSH_ARGS=-oControlMaster=no"), &stderr
	if out, err = cmd.Output(); err != nil {
		t.Fatalf("%s (see test/lab/ansible): %v\n%s%s", command, err, out, &stderr)
	}
	return out, stderr.String()
}

var (
	awkwardTexts = []string{
		"", " ", " two  words ", `it's`, `"q"`, `'q'`, `'"`, `a\b\`, `\n`, "a # b", "#a", ";a", "a=b", "a: b", "- a", "*a", "&a", "!a", "%a", "$HOME `x`",
		"a\nb\n", "\n", "a\r\nb", "\ta", "\x00\x1b\x1c\x7f", "\u0085\u00a0\u2028\u2029\ufeff", "é 日本 😀", strings.Repeat("long line ", 200),
		"007", "0x1f", "1_000", "3.10", "1e3", "1j", "1:30", "-1", ".inf", "10.0.0.1", "10.0.0.0/8", "::1", "2026-01-02", "...", "=", "<<", "~",
		"yes", "No", "on", "y", "true", "True", "None", "null", "nan", "a-b", "a.b", "/a/b", "b'a'", "lambda", "[1]", "['a']", "{'a': 1}", "1,2", "(1)", "}}",
	}
	awkwardTemplates = []string{
		"{{ 1 + 1 }}", "{{", "a {{ b }} 'c' \"d\"\n", "{% if x %}", "{# a #}", "{% endraw %}{{ x }}", "#jinja2:variable_start_string:'[['\n[[ 1 ]]",
	}
	awkwardOthers = parsed(`[0, -7, 9007199254740993, 1.0, 0.1, 1.0e+30, 1.0e-7, true, false, null, [], {}, [[null], {a: [1, {"b c": "007"}]}]]`)
)

// awkward returns variables that hold each value by itself, and all of them in a list and as keys.
func awkward(prefix string, format Format) value.Value {
	texts := awkwardTexts
	if format != INI {
		texts = slices.Concat(texts, awkwardTemplates)
	}
	items := append(value.Of(texts).Items(), awkwardOthers.Items()...)
	var keyed, all value.Value
	for _, text := range slices.Concat(awkwardTexts, awkwardTemplates) {
		keyed = keyed.With(text, value.Int(1))
	}
	for i, item := range append(items, value.List(slices.Clone(items)...), keyed) {
		all = all.With(fmt.Sprint(prefix, i), item)
	}
	return all
}

func TestValuesReachAPlayAsWritten(t *testing.T) {
	for _, format := range Formats {
		t.Run(string(format), func(t *testing.T) {
			inv := Inventory{
				Vars:   awkward("a", format),
				Hosts:  []Entry{{Name: "one", Vars: awkward("h", format).With("ansible_connection", value.String("local"))}},
				Groups: []Group{{Name: "some", Hosts: []string{"one"}, Vars: awkward("g", format)}},
			}
			want := Merge(inv.Vars, inv.Groups[0].Vars, inv.Hosts[0].Vars)
			var uses []string
			for _, name := range want.Keys() {
				uses = append(uses, fmt.Sprintf("'%s': %s", name, name))
			}
			dir := t.TempDir()
			playbook := writeFile(t, dir, "dump.yml", `
- hosts: some
  gather_facts: false
  vars:
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
  tasks:
  - copy:
      dest: "{{ playbook_dir }}/seen.json"
      content: "{{ {`+strings.Join(uses, ", ")+`} | to_json }}"
`)
			if _, warnings := ansible(t, inv, format, "ansible-playbook", playbook); warnings != "" {
				t.Error(warnings)
			}
			data, _ := os.ReadFile(filepath.Join(dir, "seen.json"))
			got, err := value.ParseJSON(data)
			if err != nil {
				t.Fatal(err)
			}
			for name, v := range want.All() {
				// As text, so that 1.0 is not 1.
				if got, want := value.PythonJSON(got.Get(name), true), value.PythonJSON(v, true); got != want {
					t.Errorf("%s: got %s, want %s", name, got, want)
				}
			}
		})
	}
}

// listing is what `ansible-inventory --list` prints: groups, and _meta.
type listing map[string]struct {
	Hosts, Children []string
	Hostvars        json.RawMessage
}

func checkListing(t *testing.T, inv Inventory, format Format) (warnings string) {
	t.Helper()
	out, warnings := ansible(t, inv, format, "ansible-inventory", "--list")
	var got listing
	if err := json.Unmarshal(out, &got); err != nil {
		t.Fatal(err)
	}
	for name, want := range members(inv) {
		if got := strings.Join(slices.Concat(got[name].Hosts, got[name].Children), " "); got != want {
			t.Errorf("%s: %s holds %q, want %q", format, name, got, want)
		}
	}
	hostvars, _ := value.ParseJSON(got["_meta"].Hostvars)
	for _, host := range inv.Hosts {
		if diff := cmp.Diff(seenBy(inv, host.Name).Native(), hostvars.Get(host.Name).Native()); diff != "" {
			t.Errorf("%s: %s: %s", format, host.Name, diff)
		}
	}
	return warnings
}

func TestAnsibleListsEachLayoutInOrder(t *testing.T) {
	for _, layout := range Layouts {
		for _, format := range Formats {
			if warnings := checkListing(t, layOut(t, example(layout)), format); warnings != "" {
				t.Errorf("%s in %s: %s", layout, format, warnings)
			}
		}
	}
}

func TestAwkwardNamesStayOneHost(t *testing.T) {
	c := Cluster{Layout: Roles, RoleVars: parsed("{same: {ansible_host: of-the-group}}")}
	for _, name := range []string{"2001:db8::1:22", "::1", "192.0.2.1", "10", "1.5", "007", "yes", "null", "_a", "a-", "nœud", "plugin"} {
		c.Hosts = append(c.Hosts, Host{Name: name, Address: "192.0.2.1", Roles: []string{"no", "hosts"}})
	}
	c.Hosts = append(c.Hosts, Host{Name: "same", Address: "192.0.2.2", Roles: []string{"same"}})
	for _, format := range Formats {
		checkListing(t, layOut(t, c), format)
	}
}
