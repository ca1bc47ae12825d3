package yaql

import (
	"cmp"
	"regexp"
	"strings"
	"time"

	"anneal/internal/template/hot/pattern"
)

var patterns = []builtin{
	{function, "regex", "string ignoreCase:any multiLine:any dotAll:any", func(a args) any {
		expression := a.str(0)
		for i, flag := range []string{"(?i)", "(?m)", "(?s)"} {
			if truth(a.or(i+1, false)) {
				expression = flag + expression
			}
		}
		return a.pattern(expression)
	}},
	{operator, "=~", "string string", matches},
	{operator, "=~", "string regex", matches},
	{operator, "!~", "string string", func(a args) any { return !matches(a).(bool) }},
	{operator, "!~", "string regex", func(a args) any { return !matches(a).(bool) }},
	{method, "matches", "string string", matches},
	{method, "matches", "regex string", swapped(matches)},
	{method, "search", "regex string", swapped(func(a args) any {
		for _, match := range a.search(1) {
			return *match.Groups[0]
		}
		return nil
	})},
	{method, "searchAll", "regex string", swapped(func(a args) any {
		return a.lazy(func(yield func(any) bool) {
			for _, match := range a.search(0) {
				if !yield(*match.Groups[0]) {
					return
				}
			}
		})
	})},
	{method, "split", "string regex maxSplit:int", splitAtMatches},
	{method, "split", "regex string maxSplit:int", swapped(splitAtMatches)},
	{method, "replace", "string regex string count:int", replaceMatches},
	{method, "replace", "regex string string count:int", swapped(replaceMatches)},
}

// swapped is for a call that has the pattern before the text.
func swapped(body func(args) any) func(args) any {
	return func(a args) any {
		a.values[0], a.values[1] = a.values[1], a.values[0]
		return body(a)
	}
}

// timed holds all the work on patterns to a limit, since steps do not count it.
func (r *run) timed(start time.Time) {
	const limit = 2 * pattern.TimeLimit
	if r.matching += time.Since(start); r.matching > limit {
		panic(failf("matching is over the limit of %s in all", limit))
	}
}

func (r *run) pattern(v any) *pattern.Pattern {
	if p, ok := v.(*pattern.Pattern); ok {
		return p
	}
	const cost = 100
	r.spend(cost + size(v))
	p, err := pattern.Compile(v.(string))
	switch {
	case err != nil && r.secret: // it quotes the pattern
		panic(failf("a pattern is not valid"))
	case err != nil:
		panic(failure{err})
	}
	return p
}

// search looks in the first argument for the second. Zero is no limit.
func (a args) search(most int) []pattern.Match {
	if most < 0 {
		return nil
	}
	start := time.Now()
	found, err := a.pattern(a.values[1]).Find(a.str(0), most)
	if err != nil {
		panic(failure{err})
	}
	a.timed(start)
	return found
}

func matches(a args) any { return len(a.search(1)) > 0 }

func splitAtMatches(a args) any {
	var parts list
	text, done := a.str(0), 0
	for _, match := range a.search(a.int(2, 0)) {
		parts, done = append(parts, text[done:match.Start]), match.End
		for _, group := range match.Groups[1:] {
			if parts = append(parts, nil); group != nil {
				parts[len(parts)-1] = *group
			}
		}
	}
	return append(parts, text[done:])
}

var (
	replacementToken = regexp.MustCompile(`(?s)\\g<(\w+)>|\\([1-9]\d?)|\\.?|[^\\]+`)
	controlEscapes   = map[string]string{`\\`: `\`, `\a`: "\a", `\b`: "\b", `\f`: "\f", `\n`: "\n", `\r`: "\r", `\t`: "\t", `\v`: "\v"}
	badEscape        = regexp.MustCompile(`^\\[[:alnum:]]?$`)
)

// piece is part of a replacement: a text, or else a group of the match.
type piece struct {
	text  string
	group int
}

func (a args) replacement() []piece {
	var pieces []piece
	for _, token := range replacementToken.FindAllStringSubmatch(a.str(2), -1) {
		p := piece{text: cmp.Or(controlEscapes[token[0]], token[0])}
		if name := token[1] + token[2]; name != "" {
			p = piece{group: a.pattern(a.values[1]).Group(name)}
		}
		if p.group < 0 || p.text == token[0] && badEscape.MatchString(p.text) {
			panic(failf("the replacement cannot have %s", a.show(token[0])))
		}
		pieces = append(pieces, p)
	}
	return pieces
}

func replaceMatches(a args) any {
	var out strings.Builder
	text, done, pieces := a.str(0), 0, a.replacement()
	for _, match := range a.search(a.int(3, 0)) {
		out.WriteString(text[done:match.Start])
		done = match.End
		for _, p := range pieces {
			if group := match.Groups[p.group]; p.text == "" && group != nil {
				p.text = *group
			}
			if out.WriteString(p.text); out.Len() > maxBytes {
				a.allocate(out.Len())
			}
		}
		a.spend(len(pieces))
	}
	return out.String() + text[done:]
}
