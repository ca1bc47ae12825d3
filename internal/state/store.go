// Package state stores stacks in SQLite: their definitions, one row for each
// physical object, and their events.
//
// Anyone may read. Writing takes a stack's Lock and goes through its Journal.
// Secrets are sealed before they reach the database.
package state

import (
	"cmp"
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

	// Lazy makes a state that does not exist read as empty, and stay absent until
	// a Lock's Begin. That call must not run beside any other on the Store.
	Lazy bool
}

// Store is an open state.
type Store struct {
	db   *sql.DB
	path string
	seal *seal

	absent *Config // how to make the file, while there is none
}

// Open opens the state, and brings its format up to date.
func Open(ctx context.Context, config Config) (*Store, error) {
	store, err := open(ctx, config)
	if err != nil {
		return nil, fmt.Errorf("state %s: %w", config.Path, err)
	}
	return store, nil
}

func open(ctx context.Context, config Config) (_ *Store, err error) {
	store := &Store{seal: &seal{}}
	if _, err := os.Stat(config.Path); config.Lazy && errors.Is(err, fs.ErrNotExist) {
		store.path, store.absent = ":memory:", &config
	} else if store.path, err = touch(config.Path); err != nil {
		return nil, err
	}
	// synchronous(FULL): an intent must outlast a power cut, as its object will.
	store.db, err = sql.Open("sqlite", "file:"+(&url.URL{Path: filepath.ToSlash(store.path)}).EscapedPath()+
		"?_txlock=immediate&_pragma=busy_timeout(30000)&_pragma=foreign_keys(1)&_pragma=synchronous(FULL)")
	if err != nil {
		return nil, err
	}
	store.db.SetMaxOpenConns(1)
	if store.absent != nil {
		err = migrate(ctx, store.db)
	} else {
		err = store.setUp(ctx, cmp.Or(config.KeyFile, store.path+".key"))
	}
	if err != nil {
		return nil, errors.Join(err, store.Close())
	}
	return store, nil
}

// create makes the file of a state that was opened without one.
func (s *Store) create(ctx context.Context) error {
	if s.absent == nil {
		return nil
	}
	created, err := Open(ctx, Config{Path: s.absent.Path, KeyFile: s.absent.KeyFile})
	if err != nil {
		return err
	}
	standIn := s.db
	*s = *created
	return standIn.Close()
}

// touch makes the file private before SQLite can make it readable by all. It
// returns the real path, so that every route to the file finds the same locks,
// and an absolute one, so that SQLite takes no name for ":memory:".
func touch(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	switch info, err := os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist):
		file, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY, 0o600)
		if err != nil {
			return "", err
		}
		file.Close()
	case err == nil && !info.Mode().IsRegular():
		return "", errors.New("it is not a file; name one, such as state.db")
	}
	return filepath.EvalSymlinks(path)
}

// setUp puts nothing in or beside a file until it knows the file to be ours.
func (s *Store) setUp(ctx context.Context, keyFile string) error {
	var owner, tables int
	err := s.db.QueryRowContext(ctx, `SELECT application_id, (SELECT count(*) FROM sqlite_schema) FROM pragma_application_id`).
		Scan(&owner, &tables)
	switch {
	case err != nil:
		return fmt.Errorf("cannot read it as anneal's state: %w; choose another file with --state, or restore a backup", err)
	case owner != applicationID && (tables > 0 || owner != 0):
		return errors.New("it is another program's database; choose another file with --state")
	}

	// Two first runs must not both migrate.
	if err := os.MkdirAll(lockDir(s.path), 0o700); err != nil {
		return err
	}
	setup := flock.New(filepath.Join(lockDir(s.path), "setup"))
	if _, err := setup.TryLockContext(ctx, lockRetry); err != nil {
		return err
	}
	defer setup.Close()

	if tables == 0 {
		if _, err := s.db.ExecContext(ctx, fmt.Sprintf("PRAGMA application_id = %d; PRAGMA journal_mode = WAL", applicationID)); err != nil {
			return err
		}
	}
	if err := migrate(ctx, s.db); err != nil {
		return err
	}
	s.seal, err = openSeal(ctx, s.db, keyFile)
	return err
}

func migrate(ctx context.Context, db *sql.DB) error {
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
