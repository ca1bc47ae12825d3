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
	"strings"

	"github.com/gofrs/flock"
	"github.com/pressly/goose/v3"
)

// applicationID ("anne") is in the file's header, so that another program's
// database is never migrated.
const applicationID = 0x616e6e65

func openSQLite(ctx context.Context, config Config) (_ *Store, err error) {
	store, path := &Store{seal: &seal{keyFile: cmp.Or(config.KeyFile, config.Path+".key")}}, ":memory:"
	if _, err := os.Stat(config.Path); config.Lazy && errors.Is(err, fs.ErrNotExist) {
		store.absent = &config
	} else if path, err = touch(config.Path); err != nil {
		return nil, err
	}
	keyFile := cmp.Or(config.KeyFile, path+".key")
	if store.absent == nil {
		if err := vetFile(ctx, path, keyFile); err != nil {
			return nil, err
		}
	}
	// synchronous(FULL): an intent must outlast a power cut, as its object will. On macOS that takes fullfsync too.
	if store.pool, err = connect(path, "&_txlock=immediate&_pragma=foreign_keys(1)&_pragma=synchronous(FULL)&_pragma=fullfsync(1)"); err != nil {
		return nil, err
	}
	store.pool.SetMaxOpenConns(1)
	store.db, store.locks = store.pool, fileLocks(lockDir(path))
	if store.absent != nil {
		err = store.migrateFile(ctx)
	} else {
		err = store.setUp(ctx, path, keyFile)
	}
	if err != nil {
		return nil, errors.Join(err, store.Close())
	}
	return store, nil
}

func connect(path, options string) (*sql.DB, error) {
	return sql.Open("sqlite", fileURI(filepath.ToSlash(path))+"?_pragma=busy_timeout(30000)"+options)
}

// fileURI names an absolute path as SQLite asks: with a slash before a drive letter, and never with a host.
func fileURI(path string) string {
	if path == ":memory:" {
		return "file::memory:"
	}
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(path, "/")}).String()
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
	used := wasUsed(path) // before the size is taken, which a first run may be about to raise
	switch info, err := os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist):
		file, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY, 0o600)
		if err != nil {
			return "", err
		}
		file.Close()
	case err == nil && !info.Mode().IsRegular():
		return "", errors.New("it is not a file; name one, such as state.db")
	case err == nil && info.Size() <= 1 && used: // SQLite would take it for a new database
		return "", errors.New("the state is damaged: its file has been emptied; restore a backup, or remove the file to begin a new state")
	}
	return filepath.EvalSymlinks(path)
}

// wasUsed reports whether a state has been at a path.
func wasUsed(path string) bool {
	locks, _ := os.ReadDir(lockDir(path)) // with no folder, none has
	_, err := os.Stat(path + ".key")
	return err == nil || len(locks) > 1 // more than that for setting up
}

// vetFile puts nothing in or beside a file, which may not even be ours.
func vetFile(ctx context.Context, path, keyFile string) error {
	// A connection that may write would fold the log into the file as it closes. One that may not would leave an empty log behind.
	var options string
	if _, err := os.Stat(path + "-wal"); err == nil {
		options = "&mode=ro"
	}
	pool, err := connect(path, options)
	if err != nil {
		return err
	}
	defer pool.Close()
	return (&Store{pool: pool}).snapshot(ctx, func(tx *Store) error {
		var owner, tables int
		_, err := tx.row(ctx, []any{&owner, &tables}, `SELECT application_id, (SELECT count(*) FROM sqlite_schema) FROM pragma_application_id`)
		switch {
		case isDamage(err):
			return damaged(err)
		case err != nil:
			return fmt.Errorf("cannot read it as anneal's state: %w; choose another file with --state, or restore a backup", err)
		case owner != applicationID && (tables > 0 || owner != 0):
			return errors.New("it is another program's database; choose another file with --state")
		case tables == 0:
			return nil
		default:
			return tx.vet(ctx, goose.DefaultTablename, keyFile)
		}
	})
}

func (s *Store) setUp(ctx context.Context, path, keyFile string) error {
	// Two first runs must not both migrate.
	if err := os.MkdirAll(lockDir(path), 0o700); err != nil {
		return err
	}
	setup := flock.New(filepath.Join(lockDir(path), "setup"))
	if _, err := setup.TryLockContext(ctx, lockRetry); err != nil {
		return err
	}
	defer setup.Close()

	tables, err := only(query(ctx, s, column[int], `SELECT count(*) FROM sqlite_schema`))
	if err != nil {
		return err
	}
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
