package resource

import (
	"time"

	"anneal/internal/template"
	"anneal/internal/value"
)

// Wrapper is a type that stands for a nested stack, and has properties and
// attributes of its own around that stack's parameters and outputs. The language
// supplies the template.
type Wrapper interface {
	Type

	// ParameterProperty names the property that the stack's parameters are written in.
	ParameterProperty() string

	// Unwrap is pure. region is the one being worked in, or "" if there is no cloud.
	Unwrap(inputs value.Value, region string) (Wrapped, []Problem)

	// Attribute answers as Group's does. outputs is a map.
	Attribute(path []value.Value, stack template.Stack, outputs value.Value) (value.Value, error)
}

// Wrapped is what a Wrapper asks of its stack.
type Wrapped struct {
	Parameters value.Value   // a map, converted as a top stack's would be
	Tags       value.Value   // a map, on top of the enclosing stack's
	Timeout    time.Duration // for building all that is in it; 0 is none
}
