package swift

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"anneal/internal/provider/openstack/api"
	"anneal/internal/provider/openstack/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

type container struct {
	plain.Needs
	containers, objects api.Collection
}

func (*container) Schema() *resource.Schema { return &containerSchema }

func isOurs(obj resource.Object, current value.Value) bool {
	return !current.IsNull() && (obj.Marker == "" || obj.Adopted || slices.Contains(markers(current), obj.Marker))
}

// own returns the container's headers, or null if it is gone or another has its name.
func (c *container) own(ctx context.Context, obj resource.Object) (value.Value, error) {
	current, err := c.containers.Headers(ctx, obj.ID)
	if !isOurs(obj, current) {
		return value.Null, err
	}
	return current, nil
}

func nameTaken(name string) error {
	return fmt.Errorf("a container named %q exists already, and this stack did not make it: choose another name, or delete that one", name)
}

// Prepare sees that the name is free, since Swift would take a PUT for an update.
func (c *container) Prepare(ctx context.Context, obj resource.Object) (value.Value, error) {
	const widestLetter = 4 // bytes
	name := cmp.Or(obj.Inputs.Get("name").Str(), strings.ReplaceAll(obj.Name, "/", "-"))
	if len(name) > longestName {
		name = plain.Shorten(name, longestName/widestLetter)
	}
	current, err := c.containers.Headers(ctx, name)
	if !current.IsNull() {
		err = nameTaken(name)
	}
	return value.Of(api.Fields{"name": name}), err // the input may be a secret that cannot be read later
}

// Create sends the marker alone, so that it can be undone if another took the name meanwhile.
func (c *container) Create(ctx context.Context, obj resource.Object) (string, error) {
	name := obj.Private.Get("name").Str()
	switch made, err := c.containers.Put(ctx, name, headers{markerHeader(obj.Marker): string(obj.Marker)}); {
	case err != nil:
		return "", err
	case !made:
		return "", errors.Join(nameTaken(name), c.post(context.WithoutCancel(ctx), headers{markerHeader(obj.Marker): ""}, name))
	default:
		return name, nil
	}
}

// post sets headers on a container or, with no name, on the account.
func (c *container) post(ctx context.Context, h headers, name ...string) error {
	if len(h) == 0 {
		return nil
	}
	_, err := c.containers.Do(ctx, api.Request{Method: http.MethodPost, Path: name, Header: h.spelled()})
	return err
}

func (c *container) Find(ctx context.Context, obj resource.Object) (string, error) {
	obj.ID = obj.Private.Get("name").Str()
	if current, err := c.own(ctx, obj); current.IsNull() {
		return "", err
	}
	return obj.ID, nil
}

func (c *container) Finish(ctx context.Context, obj resource.Object) (value.Value, error) {
	return c.Update(ctx, obj, resource.Change{Properties: []string{accountMeta}})
}

func (c *container) Update(ctx context.Context, obj resource.Object, change resource.Change) (value.Value, error) {
	current, err := c.own(ctx, obj)
	if current.IsNull() {
		return value.Null, cmp.Or(err, c.containers.Vanished(obj.ID))
	}
	if slices.Contains(change.Properties, accountMeta) {
		if err := c.setOnAccount(ctx, metadata(obj.Inputs, accountMeta)); err != nil {
			return value.Null, err
		}
	}
	if wanted := wantedHeaders(obj.Inputs, change).notIn(current); len(wanted) > 0 {
		if err := c.post(ctx, wanted, obj.ID); err != nil {
			return value.Null, err
		}
		if current, err = c.containers.Headers(ctx, obj.ID); err != nil {
			return value.Null, err
		}
	}
	return c.attributes(obj.ID, current)
}

// wantedHeaders has an empty text for each header that the template has dropped.
func wantedHeaders(inputs value.Value, change resource.Change) headers {
	wanted := headers{}
	for name := range metadata(change.Before, containerMeta) {
		wanted[name] = ""
	}
	for _, acl := range []string{readACL, writeACL} {
		if slices.Contains(change.Properties, acl) {
			wanted[headerName(acl)] = ""
		}
	}
	maps.Copy(wanted, containerHeaders(inputs))
	return wanted
}

func (c *container) setOnAccount(ctx context.Context, wanted headers) error {
	if len(wanted) == 0 {
		return nil
	}
	current, err := c.containers.Headers(ctx)
	if err != nil {
		return err
	}
	return c.post(ctx, wanted.notIn(current))
}

func (c *container) attributes(name string, current value.Value) (value.Value, error) {
	endpoint, err := c.Session.Locate(api.Swift)
	if err != nil {
		return value.Null, err
	}
	root, err := url.Parse(endpoint.URL)
	if err != nil {
		return value.Null, err
	}
	root.User, current = nil, lasting(current)
	return value.Of(api.Fields{
		"DomainName": root.Hostname(), "RootURL": root.String(), "WebsiteURL": root.String() + "/" + url.PathEscape(name),
		"ObjectCount": current.Get("x-container-object-count"), "BytesUsed": current.Get("x-container-bytes-used"),
		"HeadContainer": current, resource.Show: current,
	}), nil
}

// headersOf asks for each container, since a list shows no metadata.
func (c *container) headersOf(ctx context.Context, names []string) ([]value.Value, error) {
	found := make([]value.Value, len(names))
	group, ctx := errgroup.WithContext(ctx)
	for i, name := range names {
		group.Go(func() (err error) {
			found[i], err = c.containers.Headers(ctx, name)
			return err
		})
	}
	return found, group.Wait()
}

func (c *container) Read(ctx context.Context, objs []resource.Object) (map[string]resource.Observation, error) {
	found, err := c.headersOf(ctx, plain.IDs(objs))
	if err != nil {
		return nil, err
	}
	observations := map[string]resource.Observation{}
	for i, obj := range objs {
		if isOurs(obj, found[i]) {
			attributes, err := c.attributes(obj.ID, found[i])
			if err != nil {
				return nil, err
			}
			observations[obj.ID] = resource.Observation{Attributes: attributes}
		}
	}
	return observations, nil
}

// Survey looks only at the containers that changed last, as each costs a request.
func (c *container) Survey(ctx context.Context, stack string) (ids []string, err error) {
	const most = 200
	listed, err := c.containers.List(ctx, nil)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(listed, func(a, b value.Value) int {
		return cmp.Compare(b.Get("last_modified").Str(), a.Get("last_modified").Str())
	})
	names := value.List(listed[:min(len(listed), most)]...).Transform(func(v value.Value) value.Value { return v.Get("name") }).Strings()
	found, err := c.headersOf(ctx, names)
	for i, current := range found {
		if slices.ContainsFunc(markers(current), func(m resource.Marker) bool { return m.Names(stack) }) {
			ids = append(ids, names[i])
		}
	}
	return ids, err
}
