package inventory

import (
	"math"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"anneal/internal/value"
)

func TestWrite(t *testing.T) {
	inv := Inventory{
		Vars:  parsed(`{a: "3.10", b: [1.0, null]}`).With("token", value.String("s3 #t").AsSecret()),
		Hosts: []Entry{{Name: "z", Vars: parsed(`{c: "it's", d: "yes"}`)}, {Name: "10"}},
		Groups: []Group{
			{Name: "top", Children: []string{"some", "empty"}}, {Name: "some", Hosts: []string{"z", "10"}, Vars: parsed("{e: true}")}, {Name: "empty"},
		},
	}
	for format, want := range map[Format]string{
		YAML: `all:
  vars:
    a: "3.10"
    b:
    - 1.0
    - null
    token: "s3 #t"
  hosts:
    z:
      c: "it's"
      d: "yes"
    "10":
  children:
    top:
      children:
        some:
          vars:
            e: true
          hosts:
            z:
            "10":
        empty: {}
`,
		INI: `[all]
z c="\"it's\"" d="'yes'"
10

[all:vars]
a='3.10'
b=[1.0, None]
token='s3 #t'

[top:children]
some
empty

[some]
z
10

[some:vars]
e=True

[empty]
`,
	} {
		got, err := inv.Write(format)
		if diff := cmp.Diff(want, string(got)); diff != "" {
			t.Error(diff, err)
		}
	}
}

func TestTemplatesAreMarkedUnsafe(t *testing.T) {
	for format, want := range map[Format]string{YAML: `- !unsafe "{{ b }}"`, JSON: `"__ansible_unsafe": "{{ b }}"`} {
		if got, err := (Inventory{Vars: parsed(`{a: ["{{ b }}"]}`)}).Write(format); !strings.Contains(string(got), want) {
			t.Errorf("%s: %v\n%s", format, err, got)
		}
	}
}

func TestWriteRefusesByName(t *testing.T) {
	for _, c := range []struct {
		format Format
		inv    Inventory
		want   string
	}{
		{INI, Inventory{Hosts: []Entry{{Name: "h", Vars: parsed(`{a: {b: ["{% s3cret"]}}`).AsSecret()}}},
			"INI cannot carry the variable a of the host h, which holds text that Ansible would run as a template: use --format yaml"},
		{JSON, Inventory{Groups: []Group{{Name: "g", Vars: parsed("{a: [{__ansible_vault: b}]}")}}}, "JSON cannot carry the variable a of the group g"},
		{JSON, Inventory{Vars: vars("a", math.Inf(1))}, "JSON cannot carry the variable a of every host"},
		{INI, Inventory{Vars: vars("a", math.NaN())}, "INI cannot carry the variable a of every host"},
		{YAML, Inventory{Vars: value.Null.With("a", value.Unknown())}, "the variable a of every host is not known yet"},
		{INI, Inventory{Vars: vars("a\n[b]", 1)}, `a variable of every host cannot be named "a\n[b]"`},
		{YAML, Inventory{Hosts: []Entry{{Name: "web[1:2]"}}}, `a host cannot be named "web[1:2]"`},
		{INI, Inventory{Groups: []Group{{Name: "a:vars"}}}, `a group cannot be named "a:vars"`},
		{"toml", Inventory{}, `there is no inventory format "toml"`},
	} {
		if data, err := c.inv.Write(c.format); err == nil || data != nil || !strings.HasPrefix(err.Error(), c.want) {
			t.Errorf("want %q, got %v", c.want, err)
		}
	}
}
