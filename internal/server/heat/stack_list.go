package heat

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"anneal/internal/value"
)

var stackOrders = map[string]func(a, b summary) int{
	"stack_name":    func(a, b summary) int { return cmp.Compare(a.name, b.name) },
	"stack_status":  func(a, b summary) int { return cmp.Compare(a.status, b.status) },
	"creation_time": func(a, b summary) int { return a.created.Compare(b.created) },
	"updated_time":  func(a, b summary) int { return a.updated.Compare(b.updated) },
}

func (c *call) sortStacks(all []summary) error {
	keys := c.query["sort_keys"]
	for _, key := range keys {
		if stackOrders[key] == nil {
			return badRequest("stacks cannot be sorted by %q, only by %s", key, strings.Join(slices.Sorted(maps.Keys(stackOrders)), ", "))
		}
	}
	slices.SortStableFunc(all, func(a, b summary) (order int) {
		for _, key := range append(slices.Clip(keys), "creation_time") {
			order = cmp.Or(order, stackOrders[key](a, b))
		}
		return order
	})
	backwards, err := c.descending(len(keys) == 0)
	if backwards {
		slices.Reverse(all)
	}
	return err
}

func (c *call) allowsStack(s summary) bool {
	has := func(tag string) bool { return !s.nested() && slices.Contains(s.top.Settings.Tags, tag) }
	lacks := func(tag string) bool { return !has(tag) }
	listed := func(name string) []string { return splitTags(strings.Join(c.query[name], ",")) }
	return c.allows("id", s.id) && c.allows("name", s.name) && c.allows("username", s.top.Settings.Owner) &&
		c.allows("owner_id", value.Of(s.parent).Str()) && c.allowsStatus("action", "status", s.status) &&
		!slices.ContainsFunc(listed("tags"), lacks) && (listed("tags_any") == nil || slices.ContainsFunc(listed("tags_any"), has)) &&
		(listed("not_tags") == nil || slices.ContainsFunc(listed("not_tags"), lacks)) && !slices.ContainsFunc(listed("not_tags_any"), has)
}

func (c *call) listStacks() error {
	tops, err := c.Store.StacksIn(c.ctx, c.caller.Scope)
	if err != nil {
		return err
	}
	var all []summary
	for _, top := range tops {
		s, err := c.summarize(top)
		var nested []summary
		if err == nil && (c.flag("show_nested", false) || c.query.Has("owner_id")) {
			nested, err = c.nestedSummaries(top)
		}
		if err != nil {
			return err
		}
		all = append(append(all, s), nested...)
	}
	all = slices.DeleteFunc(all, func(s summary) bool { return !c.allowsStack(s) })
	if err := c.sortStacks(all); err != nil {
		return err
	}
	shown, links, err := page(c, all, func(s summary) string { return s.id })
	if err != nil {
		return err
	}
	body := object{"stacks": each(shown, c.summaryBody)}
	if links != nil {
		body["links"] = links
	}
	if c.flag("with_count", false) {
		body["count"] = len(all)
	}
	return c.ok(body)
}
