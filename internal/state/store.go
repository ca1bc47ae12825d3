// Package state stores stacks in SQLite or PostgreSQL: their definitions, one row
// for each physical object, and their events.
//
// Anyone may read. Changing a stack takes its Lock and goes through its Journal.
// Others leave what they want of it in its Inbox. Secrets are sealed before they
// reach the database.
package state

import (
	"cmp"
	"context"
	"database/sql"
	"embed"
	"fmt"
	"io/fs"
	"strings"

	"github.com/pressly/goose/v3"
)

//go:embed migrations
var migrations embed.FS

// Config says where the state is.
type Config struct {
	Path    string // of a SQLite file, or a postgres:// URL
	KeyFile string // for a file, "" is Path with ".key" added

	// Lazy makes a file that does not exist read as empty, and stay absent until
	// a Lock's Begin. That call must not run beside any other on the Store.
	Lazy bool
}

// IsURL reports whether a state's path names a database server.
func IsURL(path string) bool { return strings.Contains(path, "://") }

// Store is an open state.
type Store struct {
	pool  *sql.DB
	db    querier // the pool, or one of its transactions
	locks locker
	seal  *seal

	postgres bool
	absent   *Config // how to make the file, while there is none
}

// Open opens the state, and brings its format up to date. One that it refuses is left as it was.
func Open(ctx context.Context, config Config) (*Store, error) {
	if IsURL(config.Path) {
		return openPostgres(ctx, config)
	}
	store, err := openSQLite(ctx, config)
	if err != nil {
		return nil, fmt.Errorf("state %s: %w", config.Path, err)
	}
	return store, nil
}

func (s *Store) migrate(ctx context.Context, dialect goose.Dialect, folder string, options ...goose.ProviderOption) error {
	files, err := fs.Sub(migrations, "migrations/"+folder)
	if err != nil {
		return err
	}
	migrator, err := goose.NewProvider(dialect, s.pool, files, options...)
	if err != nil {
		return err
	}
	format, _, err := migrator.GetVersions(ctx)
	if err != nil || format >= latestFormat {
		return cmp.Or(err, refuseNewer(int(format))) // another anneal may have migrated it since it was vetted
	}
	if _, err = migrator.Up(ctx); err != nil {
		return err
	}
	return s.transact(ctx, func(*Store) error { return nil }) // for the checksums
}

// Close closes the state.
func (s *Store) Close() error {
	s.locks.close()
	return s.pool.Close()
}

// RequireKey fails, saying what to do, if the secrets cannot be unsealed.
func (s *Store) RequireKey() error { return s.seal.missing }

// KeyFile returns the path of the key, or "" if that is missing.
func (s *Store) KeyFile() string { return s.seal.keyFile }

// Database is for a job queue that keeps its own tables beside the state's.
func (s *Store) Database() (db *sql.DB, isPostgres bool) { return s.pool, s.postgres }
