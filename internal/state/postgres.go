package state

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
)

const (
	mostConnections     = 10
	postgresFormatTable = "anneal_format"
)

func openPostgres(ctx context.Context, config Config) (*Store, error) {
	if !strings.HasPrefix(config.Path, "postgres://") && !strings.HasPrefix(config.Path, "postgresql://") {
		return nil, errors.New("the state must be the path of a SQLite file, or a postgres:// URL")
	}
	settings, err := pgx.ParseConfig(config.Path)
	if err != nil { // its words may quote the password
		return nil, errors.New("the state's URL is not like postgres://USER@HOST:PORT/DATABASE?sslmode=MODE, or names a file that cannot be read; " +
			"give a password in PGPASSWORD or ~/.pgpass")
	}
	settings.ConnectTimeout = cmp.Or(settings.ConnectTimeout, answerTime)
	settings.RuntimeParams["idle_in_transaction_session_timeout"] = milliseconds(silenceTime) // a frozen writer lets go of its rows
	settings.RuntimeParams["default_transaction_isolation"] = "read committed"

	store := &Store{pool: stdlib.OpenDB(*settings), locks: newAdvisoryLocks(settings), postgres: true}
	store.db = store.pool
	store.pool.SetMaxOpenConns(mostConnections)
	store.pool.SetMaxIdleConns(mostConnections)
	err = store.Exclusively(ctx, func() error {
		if err := store.vetDatabase(ctx, config.KeyFile); err != nil {
			return err
		}
		if err := store.migrate(ctx, goose.DialectPostgres, "postgres", goose.WithTableName(postgresFormatTable)); err != nil {
			return err
		}
		if config.KeyFile == "" {
			store.seal = &seal{missing: errors.New("a state in PostgreSQL needs ANNEAL_KEY_FILE: the path of its key, which is the same everywhere; " +
				"for a new state, a key is made there")}
			return nil
		}
		if store.seal, err = store.openSeal(ctx, config.KeyFile); err != nil {
			return err
		}
		return store.bind(ctx) // at once, so that a replica with another key does not start
	})
	if err != nil {
		return nil, errors.Join(fmt.Errorf("state %s on %s: %w", settings.Database, settings.Host, err), store.Close())
	}
	return store, nil
}

func (s *Store) vetDatabase(ctx context.Context, keyFile string) error {
	var hasFormat, hasStacks bool
	_, err := s.row(ctx, []any{&hasFormat, &hasStacks}, `SELECT count(*) FILTER (WHERE tablename = $1) > 0, count(*) FILTER (WHERE tablename = 'stacks') > 0
		FROM pg_tables WHERE schemaname = current_schema()`, postgresFormatTable)
	switch {
	case err != nil || !hasFormat && !hasStacks:
		return err
	case !hasFormat:
		return errors.New("it has a table stacks but no " + postgresFormatTable + ", so it is another program's, or damaged; choose another database, or restore a backup")
	default:
		return s.vet(ctx, postgresFormatTable, keyFile)
	}
}

func milliseconds(d time.Duration) string { return fmt.Sprint(d.Milliseconds()) }

// serialize makes a transaction wait for all others that have called it. In SQLite each waits for all.
func (s *Store) serialize(ctx context.Context) error {
	if !s.postgres {
		return nil
	}
	return s.exec(ctx, `SELECT pg_advisory_xact_lock($1)`, applicationID)
}
