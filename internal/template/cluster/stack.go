package cluster

import (
	"fmt"
	"slices"

	"anneal/internal/source"
	"anneal/internal/template"
	"anneal/internal/value"
)

// fields are properties, or any other map, as value.Of takes them.
type fields = map[string]any

// expr is an expression written in Go. Its result is anything that value.Of takes.
type expr func(scope) any

// everything is the attribute of a nested stack that holds all the others.
const everything = "*"

// stack builds one template, and is its language.
type stack struct {
	template.Template
	nested map[string]*template.Template // by the name of the type

	// What a nested stack is to the one around it.
	reference, attributes expr
}

func newStack(parameters ...string) *stack {
	st := &stack{nested: map[string]*template.Template{}}
	st.Language = st
	for _, name := range parameters {
		st.Parameters = append(st.Parameters, &template.Parameter{
			Name: name, Convert: func(v value.Value, _ bool) (value.Value, error) { return v, nil },
		})
	}
	return st
}

// add declares a resource for what the file says at pos. A property that is null is left out.
func (st *stack) add(pos source.Pos, name, typeName string, properties func(scope) fields) *template.Resource {
	r := &template.Resource{Name: name, Type: typeName, Pos: pos, TypePos: pos, Properties: evaluated(pos, func(s scope) any { return present(properties(s)) })}
	st.Resources = append(st.Resources, r)
	return r
}

func (st *stack) output(pos source.Pos, name string, e expr) {
	st.Outputs = append(st.Outputs, &template.Output{Name: name, Pos: pos, Value: evaluated(pos, e)})
}

func fixed(properties fields) func(scope) fields { return func(scope) fields { return properties } }

// Implement implements template.Language.
func (st *stack) Implement(_, typeName string) (template.Implementation, error) {
	if nested := st.nested[typeName]; nested != nil {
		return template.Implementation{Nested: nested}, nil
	}
	return template.Implementation{Type: typeName}, nil
}

// Reference implements template.Language.
func (st *stack) Reference(inner template.Scope) value.Value {
	return evaluated(source.Pos{}, st.reference).Eval(inner)
}

// Attribute implements template.Language.
func (st *stack) Attribute(inner template.Scope, path []value.Value) (value.Value, error) {
	all := evaluated(source.Pos{}, st.attributes).Eval(inner)
	if len(path) > 0 && path[0].Str() == everything {
		return all, nil
	}
	return all.Select(path...), nil
}

// placed is an expr with the place that its mistakes are reported at.
type placed struct {
	pos  source.Pos
	expr expr
}

func evaluated(pos source.Pos, e expr) template.Expr { return placed{pos, e} }

func (p placed) Eval(s template.Scope) value.Value { return value.Of(p.expr(scope{s, p.pos})) }

// scope is a template.Scope that reports its own errors.
type scope struct {
	template.Scope
	pos source.Pos
}

// at returns the same scope, reporting at another place.
func (s scope) at(pos source.Pos) scope { return scope{s.Scope, pos} }

// must returns v, or reports the error and returns an unknown value.
func (s scope) must(v value.Value, err error) value.Value {
	if err != nil {
		s.Report(template.Diagnose(s.pos, err))
		return value.Unknown()
	}
	return v
}

func (s scope) fail(hint, format string, args ...any) value.Value {
	return s.must(value.Null, mistake(hint, format, args...))
}

func (s scope) id(resource string) value.Value { return s.must(s.Reference(resource)) }

func (s scope) attribute(resource string, path ...any) value.Value {
	return s.must(s.Attribute(resource, value.Of(path).Items()))
}

// ask returns a list of facts. It is not known if there is no cloud, or if asking failed.
func ask[T any](s scope, kind template.Fact, subject string) (facts []T, known bool) {
	answer := s.must(s.Ask(kind, value.String(subject)))
	if answer.IsUnknown() {
		return nil, false
	}
	return decoded[[]T](answer), true
}

// stored returns the properties of the objects at an address when the run began, newest first.
func (s scope) stored(address string) []value.Value {
	return s.must(s.Ask(template.Stored, value.String(address))).Items()
}

// present returns the fields that are not null.
func present(all fields) value.Value {
	return value.Map(slices.DeleteFunc(value.Of(all).Entries(), func(e value.Entry) bool { return e.Value.IsNull() })...)
}

// optional is null for a zero value, so that it is not present.
func optional(x any) value.Value {
	if v := value.Of(x); !v.IsZero() {
		return v
	}
	return value.Null
}

// derived applies a function to a value once that is known.
func derived(v value.Value, derive func(value.Value) any) value.Value {
	if v.IsUnknown() {
		return value.Unknown().SecretIf(v.IsSecret())
	}
	return value.Of(derive(v)).SecretIf(v.IsSecret())
}

// places says where in the file some of a resource's properties come from.
func places(otherwise source.Pos, byProperty map[string]source.Pos) *source.Node {
	node := &source.Node{Pos: otherwise}
	for property, pos := range byProperty {
		node.Pairs = append(node.Pairs, source.Pair{Key: property, KeyPos: pos, Value: &source.Node{Pos: pos}})
	}
	return node
}

func when(holds func(scope) bool) template.Expr {
	return evaluated(source.Pos{}, func(s scope) any { return holds(s) })
}

func mistake(hint, format string, args ...any) error {
	return &template.Mistake{Message: fmt.Sprintf(format, args...), Hint: hint}
}
