package api

import (
	"context"
	"net/url"
	"strings"
	"time"

	"anneal/internal/resource"
	"anneal/internal/value"
)

// The pause between two looks at an object grows with the time already waited.
const (
	shortestPause     = 25 * time.Millisecond
	longestPause      = 3 * time.Second
	longestBriefPause = time.Second
	pauseFraction     = 5
)

// briefListPatience bounds the wait on a cloud that ignores the filter of Outwait.
const briefListPatience = time.Minute

func pauseAfter(start time.Time) time.Duration {
	return shortestPause + time.Since(start)/pauseFraction
}

// sharing returns the poller for one question about the collection's objects.
func (c Collection) sharing(question string, ask func(ctx context.Context, keys []string) (map[string]value.Value, error)) *poller {
	key := strings.Join(append(c.path(), c.Service.Type, c.Microversion, question), " ")
	return lazily(c.Session, c.Session.pollers, key, func() *poller { return newPoller(ask) })
}

// Await watches an object until pending, which says what is still being waited
// for, returns "". The object is null once it is gone. Every look is taken after
// Await was called, and is shared with all who watch the same collection.
func (c Collection) Await(ctx context.Context, id string, pending func(object value.Value) string) (value.Value, error) {
	p, start, reported := c.sharing("", c.GetAll), time.Now(), ""
	for pause := time.Duration(0); ; pause = min(pauseAfter(start), longestPause) {
		object, err := p.observe(ctx, id, pause)
		if err != nil {
			return value.Null, err
		}
		what := pending(object)
		if what == "" {
			return object, nil
		}
		if what != reported {
			resource.Waiting(ctx, what)
			reported = what
		}
	}
}

// Observe is Get for many callers at once, who then share a request.
func (c Collection) Observe(ctx context.Context, id string) (value.Value, error) {
	return c.sharing("", c.GetAll).observe(ctx, id, 0)
}

// ObserveWhere is Where for many callers at once, who then share a request.
func (c Collection) ObserveWhere(ctx context.Context, field, text string) ([]value.Value, error) {
	matches, err := c.sharing("where "+field, func(ctx context.Context, texts []string) (map[string]value.Value, error) {
		objects, err := c.Where(ctx, field, texts...)
		byText := map[string]value.Value{}
		for _, object := range objects {
			text := object.Get(field).Str()
			byText[text] = value.List(append(byText[text].Items(), object)...)
		}
		return byText, err
	}).observe(ctx, text, 0)
	return matches.Items(), err
}

// Outwait waits while the brief list shows an object in a state. That costs the cloud a small part of what Await
// does. It proves nothing, and gives up without a word, so an Await has to follow.
func (c Collection) Outwait(ctx context.Context, id, state string) {
	c.Detailed = false
	p := c.sharing("brief "+state, func(ctx context.Context, _ []string) (map[string]value.Value, error) {
		objects, err := Briefly(ctx, func(ctx context.Context) ([]value.Value, error) {
			return c.List(ctx, url.Values{c.Service.Status: {state}})
		})
		return c.byID(objects), err
	})
	for start := time.Now(); time.Since(start) < briefListPatience; {
		if object, err := p.observe(ctx, id, min(pauseAfter(start), longestBriefPause)); err != nil || object.IsNull() {
			return
		}
		resource.Waiting(ctx, c.ToLeave(state))
	}
}

// ToLeave words the wait for an object to get past a state.
func (c Collection) ToLeave(state string) string { return "the " + c.Noun + " to leave " + state }
