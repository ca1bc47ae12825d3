package cfn

import (
	"errors"
	"regexp"
	"strings"
	"time"

	"github.com/dlclark/regexp2/v2"
	"github.com/dlclark/regexp2/v2/syntax"
)

// patternTimeLimit stops a match that backtracks without end.
const patternTimeLimit = time.Second

// compilePattern reads a pattern in Java's syntax, to match the whole of a text.
func compilePattern(java string) (*regexp2.Regexp, error) {
	translated := (&translator{patternToken.FindAllString(java, -1)}).pattern()
	// Alone first, since the group around it would balance a)(b. The option makes \d, \s and \w ASCII, as in Java.
	compiled, err := regexp2.Compile(translated, regexp2.RE2)
	if err == nil {
		compiled, err = regexp2.Compile(`\A(?:`+translated+`)\z`, regexp2.RE2)
	}
	if failure, ok := errors.AsType[*syntax.Error](err); ok {
		failure.Expr = java
	}
	if err != nil {
		return nil, err
	}
	compiled.MatchTimeout = patternTimeLimit
	return compiled, nil
}

var patternToken = regexp.MustCompile(`(?s)\\Q.*?(?:\\E|$)|\\[pP]\{\w+\}|\\.|\[\^?|&&|.`)

// javaClasses are the escapes that only Java has, as what is between brackets.
var javaClasses = map[string]string{
	`\p{Lower}`: `a-z`, `\p{Upper}`: `A-Z`, `\p{Alpha}`: `a-zA-Z`, `\p{Digit}`: `0-9`, `\p{Alnum}`: `a-zA-Z0-9`,
	`\p{XDigit}`: `0-9a-fA-F`, `\p{Punct}`: `!-/:-@\[-\x60{-~`, `\p{Graph}`: `!-~`, `\p{Print}`: ` -~`, `\p{ASCII}`: `\x00-\x7f`,
	`\p{Blank}`: ` \t`, `\p{Space}`: ` \t-\r`, `\p{Cntrl}`: `\x00-\x1f\x7f`, `\h`: `\t\u180e\p{Zs}`,
}

// translator respells what Java's syntax has and regexp2's lacks: named classes,
// and classes that nest or intersect.
type translator struct{ tokens []string }

func (t *translator) next() string {
	token := t.tokens[0]
	t.tokens = t.tokens[1:]
	return token
}

func (t *translator) pattern() string {
	var out strings.Builder
	for len(t.tokens) > 0 {
		token := t.next()
		if class, ok := t.asClass(token); ok {
			token = class
		}
		out.WriteString(unquote(token))
	}
	return out.String()
}

// asClass returns an expression for the class that a token names or opens.
func (t *translator) asClass(token string) (string, bool) {
	switch positive := strings.NewReplacer(`\P`, `\p`, `\H`, `\h`).Replace(token); {
	case javaClasses[token] != "":
		return "[" + javaClasses[token] + "]", true
	case javaClasses[positive] != "":
		return "[^" + javaClasses[positive] + "]", true
	case token == "[":
		return t.class(), true
	case token == "[^":
		return `(?:(?!` + t.class() + `)(?s:.))`, true
	}
	return "", false
}

// class reads up to the bracket that closes a class.
func (t *translator) class() string {
	var plain strings.Builder
	var nested []string
	union := func() string {
		if plain.Len() > 0 {
			nested = append(nested, "["+plain.String()+"]")
		}
		return "(?:" + strings.Join(nested, "|") + ")"
	}
	for first := true; len(t.tokens) > 0; first = false {
		token := t.next()
		switch class, ok := t.asClass(token); {
		case ok:
			nested = append(nested, class)
		case token == "]" && !first:
			return union()
		case token == "&&":
			return "(?:(?=" + union() + ")" + t.class() + ")"
		case token == "]" || token == "^":
			plain.WriteString(`\` + token)
		default:
			plain.WriteString(unquote(token))
		}
	}
	return "[" // which is never closed, as regexp2 will say
}

// unquote spells \Q...\E with escapes.
func unquote(token string) string {
	if quoted, ok := strings.CutPrefix(token, `\Q`); ok {
		return strings.ReplaceAll(regexp.QuoteMeta(strings.TrimSuffix(quoted, `\E`)), "-", `\-`)
	}
	return token
}
