//go:build !services

package database

import (
	"path/filepath"
	"testing"

	"anneal/internal/state"
)

// New returns where an empty state is.
func New(t *testing.T) state.Config {
	path := filepath.Join(t.TempDir(), "state.db")
	return state.Config{Path: path, KeyFile: path + ".key"}
}
