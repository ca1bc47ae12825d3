//go:build services

package database

import (
	"context"
	"crypto/rand"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"anneal/internal/state"
)

const server = "postgres://anneal@127.0.0.1:25432/"

// New returns where an empty state is.
func New(t *testing.T) state.Config {
	name := "test_" + strings.ToLower(rand.Text())
	Administer(t, "CREATE DATABASE "+name)
	t.Cleanup(func() { Administer(t, "DROP DATABASE "+name+" WITH (FORCE)") })
	return state.Config{Path: server + name, KeyFile: filepath.Join(t.TempDir(), "state.key")}
}

// Administer runs a statement outside any test's database.
func Administer(t *testing.T, statement string) {
	t.Helper()
	ctx := context.WithoutCancel(t.Context()) // clean-ups call it too
	conn, err := pgx.Connect(ctx, server+"postgres")
	if err != nil {
		t.Fatalf("%v; run test/lab/services up", err)
	}
	defer conn.Close(ctx)
	if _, err := conn.Exec(ctx, statement); err != nil {
		t.Fatal(err)
	}
}
