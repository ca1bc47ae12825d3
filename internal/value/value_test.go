package value_test

import (
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"testing"

	"anneal/internal/value"
)

func parse(t *testing.T, text string) value.Value {
	t.Helper()
	v, err := value.ParseJSON([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func wantText(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestValuesPrintAsInPython(t *testing.T) {
	for _, c := range []struct{ json, str, dumps string }{
		{`[true, null, 1, 1.0, -0.0]`, `[True, None, 1, 1.0, -0.0]`, `[true, null, 1, 1.0, -0.0]`},
		{`[1e15, 1e16, 0.0001, 0.00001]`, `[1000000000000000.0, 1e+16, 0.0001, 1e-05]`, `[1000000000000000.0, 1e+16, 0.0001, 1e-05]`},
		{`[1e999, -1e999]`, `[inf, -inf]`, `[Infinity, -Infinity]`},
		{`{"z": {}, "a": []}`, `{'z': {}, 'a': []}`, `{"a": [], "z": {}}`},
		{`"it's <é>"`, `it's <é>`, `"it's <\u00e9>"`},
		{`["it's", "'\"\\"]`, `["it's", '\'"\\']`, `["it's", "'\"\\"]`},
		{`["\n\b\u007f\u00a0\u200b😀"]`, `['\n\x08\x7f\xa0\u200b😀']`, `["\n\b\u007f\u00a0\u200b\ud83d\ude00"]`},
	} {
		v := parse(t, c.json)
		wantText(t, value.Text(v), c.str)
		wantText(t, value.PythonJSON(v, true), c.dumps)
	}
}

func TestAMapKeepsItsOrderAndARepeatedKeysLastValue(t *testing.T) {
	for _, length := range []int{3, 40} {
		var entries []value.Entry
		for i := range length {
			entries = append(entries, value.Entry{Key: fmt.Sprint(length - i), Value: value.Int(i)})
		}
		m := value.Map(entries...).With("2", value.String("again")).Without("1")
		if keys := m.Keys(); len(keys) != length-1 || keys[0] != fmt.Sprint(length) || m.Index(length-2).Str() != "again" || m.Has("1") {
			t.Errorf("got %v", m)
		}
	}
}

func TestAPathGivesNullWhereItLeadsNowhere(t *testing.T) {
	v := parse(t, `{"a": [1, 2]}`).With("later", value.Unknown())
	for path, want := range map[string]string{
		`["a", -1]`: "2", `["a", "0"]`: "1", `["a", 2]`: "null", `["a", "x"]`: "null", `["b", 0]`: "null", `["later", "x", 0]`: value.NotYetKnown,
	} {
		wantText(t, v.At(parse(t, path).Items()...).String(), want)
	}
}

func TestSelectingCoercesNoStep(t *testing.T) {
	v := parse(t, `{"a": [1, "né"], "0": 2}`)
	for path, want := range map[string]string{`["a", "0"]`: "null", `[0]`: "null", `["0"]`: "2", `["a", true, -1]`: `"é"`} {
		wantText(t, v.Select(parse(t, path).Items()...).String(), want)
	}
}

func TestEqualityAllowsForUnknowns(t *testing.T) {
	one, id := value.Int(1), value.UnknownID("a")
	for _, c := range []struct {
		a, b            value.Value
		equal, mayEqual bool
	}{
		{one, value.Float(1).AsSecret(), true, true},
		{one, value.String("1"), false, false},
		{parse(t, `{"a": 1, "b": 2}`), parse(t, `{"b": 2, "a": 1}`), true, true},
		{parse(t, `{"a": null}`), parse(t, `{"b": null}`), false, false},
		{value.List(one, value.Unknown()), value.List(one, one), false, true},
		{value.List(value.Null, value.Unknown()), value.List(one, one), false, false},
		{id, id, false, true},
		{id, value.UnknownID("b"), false, false},
		{id, value.String("a"), false, false},
	} {
		if value.Equal(c.a, c.b) != c.equal || value.MayEqual(c.a, c.b) != c.mayEqual {
			t.Errorf("%v and %v: want equal %t, may equal %t", c.a, c.b, c.equal, c.mayEqual)
		}
	}
}

func TestASecretShowsOnlyWhenRevealed(t *testing.T) {
	v := value.List(value.Int(1), parse(t, `{"key": ["hunter2"]}`).AsSecret())
	data, err := json.Marshal(v)
	wantText(t, fmt.Sprintf("%v %s %v", v, data, err), `[1, ******] [1,"******"] <nil>`)
	wantText(t, v.Index(1).Get("key").Index(0).String(), value.Masked)
	wantText(t, v.Reveal().String(), `[1, {"key": ["hunter2"]}]`)
	wantText(t, fmt.Sprint(v.Native()), `[1 map[key:[hunter2]]]`)
}

func TestTextThatRepeatsASecretIsMasked(t *testing.T) {
	given := value.List(value.String(`pa"ssé`).AsSecret(), value.String("ab").AsSecret(), value.String("public"))
	wantText(t, value.Redact(`pa"ssé pa\"ss\u00e9 ab public`, given), "****** ****** ab public")
	hidden := value.Null.With("word", value.Null).AsSecret()
	wantText(t, value.Redact(`the word "word"`, value.List(hidden)), "the word ******")
	wantText(t, value.Taint(parse(t, `{"url": "x/pa\"ssé", "name": "public"}`), given).String(), `{"url": ******, "name": "public"}`)
}

func TestJSONStaysValid(t *testing.T) {
	data, err := json.Marshal(value.List(value.Float(math.NaN()), value.Float(2), value.Unknown()))
	wantText(t, fmt.Sprintf("%s %v", data, err), `["nan",2.0,"(known after apply)"] <nil>`)
	for _, text := range []string{"", "1 2", "[1,]", strings.Repeat("[", 20000) + strings.Repeat("]", 20000)} {
		if _, err := value.ParseJSON([]byte(text)); err == nil {
			t.Errorf("%.10q is accepted", text)
		}
	}
}
