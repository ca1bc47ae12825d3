//go:build services

package state_test

import (
	"context"
	"errors"
	"path"
	"strings"
	"testing"
	"time"

	"anneal/internal/state"
	"anneal/test/database"
)

func TestAWriterWhoseConnectionIsLostStopsAndRecordsNoOutcome(t *testing.T) {
	config, stack := database.New(t), newStack("id")
	store := open(t, config)
	held := lock(t, store, "web")
	journal, err := held.Begin(t.Context(), stack, nil, nil)
	check(t, err)
	guarded, stop := held.Guard(t.Context())
	defer stop()

	database.Administer(t, `SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE application_name LIKE 'process %' AND datname = '`+path.Base(config.Path)+`'`)
	select {
	case <-guarded.Done():
	case <-time.After(time.Minute):
	}
	stack.Outcome = state.Failed
	for _, err := range []error{context.Cause(guarded), journal.End(t.Context(), stack)} {
		if !errors.Is(err, state.ErrLockLost) {
			t.Errorf("got %v", err)
		}
	}
	expectStatus(t, store, "CREATE_INTERRUPTED")
	lock(t, store, "web")
}

func TestEveryReplicaNeedsTheSameKeyFromTheStart(t *testing.T) {
	config := database.New(t)
	open(t, config)
	_, err := state.Open(t.Context(), state.Config{Path: config.Path, KeyFile: sealedKeyFile(t)})
	refused(t, err, "is not the key")
	refused(t, open(t, state.Config{Path: config.Path, KeyFile: newPath(t)}).RequireKey(), "is missing")
	refused(t, open(t, state.Config{Path: config.Path}).RequireKey(), "needs ANNEAL_KEY_FILE")
}

func sealedKeyFile(t *testing.T) string {
	path, _ := sealedState(t)
	return path + ".key"
}

func TestANewerFormatInPostgreSQLIsRefused(t *testing.T) {
	config := database.New(t)
	db, _ := open(t, config).Database()
	_, err := db.ExecContext(t.Context(), `INSERT INTO anneal_format (version_id, is_applied) VALUES (999, TRUE)`)
	check(t, err)
	_, err = state.Open(t.Context(), config)
	refused(t, err, "a newer anneal wrote it")
}

func TestNoErrorShowsTheDatabasesPassword(t *testing.T) {
	for _, url := range []string{"postgres://anneal:hunter2@127.0.0.1:25432/absent", "postgres://anneal:hunter2@127.0.0.1:port/x", "mysql://a:hunter2@127.0.0.1/x"} {
		if _, err := state.Open(t.Context(), state.Config{Path: url}); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v", err)
		}
	}
}
