package hot

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"anneal/internal/template"
	"anneal/internal/value"
)

var errTooLarge = fmt.Errorf("the result is over the limit of %d MiB for one value", value.MaxSize>>20)

// many is no limit on a count of arguments.
const many = math.MaxInt

var scalars = []value.Kind{value.KindString, value.KindInt, value.KindFloat, value.KindBool, value.KindNull}

// want fails unless v is of one of the kinds, or unknown. Null goes unmentioned.
func want(v value.Value, what string, kinds ...value.Kind) error {
	if v.IsUnknown() || slices.Contains(kinds, v.Kind()) {
		return nil
	}
	var wanted []string
	for _, kind := range kinds {
		if kind != value.KindNull {
			wanted = append(wanted, kind.String())
		}
	}
	return fmt.Errorf("%s must be %s, not %s", what, strings.Join(wanted, " or "), v.Kind())
}

// wantEach is want for each item of a list or map.
func wantEach(collection value.Value, what string, kinds ...value.Kind) error {
	for _, item := range collection.Items() {
		if err := want(item, what, kinds...); err != nil {
			return err
		}
	}
	return nil
}

func wantArguments(args value.Value, least, most int) error {
	switch n := args.Len(); {
	case args.Kind() != value.KindList:
		return want(args, "its argument", value.KindList)
	case n < least:
		return fmt.Errorf("too few arguments: it needs %d and has %d", least, n)
	case n > most:
		return fmt.Errorf("too many arguments: it takes %d and has %d", most, n)
	}
	return nil
}

// wantKeys fails unless a map has all the keys.
func wantKeys(args value.Value, keys ...string) error {
	for _, key := range keys {
		if !args.Has(key) {
			return fmt.Errorf("%s is missing", key)
		}
	}
	return nil
}

// onlyKeys fails if a map has a key other than these.
func onlyKeys(args value.Value, keys ...string) error {
	for _, key := range args.Keys() {
		if !slices.Contains(keys, key) {
			return undeclared("argument", keyOf(args, key), keys)
		}
	}
	return nil
}

// keyOf returns a map's key as a value, which is secret if the map is.
func keyOf(m value.Value, key string) value.Value { return value.String(key).SecretIf(m.IsSecret()) }

// unknownFrom returns the result of computing on a value that is not all known.
func unknownFrom(v value.Value) value.Value { return value.Unknown().SecretIf(v.HasSecret()) }

// orHint gives an error the hint, unless it has one.
func orHint(err error, hint string) error {
	if err == nil {
		return nil
	}
	if mistake, ok := errors.AsType[*template.Mistake](err); ok {
		hint = cmp.Or(mistake.Hint, hint)
	}
	return &template.Mistake{Message: err.Error(), Hint: hint}
}

// textBuilder builds a string that never grows past value.MaxSize.
type textBuilder struct {
	text                     strings.Builder
	unknown, secret, tooLong bool
}

func (b *textBuilder) write(s string) {
	if b.tooLong = b.tooLong || b.text.Len()+len(s) > value.MaxSize; !b.tooLong {
		b.text.WriteString(s)
	}
}

// add writes a string, which may be unknown or secret.
func (b *textBuilder) add(v value.Value) {
	b.unknown, b.secret = b.unknown || v.IsUnknown(), b.secret || v.IsSecret()
	b.write(v.Str())
}

func (b *textBuilder) result() (value.Value, error) {
	switch {
	case b.tooLong:
		return value.Null, errTooLarge
	case b.unknown:
		return value.Unknown().SecretIf(b.secret), nil
	}
	return value.String(b.text.String()).SecretIf(b.secret), nil
}
