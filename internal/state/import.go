package state

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
)

// ErrOtherKey means that an export's secrets are sealed with another key than the one tried.
var ErrOtherKey = errors.New("the export is sealed with another key")

// Unlock gives the export the key that it is sealed with.
func (e *Export) Unlock(keyFile string) error {
	key, err := readSeal(keyFile)
	if err != nil {
		return err
	}
	if key.check(e.content.KeyProof) != nil {
		return fmt.Errorf("%w than %s", ErrOtherKey, keyFile)
	}
	if err := e.content.visitSecrets(resealer{from: key}); err != nil {
		return damagedExport("%w", err)
	}
	e.key = key
	return nil
}

// Import adds all of an export to the state, sealed with the state's key, or nothing. It changes
// no stack that is there. An export that has not been unlocked must have the state's key.
// approve is called once the import is known to fit, before anything is written.
func (s *Store) Import(ctx context.Context, e *Export, approve func() error) error {
	if err := s.RequireKey(); err != nil {
		return err
	}
	if e.key == nil {
		if err := e.Unlock(s.seal.keyFile); errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("%w than a new state would have", ErrOtherKey)
		} else if err != nil {
			return err
		}
	}
	if err := s.admit(ctx, &e.content); err != nil {
		return err
	}
	if err := approve(); err != nil {
		return err
	}
	if err := s.create(ctx); err != nil {
		return err
	}
	for _, k := range e.content.Stacks {
		lock, err := s.Lock(ctx, k.scope(), k.Name)
		if err != nil {
			return err
		}
		defer lock.Release()
	}
	if err := e.reseal(s.seal); err != nil {
		return err
	}
	return s.transact(ctx, func(tx *Store) error {
		if err := tx.bind(ctx); err != nil {
			return err
		}
		if err := tx.admit(ctx, &e.content); err != nil { // others have had time to write
			return err
		}
		return tx.insert(ctx, &e.content)
	})
}

func (e *Export) reseal(key *seal) error {
	r := resealer{e.key, key}
	e.key = key
	return cmp.Or(r.whole(&e.content.KeyProof), e.content.visitSecrets(r))
}

// admit says why the stacks cannot join those of the state.
func (s *Store) admit(ctx context.Context, c *exportContent) error {
	present, err := selectRows[stackRow](ctx, s, stackTable, "")
	if err != nil {
		return err
	}
	var arriving []stackRow
	var taken []string
	for _, k := range c.Stacks {
		if k.summary().Deleted() {
			continue
		}
		arriving = append(arriving, k.stackRow)
		if slices.ContainsFunc(present, func(other stackRow) bool {
			return (other.ID == k.ID || other.Name == k.Name && other.scope() == k.scope()) && !other.summary().Deleted()
		}) {
			taken = append(taken, k.Name)
		}
	}
	if len(taken) > 0 {
		return fmt.Errorf("the state has %s already, and an import replaces no stack; import into a new state, or name only stacks that it lacks",
			strings.Join(taken, ", "))
	}
	return checkLinks(present, arriving)
}

// checkLinks holds stacks that arrive to what a run would be held to: each export has one stack, and each import an export.
func checkLinks(present, arriving []stackRow) error {
	type export struct {
		Scope
		name string
	}
	exporters := map[export]string{}
	for _, k := range slices.Concat(present, arriving) {
		if k.summary().Deleted() {
			continue
		}
		for _, name := range k.Exports.keys() {
			if other := exporters[export{k.scope(), name}]; other != "" {
				return fmt.Errorf("the stacks %s and %s would both export %q; import into another state, or leave %[2]s out", other, k.Name, name)
			}
			exporters[export{k.scope(), name}] = k.Name
		}
	}
	for _, k := range arriving {
		var imports []string
		if err := k.Imports.decode(&imports); err != nil {
			return err
		}
		for _, name := range imports {
			if exporters[export{k.scope(), name}] == "" {
				return fmt.Errorf("stack %s imports %q, which no stack here would export; bring the one that does along, or first", k.Name, name)
			}
		}
	}
	return nil
}

func (s *Store) insert(ctx context.Context, c *exportContent) error {
	for i := range c.Stacks {
		if err := s.insertStack(ctx, &c.Stacks[i]); err != nil {
			return fmt.Errorf("write stack %s: %w", c.Stacks[i].Name, err)
		}
	}
	ids, err := query(ctx, s, column[string], `SELECT id FROM documents`)
	if err != nil {
		return err
	}
	slices.Sort(ids)
	return insertRows(ctx, s, documentTable, slices.DeleteFunc(slices.Clone(c.Documents), func(d documentRow) bool {
		_, came := slices.BinarySearch(ids, d.ID) // with an earlier stack of its scope
		return came
	}))
}

// insertStack adds a stack. If it or the one of its name is Deleted, the other takes on its Lost objects, as a new stack of that name would.
func (s *Store) insertStack(ctx context.Context, k *exportedStack) error {
	const named = `WHERE ` + inScope + `AND name = $4`
	name := k.scope().and(k.Name)
	key, err := only(query(ctx, s, column[int64], `SELECT key FROM stacks `+named, name...))
	if err != nil {
		return err
	} else if key != 0 && k.summary().Deleted() {
		return s.inheritLost(ctx, key, k.Objects)
	}
	lost, err := selectRows[objectRow](ctx, s, objectTable, `WHERE stack = $1`, key)
	if err != nil {
		return err
	}
	if err := s.exec(ctx, `DELETE FROM stacks WHERE key = $1`, key); err != nil {
		return err
	}
	if err := insertRows(ctx, s, stackTable, []stackRow{k.stackRow}); err != nil {
		return err
	}
	if _, err := s.row(ctx, []any{&key}, `SELECT key FROM stacks `+named, name...); err != nil {
		return err
	}
	return cmp.Or( // on PostgreSQL, errors after the first only follow from it
		insertRows(ctx, s, revisionTable, k.Revisions, key), insertRows(ctx, s, objectTable, k.Objects, key),
		insertRows(ctx, s, statusTable, k.Statuses, key), insertRows(ctx, s, operationTable, k.Operations, key),
		insertRows(ctx, s, signalTable, k.Signals, key), insertRows(ctx, s, memoTable, k.Memos, key),
		insertRows(ctx, s, eventTable, k.Events, key), s.inheritLost(ctx, key, lost))
}

// inheritLost gives a stack those of the objects whose markers it does not know.
func (s *Store) inheritLost(ctx context.Context, stack int64, lost []objectRow) error {
	for _, o := range lost {
		unknown, err := s.row(ctx, []any{&o.Key}, `UPDATE stacks SET next_object = next_object + 1 WHERE key = $1
			AND NOT EXISTS (SELECT 1 FROM objects WHERE stack = $1 AND marker = $2) RETURNING next_object - 1`, stack, o.Marker)
		if unknown && err == nil {
			o.DependsOn = "null" // those were keys of the other stack
			err = insertRows(ctx, s, objectTable, []objectRow{o}, stack)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
