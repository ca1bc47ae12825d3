package builtin

import (
	"context"
	"crypto/rand"
	"errors"
	mathrand "math/rand/v2"
	"slices"

	"anneal/internal/resource"
	"anneal/internal/value"
)

type randomString struct{}

const (
	lowercase = "abcdefghijklmnopqrstuvwxyz"
	uppercase = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	digits    = "0123456789"
)

var (
	classNames = []any{"lettersdigits", "letters", "lowercase", "uppercase", "digits", "hexdigits", "octdigits"}
	classes    = map[string]string{
		"lettersdigits": lowercase + uppercase + digits, "letters": lowercase + uppercase,
		"lowercase": lowercase, "uppercase": uppercase,
		"digits": digits, "hexdigits": digits + "ABCDEF", "octdigits": digits[:8],
	}
	defaultClasses = []any{map[string]any{"class": "lettersdigits", "min": 1}}
	atLeastSoMany  = resource.Property{
		Name: "min", Doc: "How many of them the string has at least.", Type: resource.Integer, Default: 1, Check: resource.Between(1, 512),
	}
)

var randomStringSchema = resource.Schema{
	Name:      "OS::Heat::RandomString",
	Doc:       "A secret string, drawn once. A reference to it gives the string.",
	HoldsData: resource.Always,
	Properties: []resource.Property{
		{Name: "length", Doc: "How many characters to draw.", Type: resource.Integer, Default: 32, Check: resource.Between(1, 512)},
		{
			Name: "character_classes", Doc: "Named sets of characters to draw from.", Default: defaultClasses,
			Type: resource.List, Items: &resource.Property{Type: resource.Map, Fields: []resource.Property{
				{Name: "class", Doc: "The set.", Type: resource.String, Default: "lettersdigits", Allowed: classNames},
				atLeastSoMany,
			}},
		},
		{
			Name: "character_sequences", Doc: "More characters to draw from.",
			Type: resource.List, Items: &resource.Property{Type: resource.Map, Fields: []resource.Property{
				{Name: "sequence", Doc: "The characters.", Type: resource.String, Required: true},
				atLeastSoMany,
			}},
		},
		{Name: "sequence", Doc: "The old way to name one class, in place of the default.", Type: resource.String, Allowed: classNames},
		{Name: "salt", Doc: "Change this to draw a new string.", Type: resource.String},
	},
	Attributes: []resource.Attribute{{Name: "value", Doc: "The string."}, showAttribute},
	Reference:  func(_, attributes value.Value) value.Value { return attributes.Get("value") },
	Validate: func(inputs value.Value) []resource.Problem {
		if inputs.Without("salt").HasUnknown() {
			return nil
		}
		if _, err := alphabetsOf(inputs); err != nil {
			return problem("length", "%v", err)
		}
		return nil
	},
}

func (randomString) Schema() *resource.Schema { return &randomStringSchema }

func (randomString) Attributes(obj resource.Object, _ resource.Place) value.Value {
	return value.Null.With("value", obj.Private.AsSecret())
}

// alphabetsOf returns, for each character of the string, what it is drawn from.
func alphabetsOf(inputs value.Value) ([][]rune, error) {
	var alphabets [][]rune
	var all []rune
	require := func(characters string, count int64) {
		alphabets = append(alphabets, slices.Repeat([][]rune{distinct([]rune(characters))}, int(count))...)
		all = append(all, []rune(characters)...)
	}
	named := inputs.Get("character_classes")
	if inputs.Has("sequence") {
		require(classes[inputs.Get("sequence").Str()], 1)
		if value.Equal(named, value.Of(defaultClasses)) {
			named = value.List()
		}
	}
	for _, class := range named.Items() {
		require(classes[class.Get("class").Str()], class.Get("min").Int())
	}
	for _, sequence := range inputs.Get("character_sequences").Items() {
		require(sequence.Get("sequence").Str(), sequence.Get("min").Int())
	}

	rest := int(inputs.Get("length").Int()) - len(alphabets)
	switch {
	case rest < 0:
		return nil, errors.New("the length is less than the sum of the minimums of the classes and sequences")
	case len(all) == 0 || slices.ContainsFunc(alphabets, func(alphabet []rune) bool { return len(alphabet) == 0 }):
		return nil, errors.New("there are no characters to draw from: give a class, and no empty sequence")
	}
	return append(alphabets, slices.Repeat([][]rune{distinct(all)}, rest)...), nil
}

func distinct(characters []rune) []rune {
	return slices.Compact(slices.Sorted(slices.Values(characters)))
}

func (randomString) Prepare(_ context.Context, obj resource.Object) (value.Value, error) {
	alphabets, err := alphabetsOf(obj.Inputs)
	if err != nil {
		return value.Null, err
	}
	var seed [32]byte
	_, _ = rand.Read(seed[:])                         // it never fails
	random := mathrand.New(mathrand.NewChaCha8(seed)) // ChaCha8 is cryptographically strong

	text := make([]rune, len(alphabets))
	for i, place := range random.Perm(len(text)) {
		text[place] = alphabets[i][random.IntN(len(alphabets[i]))]
	}
	return value.String(string(text)).AsSecret(), nil
}
