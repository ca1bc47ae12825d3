package api

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"anneal/internal/resource"
	"anneal/internal/value"
)

// Collection is a REST collection of one session. An object is a map as the
// service gives it, and null stands for one that is surely gone.
type Collection struct {
	Session *Session
	Service *Service
	Noun    string // for people: "security group"
	Path    string // "security-groups"
	One     string // the key around one object, if any: "security_group"
	Many    string // the key around a list, if any: "security_groups"

	Detailed     bool   // whole objects are listed under "detail"
	IDField      string // if not "id"
	NameField    string // if not "name"
	Microversion string
	Updates      UpdateStyle

	// Parent holds the object that this collection lies under. See Under.
	Parent   *Collection
	parentID string
}

// UpdateStyle is how a service takes an update.
type UpdateStyle uint8

// The styles.
const (
	PutFields   UpdateStyle = iota // PUT of the fields that change
	PatchFields                    // PATCH of the fields that change
	PutWhole                       // PUT of every field: one that is left out is reset
)

// Under returns the part of a nested collection that belongs to one parent.
func (c Collection) Under(parentID string) Collection {
	c.parentID = parentID
	return c
}

// ID returns an object's id.
func (c Collection) ID(object value.Value) string { return object.Get(cmp.Or(c.IDField, "id")).Str() }

// Status returns an object's state.
func (c Collection) Status(object value.Value) string { return object.Get(c.Service.Status).Str() }

// Meter returns the quota that the objects count against.
func (c Collection) Meter() resource.Meter {
	return resource.Meter{Service: c.Service.Name, Unit: strings.Replace(c.Noun+"s", "policys", "policies", 1)}
}

func (c Collection) path(below ...string) []string {
	path := append(segmentsOf(c.Path), below...)
	if c.Parent != nil {
		return append(c.Parent.path(c.parentID), path...)
	}
	return path
}

func segmentsOf(path string) []string {
	return strings.FieldsFunc(path, func(r rune) bool { return r == '/' })
}

// Do sends a request whose path lies below the collection.
func (c Collection) Do(ctx context.Context, r Request) (value.Value, error) {
	r.Service, r.Path, r.Microversion = c.Service, c.path(r.Path...), cmp.Or(r.Microversion, c.Microversion)
	return c.Session.Do(ctx, r)
}

// Wrap returns an object's fields as the body of a request.
func (c Collection) Wrap(fields value.Value) value.Value {
	if c.One == "" {
		return fields
	}
	return value.Null.With(c.One, fields)
}

func (c Collection) unwrap(body value.Value) value.Value {
	if c.One == "" {
		return body
	}
	return body.Get(c.One)
}

// Create makes an object and returns its id. It is never repeated blindly.
func (c Collection) Create(ctx context.Context, body value.Value) (string, error) {
	reply, err := c.Do(ctx, Request{Method: http.MethodPost, Body: body, Once: true})
	id := c.ID(c.unwrap(reply))
	if err == nil && id == "" {
		err = fmt.Errorf("%s accepted the %s but gave no id: %w", c.Service.Name, c.Noun, resource.ErrOutcomeUnknown)
	}
	if err == nil && c.Service.EchoesWhole {
		c.Session.newborn.Store(id, c.unwrap(reply))
	}
	return id, err
}

// Newborn returns, once, an object that Create has made, if the reply spares a read. Otherwise it is null.
func (c Collection) Newborn(id string) value.Value {
	object, _ := c.Session.newborn.LoadAndDelete(id)
	return value.Of(object)
}

// Update sets some fields of an object. With PutWhole, they must be all of them.
func (c Collection) Update(ctx context.Context, id string, fields value.Value) error {
	r := Request{Method: http.MethodPut, Path: []string{id}, Body: c.Wrap(fields)}
	if c.Updates == PatchFields {
		r.Method = http.MethodPatch
	}
	_, err := c.Do(ctx, r)
	return err
}

// Delete asks for an object's removal. Being gone already is success.
func (c Collection) Delete(ctx context.Context, id string) error {
	return Outlast(ctx, c.Noun, func() error {
		_, err := c.Do(ctx, Request{Method: http.MethodDelete, Path: []string{id}})
		if Is(err, Gone) {
			return c.confirmGone(ctx)
		}
		return err
	})
}

// Get returns one object, or null.
func (c Collection) Get(ctx context.Context, id string) (value.Value, error) {
	object, err := c.get(ctx, id)
	if Is(err, Gone) {
		return value.Null, c.confirmGone(ctx)
	}
	return object, err
}

