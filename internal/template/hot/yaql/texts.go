package yaql

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"
)

var texts = []builtin{
	{function, "str", "any", func(a args) any { return a.text(a.values[0]) }},
	{either, "len", "string", func(a args) any { return int64(utf8.RuneCountInString(a.str(0))) }},
	{function, "concat", "string...", func(a args) any { return a.join(a.values, "") }},
	{method, "join", "items string", func(a args) any { return a.join(slices.Collect(a.items(0)), a.str(1)) }},
	{method, "join", "string items", func(a args) any { return a.join(slices.Collect(a.items(1)), a.str(0)) }},
	{method, "split", "string separator:string? maxSplits:int", func(a args) any { return split(a, func(s string) string { return s }) }},
	{method, "rightSplit", "string separator:string? maxSplits:int", func(a args) any {
		parts := split(a, reversed)
		slices.Reverse(parts)
		return parts
	}},
	{method, "toUpper", "string", func(a args) any { return cases.Upper(language.Und).String(a.str(0)) }},
	{method, "toLower", "string", func(a args) any { return cases.Lower(language.Und).String(a.str(0)) }},
	{method, "trim", "string chars:string?", trimming(strings.TrimFunc)},
	{method, "trimLeft", "string chars:string?", trimming(strings.TrimLeftFunc)},
	{method, "trimRight", "string chars:string?", trimming(strings.TrimRightFunc)},
	{either, "isEmpty", "string?", func(a args) any { return a.values[0] == nil || strings.TrimSpace(a.str(0)) == "" }},
	{method, "startsWith", "string string...", hasAny(strings.HasPrefix)},
	{method, "endsWith", "string string...", hasAny(strings.HasSuffix)},
	{method, "indexOf", "string string", func(a args) any { return charactersTo(a.str(0), strings.Index(a.str(0), a.str(1))) }},
	{method, "lastIndexOf", "string string", func(a args) any { return charactersTo(a.str(0), strings.LastIndex(a.str(0), a.str(1))) }},
	{method, "substring", "string int length:int", substring},
	{method, "replace", "string string string count:int", func(a args) any { return a.replace(a.str(0), a.str(1), a.str(2), a.int(3, -1)) }},
	{method, "replace", "string dict count:int", func(a args) any {
		text, changes := a.str(0), a.dict(1)
		for i, old := range changes.keys {
			text = a.replace(text, a.text(old), a.text(changes.values[i]), a.int(2, -1))
		}
		return text
	}},
	{either, "format", "string binding...", format},
}

// text is YAQL's str, which spells three values its own way.
func (r *run) text(v any) string {
	if v == nil {
		return "null"
	}
	if b, ok := v.(bool); ok {
		return strconv.FormatBool(b)
	}
	return r.str(v)
}

func (r *run) join(items []any, separator string) string {
	parts, total := make([]string, len(items)), -len(separator)
	for i, item := range items {
		parts[i] = r.text(item)
		if total += len(separator) + len(parts[i]); total > maxBytes {
			r.allocate(total)
		}
	}
	return strings.Join(parts, separator)
}

func (r *run) replace(text, old, replacement string, most int) string {
	count := strings.Count(text, old)
	if most >= 0 {
		count = min(count, most)
	}
	r.allocate(len(text) + count*(len(replacement)-len(old)))
	return strings.Replace(text, old, replacement, count)
}

func reversed(text string) string {
	letters := []rune(text)
	slices.Reverse(letters)
	return string(letters)
}

// split works on the text as turn gives it, and turns the parts back.
func split(a args, turn func(string) string) list {
	text, left := turn(a.str(0)), a.int(2, -1)
	var parts []string
	switch separator, given := a.or(1, nil).(string); {
	case given && separator == "":
		panic(failf("the separator is empty"))
	case given && left < 0:
		parts = strings.Split(text, turn(separator))
	case given:
		parts = strings.SplitN(text, turn(separator), left+1)
	default:
		for text = strings.TrimLeftFunc(text, unicode.IsSpace); text != ""; left-- {
			end := strings.IndexFunc(text, unicode.IsSpace)
			if end < 0 || left == 0 {
				end = len(text)
			}
			parts, text = append(parts, text[:end]), strings.TrimLeftFunc(text[end:], unicode.IsSpace)
		}
	}
	items := make(list, len(parts))
	for i, part := range parts {
		items[i] = turn(part)
	}
	return items
}

func trimming(trim func(string, func(rune) bool) string) func(args) any {
	return func(a args) any {
		if chars, given := a.or(1, nil).(string); given {
			return trim(a.str(0), func(r rune) bool { return strings.ContainsRune(chars, r) })
		}
		return trim(a.str(0), unicode.IsSpace)
	}
}

func hasAny(has func(text, part string) bool) func(args) any {
	return func(a args) any {
		return slices.ContainsFunc(a.values[1:], func(part any) bool { return has(a.str(0), part.(string)) })
	}
}

func charactersTo(text string, offset int) int64 {
	if offset < 0 {
		return -1
	}
	return int64(utf8.RuneCountInString(text[:offset]))
}

func substring(a args) any {
	letters, start, length := []rune(a.str(0)), a.int(1, 0), a.int(2, -1)
	if length < 0 {
		length = len(letters)
	}
	if start < 0 {
		start += len(letters)
	}
	bound := func(i int) int { // as in a Python slice
		if i < 0 {
			i += len(letters)
		}
		return max(0, min(i, len(letters)))
	}
	return string(letters[bound(start):max(bound(start), bound(start+length))])
}

var (
	formatToken = regexp.MustCompile(`\{\{|\}\}|\{[^{}]*\}|[{}]`)
	formatField = regexp.MustCompile(`^\{(\w*)(?::(0\d{1,2}d?|\d{0,2}d))?\}$`)
)

// format is Python's, for fields with a number or a name, and a width for integers.
func format(a args) any {
	values, named := a.bindings(1)
	next, numbered, total := 0, false, 0
	return formatToken.ReplaceAllStringFunc(a.str(0), func(token string) string {
		if token == "{{" || token == "}}" {
			return token[1:]
		}
		field := formatField.FindStringSubmatch(token)
		if field == nil {
			panic(failf("the field %s of format %w", a.show(token), ErrUnsupported))
		}
		v, found := a.find(named, field[1])
		i, err := strconv.Atoi(field[1])
		if numbered = numbered || err == nil; field[1] == "" {
			i, err, next = next, nil, next+1
		}
		if err == nil && i < len(values) {
			v, found = values[i], true
		}
		text := a.run.str(v)
		switch {
		case !found || numbered && next > 0:
			panic(failf("format has no value for %s", a.show(token)))
		case field[2] != "" && !isKind(v, "int"):
			panic(failf("the field %s of format needs an integer", a.show(token)))
		case field[2] != "":
			text = fmt.Sprintf("%"+strings.TrimSuffix(field[2], "d")+"d", plainNumber(v))
		}
		if total += len(text); total > maxBytes {
			a.allocate(total)
		}
		return text
	})
}
