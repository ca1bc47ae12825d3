package engine

import (
	"context"
	"errors"

	"anneal/internal/source"
	"anneal/internal/state"
)

// overtake finds what a server has promised to make of the stack and not begun. A run from
// the command line takes its place, or the older wish would later overwrite the newer.
func (r *run) overtake(ctx context.Context) (warnings source.Diagnostics, err error) {
	if !r.stored || r.request.Operation != nil {
		return nil, nil
	}
	due, err := r.Store.Operations(ctx, r.stack)
	for _, op := range due {
		if !op.Begun && (op.Supersedes() || op.Action == state.Create) {
			r.overtaken = append(r.overtaken, op)
			warnings = append(warnings, source.Warnf(source.Pos{}, "a server was asked to %s this stack and has not begun; this run takes the place of that", op.Action))
		}
	}
	return warnings, err
}

func (r *run) dropOvertaken(ctx context.Context) (err error) {
	for _, op := range r.overtaken {
		err = errors.Join(err, r.request.Lock.Drop(ctx, op))
	}
	return err
}
