package sandbox

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
	"github.com/google/uuid"
)

const (
	journalMagic = "anneal sandbox 1 "
	headerLength = len(journalMagic) + len("00000000-0000-0000-0000-000000000000\n")
	// journalSlack keeps a small cloud from being rewritten all the time.
	journalSlack = 1000
)

// A journal keeps a store in a file that several processes share.
//
// The file is a header and then one line of changes per transaction. Once most
// changes are out of date it is replaced by a snapshot under a new header, which
// tells the other processes to read it from the start.
type journal struct {
	path string
	lock *flock.Flock
	file *os.File // open between acquire and release

	header  string // of the file that the store reflects
	offset  int64  // how much of it
	changes int    // and how many changes that part holds
}

func newJournal(path string) (*journal, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	return &journal{path: path, lock: flock.New(path + ".lock")}, nil
}

// acquire locks the file and brings s up to date with it.
func (j *journal) acquire(s *store) error {
	if err := j.lock.Lock(); err != nil {
		return fmt.Errorf("locking %s: %w", j.path, err)
	}
	var err error
	if j.file, err = os.OpenFile(j.path, os.O_RDWR|os.O_CREATE, 0o600); err == nil {
		err = j.catchUp(s)
	}
	if err != nil {
		j.release()
	}
	return err
}

func (j *journal) release() {
	// Every write has been checked by now, and the lock dies with the process.
	_ = j.file.Close()
	_ = j.lock.Unlock()
}

func (j *journal) catchUp(s *store) error {
	header, err := io.ReadAll(io.LimitReader(j.file, int64(headerLength)))
	if err != nil {
		return err
	}
	if len(header) > 0 && (len(header) < headerLength || !bytes.HasPrefix(header, []byte(journalMagic))) {
		return fmt.Errorf("%s is not a sandbox file", j.path)
	}
	if string(header) != j.header {
		*s = *newStore()
		j.header, j.offset, j.changes = string(header), int64(len(header)), 0
	}
	if _, err := j.file.Seek(j.offset, io.SeekStart); err != nil {
		return err
	}
	tail, err := io.ReadAll(j.file)
	if err != nil {
		return err
	}
	for line := range bytes.Lines(tail) {
		if !bytes.HasSuffix(line, []byte("\n")) {
			// Its writer died before replying, so nobody relies on this record.
			return j.file.Truncate(j.offset)
		}
		var changes []change
		if err := json.Unmarshal(line, &changes); err != nil {
			return fmt.Errorf("%s is damaged at byte %d; delete it to start a new sandbox: %w", j.path, j.offset, err)
		}
		for _, c := range changes {
			s.apply(c)
		}
		s.commit()
		j.offset += int64(len(line))
		j.changes += len(changes)
	}
	return nil
}

// record stores the uncommitted changes of s. They outlive the process, but an
// append is not synced: the last ones may not outlive a power cut.
func (j *journal) record(s *store) error {
	changes := s.uncommitted()
	if len(changes) == 0 {
		return nil
	}
	if j.header == "" || j.changes > 4*s.size()+journalSlack {
		return j.rewrite(s.snapshot())
	}
	line, err := encodeRecord(changes)
	if err != nil {
		return err
	}
	if _, err := j.file.WriteAt(line, j.offset); err != nil {
		return err
	}
	j.offset += int64(len(line))
	j.changes += len(changes)
	return nil
}

func (j *journal) rewrite(snapshot []change) error {
	line, err := encodeRecord(snapshot)
	if err != nil {
		return err
	}
	next, err := os.OpenFile(j.path+".new", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	header := journalMagic + uuid.NewString() + "\n"
	length, err := next.Write(append([]byte(header), line...))
	// Windows does not replace a file that is open.
	if err := errors.Join(err, next.Sync(), next.Close(), j.file.Close()); err != nil {
		return err
	}
	if err := os.Rename(next.Name(), j.path); err != nil {
		return err
	}
	j.header, j.offset, j.changes = header, int64(length), len(snapshot)
	return nil
}

func encodeRecord(changes []change) ([]byte, error) {
	line, err := json.Marshal(changes)
	return append(line, '\n'), err
}
