package installer

import (
	"regexp"
	"strconv"
	"strings"

	"anneal/internal/value"
)

// structured returns the list or dict that a string spells in Python, and any other value
// as it is. The installer wrote INI, where Ansible does the same, and files rely on it.
func structured(v value.Value) value.Value {
	text := strings.TrimSpace(v.Str())
	if !strings.HasPrefix(text, "[") && !strings.HasPrefix(text, "{") {
		return v
	}
	p := literalParser{rest: text}
	if parsed, ok := p.value(0); ok && p.rest == "" {
		return parsed
	}
	return v
}

// maxDepth is Python's own limit on nested brackets.
const maxDepth = 200

var (
	stringLiteral = regexp.MustCompile(`^([uUbB]?[rR]?)('(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*")`)
	wordLiteral   = regexp.MustCompile(`^[\w.+-]+`)
	constants     = map[string]value.Value{"True": value.Bool(true), "False": value.Bool(false), "None": value.Null}
	numberLiteral = regexp.MustCompile(`^[-+]?(0|[1-9]\d*|(\d+\.\d*|\.\d+)([eE][-+]?\d+)?|\d+[eE][-+]?\d+)$`)
	radixLiteral  = regexp.MustCompile(`^[-+]?0[xXoObB]`)
)

type literalParser struct{ rest string }

func (p *literalParser) take(token string) bool {
	var found bool
	p.rest, found = strings.CutPrefix(strings.TrimSpace(p.rest), token)
	return found
}

func (p *literalParser) value(depth int) (value.Value, bool) {
	switch {
	case depth > maxDepth:
		return value.Null, false
	case p.take("{"):
		return p.dict(depth + 1)
	case p.take("["):
		items, _, ok := p.items("]", depth+1)
		return value.List(items...), ok
	case p.take("("):
		items, hasComma, ok := p.items(")", depth+1)
		if len(items) == 1 && !hasComma {
			return items[0], ok
		}
		return value.List(items...), ok
	}
	return p.scalar()
}

func (p *literalParser) items(end string, depth int) (items []value.Value, hasComma, ok bool) {
	for !p.take(end) {
		item, ok := p.value(depth)
		if !ok {
			return nil, false, false
		}
		if items = append(items, item); !p.take(",") {
			return items, hasComma, p.take(end)
		}
		hasComma = true
	}
	return items, hasComma, true
}

func (p *literalParser) dict(depth int) (value.Value, bool) {
	var entries []value.Entry
	for !p.take("}") {
		key, ok := p.scalar()
		if !ok || !p.take(":") {
			return value.Null, false
		}
		item, ok := p.value(depth)
		if !ok {
			return value.Null, false
		}
		if entries = append(entries, value.Entry{Key: value.Key(key), Value: item}); !p.take(",") {
			return value.Map(entries...), p.take("}")
		}
	}
	return value.Map(entries...), true
}

// scalar expects no space before it, as take leaves none.
func (p *literalParser) scalar() (value.Value, bool) {
	if match := stringLiteral.FindStringSubmatch(p.rest); match != nil {
		p.rest = p.rest[len(match[0]):]
		body := match[2][1 : len(match[2])-1]
		if strings.ContainsAny(match[1], "rR") {
			return value.String(body), true
		}
		return value.String(unescape(body)), true
	}
	word := wordLiteral.FindString(p.rest)
	p.rest = p.rest[len(word):]
	switch {
	case numberLiteral.MatchString(word):
		return value.ParseNumber(word)
	case radixLiteral.MatchString(word):
		n, err := strconv.ParseInt(word, 0, 64)
		return value.Int(n), err == nil
	}
	constant, ok := constants[word]
	return constant, ok
}

// unescape reads Python's escapes, which are Go's, but for leaving one that it does not know.
func unescape(body string) string {
	var text strings.Builder
	for body != "" {
		quote := byte('"')
		if strings.HasPrefix(body, `\'`) {
			quote = '\''
		}
		r, _, rest, err := strconv.UnquoteChar(body, quote)
		if err != nil {
			r, rest = rune(body[0]), body[1:]
		}
		text.WriteRune(r)
		body = rest
	}
	return text.String()
}
