package yaql

import (
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"
)

type tokenKind int

// The kinds are numbered as the groups of lexeme.
const (
	end tokenKind = iota
	variableToken
	numberToken
	callToken // a name with its opening bracket
	wordToken
	stringToken
	symbolToken
)

var lexeme = regexp.MustCompile(`^(?:(\$[\pL\pN_]*)|(\d+(?:\.\d+)?\b)|([\pL_][\pL\pN_]*\()|([\pL_][\pL\pN_]*)|` +
	`('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|` + "`(?:[^`\\\\]|\\\\.)*`)|" + `(\?\.|=~|!~|[<>!]=|[-=]>|[-+*/<>=.,()\[\]{}]))`)

type token struct {
	kind tokenKind
	text string
	at   int // in characters, from 1
}

func scan(text string) []token {
	var tokens []token
	for at := 1; ; {
		rest := strings.TrimLeft(text, " \t\r\n")
		at += len(text) - len(rest)
		groups := lexeme.FindStringSubmatch(rest)
		switch {
		case rest == "":
			return append(tokens, token{end, "", at})
		case groups == nil || strings.HasPrefix(groups[wordToken], "__"):
			panic(failf("the expression cannot be read from character %d", at))
		case len(tokens) == maxTokens:
			panic(failf("the expression is over the limit of %d tokens", maxTokens))
		}
		kind := variableToken
		for groups[kind] == "" {
			kind++
		}
		tokens = append(tokens, token{kind, groups[0], at})
		text, at = rest[len(groups[0]):], at+utf8.RuneCountInString(groups[0])
	}
}

var stringEscape = regexp.MustCompile(`\\(U.{8}|u.{4}|x..|[0-7]{1,3}|N\{[^}]+\}|[\\'"abfnrtv])`)

func unquote(quoted string) string {
	text := quoted[1 : len(quoted)-1]
	if quoted[0] == '`' {
		return strings.ReplaceAll(text, "\\`", "`")
	}
	return stringEscape.ReplaceAllStringFunc(text, func(escape string) string {
		if code, err := strconv.ParseInt(escape[1:], 8, 32); err == nil {
			return string(rune(code))
		}
		if escape[1] == '\'' || escape[1] == '"' {
			return escape[1:]
		}
		char, _, _, err := strconv.UnquoteChar(escape, 0)
		if err != nil {
			panic(failf("the escape %s %w", escape, ErrUnsupported))
		}
		return string(char)
	})
}

type nodeKind int

const (
	constant nodeKind = iota
	keyword           // a bare word, which is a string
	variable
	pair // KEY => VALUE
	call // of a function, a method or an operator
)

type node struct {
	kind     nodeKind
	value    any
	name     string
	form     form
	nullSafe bool // written with ?.
	args     []*node
}

// How tightly each operator binds.
var (
	infixPower = map[string]int{
		"->": 1, "or": 2, "and": 3, "=": 5, "!=": 5, "<": 5, "<=": 5, ">": 5, ">=": 5, "in": 5,
		"+": 6, "-": 6, "*": 7, "/": 7, "mod": 7, "=~": 8, "!~": 8, "[": 10, ".": 10, "?.": 10,
	}
	prefixPower = map[string]int{"not": 4, "+": 9, "-": 9}
	literals    = map[string]any{"true": true, "false": false, "null": nil}
)

type parser struct{ tokens []token }

func (p *parser) next() token {
	t := p.tokens[0]
	if t.kind != end {
		p.tokens = p.tokens[1:]
	}
	return t
}

func (p *parser) accept(symbol string) bool {
	found := p.tokens[0].text == symbol
	if found {
		p.next()
	}
	return found
}

// expect takes a symbol, or with none the end.
func (p *parser) expect(symbol string) {
	if !p.accept(symbol) {
		panic(unexpected(p.next()))
	}
}

func unexpected(t token) failure {
	if t.kind == end {
		return failf("the expression ends too soon")
	}
	return failf("the expression cannot have %s at character %d", t.text, t.at)
}

func operation(name string, args ...*node) *node {
	return &node{kind: call, form: operator, name: name, args: args}
}

// expression reads on while the operators bind more tightly than power.
func (p *parser) expression(power int) *node {
	left := p.operand()
	for infixPower[p.tokens[0].text] > power {
		switch symbol := p.next().text; symbol {
		case "[":
			left = operation("[]", append([]*node{left}, p.arguments("]")...)...)
		case ".", "?.":
			left = p.member(left)
			left.nullSafe = symbol == "?."
		case "->":
			left = operation(symbol, left, p.expression(0))
		default:
			left = operation(symbol, left, p.expression(infixPower[symbol]))
		}
	}
	return left
}

func (p *parser) member(receiver *node) *node {
	t := p.tokens[0]
	if t.kind == callToken {
		return p.call(p.next(), method, receiver)
	}
	if name := p.operand(); name.kind == keyword {
		return operation(".", receiver, name)
	}
	panic(unexpected(t))
}

func (p *parser) call(name token, form form, receiver ...*node) *node {
	n := &node{kind: call, form: form, name: strings.TrimSuffix(name.text, "("), args: append(receiver, p.arguments(")")...)}
	checkSupport(n)
	return n
}

func (p *parser) operand() *node {
	t := p.next()
	literal, isLiteral := literals[t.text]
	switch {
	case isLiteral:
		return &node{value: literal}
	case prefixPower[t.text] > 0:
		return operation(t.text, p.expression(prefixPower[t.text]))
	case t.kind == wordToken && infixPower[t.text] == 0:
		return &node{kind: keyword, value: t.text}
	case t.kind == variableToken:
		return &node{kind: variable, name: t.text[1:]}
	case t.kind == numberToken:
		return &node{value: parseNumber(t.text)}
	case t.kind == stringToken:
		return &node{value: unquote(t.text)}
	case t.kind == callToken:
		return p.call(t, function)
	case t.text == "[":
		return operation("[...]", p.arguments("]")...)
	case t.text == "{":
		return operation("{...}", p.arguments("}")...)
	case t.text == "(":
		inner := p.expression(0)
		p.expect(")")
		return inner
	}
	panic(unexpected(t))
}

// arguments reads values and then pairs, up to a closing bracket.
func (p *parser) arguments(bracket string) []*node {
	if p.accept(bracket) {
		return nil
	}
	var args []*node
	for more := true; more; more = p.accept(",") {
		start := p.tokens[0]
		arg := p.expression(0)
		if p.accept("=>") {
			arg = &node{kind: pair, args: []*node{arg, p.expression(0)}}
		} else if len(args) > 0 && args[len(args)-1].kind == pair {
			panic(unexpected(start))
		}
		args = append(args, arg)
	}
	p.expect(bracket)
	return args
}
