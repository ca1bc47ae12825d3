package state

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
)

// Export is stacks and documents outside any database, with their secrets still sealed.
type Export struct {
	content exportContent
	key     *seal // that opens the secrets, once it is known
}

type exportContent struct {
	Format     string          `json:"format"`
	Version    int             `json:"version"`
	Checksum   string          `json:"checksum"`
	ExportedAt moment          `json:"exported_at"`
	KeyProof   []byte          `json:"key_proof"` // a known text, sealed
	Stacks     []exportedStack `json:"stacks"`
	Documents  []documentRow   `json:"documents"`
}

type exportedStack struct {
	stackRow
	Revisions  []revisionRow  `json:"revisions"`
	Objects    []objectRow    `json:"objects"`
	Statuses   []statusRow    `json:"statuses"`
	Operations []operationRow `json:"operations"`
	Signals    []signalRow    `json:"signals"`
	Memos      []memoRow      `json:"memos"`
	Events     []eventRow     `json:"events"`
}

// Exported describes one stack of an Export.
type Exported struct {
	*Stack // with no values, links or settings

	Revisions, Objects int
	Due                []Action // that a server has promised, and would carry out
}

func (k *stackRow) scope() Scope { return Scope{k.Provider, k.Project, k.Region} }

func (k *stackRow) summary() *Stack {
	return &Stack{
		ID: k.ID, Scope: k.scope(), Name: k.Name, Action: k.Action, Outcome: k.Outcome, Reason: k.Reason, Revision: k.Revision, GoodRevision: k.GoodRevision,
		CreatedAt: time.UnixMicro(int64(k.CreatedAt)), UpdatedAt: time.UnixMicro(int64(k.UpdatedAt)),
	}
}

// Export returns the state as it is at one moment, without waiting for any writer. It
// needs no key. If wanted is not nil, it chooses the stacks as in Export.Keep.
func (s *Store) Export(ctx context.Context, wanted func(*Stack) bool) (*Export, error) {
	e := &Export{content: exportContent{Format: exportFormat, Version: exportVersion, ExportedAt: moment(time.Now().UnixMicro())}}
	if err := s.snapshot(ctx, func(tx *Store) error { return e.content.read(ctx, tx) }); err != nil {
		return nil, err
	}
	if wanted != nil {
		e.Keep(wanted)
	}
	// A backup that cannot be imported is worse than an error now.
	err := e.content.validate()
	if err == nil && s.seal.aead != nil {
		e.key, err = s.seal, e.content.visitSecrets(resealer{from: s.seal})
	}
	if err != nil {
		return nil, damaged(err)
	}
	return e, nil
}

func (c *exportContent) read(ctx context.Context, tx *Store) (err error) {
	if c.KeyProof, err = tx.proof(ctx); err != nil {
		return err
	}
	rows, err := selectRows[stackRow](ctx, tx, stackTable, "")
	if err != nil {
		return err
	}
	c.Stacks = make([]exportedStack, len(rows))
	for i, row := range rows {
		k := &c.Stacks[i]
		k.stackRow = row
		err := errors.Join(
			readPart(ctx, tx, revisionTable, k.ID, &k.Revisions), readPart(ctx, tx, objectTable, k.ID, &k.Objects),
			readPart(ctx, tx, statusTable, k.ID, &k.Statuses), readPart(ctx, tx, operationTable, k.ID, &k.Operations),
			readPart(ctx, tx, signalTable, k.ID, &k.Signals), readPart(ctx, tx, memoTable, k.ID, &k.Memos),
			readPart(ctx, tx, eventTable, k.ID, &k.Events))
		if err != nil {
			return fmt.Errorf("read stack %s: %w", k.Name, err)
		}
	}
	c.Documents, err = selectRows[documentRow](ctx, tx, documentTable, "")
	return err
}

func readPart[Row any](ctx context.Context, tx *Store, t table, stackID string, into *[]Row) (err error) {
	*into, err = selectRows[Row](ctx, tx, t, `WHERE stack = (SELECT key FROM stacks WHERE id = $1)`, stackID)
	return err
}

// Keep drops the stacks that are not wanted, and their documents. A document that no stack
// made stays if a stack of its scope does, since that may refer to it.
func (e *Export) Keep(wanted func(*Stack) bool) {
	scopes, dropped := map[Scope]bool{}, map[string]bool{}
	e.content.Stacks = slices.DeleteFunc(e.content.Stacks, func(k exportedStack) bool {
		if wanted(k.summary()) {
			scopes[k.scope()] = true
			return false
		}
		for _, o := range k.Objects {
			dropped[o.ID] = true
		}
		return true
	})
	for _, k := range e.content.Stacks {
		for _, o := range k.Objects {
			delete(dropped, o.ID)
		}
	}
	e.content.Documents = slices.DeleteFunc(e.content.Documents, func(d documentRow) bool {
		return dropped[d.ID] || !scopes[Scope{d.Provider, d.Project, d.Region}]
	})
}

// Stacks describes the stacks, Deleted ones too.
func (e *Export) Stacks() []Exported {
	stacks := make([]Exported, len(e.content.Stacks))
	for i, k := range e.content.Stacks {
		stacks[i] = Exported{Stack: k.summary(), Revisions: len(k.Revisions), Objects: len(k.Objects)}
		for _, op := range k.Operations {
			stacks[i].Due = append(stacks[i].Due, op.Action)
		}
	}
	return stacks
}

// Documents counts them.
func (e *Export) Documents() int { return len(e.content.Documents) }

// Time returns when the snapshot was taken.
func (e *Export) Time() time.Time { return time.UnixMicro(int64(e.content.ExportedAt)) }
