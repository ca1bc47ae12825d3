package plain

import (
	"regexp"
	"slices"
	"strings"

	"anneal/internal/value"
)

// AWS gives a policy back in its own words: a list of one becomes its item, lists are
// reordered, an account's number becomes an ARN, and a Version and an empty Sid appear.

var accountRoot = regexp.MustCompile(`^arn:[\w-]+:iam::(\d{12}):root$`)

// SamePolicy reports whether two policies, each a map or JSON text, say the same.
func SamePolicy(given, held value.Value) bool {
	ours, theirs := parsePolicy(given), parsePolicy(held)
	// S3 swaps a canonical user for an ARN that only CloudFront could tell.
	principals := !strings.Contains(value.PythonJSON(ours.Reveal(), true), `"CanonicalUser"`)
	return (!ours.Has("Version") || value.Equal(ours.Get("Version"), theirs.Get("Version"))) &&
		slices.Equal(statements(ours, principals), statements(theirs, principals))
}

func restatePolicy(given, held value.Value) value.Value {
	if SamePolicy(given, held) {
		return given
	}
	return parsePolicy(held)
}

func parsePolicy(policy value.Value) value.Value {
	if parsed, err := value.ParseJSON([]byte(policy.Str())); err == nil {
		return parsed
	}
	return policy
}

func statements(policy value.Value, withPrincipals bool) []string {
	return setOf(policy.Reveal().Get("Statement"), func(statement value.Value) string {
		var parts []value.Entry
		for key, part := range statement.All() {
			switch strings.TrimPrefix(key, "Not") {
			case "Sid":
				continue // it grants nothing
			case "Action":
				part = value.Of(setOf(part, func(action value.Value) string { return strings.ToLower(action.Str()) }))
			case "Principal":
				if !withPrincipals {
					continue
				}
				part = principals(part)
			case "Condition":
				part = part.Transform(conditions)
			default:
				part = value.Of(setOf(part, literal))
			}
			if part.Len() > 0 {
				parts = append(parts, value.Entry{Key: key, Value: part})
			}
		}
		return value.PythonJSON(value.Map(parts...), true)
	})
}

func principals(byKind value.Value) value.Value {
	if byKind.Str() == "*" {
		byKind = value.Null.With("AWS", byKind)
	}
	return byKind.Transform(func(names value.Value) value.Value {
		return value.Of(setOf(names, func(name value.Value) string { return accountRoot.ReplaceAllString(literal(name), "$1") }))
	})
}

func conditions(byKey value.Value) value.Value {
	entries := byKey.Entries()
	for i, entry := range entries {
		entries[i] = value.Entry{Key: strings.ToLower(entry.Key), Value: value.Of(setOf(entry.Value, literal))}
	}
	return value.Map(entries...)
}

// literal spells a boolean or a number as AWS does when it turns one into text.
func literal(v value.Value) string {
	if v.Kind() == value.KindBool {
		return strings.ToLower(text(v))
	}
	return text(v)
}

// setOf returns the sorted, distinct spellings of a list's items, or of a lone one.
func setOf(v value.Value, spell func(value.Value) string) (set []string) {
	if v.Kind() != value.KindList {
		v = value.List(v)
	}
	for _, item := range v.Items() {
		set = append(set, spell(item))
	}
	slices.Sort(set)
	return slices.Compact(set)
}
