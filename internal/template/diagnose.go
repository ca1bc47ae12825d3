package template

import (
	"errors"

	"anneal/internal/source"
)

// Diagnose places an error at pos, keeping the hint of a *Mistake.
func Diagnose(pos source.Pos, err error) source.Diagnostic {
	diagnostic := source.Errorf(pos, "%v", err)
	if mistake, ok := errors.AsType[*Mistake](err); ok {
		return diagnostic.WithHint(mistake.Hint)
	}
	return diagnostic
}
