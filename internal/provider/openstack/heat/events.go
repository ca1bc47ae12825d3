package heat

import (
	"context"
	"net/url"
	"slices"

	"anneal/internal/value"
)

// Heat shows a resource's properties only in its events. It keeps about a thousand
// for each stack, so those of an old resource may be gone.

func (s *Stack) history(ctx context.Context) ([]value.Value, error) {
	s.reading <- struct{}{}
	defer func() { <-s.reading }()
	if s.events == nil {
		reply, err := s.get(ctx, url.Values{"sort_dir": {"asc"}}, "events")
		if err != nil {
			return nil, err
		}
		s.events = append([]value.Value{}, reply.Get("events").Items()...)
	}
	return s.events, nil
}

// applied returns the properties that the object was last given, or null. Even
// the event of a failed update has those, and not the ones that were tried.
func (e *entry) applied(ctx context.Context) (value.Value, error) {
	events, err := e.stack.history(ctx)
	for _, event := range slices.Backward(events) {
		if event.Get("resource_name").Str() == e.name() && (e.id() == "" || event.Get("physical_resource_id").Str() == e.id()) {
			reply, err := e.stack.get(ctx, nil, "resources", e.name(), "events", event.Get("id").Str())
			return value.Map(reply.Get("event").Get("resource_properties").Entries()...), err
		}
	}
	return value.Null, err
}

// findShadowed adds the resources that the list leaves out, since it shows one for each
// name. A failed update keeps an old object beside the one that was to replace it.
func (s *Stack) findShadowed(ctx context.Context) error {
	events, err := s.history(ctx)
	if err != nil {
		return err
	}
	unseen := map[string]bool{}
	for _, event := range events {
		unseen[event.Get("physical_resource_id").Str()] = event.Get("resource_status").Str() != "DELETE_COMPLETE"
	}
	unseen[s.ID], unseen[""] = false, false
	listed := map[string]*entry{}
	for _, e := range s.resources {
		unseen[e.id()], listed[e.name()] = false, e
	}
	queries := []url.Values{{"status": {"COMPLETE"}}} // an old object's events may be gone
	for id := range unseen {
		if unseen[id] {
			queries = append(queries, url.Values{"physical_resource_id": {id}})
		}
	}
	for _, query := range queries {
		reply, err := s.get(ctx, query, "resources")
		if err != nil {
			return err
		}
		for _, item := range reply.Get("resources").Items() {
			found := &entry{stack: s, listed: item, shadowed: true}
			newer := listed[found.name()]
			if newer != nil && found.exists() && !slices.ContainsFunc(s.resources, func(e *entry) bool { return e.name() == found.name() && e.id() == found.id() }) {
				found.address = newer.address
				s.resources = append([]*entry{found}, s.resources...)
			}
		}
	}
	return nil
}
