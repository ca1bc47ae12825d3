package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"

	"anneal/internal/resource"
	"anneal/internal/source"
	"anneal/internal/value"
)

// Lookup is a resource.Lookup among all that the project can see.
func (c Collection) Lookup(ctx context.Context, nameOrID string) (string, error) {
	matches, err := c.named(ctx, nameOrID)
	if err != nil {
		return "", err
	}
	return c.only(nameOrID, matches)
}

// LookupOwnFirst is Lookup for names that every project has, such as "default".
func (c Collection) LookupOwnFirst(ctx context.Context, nameOrID string) (string, error) {
	matches, err := c.named(ctx, nameOrID)
	if err != nil {
		return "", err
	}
	if own := matching(matches, "project_id", c.Session.ProjectID); len(own) > 0 {
		matches = own
	}
	return c.only(nameOrID, matches)
}

// Named returns all that the project can see with a name or id, which may be nothing.
func (c Collection) Named(ctx context.Context, nameOrID string) ([]value.Value, error) {
	if nameOrID == "" { // the name of all that have none
		return nil, nil
	}
	matches, err := c.named(ctx, nameOrID)
	if errors.Is(err, resource.ErrNoSuchName) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return matches, nil
}

// named returns at least one match. It tries the cheap requests first.
func (c Collection) named(ctx context.Context, nameOrID string) ([]value.Value, error) {
	nameField := cmp.Or(c.NameField, "name")
	if uuid.Validate(nameOrID) == nil {
		if object, err := c.Get(ctx, nameOrID); err != nil || !object.IsNull() {
			return []value.Value{object}, err
		}
	} else if c.Service.FiltersByName && c.NameField == "" {
		if matches, err := c.Where(ctx, nameField, nameOrID); err != nil || len(matches) > 0 {
			return matches, err
		}
	}
	all, err := c.List(ctx, nil)
	if err != nil {
		return nil, err
	}
	for _, field := range []string{cmp.Or(c.IDField, "id"), nameField} {
		if matches := matching(all, field, nameOrID); len(matches) > 0 {
			return matches, nil
		}
	}
	var names []string
	for _, object := range all {
		if name := object.Get(nameField).Str(); name != "" {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	err = fmt.Errorf("%s %q %w", c.Noun, nameOrID, resource.ErrNoSuchName)
	if hint := source.Suggest(nameOrID, slices.Compact(names)); hint != "" {
		err = fmt.Errorf("%w; %s", err, hint)
	}
	return nil, err
}

func (c Collection) only(name string, matches []value.Value) (string, error) {
	ids := make([]string, len(matches))
	for i, object := range matches {
		ids[i] = c.ID(object)
	}
	if len(ids) > 1 {
		slices.Sort(ids)
		return "", fmt.Errorf("more than one %s is named %q; use one of the ids: %s", c.Noun, name, strings.Join(ids, ", "))
	}
	return ids[0], nil
}
