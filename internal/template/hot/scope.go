package hot

import (
	"slices"

	"anneal/internal/source"
	"anneal/internal/template"
	"anneal/internal/value"
)

// checked reports the mistakes that e makes whatever the values are, provided
// that it is certain to be evaluated. What it returns does not repeat them.
func (d *builder) checked(e expr, certain bool) expr {
	if !certain {
		return e
	}
	var scope blindScope
	e.Eval(&scope)
	if len(scope.found) == 0 {
		return e
	}
	d.report(scope.found...)
	return reported{e, scope.found}
}

// holdsAlways reports whether a condition is true whatever the values are.
func holdsAlways(condition expr) bool { return condition.Eval(new(blindScope)).Bool() }

// blindScope is a stack of which nothing is known.
type blindScope struct{ found source.Diagnostics }

func (*blindScope) Stack() template.Stack {
	return template.Stack{ID: value.Unknown(), Name: value.Unknown(), Project: value.Unknown()}
}

func (*blindScope) Parameter(string) value.Value { return value.Unknown() }

func (*blindScope) Reference(string) (value.Value, error) { return value.Unknown(), nil }

func (*blindScope) Attribute(string, []value.Value) (value.Value, error) { return value.Unknown(), nil }

func (*blindScope) Facade() (template.Facade, bool) {
	return template.Facade{Metadata: value.Unknown(), UpdatePolicy: value.Unknown()}, true
}

func (*blindScope) Ask(template.Fact, value.Value) (value.Value, error) { return value.Unknown(), nil }

func (*blindScope) Import(value.Value) (value.Value, error) { return value.Unknown(), nil }

func (s *blindScope) Report(d source.Diagnostic) { s.found = append(s.found, d) }

// reported is an expression with mistakes that Compile has told of.
type reported struct {
	expr expr
	told source.Diagnostics
}

func (r reported) Eval(scope template.Scope) value.Value {
	return r.expr.Eval(forgetful{scope, r.told})
}

// forgetful is a scope that drops some reports.
type forgetful struct {
	template.Scope
	drop source.Diagnostics
}

func (s forgetful) Report(d source.Diagnostic) {
	if !slices.Contains(s.drop, d) {
		s.Scope.Report(d)
	}
}

// muted is a scope that drops all reports.
type muted struct{ template.Scope }

func (muted) Report(source.Diagnostic) {}
