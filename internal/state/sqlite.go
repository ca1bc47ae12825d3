package state

import (
	"cmp"
	"context"
	"database/sql"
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

// applicationID ("anne") is in the file's header, so that another program's
// database is never migrated.
const applicationID = 0x616e6e65

func openSQLite(ctx context.Context, config Config) (_ *Store, err error) {
	store, path := &Store{seal: &seal{}}, ":memory:"
	if _, err := os.Stat(config.Path); config.Lazy && errors.Is(err, fs.ErrNotExist) {
		store.absent = &config
	} else if path, err = touch(config.Path); err != nil {
		return nil, err
	}
	// synchronous(FULL): an intent must outlast a power cut, as its object will.
	store.pool, err = sql.Open("sqlite", "file:"+(&url.URL{Path: filepath.ToSlash(path)}).EscapedPath()+
		"?_txlock=immediate&_pragma=busy_timeout(30000)&_pragma=foreign_keys(1)&_pragma=synchronous(FULL)")
	if err != nil {
		return nil, err
	}
	store.pool.SetMaxOpenConns(1)
	store.db, store.locks = store.pool, fileLocks(lockDir(path))
	if store.absent != nil {
		err = store.migrateFile(ctx)
	} else {
		err = store.setUp(ctx, path, cmp.Or(config.KeyFile, path+".key"))
	}
	if err != nil {
		return nil, errors.Join(err, store.Close())
	}
	return store, nil
}

func (s *Store) migrateFile(ctx context.Context) error {
	return s.migrate(ctx, goose.DialectSQLite3, "sqlite")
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
	standIn := s.pool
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
func (s *Store) setUp(ctx context.Context, path, keyFile string) error {
	var owner, tables int
	err := s.pool.QueryRowContext(ctx, `SELECT application_id, (SELECT count(*) FROM sqlite_schema) FROM pragma_application_id`).
		Scan(&owner, &tables)
	switch {
	case err != nil:
		return fmt.Errorf("cannot read it as anneal's state: %w; choose another file with --state, or restore a backup", err)
	case owner != applicationID && (tables > 0 || owner != 0):
		return errors.New("it is another program's database; choose another file with --state")
	}

	// Two first runs must not both migrate.
	if err := os.MkdirAll(lockDir(path), 0o700); err != nil {
		return err
	}
	setup := flock.New(filepath.Join(lockDir(path), "setup"))
	if _, err := setup.TryLockContext(ctx, lockRetry); err != nil {
		return err
	}
	defer setup.Close()

	if tables == 0 {
		if _, err := s.pool.ExecContext(ctx, fmt.Sprintf("PRAGMA application_id = %d; PRAGMA journal_mode = WAL", applicationID)); err != nil {
			return err
		}
	}
	if err := s.migrateFile(ctx); err != nil {
		return err
	}
	s.seal, err = s.openSeal(ctx, keyFile)
	return err
}
