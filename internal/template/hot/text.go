package hot

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"anneal/internal/value"
)

// joinStrings is list_join as it first was: one list, of strings.
func joinStrings(args value.Value) (value.Value, error) {
	list := args.Index(1)
	if err := cmp.Or(want(list, "what it joins", value.KindList, value.KindNull), wantEach(list, "an item", value.KindString, value.KindNull)); err != nil {
		return value.Null, err
	}
	return joinLists(args)
}

func joinLists(args value.Value) (value.Value, error) {
	separator := args.Index(0)
	if err := want(separator, "the separator", value.KindString); err != nil {
		return value.Null, err
	}
	text := textBuilder{secret: args.HasSecret()}
	first := true
	for _, list := range args.Items()[1:] {
		if list.IsZero() {
			continue
		}
		if err := want(list, "what it joins", value.KindList); err != nil {
			return value.Null, err
		}
		text.unknown = text.unknown || list.IsUnknown()
		for _, item := range list.Items() {
			if err := want(item, "an item", value.KindString, value.KindMap, value.KindList, value.KindNull); err != nil {
				return value.Null, orHint(err, "quote it, or turn it into text with str_replace")
			}
			if !first {
				text.add(separator)
			}
			text.add(printed(item))
			first = false
		}
	}
	return text.result()
}

func strSplit(args value.Value) (value.Value, error) {
	if err := wantArguments(args, 2, many); err != nil || args.Index(1).IsNull() {
		return value.Null, err
	}
	parts, err := split(args.Index(0), args.Index(1))
	if err != nil || args.Len() == 2 {
		return parts, err
	}
	index := args.Index(2)
	i, ok := toInt(index)
	switch {
	case !ok && !index.IsUnknown():
		return value.Null, fmt.Errorf("the index must be an integer, not %s", index)
	case args.HasUnknown():
		return unknownFrom(args), nil
	}
	part, ok := itemAt(parts, i)
	if !ok {
		return value.Null, mistakef("indexes count from 0", "the text has no part %s", index)
	}
	return part.SecretIf(args.HasSecret()), nil
}

// split is Python's: a null separator stands for any run of white space.
func split(separator, text value.Value) (value.Value, error) {
	if err := cmp.Or(want(separator, "the separator", value.KindString, value.KindNull), want(text, "the text", value.KindString)); err != nil {
		return value.Null, err
	}
	secret := separator.IsSecret() || text.IsSecret()
	switch {
	case separator.IsUnknown() || text.IsUnknown():
		return value.Unknown().SecretIf(secret), nil
	case separator.IsNull():
		return value.Of(strings.Fields(text.Str())).SecretIf(secret), nil
	case separator.Str() == "":
		return value.Null, errors.New("the separator is empty")
	case text.Size()+strings.Count(text.Str(), separator.Str())*(value.Null.Size()-len(separator.Str())) > value.MaxSize:
		return value.Null, errTooLarge
	}
	return value.Of(strings.Split(text.Str(), separator.Str())).SecretIf(secret), nil
}

// replacing is one flavour of str_replace.
type replacing struct {
	json      bool // lists and maps may be inserted
	allUsed   bool // each key must occur in the template
	noneEmpty bool
}

func (r replacing) call(args value.Value) (value.Value, error) {
	if err := wantKeys(args, "template", "params"); err != nil {
		return value.Null, err
	}
	return r.replace(args.Get("template"), args.Get("params"))
}

func (r replacing) replace(text, params value.Value) (value.Value, error) {
	if err := cmp.Or(want(text, "template", value.KindString), want(params, "params", value.KindMap), r.check(params)); err != nil {
		return value.Null, err
	}
	if text.IsUnknown() || params.IsUnknown() {
		return unknownFrom(value.List(text, params)), nil
	}
	keys := params.Keys()
	slices.SortFunc(keys, func(a, b string) int {
		return cmp.Or(utf8.RuneCountInString(b)-utf8.RuneCountInString(a), cmp.Compare(a, b))
	})
	s := substitution{params: params, inserted: map[string]value.Value{}}
	s.out.secret = text.IsSecret() || params.IsSecret()
	s.write(text.Str(), keys)
	for _, key := range keys {
		if _, used := s.inserted[key]; r.allUsed && !used && !s.out.tooLong {
			return value.Null, mistakef("remove it from params, or use str_replace", "the template has no %s", keyOf(params, key))
		}
	}
	return s.out.result()
}

func (r replacing) check(params value.Value) error {
	for key, v := range params.All() {
		composite := v.Kind() == value.KindList || v.Kind() == value.KindMap
		switch {
		case key == "":
			return errors.New("a key of params is empty")
		case composite && !r.json:
			return mistakef("to insert it as JSON, "+needs(liberty), "%s is %s", keyOf(params, key), v.Kind())
		case r.noneEmpty && v.IsZero() && !v.IsNumber() && v.Kind() != value.KindBool:
			return mistakef("give it a value, or use str_replace_strict", "%s is empty", keyOf(params, key))
		}
	}
	return nil
}

// substitution replaces each key in the text between the occurrences of the keys
// before it, so inserted text is never searched.
type substitution struct {
	params   value.Value
	inserted map[string]value.Value
	out      textBuilder
}

func (s *substitution) write(text string, keys []string) {
	for i, key := range keys {
		for !s.out.tooLong {
			before, after, found := strings.Cut(text, key)
			if !found {
				break
			}
			if before != "" {
				s.write(before, keys[i+1:])
			}
			if _, done := s.inserted[key]; !done {
				s.inserted[key] = printed(s.params.Get(key))
			}
			s.out.add(s.inserted[key])
			text = after
		}
	}
	s.out.write(text)
}
