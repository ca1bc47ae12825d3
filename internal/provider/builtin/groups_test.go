package builtin_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"anneal/internal/resource"
	"anneal/internal/value"
)

// history takes one group through updates, as the engine does.
type history struct {
	t      *testing.T
	group  resource.Group
	roster resource.Roster
}

func newHistory(t *testing.T, typeName string) *history {
	return &history{t, heatType(typeName).(resource.Group), resource.Roster{Seed: "stack/group"}}
}

func (h *history) arrange(written value.Value) resource.Layout {
	h.t.Helper()
	if !written.Has(h.group.MemberProperty()) {
		written = written.With(h.group.MemberProperty(), parse(h.t, `{type: T}`))
	}
	h.roster.Inputs = inputs(h.t, h.group, written)
	layout, problems := h.group.Arrange(h.roster)
	if problems != nil {
		h.t.Fatal(problems)
	}
	return layout
}

func (h *history) apply(properties string) []string {
	h.t.Helper()
	layout := h.arrange(parse(h.t, properties))
	h.roster.Memory, h.roster.Existing = layout.Memory, nil
	for _, name := range layout.Members {
		h.roster.Existing = append(h.roster.Existing, resource.Existing{Name: name, Reference: member(name).Reference()})
	}
	return layout.Members
}

func (h *history) expect(properties string, want ...string) {
	h.t.Helper()
	if got := h.apply(properties); !slices.Equal(got, want) {
		h.t.Fatalf("%s gives the members %q, want %q", properties, got, want)
	}
}

type member string

func (m member) Name() string           { return string(m) }
func (m member) Reference() value.Value { return value.String("id-" + string(m)) }

func (m member) Attribute(path []value.Value) (value.Value, error) {
	return value.String(string(m) + ":" + strings.Join(value.List(path...).Strings(), ".")), nil
}

func TestResourceGroupNumbersItsMembers(t *testing.T) {
	h := newHistory(t, "ResourceGroup")
	h.expect(`{}`, "0")
	h.expect(`{count: 3}`, "0", "1", "2")
	h.expect(`{count: 2}`, "0", "1")
	h.expect(`{count: 0}`)
}

func TestRemovalPolicies(t *testing.T) {
	h := newHistory(t, "ResourceGroup")
	h.expect(`{count: 3, removal_policies: [{resource_list: [0]}]}`, "1", "2", "3")
	h.expect(`{count: 3, removal_policies: [{resource_list: [id-2]}]}`, "1", "3", "4")
	h.expect(`{count: 3}`, "1", "3", "4")
	h.expect(`{count: 4, removal_policies: [{resource_list: ["5", nobody]}]}`, "1", "3", "4", "5") // 5 was no member yet
	h.expect(`{count: 3, removal_policies_mode: update, removal_policies: [{resource_list: ["2"]}]}`, "0", "1", "3")
	h.expect(`{count: 3, removal_policies_mode: update}`, "0", "1", "2")

	h.roster.Existing[1].Reference = value.Null
	h.expect(`{count: 3, removal_policies: [{resource_list: [null]}]}`, "0", "1", "2")
}

func TestTheIndexGoesIntoPropertyValuesOnly(t *testing.T) {
	definition := parse(t, `{type: T, properties: {"%index%": [a-%index%-%index%], unset: null}, metadata: {m: "%index%"}}`)
	definition = definition.With("properties", definition.Get("properties").With("secret", value.String("p%index%").AsSecret()))
	got := newHistory(t, "ResourceGroup").arrange(value.Null.With("resource_def", definition)).Define("7")
	if text := fmt.Sprint(got.Properties, got.Metadata); text != `{"%index%": ["a-7-7"], "secret": ******} {"m": "%index%"}` || got.Properties.Get("secret").Str() != "p7" {
		t.Errorf("got %s", text)
	}
	got = newHistory(t, "ResourceGroup").arrange(parse(t, `{index_var: _N_, resource_def: {type: T, properties: {a: _N_%index%}}}`)).Define("7")
	if got.Properties.Get("a").Str() != "7%index%" {
		t.Errorf("with index_var, got %s", got.Properties)
	}
}

func TestBatching(t *testing.T) {
	h := newHistory(t, "ResourceGroup")
	if layout := h.arrange(value.Map()); layout.Create.Size != 0 || layout.Update.Size != 0 {
		t.Errorf("with no policy, got %+v and %+v", layout.Create, layout.Update)
	}
	h.roster.UpdatePolicy = parse(t, `{batch_create: {max_batch_size: 3}, rolling_update: {min_in_service: 2, pause_time: 0.5}}`)
	layout := h.arrange(value.Map())
	if layout.Create != (resource.Batching{Size: 3}) || layout.Update != (resource.Batching{Size: 1, MinInService: 2, Pause: time.Second / 2}) {
		t.Errorf("got %+v and %+v", layout.Create, layout.Update)
	}
	h.roster.UpdatePolicy = parse(t, `{rolling_updates: {}}`)
	if _, problems := h.group.Arrange(h.roster); len(problems) != 1 || !strings.Contains(problems[0].Hint, `"rolling_update"`) {
		t.Errorf("a misspelt policy gives %v", problems)
	}

	scaling := newHistory(t, "AutoScalingGroup")
	if got := scaling.arrange(parse(t, `{min_size: 1, max_size: 1}`)).Update; got != (resource.Batching{Size: 1}) {
		t.Errorf("a scaling group rolls with %+v, want batches of one", got)
	}
	scaling.roster.UpdatePolicy = h.roster.UpdatePolicy
	if _, problems := scaling.group.Arrange(scaling.roster); len(problems) != 1 {
		t.Errorf("a scaling group's update_policy gives %v, want a refusal", problems)
	}
}

