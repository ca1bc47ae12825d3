package api

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"anneal/internal/value"
)

// Most properties have the name and shape of a field in the SDK's request, so
// values cross over as JSON.

// IsAbsent takes "" for absent, as templates do.
func IsAbsent(v value.Value) bool { return v.IsNull() || value.Equal(v, value.String("")) }

// Pick returns the named properties of a map, less those that are absent.
// "GroupSet>Groups" gives GroupSet the name Groups.
func Pick(properties value.Value, names ...string) value.Value {
	var entries []value.Entry
	for _, name := range names {
		from, to, _ := strings.Cut(name, ">")
		if v := properties.Get(from); !IsAbsent(v) {
			entries = append(entries, value.Entry{Key: cmp.Or(to, from), Value: v})
		}
	}
	return value.Map(entries...)
}

// Fill sets the fields of one of the SDK's structs, or a slice of them. A key that
// has no field is an error, so that nothing is dropped unseen.
func Fill(target any, fields value.Value) error {
	text, err := fields.Reveal().MarshalJSON()
	if err != nil {
		return err
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(target); err != nil {
		return fmt.Errorf("make the request: %w", err)
	}
	return nil
}

// Send fills a request with fields and makes the call.
func Send[In, Out, Option any](ctx context.Context, call func(context.Context, *In, ...Option) (*Out, error), request *In, fields value.Value) (*Out, error) {
	if err := Fill(request, fields); err != nil {
		return nil, err
	}
	return call(ctx, request)
}

// Err drops the reply of a call that is made for its effect.
func Err[Out any](_ Out, err error) error { return err }

// ValueOf converts what the SDK returns. A nil pointer becomes null.
func ValueOf(x any) value.Value {
	text, _ := json.Marshal(x) // the SDK's types are plain data
	v, _ := value.ParseJSON(text)
	return v
}

// Text returns a string for a request, or nil if it is absent or empty.
func Text(v value.Value) *string {
	if v.Str() == "" {
		return nil
	}
	return new(v.Str())
}

// Int32 returns a number for a request, or nil if it is absent.
func Int32(v value.Value) *int32 {
	if !v.IsNumber() {
		return nil
	}
	return new(int32(v.Int()))
}

// Document returns a policy as JSON text, whether it was written as a map or as text, or nil if it is absent.
func Document(v value.Value) *string {
	if v.IsNull() || v.Kind() == value.KindString {
		return Text(v)
	}
	text, _ := v.Reveal().MarshalJSON() // it never fails
	return new(string(text))
}
