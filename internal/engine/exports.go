package engine

import "anneal/internal/value"

// Import implements template.Scope.
func (s *scope) Import(value.Value) (value.Value, error) { return value.Unknown(), nil }
