package state

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
)

// latestFormat is the number of the last migration, for both databases.
const latestFormat = 4

// Format is the format of the state that this anneal writes.
const Format = latestFormat

func refuseNewer(format int) error {
	if format > latestFormat {
		return fmt.Errorf("a newer anneal wrote it (format %d; this one reads up to %d); upgrade anneal", format, latestFormat)
	}
	return nil
}

// vet refuses a state that is newer than this anneal, damaged, or sealed with
// another key. It only reads, and comes before anything that writes.
func (s *Store) vet(ctx context.Context, formatTable, keyFile string) error {
	format, err := only(query(ctx, s, column[int], `SELECT coalesce(max(version_id), 0) FROM `+formatTable))
	if err != nil {
		return unreadable(err)
	}
	if err := refuseNewer(format); err != nil {
		return err
	}
	if !s.postgres {
		if err := s.findDamage(ctx, format); err != nil {
			return err
		}
	}
	if format == latestFormat {
		for _, table := range exportedTables {
			if _, err := s.row(ctx, nil, `SELECT `+table.columnList()+` FROM `+table.name+` LIMIT 0`); err != nil {
				return unreadable(err)
			}
		}
	}
	if format == 0 {
		return nil
	}
	return s.vetKey(ctx, format, keyFile)
}

func (s *Store) vetKey(ctx context.Context, format int, keyFile string) error {
	proof, err := s.proofIn(ctx, format)
	if err != nil || proof == nil {
		return unreadable(err)
	}
	key, err := readSeal(keyFile)
	if errors.Is(err, fs.ErrNotExist) { // much works with none
		return nil
	} else if err != nil {
		return err
	}
	if err = key.check(proof); err == nil {
		return nil
	}
	definition, _ := only(query(ctx, s, column[[]byte], `SELECT definition FROM revisions LIMIT 1`)) // with none, the key takes the blame
	if _, failure := key.open(definition); failure == nil {
		return damaged(errors.New("the proof of its key has been altered"))
	}
	return err
}
