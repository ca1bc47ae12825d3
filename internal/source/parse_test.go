package source_test

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"anneal/internal/source"
	"anneal/internal/value"
)

func parse(t *testing.T, text string) *source.Node {
	t.Helper()
	node, diagnostics := source.Parse("f", []byte(text))
	if len(diagnostics) > 0 {
		t.Fatalf("%q: %v", text, diagnostics)
	}
	return node
}

func TestValuesAreWhatPyYAMLReads(t *testing.T) {
	for text, want := range map[string]string{
		`[yes, No, on, OFF, y, n, oN]`:             `[True, False, True, False, 'y', 'n', 'oN']`,
		`[010, 08, 0o10, 0x1F, 0b11, 1_000]`:       `[8, '08', '0o10', 31, 3, 1000]`,
		`[22:22, -1:30, 80:80, 1:2:3.5]`:           `[1342, -90, '80:80', 3723.5]`,
		`[1e3, 1.0e3, 1.0e+3, .5, -.5, 1.10]`:      `['1e3', '1.0e3', 1000.0, 0.5, '-.5', 1.1]`,
		`[2016-10-14, ~, Null, "", -.INF]`:         `['2016-10-14', None, None, '', -inf]`,
		`["yes", '1', !!str 1, !!float 1]`:         `['yes', '1', '1', 1.0]`,
		`[1e3, 1.0, -0, "\ud83d\ude00", null]`:     `[1000.0, 1.0, 0, '😀', None]`,
		`123456789012345678901234567890`:           `123456789012345678901234567890`,
		`{on: a, 1.50: b, ~: c, 010: d}`:           `{'true': 'a', '1.5': 'b', 'null': 'c', '8': 'd'}`,
		`[&a {x: 1}, *a, {&k y: 2}, *k]`:           `[{'x': 1}, {'x': 1}, {'y': 2}, 'y']`,
		`{z: 0, <<: [{a: 1, z: 1}, {b: 2, a: 2}]}`: `{'b': 2, 'a': 1, 'z': 0}`,
		`{"<<": {a: 1}, b: c}`:                     `{'<<': {'a': 1}, 'b': 'c'}`,
		"# nothing\n":                              `None`,
	} {
		if got := value.Text(parse(t, text).Value()); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestFilesAsPeopleSaveThemReadAlike(t *testing.T) {
	const yaml, json = "name: é\nscript: |\n  a\n  b\n", "{\n\t\"name\": \"é\",\n\t\"script\": \"a\\nb\\n\"\n}\n"
	texts := []string{"---\n" + yaml, yaml + "...\n", yaml + "---\n"}
	for _, clean := range []string{yaml, json} {
		texts = append(texts, clean, "\ufeff"+clean, strings.ReplaceAll(clean, "\n", "\r\n"))
		for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
			wide, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(clean)
			texts = append(texts, wide)
		}
	}
	for _, text := range texts {
		if got := parse(t, text).Value().String(); got != `{"name": "é", "script": "a\nb\n"}` {
			t.Errorf("%q: got %s", text, got)
		}
	}
}

func TestPositionsCountCharacters(t *testing.T) {
	for _, text := range []string{"{\n \"é\": [1, {\"k\": 2}]}", "#\n \"é\": [1, {\"k\": 2}]"} {
		node := parse(t, text)
		got := fmt.Sprint(node.Locate("é"), node.Locate("é", "1"), node.Locate("é", "1", "k", "computed"))
		if want := "f:2:2 f:2:11 f:2:12"; got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func TestTheLastOfARepeatedKeyWins(t *testing.T) {
	for _, text := range []string{"a: 1\nb: 2\na: 3", "{\"a\": 1,\n\"b\": 2,\n\"a\": 3}"} {
		node, diagnostics := source.Parse("f", []byte(text))
		got := node.Value().String() + " " + diagnostics.Error()
		if want := `{"a": 3, "b": 2} f:3:1: warning: this key repeats the one on line 1, and replaces it`; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

// laughs returns a few lines that stand for ten to the power of levels leaves.
func laughs(leaf string, levels int) string {
	var text strings.Builder
	fmt.Fprintf(&text, "- &a0 %s\n", leaf)
	for i := range levels {
		fmt.Fprintf(&text, "- &a%d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d ,", i), 10))
	}
	return text.String()
}

func TestABrokenFileNamesThePlaceAndTheCause(t *testing.T) {
	for text, want := range map[string][2]string{
		"a:\n\tb: 1":                         {"f:2:1", "indented with a tab"},
		"a:\u00a01\nb: 2":                    {"f:2:2", "line 1 has a no-break space"},
		"```yaml\na: 1\n```":                 {"f:1:1", "Markdown fence"},
		"a: [1,\nb: 2\nc: 3":                 {"f:3:2", "that starts at line 1"},
		"{\n\"a\": \"hunter2\"\n\"b\": 2}":   {"f:3:1", "invalid JSON"},
		"// note\n{\n\"a\": 1}":              {"f:1:1", "comment"},
		"a: 1\nb: caf\xe9":                   {"f:2:7", "UTF-8"},
		"a: 1\nb\x00:":                       {"f:2:2", "control characters"},
		"a: 1\n---\nb: 2":                    {"f:3:1", "second YAML document"},
		"a: *hunter2":                        {"f:1:4", "quote text that starts with *"},
		"a: !hunter2":                        {"f:1:4", "quote text that starts with !"},
		"a: {{ hunter2 }}":                   {"f:1:5", "a key cannot be a map"},
		"a: {<<: 1}":                         {"f:1:5", "merges maps"},
		"a: &x [*x]":                         {"f:1:8", "cycle"},
		laughs("x", 30):                      {"f:7:", "a million nodes"},
		laughs(strings.Repeat("x", 2000), 4): {"f:5:", "16 MiB"},
	} {
		_, diagnostics := source.Parse("f", []byte(text))
		got := diagnostics.Error()
		if !diagnostics.HasErrors() || len(diagnostics) != 1 || !strings.HasPrefix(got, want[0]) || !strings.Contains(got, want[1]) || strings.Contains(got, "hunter2") {
			t.Errorf("%.40q: got %q, want %q", text, got, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"a: &x {b: [0x1F, 1:30.5, !!int 0_7]}\nc: {<<: *x}\nd: |\n  e", `{"a": [1e3, "\u00e9", null, true]}`, "\xff\xfea\x00", laughs("x", 2)} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		node, diagnostics := source.Parse("f", data)
		if diagnostics.HasErrors() {
			return
		}
		if node == nil {
			t.Fatal("no node and no error")
		}
		once, _ := node.Value().MarshalJSON()
		again, _ := source.Parse("f", once)
		if twice, _ := again.Value().MarshalJSON(); string(once) != string(twice) {
			t.Errorf("%s reads back as %s", once, twice)
		}
	})
}

func TestParseTextKeepsSpellingAndExpandsTags(t *testing.T) {
	long := func(tag string) string { return "Fn::" + tag }
	for text, want := range map[string]string{
		`{010: [1.10, 0x1F, .inf, On, "On", !!int 1_0, ~]}`: `{"010": ["1.10", "0x1F", ".inf", "true", "On", "1_0", null]}`,
		`[-,-, "[a -]", {a: -}]`:                            `["-", "-", "[a -]", {"a": "-"}]`,
		`[1.10, 1e3, true, null]`:                           `["1.10", "1e3", "true", null]`,
		"- !A no\n- !B\n- !C [no, !D {a: 1}]":               `[{"Fn::A": "no"}, {"Fn::B": ""}, {"Fn::C": ["false", {"Fn::D": {"a": "1"}}]}]`,
		"a: &x !A b\nc: *x\nd: !A |\n  last\n":              `{"a": {"Fn::A": "b"}, "c": {"Fn::A": "b"}, "d": {"Fn::A": "last\n"}}`,
	} {
		if node, diagnostics := source.ParseText("f", []byte(text), long); node.Value().String() != want || len(diagnostics) > 0 {
			t.Errorf("%s gives %s %v", text, node.Value(), diagnostics)
		}
	}
	if _, diagnostics := source.ParseText("f", []byte("!A b"), nil); !diagnostics.HasErrors() {
		t.Error("a tag passes with no long form")
	}
}