// Need is Get for an object that has to exist.
func (c Collection) Need(ctx context.Context, id string) (value.Value, error) {
	object, err := c.Get(ctx, id)
	if err == nil && object.IsNull() {
		err = c.Vanished(id)
	}
	return object, err
}

// Vanished is the error for an object that went while it was being worked on.
func (c Collection) Vanished(id string) error {
	return fmt.Errorf("%s %s no longer exists: plan again to see what is left", c.Noun, id)
}

func (c Collection) get(ctx context.Context, id string) (value.Value, error) {
	reply, err := c.Do(ctx, Request{Path: []string{id}})
	switch object := c.unwrap(reply); {
	case err != nil || c.deleted(object):
		return value.Null, err
	case c.ID(object) == "":
		return value.Null, c.strangeReply()
	default:
		return object, nil
	}
}

// deleted reports whether an object is only the record that some clouds keep of one.
func (c Collection) deleted(object value.Value) bool {
	return c.Status(object) == "DELETED" || c.Status(object) == "SOFT_DELETED"
}

func (c Collection) strangeReply() error {
	return fmt.Errorf("the reply about %s is not one that %s gives: check its endpoint", cmp.Or(c.Path, c.Noun+"s"), c.Service.Name)
}

// confirmGone fails unless a 404 was about an object. A wrong endpoint answers
// 404 too, and believing it would make us forget everything we own.
func (c Collection) confirmGone(ctx context.Context) error {
	if c.Parent != nil {
		return c.Parent.confirmGone(ctx)
	}
	page, err := c.Do(ctx, Request{Query: firstOnly()})
	switch _, isPage := c.itemsOf(page); {
	case err != nil:
		return fmt.Errorf("cannot tell whether the %s is gone, since %s does not list any: %w", c.Noun, c.Service.Name, err)
	case !isPage:
		return c.strangeReply()
	default:
		return nil
	}
}

// Where returns the objects whose field has one of the values.
func (c Collection) Where(ctx context.Context, field string, values ...string) ([]value.Value, error) {
	const queryBudget = 3600 // keeps a URL under the 4 KiB that some proxies allow
	longest := 1
	for _, text := range values {
		longest = max(longest, len(field+"=&"+url.QueryEscape(text)))
	}
	var matches []value.Value
	for chunk := range slices.Chunk(values, max(queryBudget/longest, 1)) {
		objects, err := c.List(ctx, url.Values{field: chunk})
		if err != nil {
			return nil, err
		}
		matches = append(matches, matching(objects, field, chunk...)...)
	}
	return matches, nil
}

func matching(objects []value.Value, field string, values ...string) []value.Value {
	return slices.DeleteFunc(slices.Clone(objects), func(object value.Value) bool {
		return !slices.Contains(values, object.Get(field).Str())
	})
}

// Own returns the objects of the session's project. Most services' lists also
// hold what is shared, and for an administrator everything.
func (c Collection) Own(ctx context.Context) ([]value.Value, error) {
	if c.Service.ListsOwn {
		return c.List(ctx, nil)
	}
	return c.Where(ctx, cmp.Or(c.Service.Owner, "project_id"), c.Session.ProjectID)
}

func (c Collection) byID(objects []value.Value) map[string]value.Value {
	byID := make(map[string]value.Value, len(objects))
	for _, object := range objects {
		byID[c.ID(object)] = object
	}
	return byID
}

// GetAll returns those of the objects that exist, by id, with few requests.
func (c Collection) GetAll(ctx context.Context, ids []string) (map[string]value.Value, error) {
	var listed []value.Value
	var err error
	get := c.get // after a list, a 404 can be believed
	switch {
	case len(ids) <= 1:
		get = c.Get
	case c.Service.FiltersByID:
		listed, err = c.Where(ctx, "id", ids...)
	default:
		listed, err = c.Own(ctx)
	}
	if err != nil {
		return nil, err
	}
	byID, found := c.byID(listed), make(map[string]value.Value, len(ids))
	for _, id := range ids {
		object, ok := byID[id]
		if !ok { // a list silently skips a Nova cell that is down
			if object, err = get(ctx, id); err != nil && (len(ids) == 1 || !Is(err, Gone)) {
				return nil, err
			}
		}
		if !object.IsNull() {
			found[id] = object
		}
	}
	return found, nil
}
