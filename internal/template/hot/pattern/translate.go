package pattern

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

// token matches each piece of a pattern that .NET's syntax, which regexp2 reads,
// may spell another way: an escape, a class, the start of a special group, and a
// count with no minimum.
var (
	token      = regexp.MustCompile(escape + `|\[\^?\]?(?:\\.|[^\\\]])*\]|\(\?P=\w+\)|\(\?(?:P?<[=!]?|'|[a-zA-Z]+[-:)])|\{,\d*\}`)
	classToken = regexp.MustCompile(escape + `|\[`)
)

const escape = `(?s)\\U[[:xdigit:]]{8}|\\.`

// asciiClasses are what the classes mean under the flag (?a).
var asciiClasses = map[string]string{
	"d": `0-9`, "w": `0-9A-Z_a-z`, "s": `\t-\r\x20`,
	"D": `\x00-/:-` + lastRune, "W": `\x00-/:-@\[-\^\x60{-` + lastRune, "S": `\x00-\x08\x0e-\x1f!-` + lastRune,
}

const lastRune = string(unicode.MaxRune)

// sharedEscapes are the letters that mean the same after a backslash in both syntaxes.
const sharedEscapes = "abfnrtvxuABdDsSwW"

type translator struct {
	ascii bool
	err   error
}

func translate(python string) (string, error) {
	var t translator
	return token.ReplaceAllStringFunc(python, t.token), t.err
}

func (t *translator) refuse(token string) string {
	t.err = cmp.Or(t.err, fmt.Errorf("a pattern has Python's syntax, in which %s is an error or is not supported", token))
	return token
}

func (t *translator) token(token string) string {
	switch {
	case token[0] == '\\':
		return t.escape(token, false)
	case token[0] == '[':
		return "[" + classToken.ReplaceAllStringFunc(token[1:], func(inner string) string { return t.escape(inner, true) })
	case token[0] == '{':
		return "{0" + token[1:]
	case token == "(?P<":
		return "(?<"
	case token == "(?<=" || token == "(?<!":
		return token
	case strings.HasPrefix(token, "(?P="):
		return `\k<` + token[len("(?P="):len(token)-1] + ">"
	}
	return t.flags(token)
}

func (t *translator) flags(token string) string {
	letters, end := token[len("(?"):len(token)-1], token[len(token)-1:]
	if letters == "" || strings.Trim(letters, "aimsux") != "" || end != ")" && strings.Contains(letters, "a") {
		return t.refuse(token)
	}
	t.ascii = t.ascii || strings.Contains(letters, "a")
	if letters = strings.NewReplacer("a", "", "u", "").Replace(letters); letters == "" && end == ")" {
		return ""
	}
	return "(?" + letters + end
}

func (t *translator) escape(token string, inClass bool) string {
	const word = `[0-9A-Z_a-z]`
	switch escaped := strings.TrimPrefix(token, `\`); {
	case token == "[": // in a class it is a character, never a subtraction
		return `\[`
	case len(escaped) > 1 && escaped[0] == 'U':
		code, _ := strconv.ParseInt(escaped[1:], 16, 32)
		return regexp.QuoteMeta(string(rune(code)))
	case t.ascii && asciiClasses[escaped] != "" && inClass:
		return asciiClasses[escaped]
	case t.ascii && asciiClasses[escaped] != "":
		return "[" + asciiClasses[escaped] + "]"
	case t.ascii && escaped == "b" && !inClass:
		return `(?(?<=` + word + `)(?!` + word + `)|(?=` + word + `))`
	case t.ascii && escaped == "B" && !inClass:
		return `(?(?<=` + word + `)(?=` + word + `)|(?!` + word + `))`
	case escaped == "Z" && !inClass:
		return `\z`
	case strings.ContainsAny(escaped, "_<'") || escaped[0] > unicode.MaxASCII:
		return escaped
	case unicode.IsLetter(rune(escaped[0])) && !strings.Contains(sharedEscapes, escaped):
		return t.refuse(token)
	}
	return token
}
