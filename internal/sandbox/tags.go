package sandbox

import (
	"net/http"
	"slices"
)

// A taggable is an object as the tag API of Neutron and Nova sees it.
type taggable struct {
	tags    []string
	check   check // of the whole list
	save    func(tags []string) error
	missing func(tag string) error
	readded int // the status of adding a tag that is there already
}

func (t taggable) replace(tags any) ([]string, error) {
	checked, err := t.check(tags)
	if err != nil {
		return nil, invalidInput("tags: %v", err)
	}
	sorted := each(listOf(checked), textOf)
	slices.Sort(sorted)
	sorted = slices.Compact(sorted)
	return sorted, t.save(sorted)
}

// handleTags serves the tags of the object at path, which load finds.
func (c *Cloud) handleTags(s *service, path string, load func(*request) (taggable, error)) {
	handle := func(method, rest string, h func(r *request, t taggable, tag string) (reply, error)) {
		c.handle(s, method, path+rest, func(r *request) (reply, error) {
			t, err := load(r)
			if err != nil {
				return reply{}, err
			}
			tag := r.http.PathValue("tag")
			if tag != "" && method != http.MethodPut && !slices.Contains(t.tags, tag) {
				return reply{}, t.missing(tag)
			}
			return h(r, t, tag)
		})
	}
	done := reply{status: http.StatusNoContent}
	handle(http.MethodGet, "/tags", func(_ *request, t taggable, _ string) (reply, error) {
		return replyOK(object{"tags": append([]string{}, t.tags...)})
	})
	handle(http.MethodPut, "/tags", func(r *request, t taggable, _ string) (reply, error) {
		tags, err := t.replace(r.body["tags"])
		return reply{http.StatusOK, object{"tags": tags}}, err
	})
	handle(http.MethodDelete, "/tags", func(_ *request, t taggable, _ string) (reply, error) {
		return done, t.save([]string{})
	})
	handle(http.MethodGet, "/tags/{tag}", func(*request, taggable, string) (reply, error) { return done, nil })
	handle(http.MethodPut, "/tags/{tag}", func(_ *request, t taggable, tag string) (reply, error) {
		_, err := t.replace(listOf(append(without(t.tags, tag), tag)))
		if slices.Contains(t.tags, tag) {
			return reply{status: t.readded}, err
		}
		return reply{status: http.StatusCreated}, err
	})
	handle(http.MethodDelete, "/tags/{tag}", func(_ *request, t taggable, tag string) (reply, error) {
		return done, t.save(without(t.tags, tag))
	})
}

func without(items []string, unwanted string) []string {
	return keep(items, func(item string) bool { return item != unwanted })
}
