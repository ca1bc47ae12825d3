package check

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// pending is how Kubernetes shows that a load balancer could not be made.
const pending = "Service of type LoadBalancer will stay pending"

// all joins words as a sentence would.
func all(words []string) string {
	if len(words) < 2 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:len(words)-1], ", ") + " and " + words[len(words)-1]
}

// some is all, but counts the end of a long list.
func some(words []string) string {
	const most = 6
	if len(words) <= most {
		return all(words)
	}
	return fmt.Sprintf("%s and %d more", strings.Join(words[:most-1], ", "), len(words)-most+1)
}

// are and have start a clause about some objects.
func are(ids []string) string  { return some(ids) + agree(ids, " is", " are") }
func have(ids []string) string { return some(ids) + agree(ids, " has", " have") }

func agree(ids []string, one, many string) string {
	if len(ids) == 1 {
		return one
	}
	return many
}

func count(things []string, noun string) string {
	return fmt.Sprintf("%d %s%s", len(things), noun, agree(things, "", "s"))
}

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
