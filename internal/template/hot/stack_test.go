package hot_test

import (
	"strings"
	"testing"

	"anneal/internal/source"
	"anneal/internal/template"
	"anneal/internal/template/hot"
	"anneal/internal/value"
)

// files is a stack's files. The top template is stack.yaml, and env.yaml and
// later.yaml are its environments.
type files map[string]string

const header = "heat_template_version: wallaby\n"

func (f files) definition() *template.Definition {
	definition := &template.Definition{Root: "stack.yaml", Files: source.FromMemory(f)}
	for _, name := range []string{"env.yaml", "later.yaml"} {
		if _, ok := f[name]; ok {
			definition.Environments = append(definition.Environments, name)
		}
	}
	return definition
}

// stack is a scope in which a parameter with no value is unknown, a resource is
// not made yet, and an attribute is its own path.
type stack struct {
	*template.Template
	parameters  map[string]value.Value
	facade      *template.Facade
	asked       []string
	diagnostics source.Diagnostics
}

func load(definition *template.Definition) *stack {
	compiled, diagnostics := hot.Compile(definition)
	s := instantiate(compiled)
	s.diagnostics = append(diagnostics, s.diagnostics...)
	return s
}

func mustLoad(t *testing.T, f files) *stack {
	t.Helper()
	s := load(f.definition())
	if s.diagnostics.HasErrors() {
		t.Fatalf("unexpected errors:\n%v", s.diagnostics)
	}
	return s
}

func instantiate(compiled *template.Template) *stack {
	s := &stack{Template: compiled, parameters: map[string]value.Value{}}
	if compiled == nil {
		return s
	}
	for _, p := range compiled.Parameters {
		v := value.Unknown()
		for _, candidate := range []value.Value{p.Default, p.Given} {
			if !candidate.IsNull() {
				v = candidate
			}
		}
		v, err := p.Convert(v, false)
		if err != nil {
			s.Report(template.Diagnose(p.Pos, err))
			v = value.Unknown()
		}
		s.parameters[p.Name] = v
	}
	return s
}

func (s *stack) Stack() template.Stack {
	return template.Stack{ID: value.String("1d"), Name: value.String("shop"), Project: value.String("p")}
}

func (s *stack) Parameter(name string) value.Value { return s.parameters[name] }

func (s *stack) Reference(resource string) (value.Value, error) {
	s.asked = append(s.asked, resource)
	return value.UnknownID(resource), nil
}

func (s *stack) Attribute(resource string, path []value.Value) (value.Value, error) {
	s.asked = append(s.asked, resource)
	return value.List(append([]value.Value{value.String(resource)}, path...)...), nil
}

func (*stack) Ask(template.Fact, value.Value) (value.Value, error) {
	panic("HOT asks the cloud nothing")
}

func (*stack) Import(value.Value) (value.Value, error) { panic("HOT imports nothing") }

func (s *stack) Facade() (template.Facade, bool) {
	if s.facade == nil {
		return template.Facade{}, false
	}
	return *s.facade, true
}

func (s *stack) Report(d source.Diagnostic) { s.diagnostics = append(s.diagnostics, d) }

// output evaluates the first output.
func (s *stack) output() value.Value { return s.Outputs[0].Value.Eval(s) }

const fixtures = `
parameters:
  later: {type: string}
  password: {type: string, hidden: true, default: hunter2}
  vault: {type: json, hidden: true, default: {hunter2: hunter2}}
  data: {type: json, default: {list: [xy, {none: null}], "0": zero}}
  flag: {type: boolean, default: true}
resources:
  a: {type: T}
  b: {type: T}
`

// evaluate computes one expression beside the fixtures.
func evaluate(version, expression string) (value.Value, *stack) {
	s := load(files{"stack.yaml": "heat_template_version: " + version + fixtures + "outputs:\n  o:\n    value: " + expression}.definition())
	if s.Template == nil {
		return value.Unknown(), s
	}
	return s.output(), s
}

// shown is a value as people see it, with ? for an unknown.
func shown(v value.Value) string { return strings.ReplaceAll(v.String(), value.NotYetKnown, "?") }

func wantText(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

// wantOneError fails unless there is exactly one error, and it holds the text.
func wantOneError(t *testing.T, diagnostics source.Diagnostics, text string) {
	t.Helper()
	if got := diagnostics.Error(); strings.Count(got, "error: ") != 1 || !strings.Contains(got, text) {
		t.Errorf("got:\n%s\nwant one error with %q", got, text)
	}
}