func TestSparesTakeNoNameInUseOrRetired(t *testing.T) {
	h := newHistory(t, "ResourceGroup")
	h.apply(`{count: 2, removal_policies: [{resource_list: [3]}]}`)
	if got := h.arrange(parse(t, `{count: 1}`)).Spares(2); !slices.Equal(got, []string{"2", "4"}) {
		t.Errorf("spares = %q", got)
	}
}

func TestOnlyAnUnknownSizeOrTypeIsUndecided(t *testing.T) {
	for typeName, size := range map[string]string{"ResourceGroup": "count", "AutoScalingGroup": "min_size"} {
		h := newHistory(t, typeName)
		known := parse(t, map[string]string{"count": `{count: 1}`, "min_size": `{min_size: 1, max_size: 2}`}[size])
		defined := func(key string) value.Value {
			return known.With(h.group.MemberProperty(), parse(t, `{type: T}`).With(key, value.Unknown()))
		}
		if !h.arrange(known.With(size, value.Unknown())).Undecided || !h.arrange(defined("type")).Undecided || h.arrange(defined("properties")).Undecided {
			t.Errorf("%s is undecided for the wrong reasons", typeName)
		}
	}
}

func TestScalingGroupSizesAndShrinks(t *testing.T) {
	h := newHistory(t, "AutoScalingGroup")
	first := h.apply(`{min_size: 2, max_size: 9}`)
	m := h.apply(`{min_size: 1, max_size: 9, desired_capacity: 5}`)
	if len(first) != 2 || len(m) != 5 || !slices.Equal(m[:2], first) || !regexp.MustCompile(`^[a-z0-9]{12}$`).MatchString(m[4]) {
		t.Fatalf("the members are %q, then %q", first, m)
	}
	h.expect(`{min_size: 1, max_size: 9}`, m...)
	h.expect(`{min_size: 1, max_size: 4}`, m[1:]...)

	h.roster.Existing[2].Unsound = true
	h.expect(`{min_size: 1, max_size: 9, desired_capacity: 2}`, m[2], m[4])
	if grown := h.apply(`{min_size: 3, max_size: 9}`); len(grown) != 3 || slices.Contains(m, grown[2]) {
		t.Errorf("the members are %q, want a name that none of %q had", grown, m)
	}
}

func TestAResumedScalingGroupKeepsItsNames(t *testing.T) {
	h, properties := newHistory(t, "AutoScalingGroup"), `{min_size: 3, max_size: 3}`
	planned := h.arrange(parse(t, properties)).Members
	h.roster.Existing = []resource.Existing{{Name: planned[1], Unsound: true}}
	if resumed := h.apply(properties); !slices.Equal(slices.Sorted(slices.Values(resumed)), slices.Sorted(slices.Values(planned))) {
		t.Errorf("planned %q, resumed as %q", planned, resumed)
	}
}

func TestGroupAttributes(t *testing.T) {
	for _, c := range []struct{ typ, path, want string }{
		{"ResourceGroup", `[refs]`, `["id-0", "id-2"]`},
		{"ResourceGroup", `[refs, 1]`, `"id-2"`},
		{"ResourceGroup", `[refs_map]`, `{"0": "id-0", "2": "id-2"}`},
		{"ResourceGroup", `[removed_rsrc_list]`, `["1"]`},
		{"ResourceGroup", `[attributes, ip]`, `{"0": "0:ip", "2": "2:ip"}`},
		{"ResourceGroup", `[networks, net]`, `["0:networks.net", "2:networks.net"]`},
		{"ResourceGroup", `[resource.2]`, `"id-2"`},
		{"ResourceGroup", `[resource.2.networks, net]`, `"2:networks.net"`},
		{"ResourceGroup", `[resource.1]`, `the group has no such member as "1"`},
		{"ResourceGroup", `[attributes]`, `"attributes" must be followed by the name of a member's attribute`},
		{"AutoScalingGroup", `[current_size]`, `2`},
		{"AutoScalingGroup", `[outputs, ip]`, `{"0": "0:ip", "2": "2:ip"}`},
		{"AutoScalingGroup", `[outputs_list, ip]`, `["0:ip", "2:ip"]`},
		{"AutoScalingGroup", `[resource.1.ip]`, `"2:ip"`},
		{"AutoScalingGroup", `[outputs]`, `"outputs" must be followed by the name of a member's attribute`},
		{"AutoScalingGroup", `[ip]`, `OS::Heat::AutoScalingGroup has no attribute "ip"`},
	} {
		v, err := heatType(c.typ).(resource.Group).Attribute(parse(t, c.path).Items(), []resource.Member{member("0"), member("2")}, parse(t, `{removed: ["1"]}`))
		got := v.String()
		if err != nil {
			got = err.Error()
		}
		if got != c.want {
			t.Errorf("%s %s = %s, want %s", c.typ, c.path, got, c.want)
		}
	}
}
