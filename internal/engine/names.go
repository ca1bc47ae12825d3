package engine

import (
	"context"
	"errors"

	"github.com/google/uuid"

	"anneal/internal/resource"
	"anneal/internal/source"
	"anneal/internal/state"
	"anneal/internal/value"
)

// name is what a template calls an object of some kind.
type name struct{ kind, text string }

// pins are the ids that names had when an object was made. They hold for its
// life, so that a newer image of the same name changes no server.
type pins map[name]string

// pendingName is a name that the cloud lacks. This run may be about to make it.
type pendingName struct {
	name    name
	scope   *scope
	mistake source.Diagnostic
}

// storedInputs returns an object's inputs as today's schema would have made
// them, so that a new default in anneal is no change. It adds to its pins.
func storedInputs(schema *resource.Schema, object state.Object, pinned pins) value.Value {
	inputs := schema.ReplaceNames(schema.WithDefaults(object.Properties), func(n resource.Name) value.Value {
		id := object.Inputs.At(n.Path...)
		if id.Str() == "" {
			return n.Value
		}
		pinned[name{n.Kind, n.Value.Str()}] = id.Str()
		return id
	})
	return embedStored(schema, inputs, object.Inputs)
}

// inputs returns what a driver gets for the node's coerced properties.
func (s *scope) inputs(properties value.Value, pinned pins) value.Value {
	schema := s.node.typ.Schema()
	return s.embed(schema.ReplaceNames(schema.WithDefaults(properties), func(n resource.Name) value.Value {
		path := make([]string, len(n.Path))
		for i, step := range n.Path {
			path[i] = value.Text(step)
		}
		return s.resolve(n, pinned, s.node.locate(path...))
	}))
}

// resolve returns the id that a name stands for.
func (s *scope) resolve(written resource.Name, pinned pins, pos source.Pos) value.Value {
	t, key := s.tree, name{written.Kind, written.Value.Str()}
	if t.offline {
		return written.Value
	}
	if s.node != nil && s.node.namesakes[key] != nil {
		return s.node.namesakes[key].reference
	}
	id, isPinned := pinned[key]
	var err error
	if !isPinned {
		id, err = t.lookUp(s.ctx, key)
	}
	if err != nil {
		mistake := source.Errorf(pos, "%v", redact(err, written.Value))
		if errors.Is(err, resource.ErrNoSuchName) && !t.applying {
			t.pending = append(t.pending, pendingName{key, s, mistake})
		} else {
			s.Report(mistake)
		}
		return value.Unknown()
	}
	if rec := t.ledger.withID(id); rec != nil && !t.applying && t.fresh[key] != nil && t.fresh[key].address == rec.Address {
		return s.useNamesake(key) // the name passes from the old object to its successor
	}
	// Deleting needs ids with no key at hand, so only one that is really a name stays secret.
	return value.String(id).SecretIf(written.Value.IsSecret() && id == key.text && uuid.Validate(id) != nil)
}

// useNamesake makes the node wait for the object of this run that has the name.
func (s *scope) useNamesake(key name) value.Value {
	namesake := s.tree.fresh[key]
	if s.node != nil {
		if s.node.namesakes == nil {
			s.node.namesakes = map[name]*node{}
		}
		s.node.namesakes[key] = namesake
		s.node.after = append(s.node.after, namesake)
	}
	return namesake.reference
}

func (t *tree) resolvePending() {
	for _, pending := range t.pending {
		if namesake := t.fresh[pending.name]; namesake != nil && namesake != pending.scope.node {
			pending.scope.useNamesake(pending.name)
		} else {
			pending.scope.Report(pending.mistake)
		}
	}
}

// lookUp asks the cloud for a name once a run, and not at all for an id of ours.
func (r *run) lookUp(ctx context.Context, key name) (string, error) {
	if rec := r.ledger.withID(key.text); rec != nil && rec.typ != nil && rec.typ.Schema().Kind == key.kind {
		return key.text, nil
	}
	id, err := askOnce(r, key, func() (string, error) { return r.Catalog.Lookups[key.kind](ctx, key.text) })
	if err != nil && r.journal != nil {
		r.lookups.Delete(key) // the run may have made it by the next time
	}
	return id, err
}
