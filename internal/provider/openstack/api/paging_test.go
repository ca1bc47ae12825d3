package api

import (
	"net/http"
	"net/url"
	"strconv"
	"testing"

	"anneal/internal/value"
)

func TestABareListIsReadUntilAPageIsShort(t *testing.T) {
	const total = barePage + 2
	var requests int
	c := things(t, Aodh, func(r *http.Request) (*http.Response, error) {
		requests++
		query := r.URL.Query()
		if query.Has("project_id") {
			return answer(400, `{"error_message": {"faultstring": "Unknown argument"}}`)
		}
		after, _ := strconv.Atoi(query.Get("marker"))
		limit, _ := strconv.Atoi(query.Get("limit"))
		var page []value.Value
		for id := after + 1; id <= min(after+limit, total); id++ {
			page = append(page, value.Of(Fields{"id": strconv.Itoa(id), "project_id": "ours"}))
		}
		return answer(200, value.List(page...).String())
	})
	c.One, c.Many = "", ""
	if objects, err := c.Own(t.Context()); len(objects) != total || requests != 2 || err != nil {
		t.Errorf("got %d objects in %d requests, %v", len(objects), requests, err)
	}
}

func TestDesignatesLinksAreFollowedByMarker(t *testing.T) {
	c := things(t, Designate, func(r *http.Request) (*http.Response, error) {
		if r.URL.RawQuery == "limit=max&marker=a&name=x" {
			return answer(200, `{"things": [{"id": "b"}], "links": {}}`)
		}
		return answer(200, `{"things": [{"id": "a"}], "links": {"next": "http://127.0.0.1:3/v2/things?marker=a"}}`)
	})
	if objects, err := c.List(t.Context(), url.Values{"name": {"x"}}); len(objects) != 2 || err != nil {
		t.Errorf("got %v, %v", objects, err)
	}
}

func TestLinksUnderTheSingularAreFollowed(t *testing.T) {
	c := things(t, Cinder, func(r *http.Request) (*http.Response, error) {
		if r.URL.Query().Has("marker") {
			return answer(200, `{"things": [{"id": "b"}]}`)
		}
		return answer(200, `{"things": [{"id": "a"}], "thing_links": [{"rel": "next", "href": "/things?marker=a"}]}`)
	})
	if objects, err := c.List(t.Context(), nil); len(objects) != 2 || err != nil {
		t.Errorf("got %v, %v", objects, err)
	}
}
