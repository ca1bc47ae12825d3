package cluster

import (
	"slices"
	"strings"
)

func matching[T any](items []T, match func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !match(item) })
}

func first[T any](items []T, match func(T) bool) (none T) {
	if i := slices.IndexFunc(items, match); i >= 0 {
		return items[i]
	}
	return none
}

// distinct returns the items in their order, each once.
func distinct[T comparable](items []T) (once []T) {
	seen := map[T]bool{}
	for _, item := range items {
		if !seen[item] {
			once, seen[item] = append(once, item), true
		}
	}
	return once
}

func namesOf[T any](items []T, name func(T) string) []string {
	names := make([]string, len(items))
	for i, item := range items {
		names[i] = name(item)
	}
	return names
}

func listed[T any](items []T, name func(T) string) string {
	return strings.Join(namesOf(items, name), ", ")
}
