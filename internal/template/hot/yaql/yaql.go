// Package yaql evaluates the part of the YAQL query language that Heat templates
// use. Parse refuses every other function by name.
//
// Values behave as the Python ones that Heat's evaluator works on. An unknown may
// be carried along, but once the expression looks at one, the result is unknown.
// If any of the data is secret, so is the result, and no error quotes the data.
package yaql

import (
	"errors"
	"fmt"
	"time"

	"anneal/internal/value"
)

// Heat's default limits.
const (
	maxItems  = 200    // in a collection that is iterated or returned
	maxBytes  = 10_000 // in one value
	itemBytes = 8      // what an item of a list counts for
)

// Limits that Heat lacks. They bound the time and memory of any expression.
const (
	maxTokens  = 10_000
	maxSteps   = 2_000_000
	stepBytes  = 16 // how much text one step may handle
	maxDepth   = 500
	maxStreams = 5000 // begun and not finished
)

// Expression is a parsed expression. Many goroutines may evaluate it.
type Expression struct{ root *node }

// ErrUnsupported marks what may be good YAQL, but is not in this package.
var ErrUnsupported = errors.New("is not supported")

// Parse reads an expression.
func Parse(text string) (expression *Expression, err error) {
	defer catch(&err)
	p := &parser{tokens: scan(text)}
	root := p.expression(0)
	p.expect("")
	return &Expression{root}, nil
}

// Eval computes the expression, in which $.data is data.
func (x *Expression) Eval(data value.Value) (value.Value, error) {
	r := &run{secret: data.HasSecret()}
	result, err := r.top(x.root, data)
	if errors.Is(err, errUnknown) {
		result, err = value.Unknown(), nil
	}
	return result.SecretIf(r.secret), err
}

// run is one evaluation.
type run struct {
	secret                bool
	steps, depth, streams int
	matching              time.Duration
	stops                 []func()
}

func (r *run) top(root *node, data value.Value) (result value.Value, err error) {
	defer catch(&err)
	defer func() {
		for _, stop := range r.stops {
			stop()
		}
	}()
	input := r.fromValue(value.Map(value.Entry{Key: "data", Value: data}))
	return r.toValue(r.eval(root, (*scope)(nil).with(input))), nil
}

// failure unwinds to Parse or Eval, through iterators that cannot return errors.
type failure struct{ err error }

// errUnknown ends an evaluation that needs what is not known yet.
var errUnknown = errors.New("not known yet")

func failf(format string, args ...any) failure { return failure{fmt.Errorf(format, args...)} }

func catch(err *error) {
	switch caught := recover().(type) {
	case nil:
	case failure:
		*err = caught.err
	default:
		panic(caught)
	}
}

func (r *run) spend(steps int) {
	if r.steps += steps; r.steps > maxSteps {
		panic(failf("it is over the limit of %d steps", maxSteps))
	}
}

// descend is called on each part of a value that is walked, with the result deferred.
func (r *run) descend() (ascend func()) {
	r.spend(1)
	if r.depth++; r.depth > maxDepth {
		panic(failf("a value is nested deeper than the limit of %d", maxDepth))
	}
	return func() { r.depth-- }
}

// allocate accounts for a value, before it is made if it could be huge.
func (r *run) allocate(bytes int) {
	if bytes > maxBytes {
		panic(failf("a value is over Heat's limit of %d bytes", maxBytes))
	}
	r.spend(bytes / stepBytes)
}

func limitItems(count int) {
	if count > maxItems {
		panic(failf("a collection is over Heat's limit of %d items", maxItems))
	}
}
