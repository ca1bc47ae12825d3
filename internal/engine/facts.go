package engine

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"anneal/internal/resource"
	"anneal/internal/state"
	"anneal/internal/template"
	"anneal/internal/value"
)

type question struct {
	kind    template.Fact
	subject string
}

// askOnce gives all who have the same question the answer that the first of them got.
func askOnce[T any](r *run, question any, ask func() (T, error)) (T, error) {
	shared, _ := r.lookups.LoadOrStore(question, sync.OnceValues(ask))
	return shared.(func() (T, error))()
}

// Ask implements template.Scope. Asking once a run makes apply see what the plan saw.
func (s *scope) Ask(kind template.Fact, subject value.Value) (value.Value, error) {
	t, unknown := s.tree, value.Unknown().SecretIf(subject.HasSecret())
	if t.offline || subject.HasUnknown() {
		return unknown, nil
	}
	read := t.Catalog.Facts[kind]
	if kind == template.Stored {
		read = t.storedAt
	}
	if read == nil {
		return unknown, fmt.Errorf("this cloud cannot be asked for %s", kind)
	}
	answer, err := askOnce(t.run, question{kind, subject.Str()}, func() (value.Value, error) { return read(s.ctx, subject.Str()) })
	if err != nil {
		return unknown, redact(err, subject)
	}
	return answer.SecretIf(subject.HasSecret()), nil
}

func (r *run) storedAt(_ context.Context, pattern string) (value.Value, error) {
	fixed, _, _ := strings.Cut(pattern, "*")
	var found []value.Value
	for _, rec := range slices.Backward(r.ledger.within(resource.Address(strings.TrimSuffix(fixed, resource.Separator)))) {
		matches, err := path.Match(pattern, string(rec.Address))
		if err != nil {
			return value.Null, err
		}
		if matches && !rec.gone && rec.Phase != state.Lost {
			found = append(found, rec.Properties)
		}
	}
	return value.List(found...), nil
}
