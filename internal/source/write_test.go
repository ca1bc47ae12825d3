package source_test

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"anneal/internal/source"
	"anneal/internal/value"
)

// The texts are PyYAML's own.
func TestWriteYAML(t *testing.T) {
	for json, want := range map[string]string{
		`null`: "null\n",
		`{"b": [1, {"d": [], "c": {}}], "a": null}`:        "a: null\nb:\n- 1\n- c: {}\n  d: []\n",
		`["yes", "y", "0644", "08", "22:22", "80:80", ""]`: "- 'yes'\n- y\n- '0644'\n- 08\n- '22:22'\n- 80:80\n- ''\n",
		`["1e3", "1.10", "2016-10-14", "<<", "=", "~"]`:    "- 1e3\n- '1.10'\n- '2016-10-14'\n- '<<'\n- '='\n- '~'\n",
		`[true, 2.0, 1e17, 1.5e-7]`:                        "- true\n- 2.0\n- 1.0e+17\n- 1.5e-07\n",
		`{"on": "#!/bin/sh\nls\n", "x": "é\t"}`:            "'on': '#!/bin/sh\n\n  ls\n\n  '\nx: \"\\xE9\\t\"\n",
		`["` + strings.Repeat("word ", 17) + `end"]`:       "- " + strings.Repeat("word ", 15) + "word\n  word end\n",
	} {
		v, _ := value.ParseJSON([]byte(json))
		if got, err := source.WriteYAML(v); got != want || err != nil {
			t.Errorf("WriteYAML(%s) = %q, %v; want %q", json, got, err, want)
		}
	}
}

func TestWrittenYAMLReadsBack(t *testing.T) {
	words := rapid.SampledFrom([]string{
		"yes", "0644", "22:22", "1", ".", "e+", "null", " ", "\n", "\r", "\t", "#", ": ", "- ", `"`, "'", `\`, "é", "\ufeff", "<<", "---", "*", "|",
		strings.Repeat("long line ", 9),
	})
	text := rapid.Map(rapid.SliceOfN(words, 0, 5), func(words []string) string { return strings.Join(words, "") })
	rapid.Check(t, func(t *rapid.T) {
		v := value.Null.With("top", value.Null.With(text.Draw(t, "key"), value.List(value.String(text.Draw(t, "item")))))
		written, err := source.WriteYAML(v)
		read, problems := source.Parse("written", []byte(written))
		if err != nil || problems.HasErrors() || !value.Equal(read.Value(), v) {
			t.Fatalf("%s is written as %q, which reads as %s: %v %v", v, written, read.Value(), err, problems)
		}
	})
}
