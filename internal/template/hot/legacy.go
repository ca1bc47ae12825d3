package hot

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"anneal/internal/value"
)

// The functions that the first versions took from CloudFormation.

func fnSelect(args value.Value) (value.Value, error) {
	index, from := args.Index(0), args.Index(1)
	nothing := value.String("").SecretIf(from.IsSecret() || index.IsSecret())
	if from.Str() != "" {
		parsed, err := value.ParseJSON([]byte(from.Str()))
		if err != nil {
			return value.Null, errors.New("a string to select from must be JSON")
		}
		from = parsed.SecretIf(from.IsSecret())
	} else if from.Kind() == value.KindString {
		return nothing, nil
	}
	if err := want(from, "what it selects from", value.KindList, value.KindMap, value.KindNull); err != nil {
		return value.Null, err
	}
	selected, found := from.Get(index.Str()), from.Has(index.Str())
	switch i, ok := toInt(index); {
	case from.IsUnknown() || index.IsUnknown():
		return unknownFrom(args), nil
	case from.Kind() == value.KindMap && index.Kind() != value.KindString:
		return value.Null, want(index, "the index into a map", value.KindString)
	case from.Kind() == value.KindList && !ok:
		return value.Null, fmt.Errorf("the index into a list must be an integer, not %s", index)
	case from.Kind() == value.KindList:
		selected, found = itemAt(from, i)
	}
	if !found {
		return nothing, nil
	}
	return selected.SecretIf(index.IsSecret()), nil
}

func fnSplit(args value.Value) (value.Value, error) {
	if err := wantEach(args, "each argument", value.KindString); err != nil {
		return value.Null, err
	}
	return split(args.Index(0), args.Index(1))
}

func fnReplace(args value.Value) (value.Value, error) {
	return replacing{}.replace(args.Index(1), args.Index(0))
}

// fnBase64 encodes nothing, as in Heat: boot data is encoded when it is sent.
func fnBase64(text value.Value) (value.Value, error) {
	return text, want(text, "its argument", value.KindString)
}

var memberField = regexp.MustCompile(`^\.member\.0*(\d+)\.(.*)`)

// fnMemberListToMap turns [.member.0.Name=a, .member.0.Value=b] into {a: b}.
func fnMemberListToMap(args value.Value) (value.Value, error) {
	keyField, valueField, list := args.Index(0), args.Index(1), args.Index(2)
	if err := cmp.Or(
		want(keyField, "the key field", value.KindString), want(valueField, "the value field", value.KindString),
		want(list, "the members", value.KindList), wantEach(list, "each member", value.KindString),
	); err != nil || args.HasUnknown() {
		return unknownFrom(args), err
	}
	type field struct{ member, name string }
	fields := map[field]string{}
	var members []string
	for _, item := range list.Strings() {
		name, text, ok := strings.Cut(item, "=")
		if !ok {
			return value.Null, errors.New("each member must look like .member.0.Name=text")
		}
		if parts := memberField.FindStringSubmatch(name); parts != nil {
			fields[field{parts[1], parts[2]}], members = text, append(members, parts[1])
		}
	}
	var entries []value.Entry
	for _, member := range members {
		key, hasKey := fields[field{member, keyField.Str()}]
		if text, hasValue := fields[field{member, valueField.Str()}]; hasKey && hasValue {
			entries = append(entries, value.Entry{Key: key, Value: value.String(text)})
		}
	}
	return value.Map(entries...).SecretIf(args.HasSecret()), nil
}
