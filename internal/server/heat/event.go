package heat

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"anneal/internal/engine"
	"anneal/internal/state"
)

// happening is an event as it shows in one stack's list. That of a nested stack
// is two things: an event of a resource outside it, and of the stack itself within.
type happening struct {
	state.Event
	in           stack
	name, status string
}

func eventID(h happening) string { return strconv.FormatInt(h.Key, 10) }

// eventStatus words an event for Heat's clients. They stop waiting at a stack's failure, so a run that was
// only stopped shows none, and they find hooks by the status and the reason, whose forms are therefore fixed.
func eventStatus(e state.Event) (_, reason string) {
	switch when, step, _ := strings.Cut(e.Message, "-"); {
	case e.Action == state.Hook:
		last := state.Action(step)
		if when == "pre" {
			last = map[bool]state.Action{true: state.Init, false: state.Create}[last == state.Create]
		}
		if reason = "Hook " + e.Message + " is cleared"; e.Outcome == state.InProgress {
			reason = strings.ToUpper(step) + " paused until " + reason
		}
		return status(last, state.Complete), reason
	case e.Outcome == state.Interrupted:
		return status(e.Action, state.InProgress), "it was stopped part-way"
	case e.Message == engine.ReplacedObject:
		return status(e.Action, e.Outcome), "this is " + e.Message
	default:
		return status(e.Action, e.Outcome), cmp.Or(e.Message, stackReason(e.Action, e.Outcome))
	}
}

func (c *call) happenings(s stack, after int64, depth int) (all []happening, err error) {
	events, err := c.Store.EventsAfter(c.ctx, s.top, after)
	if err != nil {
		return nil, err
	}
	r := &roster{}
	if depth > 0 {
		if r, err = c.roster(s.top); err != nil {
			return nil, err
		}
	}
	for _, e := range events {
		h := happening{Event: e, in: s, name: e.Address.Name()}
		h.status, h.Message = eventStatus(e)
		switch below := s.below(e.Address); {
		case e.Address == s.address && e.Action != state.Hook && e.Action != state.Signal && !e.Action.IsEdit():
			h.name, h.ID, h.Type = s.name, s.id, "OS::Heat::Stack"
			if action, _ := splitStatus(h.status); e.Outcome == state.InProgress {
				h.Message = "Stack " + action + " started" // `hook poll` looks for these words
			}
		case below < 0 || below > depth:
			continue
		case below > 0:
			var exists bool
			if h.in, exists = r.stacks[e.Address.Parent()]; !exists {
				h.in, h.name = s, strings.TrimPrefix(string(e.Address), string(s.address)+"/")
			}
		}
		if only := c.r.PathValue("resource"); only == "" || only == h.name {
			all = append(all, h)
		}
	}
	return all, nil
}

func (c *call) eventBody(h happening) object {
	at := c.stackURL(h.in, "resources", h.name)
	links := []object{link("self", at+"/events/"+eventID(h)), link("resource", at), link("stack", c.stackURL(h.in))}
	if c.query.Has("nested_depth") {
		links = append(links, link("root_stack", c.stackURL(topOf(h.in.top))))
	}
	return object{
		"id": eventID(h), "event_time": timestamp(h.Time), "resource_name": h.name, "logical_resource_id": h.name,
		"physical_resource_id": h.ID, "resource_type": h.Type, "resource_status": h.status, "resource_status_reason": h.Message, "links": links,
	}
}

func (c *call) listEvents() error {
	s, err := c.stack()
	if err != nil {
		return err
	}
	depth, badDepth := c.depth()
	backwards, badOrder := c.descending(false)
	if err := cmp.Or(badDepth, badOrder); err != nil {
		return err
	}
	// A marker is a place in the history, so it serves even if its event is filtered out or has been pruned.
	marker, err := strconv.ParseInt(cmp.Or(c.query.Get("marker"), "0"), 10, 64)
	if err != nil {
		return badRequest("the marker %q is the id of no event", c.query.Get("marker"))
	}
	c.query.Del("marker")
	all, err := c.happenings(s, map[bool]int64{false: marker}[backwards], depth)
	if err == nil && len(all) == 0 && c.r.PathValue("resource") != "" && marker == 0 { // one that is deleted still has its events
		_, err = c.resource()
	}
	if err != nil {
		return err
	}
	all = slices.DeleteFunc(all, func(h happening) bool {
		return backwards && marker > 0 && h.Key >= marker ||
			!c.allows("resource_name", h.name) || !c.allows("resource_type", h.Type) || !c.allowsStatus("resource_action", "resource_status", h.status)
	})
	if backwards {
		slices.Reverse(all)
	}
	shown, _, err := page(c, all, eventID)
	if err != nil {
		return err
	}
	return c.ok(object{"events": each(shown, c.eventBody)})
}

func (c *call) showEvent() error {
	s, err := c.stack()
	if err != nil {
		return err
	}
	all, err := c.happenings(s, 0, 0)
	at := slices.IndexFunc(all, func(h happening) bool { return eventID(h) == c.r.PathValue("event") })
	if at < 0 {
		return cmp.Or(err, notFound("resource %s has no event %s", c.r.PathValue("resource"), c.r.PathValue("event")))
	}
	body := c.eventBody(all[at])
	body["resource_properties"] = object{}
	return c.ok(object{"event": body})
}
