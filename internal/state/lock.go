package state

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// A reader that asks whether a stack is locked takes its lock for an instant,
// so a writer tries for a little while before it gives up.
const (
	lockPatience = 250 * time.Millisecond
	lockRetry    = 10 * time.Millisecond
)

// Lock is the right to write one stack. It is a file lock, so it dies with its
// process and never needs breaking.
type Lock struct {
	store *Store
	scope Scope
	name  string
	file  *flock.Flock
}

// LockedError says who holds a stack.
type LockedError struct {
	Stack, Holder string
}

func (e *LockedError) Error() string {
	return fmt.Sprintf("stack %s is being changed by %s; try again when that has ended", e.Stack, e.Holder)
}

func lockDir(statePath string) string { return statePath + ".locks" }

func (s *Store) lockPath(scope Scope, name string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q", scope.Provider, scope.Project, scope.Region, name))
	return filepath.Join(lockDir(s.path), fmt.Sprintf("%x", sum[:12]))
}

// Lock takes the lock of a stack, which need not exist, or fails with a *LockedError.
func (s *Store) Lock(ctx context.Context, scope Scope, name string) (*Lock, error) {
	path := s.lockPath(scope, name)
	file := flock.New(path)
	patience, cancel := context.WithTimeout(ctx, lockPatience)
	defer cancel()
	if _, err := file.TryLockContext(patience, lockRetry); errors.Is(err, context.DeadlineExceeded) {
		holder, err := os.ReadFile(path + ".holder")
		if err != nil {
			holder = []byte("another process")
		}
		return nil, &LockedError{Stack: name, Holder: string(holder)}
	} else if err != nil {
		return nil, fmt.Errorf("lock stack %s: %w", name, err)
	}
	if err := os.WriteFile(path+".holder", []byte(thisProcess()), 0o600); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &Lock{store: s, scope: scope, name: name, file: file}, nil
}

// Release gives the lock up.
func (l *Lock) Release() {
	_ = l.file.Close() // it goes with the process at the latest
}

func (s *Store) locked(scope Scope, name string) bool {
	file := flock.New(s.lockPath(scope, name))
	defer file.Close()
	free, err := file.TryRLock()
	return err == nil && !free
}

func thisProcess() string {
	host, _ := os.Hostname()
	if who, err := user.Current(); err == nil {
		host = who.Username + "@" + host
	}
	return fmt.Sprintf("process %d of %s, since %s", os.Getpid(), host, time.Now().Format(time.DateTime))
}
