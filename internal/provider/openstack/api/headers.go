package api

import (
	"context"
	"net/http"
	"strings"

	"anneal/internal/value"
)

// Headers is Get for an object that its headers describe, as in Swift. It returns
// them as a map whose keys are in lower case, or null. With no id, they are the collection's.
func (c Collection) Headers(ctx context.Context, id ...string) (value.Value, error) {
	answer, err := c.Session.persist(ctx, Request{
		Service: c.Service, Path: c.path(id...), Query: firstOnly(),
		Header: map[string]string{"X-Newest": "true"}, // else a replica that has missed a write may answer
	})
	if Is(err, Gone) {
		return value.Null, c.confirmGone(ctx)
	} else if err != nil {
		return value.Null, err
	}
	headers := Fields{}
	for name, texts := range answer.header {
		headers[strings.ToLower(name)] = strings.Join(texts, ", ")
	}
	return value.Of(headers), nil
}

// Put is Create for such an object. If the id is taken, the service sets the
// headers on the object that has it, and made is false.
func (c Collection) Put(ctx context.Context, id string, header map[string]string) (made bool, err error) {
	answer, err := c.Session.persist(ctx, Request{Service: c.Service, Method: http.MethodPut, Path: c.path(id), Header: header, Once: true})
	return answer.status == http.StatusCreated, err
}
