package state

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/user"
	"time"
)

// ErrLockLost ends the work of a writer whose database has let go of its lock.
var ErrLockLost = errors.New("the connection that held the stack's lock was lost")

// Lock is the right to write one stack. It dies with its process, and never needs breaking.
type Lock struct {
	store *Store
	scope Scope
	name  string
	hold  *hold // nil while the state has no file
}

// locker is a database's way of locking.
type locker interface {
	// take returns a hold, or else who has it.
	take(ctx context.Context, key lockKey) (_ *hold, holder string, _ error)
	taken(ctx context.Context, key lockKey) (bool, error)
	close()
}

type lockKey [12]byte

func keyOf(scope Scope, name string) lockKey {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q", scope.Provider, scope.Project, scope.Region, name))
	return lockKey(sum[:])
}

type hold struct {
	alive   context.Context // ends if the lock is lost
	verify  func() error
	release func()
}

// LockedError says who holds a stack.
type LockedError struct {
	Stack, Holder string
}

func (e *LockedError) Error() string {
	return fmt.Sprintf("stack %s is being changed by %s; try again when that has ended", e.Stack, e.Holder)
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
	held, holder, err := l.store.locks.take(ctx, keyOf(l.scope, l.name))
	switch l.hold = held; {
	case err != nil:
		return fmt.Errorf("lock stack %s: %w", l.name, err)
	case held == nil && holder == "":
		return &LockedError{Stack: l.name, Holder: "another process"}
	case held == nil:
		return &LockedError{Stack: l.name, Holder: holder}
	default:
		return nil
	}
}

// secure takes a lock that was put off for want of a state. Its holder has
// planned from nothing, so the stack must still not exist.
func (l *Lock) secure(ctx context.Context) error {
	if l.hold != nil {
		return l.hold.verify()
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

// Guard returns a context that ends with ErrLockLost if the lock is. Call stop when done.
func (l *Lock) Guard(ctx context.Context) (_ context.Context, stop func()) {
	if l.hold == nil {
		return ctx, func() {}
	}
	ctx, cancel := context.WithCancelCause(ctx)
	unwatch := context.AfterFunc(l.hold.alive, func() { cancel(ErrLockLost) })
	return ctx, func() { unwatch(); cancel(nil) }
}

// Release gives the lock up.
func (l *Lock) Release() {
	if l.hold != nil {
		l.hold.release()
	}
}

// Exclusively runs work that no other process may run at the same time, such as a migration.
func (s *Store) Exclusively(ctx context.Context, work func() error) error {
	for {
		held, _, err := s.locks.take(ctx, keyOf(Scope{}, ""))
		if err != nil {
			return err
		}
		if held != nil {
			defer held.release()
			return work()
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(lockPatience):
		}
	}
}

func thisProcess() string {
	host, _ := os.Hostname()
	if who, err := user.Current(); err == nil {
		host = who.Username + "@" + host
	}
	return fmt.Sprintf("process %d of %s", os.Getpid(), host)
}
