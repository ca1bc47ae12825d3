package state

import (
	"context"
	"encoding/binary"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
)

// A holder that is cut off knows it within heartbeat and answerTime, and stops.
// PostgreSQL frees its locks only after silenceTime, which is longer.
const (
	heartbeat   = 2 * time.Second
	answerTime  = 10 * time.Second
	silenceTime = 20 * time.Second
)

// advisoryLocks keeps all of a process's locks on one connection, so that many stacks need no more than one.
type advisoryLocks struct {
	settings *pgx.ConnConfig

	mu      sync.Mutex
	current *lockSession
}

type lockSession struct {
	conn  *pgx.Conn
	held  map[lockKey]bool // PostgreSQL would give a session its own lock again
	alive context.Context
	end   context.CancelFunc
}

func newAdvisoryLocks(settings *pgx.ConnConfig) *advisoryLocks {
	settings = settings.Copy()
	settings.RuntimeParams["application_name"] = thisProcess()
	settings.RuntimeParams["idle_session_timeout"] = milliseconds(silenceTime)
	return &advisoryLocks{settings: settings}
}

// halves are the key as PostgreSQL takes it.
func (k lockKey) halves() []any {
	return []any{int64(binary.BigEndian.Uint32(k[:]) >> 1), int64(binary.BigEndian.Uint32(k[4:]) >> 1)}
}

// ask runs a query with the mutex held. It takes no caller's context, since
// cancelling a query closes the connection, and with it everyone's locks.
func (s *lockSession) ask(into any, text string, args ...any) error {
	ctx, cancel := context.WithTimeout(s.alive, answerTime)
	defer cancel()
	err := s.conn.QueryRow(ctx, text, args...).Scan(into)
	if err != nil {
		s.close()
	}
	return err
}

func (s *lockSession) close() {
	s.end()
	_ = s.conn.Close(s.alive) // with an ended context it only closes the socket
}

// session returns a live one, with the mutex held.
func (l *advisoryLocks) session(ctx context.Context) (*lockSession, error) {
	if l.current != nil && l.current.ask(new(int), `SELECT 1`) == nil {
		return l.current, nil
	}
	conn, err := pgx.ConnectConfig(ctx, l.settings)
	if err != nil {
		return nil, err
	}
	s := &lockSession{conn: conn, held: map[lockKey]bool{}}
	s.alive, s.end = context.WithCancel(context.Background())
	go func() {
		for l.verify(s) == nil {
			select {
			case <-s.alive.Done():
			case <-time.After(heartbeat):
			}
		}
	}()
	l.current = s
	return s, nil
}

func (l *advisoryLocks) verify(s *lockSession) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if s.ask(new(int), `SELECT 1`) != nil {
		return ErrLockLost
	}
	return nil
}

const holderOfLock = `FROM pg_locks l LEFT JOIN pg_stat_activity a USING (pid) WHERE locktype = 'advisory' AND granted AND objsubid = 2
	AND classid::bigint = $1 AND objid::bigint = $2 AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`

func (l *advisoryLocks) take(ctx context.Context, key lockKey) (_ *hold, holder string, _ error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	s, err := l.session(ctx)
	var got bool
	if err == nil && !s.held[key] {
		err = s.ask(&got, `SELECT pg_try_advisory_lock($1::int, $2::int)`, key.halves()...)
	}
	if err != nil {
		return nil, "", err
	}
	if !got {
		err := s.ask(&holder, `SELECT coalesce(max(application_name), '') `+holderOfLock, key.halves()...)
		return nil, holder, err
	}
	s.held[key] = true
	return &hold{alive: s.alive, verify: func() error { return l.verify(s) }, release: sync.OnceFunc(func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(s.held, key)
		_ = s.ask(new(bool), `SELECT pg_advisory_unlock($1::int, $2::int)`, key.halves()...) // a failure closes the session, which frees it too
	})}, "", nil
}

func (l *advisoryLocks) taken(ctx context.Context, key lockKey) (taken bool, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	s, err := l.session(ctx)
	if err == nil {
		err = s.ask(&taken, `SELECT count(*) > 0 `+holderOfLock, key.halves()...)
	}
	return taken, err
}

func (l *advisoryLocks) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.current != nil {
		l.current.close()
	}
}
