package pattern_test

import (
	"strings"
	"testing"

	"anneal/internal/template/hot/pattern"
)

func TestPatternsMatchAsInPython(t *testing.T) {
	for _, c := range []struct{ expression, text, want string }{
		{`\w+`, "été", "été"},
		{`(?a)\w+`, "été", "t"},
		{`(?ai)[\W\d]+`, "aé1b", "é1"},
		{`(?a)\bt.`, "atxéty", "ty"},
		{`(?a)\Bt.`, "étyatx", "tx"},
		{`(?u)(?i:A)b`, "aBab", "ab"},
		{`[\U0001F600-\U0001F602]\U0000002e`, "😁x😁.", "😁."},
		{`a*+a|b`, "aab", "b"},
		{`(?<=a)(?P<x>b)(?P=x){,1}`, "babbb", "bb"},
		{`(a)?(?(1)b|c)`, "bc", "c"},
		{"(?x) a \\ b # note", "a b", "a b"},
		{`[]a]+\Z`, "a\n]a", "]a"},
	} {
		p, err := pattern.Compile(c.expression)
		if err != nil {
			t.Fatalf("%s: %v", c.expression, err)
		}
		if got, err := p.Find(c.text, 1); len(got) != 1 || c.text[got[0].Start:got[0].End] != c.want {
			t.Errorf("%s in %q: got %v, %v, want %q", c.expression, c.text, got, err, c.want)
		}
	}
}

func TestWhatOnlyOtherDialectsHaveIsRefusedByName(t *testing.T) {
	for expression, want := range map[string]string{
		`\p{L}`: `\p`, `a\z`: `\z`, `[\e]`: `\e`, `(?<name>a)`: `(?<`, `(?n)a`: `(?n)`, `(?a:\w)`: `(?a:`, `\N{DASH}`: `\N`,
	} {
		if _, err := pattern.Compile(expression); err == nil || !strings.Contains(err.Error(), want+" is") {
			t.Errorf("%s: got %v", expression, err)
		}
	}
}

func FuzzPattern(f *testing.F) {
	f.Add(`(?a)(?P<x>[\w\U0001F600]){,2}\b(?P=x)\Z`, "aé")
	f.Fuzz(func(t *testing.T, expression, text string) {
		p, err := pattern.Compile(expression)
		if err != nil {
			return
		}
		matches, _ := p.Find(text, 10)
		end := 0
		for _, match := range matches {
			if match.Start < end || match.End < match.Start || match.End > len(text) {
				t.Fatalf("the matches overlap or leave the text: %v", matches)
			}
			end = match.End
		}
	})
}
