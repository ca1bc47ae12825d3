//go:build differential

package expressions

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"anneal/internal/engine"
	"anneal/internal/provider/builtin"
	"anneal/internal/resource"
	"anneal/internal/source"
	"anneal/internal/state"
	"anneal/internal/template"
	"anneal/internal/template/hot"
	"anneal/internal/value"
)

var (
	seed  = flag.Uint64("seed", 1, "what the expressions are generated from")
	cases = flag.Int("cases", 20, "how many expressions for each function and version")
)

const perStack = 40

type answer struct {
	value  value.Value
	failed bool
	why    string
}

func (a answer) String() string {
	if a.failed {
		return fmt.Sprintf("fails: %.200q", a.why)
	}
	return value.PythonJSON(a.value, true) // 1, 1.0 and true differ
}

// The outcomes other than a known difference.
const (
	equal      = "equal values"
	bothFail   = "fail in both"
	unexpected = "UNEXPLAINED"
)

func (s *sample) outcome() string {
	switch {
	case s.heat.failed && s.anneal.failed:
		return bothFail
	case s.heat.String() == s.anneal.String():
		return equal
	}
	if i := slices.IndexFunc(differences, s.shows); i >= 0 {
		return "on purpose: " + differences[i].name
	}
	return unexpected
}

func TestExpressions(t *testing.T) {
	client, anneal := connect(t), newEngine(t)
	total := map[string]int{}
	for _, f := range families {
		t.Run(f.name, func(t *testing.T) {
			count := map[string]int{}
			for _, version := range versions {
				samples := f.generate(version, *seed, *cases)
				for stack := range slices.Chunk(samples, perStack) {
					heat{t, client}.evaluate(stack)
				}
				for _, s := range samples {
					s.anneal = evaluate(t, anneal, s)
					outcome := s.outcome()
					count[outcome]++
					total[outcome]++
					if outcome == unexpected {
						t.Errorf("%s: %s\n  Heat   %s\n  anneal %s", version, s.text, s.heat, s.anneal)
					}
				}
			}
			if t.Log(count); count[equal] == 0 {
				t.Error("no expression had a value, so nothing was compared")
			}
		})
	}
	for _, outcome := range slices.Sorted(maps.Keys(total)) {
		t.Logf("%6d  %s", total[outcome], outcome)
	}
}

func newEngine(t *testing.T) *engine.Engine {
	store, err := state.Open(t.Context(), state.Config{Path: filepath.Join(t.TempDir(), "state.db")})
	must(t, err)
	t.Cleanup(func() { store.Close() })
	catalog := resource.NewCatalog()
	builtin.Register(catalog, nil, state.Scope{})
	return &engine.Engine{Store: store, Scope: state.Scope{Provider: "test", Project: "p", Region: "r"}, Catalog: catalog, Compile: hot.Compile}
}

// evaluate builds a stack of one sample, since in anneal any mistake stops it all.
func evaluate(t *testing.T, e *engine.Engine, s *sample) answer {
	definition := &template.Definition{Root: top, Environments: environments, Files: source.FromMemory(stackFiles([]*sample{s}))}
	stack, err := e.Up(t.Context(), engine.Request{
		Stack:   "stack" + s.id,
		Define:  func(*template.Definition) (*template.Definition, error) { return definition, nil },
		Approve: func(*engine.Plan) error { return nil },
		Observe: func(state.Event) {},
		Timeout: time.Minute,
	})
	if mistakes, ok := errors.AsType[source.Diagnostics](err); ok {
		errorsOnly := slices.DeleteFunc(mistakes, func(d source.Diagnostic) bool { return d.Severity != source.Error })
		return answer{failed: true, why: errorsOnly[0].Message}
	}
	must(t, err)
	return answer{value: stack.Outputs.Get("o" + s.id).Reveal()}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
