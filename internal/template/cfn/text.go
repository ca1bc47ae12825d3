package cfn

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"anneal/internal/source"
	"anneal/internal/value"
)

// concatenate joins strings, and never builds one that is over the limit.
func concatenate(parts []value.Value, delimiter, what string) (value.Value, error) {
	size := 0
	for _, part := range parts {
		if err := want(part, what, value.KindString); err != nil {
			return value.Null, err
		}
		size += len(part.Str()) + len(delimiter)
	}
	switch all := value.List(parts...); {
	case size > value.MaxSize:
		return value.Null, errTooLarge
	case len(parts) == 1:
		return parts[0], nil // an id that is not known yet stays that id
	case all.HasUnknown():
		return unknownFrom(all), nil
	default:
		return value.String(strings.Join(all.Strings(), delimiter)).SecretIf(all.HasSecret()), nil
	}
}

func join(args []value.Value) (value.Value, error) {
	delimiter, list := args[0], args[1]
	if err := cmp.Or(want(delimiter, "the delimiter", value.KindString), want(list, "what it joins", value.KindList)); err != nil {
		return value.Null, err
	}
	joined, err := concatenate(list.Items(), delimiter.Str(), "each item")
	if delimiter.IsUnknown() || list.IsUnknown() {
		return unknownFrom(args...), err
	}
	return joined, err
}

func split(args []value.Value) (value.Value, error) {
	delimiter, text := args[0], args[1]
	switch err := cmp.Or(want(delimiter, "the delimiter", value.KindString), want(text, "what it splits", value.KindString)); {
	case err != nil:
		return value.Null, err
	case delimiter.IsZero():
		return value.Null, errors.New("the delimiter cannot be empty")
	case delimiter.IsUnknown() || text.IsUnknown():
		return value.Unknown(), nil
	case strings.Count(text.Str(), delimiter.Str()) > value.MaxSize/value.Null.Size():
		return value.Null, errTooLarge
	}
	return value.Of(strings.Split(text.Str(), delimiter.Str())), nil
}

func encodeBase64(args []value.Value) (value.Value, error) {
	if err := want(args[0], "its argument", value.KindString); err != nil || args[0].IsUnknown() {
		return value.Unknown(), err
	}
	return value.String(base64.StdEncoding.EncodeToString([]byte(args[0].Str()))), nil
}

// wholeNumber reads an argument that must lie within bounds. An unknown one gives the lower.
func wholeNumber(v value.Value, what string, least, most int) (int, error) {
	if err := want(v, what, value.KindString); err != nil || v.IsUnknown() {
		return least, err
	}
	n, err := strconv.Atoi(strings.TrimSpace(v.Str()))
	if err != nil || n < least || n > most {
		return least, fmt.Errorf("%s must be a whole number from %d to %d, not %s", what, least, most, v)
	}
	return n, nil
}

func selectItem(args []value.Value) (value.Value, error) {
	index, list := args[0], args[1]
	i, err := wholeNumber(index, "the index", 0, source.MaxNodes)
	switch err = cmp.Or(err, want(list, "what it selects from", value.KindList)); {
	case err != nil:
		return value.Null, err
	case index.IsUnknown() || list.IsUnknown():
		return unknownFrom(args...), nil
	case i >= list.Len():
		return value.Null, mistakef("the first item has the index 0", "there is no item %s in a list of %d", index, list.Len())
	}
	return list.Index(i), nil
}
