package state

import (
	"context"
	"encoding/hex"
	"errors"
	"os"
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

// fileLocks is a folder with a file to lock for each stack.
type fileLocks string

func lockDir(statePath string) string { return statePath + ".locks" }

func (dir fileLocks) path(key lockKey) string {
	return filepath.Join(string(dir), hex.EncodeToString(key[:]))
}

func (dir fileLocks) take(ctx context.Context, key lockKey) (*hold, string, error) {
	file, note := flock.New(dir.path(key)), dir.path(key)+".holder"
	patience, cancel := context.WithTimeout(ctx, lockPatience)
	defer cancel()
	if _, err := file.TryLockContext(patience, lockRetry); errors.Is(err, context.DeadlineExceeded) {
		holder, _ := os.ReadFile(note) // it is written just after the lock is taken
		return nil, string(holder), nil
	} else if err != nil {
		return nil, "", err
	}
	if err := os.WriteFile(note, []byte(thisProcess()+", since "+time.Now().Format(time.DateTime)), 0o600); err != nil {
		return nil, "", errors.Join(err, file.Close())
	}
	release := func() { _ = file.Close() } // it goes with the process at the latest
	return &hold{alive: context.Background(), verify: func() error { return nil }, release: release}, "", nil
}

func (dir fileLocks) taken(_ context.Context, key lockKey) (bool, error) {
	file := flock.New(dir.path(key))
	defer file.Close()
	free, err := file.TryRLock()
	return err == nil && !free, nil // a reader need not be able to write the folder
}

func (fileLocks) close() {}
