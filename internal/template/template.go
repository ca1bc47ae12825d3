// Package template is what every language compiles to: parameters, resources,
// outputs and the expressions between them. It knows no language and no cloud.
//
// A compiled template is immutable and may be evaluated by many goroutines, once
// for each nested stack or group member that uses it.
package template

import (
	"anneal/internal/source"
	"anneal/internal/value"
)

// MaxDepth bounds how deep stacks and groups may nest.
const MaxDepth = 16

// Template is one compiled file.
type Template struct {
	Description string
	Parameters  []*Parameter
	Resources   []*Resource // in the order written, each name once
	Outputs     []*Output
	Checks      []Expr // evaluated once the parameters are bound, for what they report
	Language

	// Hooks, if set, names where the resource at an address pauses: "pre-create". Only the top template has it.
	Hooks func(address []string) []string

	Source *source.Node // as written, for showing; may be nil
}

// Language is what a template's own language decides about nesting.
type Language interface {
	// Implement says what a type name means for the named resource of this
	// template, or for the members of the named group. It reads no file, and
	// returns the same templates each time.
	Implement(resource, typeName string) (Implementation, error)

	// Reference is the value of a reference to a stack nested from this
	// template. inner is that stack's scope.
	Reference(inner Scope) value.Value

	// Attribute is an attribute of a stack nested from this template: path[0]
	// names it and the rest leads into it. An empty path gives all, as a map.
	Attribute(inner Scope, path []value.Value) (value.Value, error)
}

// Implementation is a nested template or the name of a provider's type. It is
// both for a type that wraps a template.
type Implementation struct {
	Type   string
	Nested *Template
}

// Parameter is one input of a template.
type Parameter struct {
	Name        string
	Description string
	Pos         source.Pos
	Hidden      bool
	Immutable   bool // an update may not change its value

	// Given is what the user supplied, for the top template only, and GivenAt is
	// where. Default is the fallback, from the template or an environment. Both
	// have yet to go through Convert, and null means that there is none.
	Given, Default     value.Value
	GivenAt, DefaultAt source.Pos

	// Lookups are the kinds of cloud object that the value, or each item of a
	// list, must name: "nova.flavor".
	Lookups []string

	// Convert coerces a value to the parameter's type and checks its constraints.
	// nested is set when the value is a property of the enclosing stack's
	// resource, where an explicit null is passed too. Unknown values pass
	// unchecked, and a hidden parameter's value comes back secret.
	Convert func(v value.Value, nested bool) (value.Value, error)
}

// Resource is one declared resource. An absent expression is nil.
type Resource struct {
	Name string
	Type string // as written; see Language.Implement

	Condition    Expr // a boolean; it depends on parameters only
	Properties   Expr // a map, or null
	Metadata     Expr
	UpdatePolicy Expr
	OnDelete     Expr // a Policy, or null
	OnReplace    Expr // the Policy for an object that a new one stands in for; null leaves it to OnDelete
	ExternalID   Expr // a string: the resource is this object, which someone else owns
	DependsOn    []string

	// ReplaceOn is what the object is made for, beyond what its type would replace
	// it for. It is stored with the properties, and any change replaces the object.
	ReplaceOn Expr

	// PerZone maps each zone that anneal may choose to more properties for creating
	// the object there, such as a subnet. They are not compared afterwards.
	PerZone Expr

	// Nested, if set, gives the template that the resource nests, where parameters
	// decide which. It may read files, and is called only while planning, from one
	// goroutine. It reports to the scope and returns nil if it cannot tell.
	Nested func(Scope) *Template

	Pos, TypePos     source.Pos
	PropertiesSource *source.Node // to place errors; may be nil
}

// Policy is what becomes of an object when it leaves its stack.
type Policy string

// The policies. No template names External: it follows from an ExternalID.
const (
	Delete   Policy = "Delete"
	Retain   Policy = "Retain"   // it stays in the cloud
	Snapshot Policy = "Snapshot" // its data is copied, and then it is deleted
	External Policy = "External" // it was never the stack's to change or delete

	// RetainUnlessUndone is Retain, except when the run that made the object is rolled back.
	RetainUnlessUndone Policy = "RetainExceptOnCreate"
)

// Output is one result of a template.
type Output struct {
	Name        string
	Description string
	Pos         source.Pos
	Value       Expr // null if the output's condition is false
	Export      Expr // the name by which other stacks import it, or null
	Condition   Expr // if false, the stack has no such output at all
}

// Expr is an expression.
//
// Eval passes unknown and secret on, keeping as much of the result known as it
// can. On a mistake it reports to the scope and returns an unknown value, so that
// one run finds every mistake. The engine learns a resource's dependencies from
// the calls that Eval makes, so Eval must ask the scope for all that it could
// need once the unknowns are known, and for nothing else.
type Expr interface {
	Eval(Scope) value.Value
}

// Scope is one stack, as its expressions see it.
type Scope interface {
	Stack() Stack

	// Parameter returns the converted value of a declared parameter.
	Parameter(name string) value.Value

	// Reference returns what stands for a resource, usually its id.
	Reference(resource string) (value.Value, error)

	// Attribute returns an attribute of a resource: path[0] names it and the rest
	// leads into it, giving null where it leads nowhere. An empty path gives all
	// attributes, as a map. The error may be a *Mistake.
	Attribute(resource string, path []value.Value) (value.Value, error)

	// Facade describes the resource that this stack is nested as. It is false
	// for the top stack.
	Facade() (Facade, bool)

	// Ask returns a fact about the cloud, which holds for the whole run. It is
	// unknown if there is no cloud to ask, or if the subject is unknown.
	Ask(kind Fact, subject value.Value) (value.Value, error)

	// Import returns what another stack exports under the name, which then cannot
	// change or go. It is unknown if there is no state, or if the name is unknown.
	Import(name value.Value) (value.Value, error)

	Report(source.Diagnostic)
}

// Stack identifies a top or nested stack. Each field is a string or unknown.
type Stack struct {
	ID, Name, Project, Region value.Value
}

// Facade is what a nested stack can see of its own resource.
type Facade struct {
	Metadata, UpdatePolicy value.Value
	OnDelete               Policy
}

// Mistake is an error with its likely fix, for the receiver to give a position.
type Mistake struct {
	Message, Hint string
}

func (m *Mistake) Error() string { return m.Message }
