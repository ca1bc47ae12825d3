package source_test

import (
	"strings"
	"testing"

	"anneal/internal/source"
)

func TestSuggestOffersTheNearestNameOrAFewChoices(t *testing.T) {
	for _, c := range []struct{ name, known, want string }{
		{"flavour", "image flavor flavors_", `did you mean "flavor"?`},
		{"IMAGE", "image flavor", `did you mean "image"?`},
		{"x", "b a", "choose from: a, b"},
		{"network", "a b c d e f g h i", ""},
		{"network", "", ""},
	} {
		if got := source.Suggest(c.name, strings.Fields(c.known)); got != c.want {
			t.Errorf("%s among %s: got %q, want %q", c.name, c.known, got, c.want)
		}
	}
}

func TestDiagnosticsPrintInFileOrderEachOnce(t *testing.T) {
	late := source.Errorf(source.Pos{File: "a", Line: 10, Column: 1}, "late").WithHint("fix it")
	early := source.Warnf(source.Pos{File: "a", Line: 9, Column: 2}, "early")
	got := source.Diagnostics{late, early, late, source.Errorf(source.Pos{}, "nowhere")}.Sorted().Error()
	if want := "error: nowhere\na:9:2: warning: early\na:10:1: error: late\n  fix it"; got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
	if (source.Diagnostics{early}).HasErrors() {
		t.Error("a warning counts as an error")
	}
}
