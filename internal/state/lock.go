package state

import (
	"cmp"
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
	file  *flock.Flock // nil while the state has no file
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
	l := &Lock{store: s, scope: scope, name: name}
	if s.absent == nil {
		if err := l.take(ctx); err != nil {
			return nil, err
		}
	}
	return l, nil
}

func (l *Lock) take(ctx context.Context) error {
	path := l.store.lockPath(l.scope, l.name)
	file := flock.New(path)
	patience, cancel := context.WithTimeout(ctx, lockPatience)
	defer cancel()
	if _, err := file.TryLockContext(patience, lockRetry); errors.Is(err, context.DeadlineExceeded) {
		holder, _ := os.ReadFile(path + ".holder") // it is written just after the lock is taken
		return &LockedError{Stack: l.name, Holder: cmp.Or(string(holder), "another process")}
	} else if err != nil {
		return fmt.Errorf("lock stack %s: %w", l.name, err)
	}
	if err := os.WriteFile(path+".holder", []byte(thisProcess()), 0o600); err != nil {
		return errors.Join(err, file.Close())
	}
	l.file = file
	return nil
}

// secure takes a lock that was put off for want of a state. Its holder has
// planned from nothing, so the stack must still not exist.
func (l *Lock) secure(ctx context.Context) error {
	if l.file != nil {
		return nil
	}
	if err := l.store.create(ctx); err != nil {
		return err
	}
	if err := l.take(ctx); err != nil {
		return err
	}
	stack, err := l.store.Stack(ctx, l.scope, l.name)
	if stack != nil {
		return fmt.Errorf("another process made stack %s after this plan, so nothing was changed; run the command again", l.name)
	}
	return err
}

// Release gives the lock up.
func (l *Lock) Release() {
	if l.file != nil {
		_ = l.file.Close() // it goes with the process at the latest
	}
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
