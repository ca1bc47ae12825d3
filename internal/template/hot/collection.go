package hot

import (
	"cmp"
	"slices"
	"strings"

	"anneal/internal/value"
)

func mapMerge(args value.Value) (value.Value, error) {
	if err := cmp.Or(wantArguments(args, 0, many), wantEach(args, "what it merges", value.KindMap, value.KindNull)); err != nil {
		return value.Null, err
	}
	var entries []value.Entry
	secretKeys := false
	for _, m := range args.Items() {
		if m.IsUnknown() {
			return unknownFrom(args), nil
		}
		entries, secretKeys = append(entries, m.Entries()...), secretKeys || m.IsSecret()
	}
	return value.Map(entries...).SecretIf(secretKeys), nil
}

func mapReplace(args value.Value) (value.Value, error) {
	input, changes := args.Index(0), args.Index(1)
	keys, values := changes.Get("keys"), changes.Get("values")
	if err := cmp.Or(
		wantArguments(args, 2, 2),
		wantEach(args, "each argument", value.KindMap, value.KindNull),
		onlyKeys(changes, "keys", "values"),
		wantEach(changes, "each of keys and values", value.KindMap, value.KindNull),
	); err != nil {
		return value.Null, err
	}
	if input.IsUnknown() || keys.IsUnknown() {
		return unknownFrom(args), nil
	}
	var entries []value.Entry
	taken, size := map[string]bool{}, 0
	for key, item := range input.All() {
		if renamed := keys.Get(key); renamed.IsUnknown() {
			return unknownFrom(args), nil
		} else if !renamed.IsNull() {
			if err := want(renamed, "a new key", scalars...); err != nil {
				return value.Null, err
			}
			name := value.Key(renamed)
			if name != key && input.Has(name) || taken[name] {
				return value.Null, mistakef("give each key its own name", "the new key %s is already in the map", renamed.SecretIf(input.IsSecret()))
			}
			key = name
		}
		item = replaceValue(item, values)
		if size += len(key) + item.Size(); size > value.MaxSize {
			return value.Null, errTooLarge
		}
		entries, taken[key] = append(entries, value.Entry{Key: key, Value: item}), true
	}
	return value.Map(entries...).SecretIf(input.IsSecret() || keys.HasSecret()), nil
}

// replaceValue matches strings only, since the keys of values are strings.
func replaceValue(item, values value.Value) value.Value {
	switch {
	case values.IsZero() || item.Kind() != value.KindString && !item.IsUnknown():
		return item
	case values.IsUnknown() || item.IsUnknown():
		return unknownFrom(value.List(item, values))
	case values.Has(item.Str()):
		return values.Get(item.Str()).SecretIf(item.IsSecret())
	}
	return item
}

func listConcat(args value.Value) (value.Value, error) {
	if err := cmp.Or(wantArguments(args, 0, many), wantEach(args, "what it joins", value.KindList, value.KindNull)); err != nil {
		return value.Null, err
	}
	var items []value.Value
	for _, list := range args.Items() {
		if list.IsUnknown() {
			return unknownFrom(args), nil
		}
		items = append(items, list.Items()...)
	}
	return value.List(items...), nil
}

func listConcatUnique(args value.Value) (value.Value, error) {
	list, err := listConcat(args)
	if err != nil || list.IsUnknown() {
		return list, err
	}
	seen := setOf()
	return without(list, func(item value.Value) value.Value {
		defer seen.add(item)
		return seen.has(item)
	}).SecretIf(args.HasSecret()), nil
}

func filter(args value.Value) (value.Value, error) {
	unwanted, list := args.Index(0), args.Index(1)
	if list.IsZero() {
		return list, nil
	}
	if err := want(list, "what it filters", value.KindList); err != nil || unwanted.IsZero() {
		return list, err
	}
	if err := want(unwanted, "what it removes", value.KindList); err != nil || unwanted.IsUnknown() || list.IsUnknown() {
		return unknownFrom(args), err
	}
	return without(list, setOf(unwanted.Items()...).has).SecretIf(args.HasSecret()), nil
}

// without returns a list less the items for which drop gives true. It is unknown
// if drop ever is.
func without(list value.Value, drop func(value.Value) value.Value) value.Value {
	var kept []value.Value
	for _, item := range list.Items() {
		switch dropped := drop(item); {
		case dropped.IsUnknown():
			return value.Unknown()
		case !dropped.Bool():
			kept = append(kept, item)
		}
	}
	return value.List(kept...)
}

func contains(args value.Value) (value.Value, error) {
	needle, haystack := args.Index(0), args.Index(1)
	err := want(haystack, "what it searches", value.KindList, value.KindString)
	if haystack.Kind() == value.KindString {
		err = want(needle, "what it looks for in a string", value.KindString)
	}
	switch {
	case haystack.Kind() == value.KindList:
		return setOf(haystack.Items()...).has(needle).SecretIf(args.HasSecret()), nil
	case err != nil || slices.ContainsFunc(args.Items(), value.Value.IsUnknown):
		return unknownFrom(args), err
	}
	return value.Bool(strings.Contains(haystack.Str(), needle.Str())).SecretIf(args.HasSecret()), nil
}
