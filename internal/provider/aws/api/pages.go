package api

import (
	"context"
	"slices"
)

// Paginator is any of the SDK's.
type Paginator[Page, Option any] interface {
	HasMorePages() bool
	NextPage(context.Context, ...Option) (*Page, error)
}

// Pages returns the items of every page.
func Pages[Page, Option, Item any](ctx context.Context, paginator Paginator[Page, Option], items func(*Page) []Item) ([]Item, error) {
	var all []Item
	for paginator.HasMorePages() {
		page, err := paginator.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		all = append(all, items(page)...)
	}
	return all, nil
}

// InBatches sends items in calls of no more than a service takes, up to the first failure.
func InBatches[Item any](items []Item, most int, send func([]Item) error) error {
	for some := range slices.Chunk(items, most) {
		if err := send(some); err != nil {
			return err
		}
	}
	return nil
}
