package heat

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"anneal/internal/resource"
	"anneal/internal/source"
	"anneal/internal/state"
	"anneal/internal/value"
)

// What Heat's API gives in place of text that is missing or hidden.
const (
	noDescription       = "No description"
	noOutputDescription = "No description given"
	hidden              = "******"
)

// summary is a stack's entry in a list.
type summary struct {
	stack
	status, reason, description string
	parent                      any // an id, or nil
	created, updated            time.Time
}

func splitStatus(status string) (action, outcome string) {
	action, outcome, _ = strings.Cut(status, "_")
	return action, outcome
}

func (c *call) summarize(top *state.Stack) (summary, error) {
	s := summary{stack: topOf(top), status: status(top.Action, top.Outcome), description: top.Description, created: top.CreatedAt}
	if top.Action != state.Create {
		s.updated = top.UpdatedAt
	}
	waits, err := c.Store.Waits(c.ctx, top)
	s.reason = cmp.Or(top.Reason, stackReason(top.Action, top.Outcome))
	if len(waits) > 0 {
		s.reason = strings.Join(each(waits[:min(len(waits), 3)], func(at *state.Standing) string { return string(at.Address) + " is waiting for " + at.Awaiting }), "; ")
	}
	return s, err
}

func stackReason(action state.Action, outcome state.Outcome) string {
	return "the " + string(action) + " " + map[state.Outcome]string{
		state.InProgress: "is under way", state.Complete: "is complete", state.Failed: "has failed", state.Interrupted: "was stopped; ask for it again to go on",
	}[outcome]
}

// nestedSummaries returns those of a top stack's nested stacks and groups.
func (c *call) nestedSummaries(top *state.Stack) (all []summary, err error) {
	standings, err := c.Store.Standings(c.ctx, top)
	ids := map[resource.Address]string{"": top.ID}
	for _, at := range standings {
		if o := at.Object; o != nil && o.Form != state.Plain {
			ids[at.Address] = o.ID
			s := summary{stack: nestedIn(top, o), status: status(at.Action, at.Outcome), reason: reason(at), parent: ids[at.Address.Parent()], created: o.CreatedAt}
			if at.Action != state.Create {
				s.updated = at.Time
			}
			all = append(all, s)
		}
	}
	return all, err
}

func (c *call) summaryBody(s summary) object {
	tags := []string{}
	if !s.nested() {
		tags = append(tags, s.top.Settings.Tags...)
	}
	return object{
		"id": s.id, "stack_name": s.name, "description": cmp.Or(s.description, noDescription), "links": []object{link("self", c.stackURL(s.stack))},
		"stack_status": s.status, "stack_status_reason": s.reason, "parent": s.parent, "tags": tags,
		"creation_time": timestamp(s.created), "updated_time": timestamp(s.updated), "deletion_time": nil,
		"stack_owner": s.top.Settings.Owner, "stack_user_project_id": nil,
	}
}

// contents are a stack's values, and the template that declares them. A group has none.
type contents struct {
	parameters, outputs value.Value
	template            *source.Node
}

// contents of a nested stack are not stored, so they are evaluated.
func (c *call) contents(s stack) (contents, error) {
	if !s.nested() {
		definition, err := c.definition(s.top)
		if err != nil {
			return contents{}, err
		}
		return contents{s.top.Parameters, s.top.Outputs, parsed(definition, definition.Root)}, nil
	}
	outline, err := c.inspect(s)
	if outline == nil || outline.Template() == nil {
		return contents{}, err
	}
	return contents{outline.Parameters(), outline.Outputs(c.ctx), outline.Template().Source}, nil
}

func (c *call) detail(s summary, parameters value.Value) object {
	body, texts := c.summaryBody(s), map[string]string{"OS::stack_id": s.id, "OS::stack_name": s.name, "OS::project_id": c.caller.Project}
	for name, p := range parameters.All() {
		texts[name] = parameterText(p.Get("value"))
	}
	var minutes any
	if timeout := s.top.Settings.Timeout; timeout > 0 {
		minutes = int(timeout.Minutes())
	}
	maps.Copy(body, object{
		"parameters": texts, "template_description": body["description"], "timeout_mins": minutes, "disable_rollback": !s.top.Settings.Rollback,
		"capabilities": []any{}, "notification_topics": []any{},
	})
	return body
}

func parameterText(v value.Value) string {
	switch items := v.Items(); {
	case v.HasSecret():
		return hidden
	case v.HasUnknown():
		return ""
	case v.Kind() == value.KindList && !slices.ContainsFunc(items, func(item value.Value) bool { return item.Kind() != value.KindString }):
		return strings.Join(v.Strings(), ",")
	case v.Kind() == value.KindList || v.Kind() == value.KindMap:
		return value.PythonJSON(v, false)
	default:
		return value.Text(v)
	}
}

func (c *call) summaryOf(s stack) (summary, error) {
	if !s.nested() {
		return c.summarize(s.top)
	}
	all, err := c.nestedSummaries(s.top)
	at := slices.IndexFunc(all, func(other summary) bool { return other.id == s.id })
	if at < 0 {
		return summary{}, cmp.Or(err, notFound("there is no stack %s", s.id))
	}
	return all[at], nil
}

func (c *call) showStack() error {
	s, err := c.stack()
	if err != nil {
		return err
	}
	brief, err := c.summaryOf(s)
	if err != nil {
		return err
	}
	held, withOutputs := contents{parameters: s.top.Parameters}, c.flag("resolve_outputs", true)
	if withOutputs || s.nested() {
		if held, err = c.contents(s); err != nil {
			return err
		}
	}
	brief.description = cmp.Or(brief.description, held.template.Get("description").Value().Str())
	body := c.detail(brief, held.parameters)
	if withOutputs {
		body["outputs"] = c.outputs(held)
	}
	return c.ok(object{"stack": body})
}

func (c *call) stackContents() (contents, error) {
	s, err := c.stack()
	if err != nil {
		return contents{}, err
	}
	return c.contents(s)
}
