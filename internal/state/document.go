package state

import (
	"context"
	"database/sql"
	"time"

	"anneal/internal/value"
)

// Document is a record that belongs to a project and not to a stack, since a
// server's deployments may come from many stacks, or from none.
type Document struct {
	ID     string
	Kind   string
	Server string // that it is for, if any
	Body   value.Value

	CreatedAt, UpdatedAt time.Time
}

// Shelf holds one scope's documents.
type Shelf struct {
	store *Store
	scope Scope
}

// Shelf returns a scope's.
func (s *Store) Shelf(scope Scope) Shelf { return Shelf{s, scope} }

func (s Shelf) where(ctx context.Context, condition string, args ...any) ([]*Document, error) {
	return query(ctx, s.store, func(rows *sql.Rows) (*Document, error) {
		var d Document
		return &d, rows.Scan(&d.ID, &d.Kind, &d.Server, s.store.seal.openInto(&d.Body), micros{&d.CreatedAt}, micros{&d.UpdatedAt})
	}, `SELECT id, kind, server, body, created_at, updated_at FROM documents WHERE `+inScope+condition+` ORDER BY created_at, id`, s.scope.and(args...)...)
}

// Get returns a document, or nil.
func (s Shelf) Get(ctx context.Context, kind, id string) (*Document, error) {
	return only(s.where(ctx, `AND kind = $4 AND id = $5`, kind, id))
}

// List returns the documents of a kind, oldest first: those for a server, or with "" all.
func (s Shelf) List(ctx context.Context, kind, server string) ([]*Document, error) {
	if server == "" {
		return s.where(ctx, `AND kind = $4`, kind)
	}
	return s.where(ctx, `AND kind = $4 AND server = $5`, kind, server)
}

// Add stores a new document.
func (s Shelf) Add(ctx context.Context, d *Document) error {
	sealed, err := s.store.seal.closeValue(d.Body)
	if err != nil {
		return err
	}
	d.CreatedAt = time.Now()
	d.UpdatedAt = d.CreatedAt
	return s.store.transact(ctx, func(tx *Store) error {
		if err := tx.bind(ctx); err != nil {
			return err
		}
		return tx.exec(ctx, `INSERT INTO documents (provider, project, region, id, kind, server, body, created_at, updated_at) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $8)`,
			s.scope.and(d.ID, d.Kind, d.Server, sealed, d.CreatedAt.UnixMicro())...)
	})
}

// Revise changes a document's body while nobody else can. It returns the result, or nil if there is no such document.
func (s Shelf) Revise(ctx context.Context, kind, id string, change func(*Document) error) (d *Document, err error) {
	err = s.store.transact(ctx, func(tx *Store) error {
		if err := tx.exec(ctx, `UPDATE documents SET updated_at = $5 WHERE `+inScope+`AND id = $4`, s.scope.and(id, time.Now().UnixMicro())...); err != nil {
			return err
		}
		if d, err = tx.Shelf(s.scope).Get(ctx, kind, id); d == nil {
			return err
		}
		if err := change(d); err != nil {
			return err
		}
		sealed, err := tx.seal.closeValue(d.Body)
		if err != nil {
			return err
		}
		return tx.exec(ctx, `UPDATE documents SET body = $2 WHERE id = $1`, id, sealed)
	})
	return d, err
}

// Remove deletes a document, if it is there. It needs no key.
func (s Shelf) Remove(ctx context.Context, kind, id string) error {
	return s.store.exec(ctx, `DELETE FROM documents WHERE `+inScope+`AND kind = $4 AND id = $5`, s.scope.and(kind, id)...)
}
