package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"anneal/internal/value"
)

// barePage is how much of a bare list is asked for at once. Such a list has no
// links, so only a full page shows that there may be another.
const barePage = 500

// List returns the objects of every page. A cloud may ignore the query, so the
// caller checks what comes back.
func (c Collection) List(ctx context.Context, query url.Values) (objects []value.Value, err error) {
	const attempts = 5
	for range attempts {
		if objects, err = c.pages(ctx, query); !errors.Is(err, errPlaceLost) {
			break
		}
	}
	return objects, err
}

// errPlaceLost marks a list whose next page was to start after an object that has since been deleted.
var errPlaceLost = errors.New("the list changed while it was being read")

func (c Collection) pages(ctx context.Context, query url.Values) ([]value.Value, error) {
	r := Request{Query: url.Values{}}
	maps.Copy(r.Query, query)
	if known := c.Service.OnlyFilters; len(known) > 0 {
		maps.DeleteFunc(r.Query, func(field string, _ []string) bool { return !slices.Contains(known, field) })
	}
	if c.Many == "" {
		r.Query.Set("limit", strconv.Itoa(barePage))
	} else if c.Service.PageLimit != "" {
		r.Query.Set("limit", c.Service.PageLimit)
	}
	if c.Detailed {
		r.Path = []string{"detail"}
	}
	var objects []value.Value
	for seen := map[string]bool{}; ; {
		page, err := c.Do(ctx, r)
		items, isPage := c.itemsOf(page)
		switch {
		case r.Query.Has("marker") && (Is(err, Gone) || Is(err, Refused)):
			return nil, fmt.Errorf("%w: %w", errPlaceLost, err)
		case Is(err, Gone) && c.Parent != nil:
			return nil, c.confirmGone(ctx)
		case err != nil:
			return nil, err
		case !isPage:
			return nil, c.strangeReply()
		}
		for _, object := range items {
			if object.Len() == 1 && object.Has(c.One) { // Nova wraps each key pair
				object = object.Get(c.One)
			}
			if !seen[c.ID(object)] && !c.deleted(object) {
				objects = append(objects, object)
			}
			seen[c.ID(object)] = true
		}
		marker := c.nextMarker(page)
		if marker == "" || len(items) == 0 {
			return objects, nil
		}
		if marker == r.Query.Get("marker") {
			return nil, fmt.Errorf("%s repeats a page of %s: its list cannot be read to the end", c.Service.Name, c.Path)
		}
		r.Query.Set("marker", marker)
	}
}

// nextMarker takes only the position from a page's link, whose host may be wrong.
func (c Collection) nextMarker(page value.Value) string {
	if c.Many == "" && page.Len() >= barePage {
		return c.ID(page.Index(page.Len() - 1))
	}
	next := cmp.Or(page.Get("next").Str(), page.Get("links").Get("next").Str())
	for _, link := range append(page.Get(c.Many+"_links").Items(), page.Get(c.One+"_links").Items()...) { // Cinder's types have the singular
		if link.Get("rel").Str() == "next" {
			next = link.Get("href").Str()
		}
	}
	_, rawQuery, _ := strings.Cut(next, "?")
	query, _ := url.ParseQuery(rawQuery) // it returns what it can read
	return query.Get("marker")
}

// itemsOf returns the objects in a page, and whether it is a page at all.
func (c Collection) itemsOf(page value.Value) ([]value.Value, bool) {
	if c.Many == "" {
		return page.Items(), page.Kind() == value.KindList
	}
	return page.Get(c.Many).Items(), page.Has(c.Many)
}
