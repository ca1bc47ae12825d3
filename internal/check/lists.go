package check

import (
	"maps"
	"slices"
)

// sorted returns each word once, in order, less the empty one.
func sorted(words []string) []string {
	return where(slices.Compact(slices.Sorted(slices.Values(words))), func(word string) bool { return word != "" })
}

func keys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

func where[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}

func every[T any](items []T, holds func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !holds(item) })
}

func overlap(a, b []string) bool {
	return slices.ContainsFunc(a, func(word string) bool { return slices.Contains(b, word) })
}

// alike groups ids that share a description, in the order of the descriptions. Those with none are left out.
func alike(ids []string, describe func(id string) string) (groups [][]string) {
	byText := map[string][]string{}
	for _, id := range ids {
		if text := describe(id); text != "" {
			byText[text] = append(byText[text], id)
		}
	}
	for _, text := range keys(byText) {
		groups = append(groups, byText[text])
	}
	return groups
}
