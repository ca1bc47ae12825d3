package engine

import (
	"context"
	"fmt"
	"slices"
	"time"

	"anneal/internal/resource"
	"anneal/internal/source"
	"anneal/internal/template"
	"anneal/internal/value"
)

// wrapping is the Language of a stack that is nested through a Wrapper, which
// decides what references to it and its attributes give.
type wrapping struct {
	template.Language
	wrapper resource.Wrapper

	timeout  time.Duration
	deadline time.Time // set when the stack opens, if it has a timeout
}

// wrap returns the template as the node's wrapper presents it.
func (n *node) wrap(wrapper resource.Wrapper, nested *template.Template) *template.Template {
	n.wrapping = &wrapping{Language: nested.Language, wrapper: wrapper}
	wrapped := *nested
	wrapped.Language = n.wrapping
	return &wrapped
}

func (w *wrapping) Reference(inner template.Scope) value.Value { return inner.Stack().ID }

func (w *wrapping) Attribute(inner template.Scope, path []value.Value) (value.Value, error) {
	outputs, err := w.Language.Attribute(inner, nil)
	if err != nil {
		return value.Null, err
	}
	return w.wrapper.Attribute(path, inner.Stack(), outputs)
}

// unwrap returns the values that the node's properties give its stack's parameters.
func (s *scope) unwrap(written value.Value) value.Value {
	w := s.node.wrapping
	if w == nil {
		return written
	}
	schema := w.wrapper.Schema()
	properties, problems := schema.Coerce(written)
	wrapped, more := w.wrapper.Unwrap(schema.WithDefaults(properties), s.tree.Scope.Region)
	s.reportProblems(append(problems, more...))
	if s.node.inner.tags = wrapped.Tags; !wrapped.Tags.IsUnknown() {
		s.node.inner.tags = value.Map(slices.Concat(s.frame.tags.Entries(), wrapped.Tags.Entries())...)
	}
	if s.tree.applying && wrapped.Timeout > 0 {
		w.timeout, w.deadline = wrapped.Timeout, time.Now().Add(wrapped.Timeout)
	}
	return wrapped.Parameters
}

// locateParameter returns where the node gives a value to its stack's parameter.
func (n *node) locateParameter(name string) source.Pos {
	if n.wrapping != nil {
		return n.locate(n.wrapping.wrapper.ParameterProperty(), name)
	}
	return n.locate(name)
}

// applyInTime is applyNode under the timeouts of the stacks around the node.
func (t *tree) applyInTime(ctx context.Context, n *node) error {
	for at := range n.frame.owner.lineage {
		if w := at.wrapping; w != nil && w.timeout > 0 {
			var cancel context.CancelFunc
			ctx, cancel = context.WithDeadlineCause(ctx, w.deadline, fmt.Errorf("%s timed out after %v", at.address, w.timeout))
			defer cancel()
		}
	}
	return t.applyNode(ctx, n)
}
