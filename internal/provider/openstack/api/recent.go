package api

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"

	"anneal/internal/value"
)

const recentFor = 30 * time.Second

type sighting struct {
	object value.Value
	at     time.Time
	writes int64 // Session.writes, from before the look
}

// Recent is Observe for an object that a hundred others name in their attributes, such as their network.
// It takes a look from the last moments, unless the session may have changed the object since.
func (c Collection) Recent(ctx context.Context, id string) (value.Value, error) {
	s, writes := c.Session, c.Session.writes.Load()
	if stored, ok := s.sightings.Load(id); ok {
		if seen := stored.(sighting); seen.writes == writes && time.Since(seen.at) < recentFor {
			return seen.object, nil
		}
	}
	object, err := c.Observe(ctx, id)
	if !object.IsNull() {
		s.sightings.Store(id, sighting{object, time.Now(), writes})
	}
	return object, err
}

// outdate is called once a request has been answered, or has failed.
func (s *Session) outdate(r Request) {
	if r.Method != http.MethodGet && !slices.Contains(r.Service.Leaves, cmp.Or(r.Path...)) {
		s.writes.Add(1)
	}
}
