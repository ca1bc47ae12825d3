package view

import (
	"errors"
	"io"
	"regexp"
	"strings"
	"testing"

	"anneal/internal/engine"
	"anneal/internal/resource"
	"anneal/internal/source"
	"anneal/internal/state"
	"anneal/internal/value"
)

func TestUsersTextCannotDriveTheTerminal(t *testing.T) {
	const text = "a\x1b[2J\r\u009b\u202e\x7fz"
	stack := &state.Stack{Name: "web", Reason: text, Scope: state.Scope{Region: text}, Outputs: value.Null.With(text, value.String(text))}
	objects := []state.Object{{Object: resource.Object{Type: text}, Address: text, Form: state.Plain}}
	diffs := []engine.Diff{diffOf(text, nil, text), diffOf(text, nil, strings.Repeat(text+"\n", 20))}
	plan := &engine.Plan{Resets: diffs, Changes: []engine.Change{{Address: text, Type: text, Reason: text, Action: state.Update, Properties: diffs}}}
	colours := regexp.MustCompile("\x1b\\[[0-9;]*m")

	for name, write := range map[string]func(io.Writer){
		"plan": func(w io.Writer) { Plan(w, plan) },
		"show": func(w io.Writer) { Stack(w, NewStackReport(stack, objects)) },
		"list": func(w io.Writer) { Stacks(w, []StackSummary{NewStackSummary(stack)}) },
		"events": func(w io.Writer) {
			Events(w, "web", []state.Event{{Address: text, Outcome: state.Failed, Message: text}})
		},
		"error": func(w io.Writer) { Error(w, errors.New(text)) },
		"diagnostics": func(w io.Writer) {
			Diagnostics(w, source.Diagnostics{source.Errorf(source.Pos{File: text}, text).WithHint(text)})
		},
		"dot":     NewGraph(objects).DOT,
		"mermaid": NewGraph(objects).Mermaid,
	} {
		var out strings.Builder
		write(&out)
		if got := colours.ReplaceAllString(out.String(), ""); strings.ContainsAny(got, "\x1b\r\u009b\u202e\x7f") || !strings.Contains(got, "x1b") {
			t.Errorf("%s prints %q", name, got)
		}
	}
}

func TestANameCannotForgeALineOrAColumn(t *testing.T) {
	expect(t, "a\\nb\\tc  d\n", func(w io.Writer) { table(w, [][]string{{"a\nb\tc", "d"}}) })
}

func TestGraphs(t *testing.T) {
	graph := NewGraph([]state.Object{
		{Key: 1, Address: `n"<b>&\`, Object: resource.Object{Type: "Net"}, Form: state.Plain},
		{Key: 2, Address: "g", Object: resource.Object{Type: "Group"}, Form: state.Group, DependsOn: []int64{1}},
		{Key: 3, Address: "g/10", Object: resource.Object{Type: "T"}, Form: state.Plain, DependsOn: []int64{1, 4, 99}},
		{Key: 4, Address: "g/2", Form: state.Plain, DependsOn: []int64{1}, Object: resource.Object{Type: "T", ID: "id"}},
		{Key: 5, Address: "given-up", Phase: state.Lost},
	})
	expect(t, `
flowchart RL
  subgraph n0["g<br>Group"]
    n1["2<br>T"]
    n2["10<br>T"]
  end
  n3["n#34;#60;b#62;#38;#92;<br>Net"]
  n0 --> n3
  n2 --> n1
`, graph.Mermaid)
	expect(t, `
digraph {
  rankdir=RL
  node [shape=box]
  subgraph cluster_n0 { n0 [label="g\nGroup", shape=folder]
    n1 [label="2\nT"]
    n2 [label="10\nT"]
  }
  n3 [label="n\"<b>&amp;\\\nNet"]
  n0 -> n3
  n2 -> n1
}
`, graph.DOT)
}
