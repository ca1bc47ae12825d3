package engine

import (
	"context"
	"maps"
	"slices"

	"anneal/internal/source"
	"anneal/internal/value"
)

// outputs evaluates the frame's outputs. One that fails on what the cloud gave
// is null, with a warning: that could not be foreseen, and harms no resource.
// So is one that misnames an attribute of a nested stack or group: templates in
// use do, since nothing checks those names until the output is read.
func (s *scope) outputs() value.Value {
	var entries []value.Entry
	for _, output := range s.frame.template.Outputs {
		present := s.holds(output.Condition)
		if present.IsZero() {
			continue
		}
		own := *s
		own.diagnostics, own.reported, own.misread = new(source.Diagnostics), map[*node]bool{}, new(bool)
		result := value.Unknown()
		if present.Bool() {
			result = own.eval(output.Value)
		}

		unforeseeable := slices.ContainsFunc(slices.Collect(maps.Keys(own.reported)), (*node).exists)
		for _, d := range *own.diagnostics {
			if unforeseeable || *own.misread {
				d.Severity, result = source.Warning, value.Null
			}
			s.Report(d)
		}
		entries = append(entries, value.Entry{Key: output.Name, Value: result})
		if s.reported != nil {
			maps.Copy(s.reported, own.reported)
		}
	}
	return value.Map(entries...)
}

// exists reports whether the node has an object, from an earlier run or this one.
func (n *node) exists() bool { return n.step.keep != nil || n.record != nil }

// computeOutputs evaluates the outputs against the cloud as the run has left it:
// a server's addresses, say, gain a floating IP after the server is built.
func (t *tree) computeOutputs(ctx context.Context) error {
	if t.root == nil {
		return nil
	}
	if t.touchedCloud.Load() {
		var records []*record
		for n := range t.reported {
			records = append(records, n.record)
		}
		if err := t.observe(ctx, records); err != nil {
			return err
		}
		for n := range t.reported {
			n.publish(n.record.Object.Object, n.record.seen.Attributes)
		}
	}
	s := t.scope(ctx, t.root, nil)
	t.stack.Outputs = s.outputs()
	t.settleLinks(s)
	t.stack.Reason = s.diagnostics.Sorted().Error()
	return s.err()
}
