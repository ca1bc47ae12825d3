package heat

import (
	"slices"
	"strconv"
)

// flag reads a boolean from the query, which Python's clients spell with a capital.
func (c *call) flag(name string, otherwise bool) bool {
	if set, err := strconv.ParseBool(c.query.Get(name)); err == nil {
		return set
	}
	return otherwise
}

// allows reports whether the query's filter of a name, if it has one, lets a text through.
func (c *call) allows(filter, text string) bool {
	return !c.query.Has(filter) || slices.Contains(c.query[filter], text)
}

// allowsStatus is allows for the filters action and status, of which the second may be given whole.
func (c *call) allowsStatus(actionFilter, statusFilter, whole string) bool {
	action, rest := splitStatus(whole)
	return c.allows(actionFilter, action) && (c.allows(statusFilter, rest) || c.allows(statusFilter, whole))
}

// page returns the items after the query's marker, up to its limit, and a link to the next page if there may be one.
func page[T any](c *call, items []T, id func(T) string) (_ []T, links []object, _ error) {
	if marker := c.query.Get("marker"); marker != "" {
		at := slices.IndexFunc(items, func(item T) bool { return id(item) == marker })
		if at < 0 {
			return nil, nil, badRequest("the marker %q is the id of nothing in this list", marker)
		}
		items = items[at+1:]
	}
	if !c.query.Has("limit") {
		return items, nil, nil
	}
	limit, err := strconv.Atoi(c.query.Get("limit"))
	switch {
	case err != nil || limit < 0:
		return nil, nil, badRequest("limit must be a whole number, not %q", c.query.Get("limit"))
	case limit == 0 || limit > len(items):
		return items[:min(limit, len(items))], nil, nil
	}
	next := c.r.URL.Query()
	next.Set("marker", id(items[limit-1]))
	return items[:limit], []object{link("next", c.origin()+c.r.URL.EscapedPath()+"?"+next.Encode())}, nil
}

// descending reads sort_dir.
func (c *call) descending(otherwise bool) (bool, error) {
	switch direction := c.query.Get("sort_dir"); direction {
	case "":
		return otherwise, nil
	case "asc", "desc":
		return direction == "desc", nil
	default:
		return false, badRequest("sort_dir must be asc or desc, not %q", direction)
	}
}

// depth reads nested_depth.
func (c *call) depth() (int, error) {
	text := c.query.Get("nested_depth")
	depth, err := strconv.Atoi(text)
	switch {
	case text == "":
		return 0, nil
	case text == "MAX":
		return 1 << 10, nil
	case err != nil || depth < 0:
		return 0, badRequest("nested_depth must be a whole number or MAX, not %q", text)
	default:
		return depth, nil
	}
}
