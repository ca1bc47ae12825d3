package engine

import "anneal/internal/source"

// warnOfHolder says so if the orchestrator that the stack was adopted from has it too.
func (r *run) warnOfHolder() source.Diagnostics {
	holder := r.stack.Settings.HeldBy
	if holder == "" {
		return nil
	}
	return source.Diagnostics{source.Warnf(source.Pos{}, "%s still holds this stack, and an update or delete there would act on the same objects", holder).
		WithHint("have it let go with `anneal adopt " + r.stack.Name + " --from-heat --release`")}
}
