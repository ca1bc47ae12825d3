package cli

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/google/uuid"

	"anneal/internal/cli/view"
	"anneal/internal/provider/openstack/heat"
	"anneal/internal/resource"
	"anneal/internal/state"
	"anneal/internal/value"
)

// letGo has Heat forget a stack that is stored. held is nil if it has already.
func (ad *adoption) letGo(ctx context.Context, stack *state.Stack, held *heat.Stack) error {
	if held == nil {
		return nil
	}
	ctx, cancel := within(ctx, ad.timeout)
	defer cancel()
	objects, err := ad.store.Objects(ctx, stack)
	if err != nil {
		return err
	}
	ours := map[string]bool{}
	for _, o := range objects {
		ours[o.ID] = true
	}
	var telling sync.Mutex
	release := heat.Release{
		Accept: func(now *heat.Stack) error { return checkOwned(now, stack.Settings.HeldAsOf, ours) },
		Tell: func(text string) {
			telling.Lock()
			defer telling.Unlock()
			view.Note(ad.stderr, text)
		},
		Gone: func(ctx context.Context, typeName, id string, properties value.Value) (bool, error) {
			if ours[id] {
				return false, nil
			}
			return surelyGone(ctx, ad.engine.Catalog.Type(typeName), id, properties)
		},
	}
	if err := release.Run(ctx, held); err != nil {
		return fmt.Errorf("%w\nThe stack is adopted and no object was deleted, but Heat still lists it. Do not update or delete it there; run this command again", err)
	}
	return nil
}

// checkOwned refuses to release an object that Heat has made since the adoption.
func checkOwned(held *heat.Stack, adoptedAt time.Time, ours map[string]bool) error {
	if !held.ChangedAt().After(adoptedAt) {
		return nil
	}
	for _, o := range held.Objects() {
		if o.CreatedAt.After(adoptedAt) && o.Name == "" && isUUID(o.ID) && !ours[o.ID] {
			return fmt.Errorf("after the adoption Heat made %s (%s), which nobody would own; "+
				"`anneal import` it, or adopt again after `anneal forget %s --all`", o.Address, o.ID, held.Name)
		}
	}
	return nil
}

func isUUID(text string) bool { return uuid.Validate(text) == nil }

// surelyGone is false for an object that goes by a name, or is found through one: that may have passed to another.
func surelyGone(ctx context.Context, typ resource.Type, id string, properties value.Value) (bool, error) {
	driver, inCloud := typ.(resource.Driver)
	if !inCloud || !isUUID(id) {
		return false, nil
	}
	schema, byName := driver.Schema(), false
	inputs, problems := schema.Coerce(properties)
	inputs = schema.ReplaceNames(schema.WithDefaults(inputs), func(name resource.Name) value.Value {
		byName = byName || !isUUID(name.Value.Str()) && schema.Property(name.Path[0].Str()).Required
		return name.Value
	})
	if schema.Unmarked || schema.Dependent && (byName || len(problems) > 0) {
		return false, nil
	}
	seen, err := driver.Read(ctx, []resource.Object{{ID: id, Inputs: inputs, Adopted: true}})
	return err == nil && len(seen) == 0, err
}
