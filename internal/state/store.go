// Package state stores stacks in SQLite: their definitions, one row for each
// physical object, and their events.
//
// Anyone may read. Writing takes a stack's Lock and goes through its Journal.
// Secrets are sealed before they reach the database.
package state

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
	"github.com/pressly/goose/v3"
	_ "modernc.org/sqlite" // registers the driver
)

//go:embed migrations/*.sql
var migrations embed.FS

// applicationID ("anne") is in the file's header, so that another program's
// database is never migrated.
const applicationID = 0x616e6e65

// Config says where the state is.
type Config struct {
	Path    string
	KeyFile string // "" is Path with ".key" added

	// NoCreate makes a state that does not exist read as empty, and stay absent.
	NoCreate bool
}

// Store is an open state.
type Store struct {
	db   *sql.DB
	path string
	seal *seal
}

// Open opens the state, and brings its format up to date.
func Open(ctx context.Context, config Config) (*Store, error) {
	store, err := open(ctx, config)
	if err != nil {
		return nil, fmt.Errorf("state %s: %w", config.Path, err)
	}
	return store, nil
}

func open(ctx context.Context, config Config) (*Store, error) {
	if _, err := os.Stat(config.Path); config.NoCreate && errors.Is(err, fs.ErrNotExist) {
		return connect(ctx, ":memory:", &Store{path: config.Path, seal: &seal{}})
	}
	path, err := touch(config.Path)
	if err != nil {
		return nil, err
	}
	// Two first runs must not both migrate, or both make a key.
	setup := flock.New(filepath.Join(lockDir(path), "setup"))
	if _, err := setup.TryLockContext(ctx, lockRetry); err != nil {
		return nil, err
	}
	defer setup.Close()

	store, err := connect(ctx, (&url.URL{Path: filepath.ToSlash(path)}).EscapedPath(), &Store{path: path})
	if err != nil {
		return nil, err
	}
	if config.KeyFile == "" {
		config.KeyFile = path + ".key"
	}
	if store.seal, err = openSeal(ctx, store.db, config.KeyFile); err != nil {
		return nil, errors.Join(err, store.Close())
	}
	return store, nil
}

// touch makes the file private before SQLite can make it readable by all. It
// returns the real path, so that every route to the file finds the same locks.
func touch(path string) (string, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		file, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY, 0o600)
		if err != nil {
			return "", err
		}
		file.Close()
	}
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return "", err
	}
	return path, os.MkdirAll(lockDir(path), 0o700)
}

func connect(ctx context.Context, file string, store *Store) (*Store, error) {
	// synchronous(FULL): an intent must outlast a power cut, as its object will.
	db, err := sql.Open("sqlite", "file:"+file+
		"?_txlock=immediate&_pragma=busy_timeout(30000)&_pragma=foreign_keys(1)&_pragma=synchronous(FULL)")
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	if err := migrate(ctx, db); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	store.db = db
	return store, nil
}

func migrate(ctx context.Context, db *sql.DB) error {
	var owner, tables int
	err := db.QueryRowContext(ctx, `SELECT application_id, (SELECT count(*) FROM sqlite_schema) FROM pragma_application_id`).
		Scan(&owner, &tables)
	switch {
	case err != nil:
		return fmt.Errorf("cannot read it as anneal's state: %w", err)
	case tables > 0 && owner != applicationID:
		return errors.New("it is another program's database; choose another file with --state")
	case tables == 0:
		if _, err := db.ExecContext(ctx, fmt.Sprintf("PRAGMA application_id = %d; PRAGMA journal_mode = WAL", applicationID)); err != nil {
			return err
		}
	}
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return err
	}
	migrator, err := goose.NewProvider(goose.DialectSQLite3, db, files)
	if err != nil {
		return err
	}
	format, latest, err := migrator.GetVersions(ctx)
	switch {
	case err != nil:
		return err
	case format > latest:
		return fmt.Errorf("a newer anneal wrote it (format %d; this one reads up to %d); upgrade anneal", format, latest)
	}
	_, err = migrator.Up(ctx)
	return err
}

// Close closes the state.
func (s *Store) Close() error { return s.db.Close() }

// RequireKey fails, saying what to do, if the secrets cannot be unsealed.
func (s *Store) RequireKey() error { return s.seal.missing }
