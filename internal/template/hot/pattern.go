package hot

import (
	"fmt"
	"regexp"
	"strings"
	"time"
	"unicode"

	"github.com/dlclark/regexp2/v2"

	"anneal/internal/value"
)

// patternTimeLimit stops a pattern that backtracks without end.
const patternTimeLimit = time.Second

// patternTest is Heat's: the first match from the start must reach the end. So
// "a|ab" refuses "ab", where an anchored pattern would take it.
func patternTest(args value.Value, _ string) (test, error) {
	if err := want(args, "its argument", value.KindString); err != nil {
		return nil, err
	}
	pattern, err := regexp2.Compile(fromPython(args.Str()), regexp2.OptionMaintainCaptureOrder())
	if err != nil {
		return nil, err
	}
	pattern.MatchTimeout = patternTimeLimit
	return func(v value.Value) error {
		text := []rune(v.Str())
		match, err := pattern.FindRunesMatch(text)
		switch {
		case err != nil: // it quotes the value
			return mistakef("simplify the pattern", "matching the pattern %s is over the limit of %s", args.Str(), patternTimeLimit)
		case match == nil || match.RuneIndex != 0 || match.RuneLength != len(text):
			return fmt.Errorf("%s does not match the pattern %s", v, args.Str())
		}
		return nil
	}, nil
}

// pythonToken matches each piece of a pattern that .NET's syntax, which regexp2
// reads, may spell another way: an escape, a class, a named group or reference,
// and a count with no minimum.
var (
	pythonToken = regexp.MustCompile(`(?s)\\.|\[\^?\]?(?:\\.|[^\\\]])*\]|\(\?P<|\(\?P=\w+\)|\{,\d*\}`)
	classToken  = regexp.MustCompile(`(?s)\\.|\[`)
)

func fromPython(pattern string) string {
	return pythonToken.ReplaceAllStringFunc(pattern, func(token string) string {
		switch {
		case token[0] == '\\':
			return fromPythonEscape(token)
		case token[0] == '[':
			return "[" + classToken.ReplaceAllStringFunc(token[1:], fromPythonEscape)
		case token[0] == '{':
			return "{0" + token[1:]
		case token == "(?P<":
			return "(?<"
		}
		return `\k<` + strings.TrimSuffix(strings.TrimPrefix(token, "(?P="), ")") + ">"
	})
}

func fromPythonEscape(token string) string {
	switch escaped := strings.TrimPrefix(token, `\`); {
	case token == "[": // in a class it is a character, never a subtraction
		return `\[`
	case escaped == "Z":
		return `\z`
	case strings.ContainsAny(escaped, "_<'") || escaped[0] > unicode.MaxASCII:
		return escaped
	}
	return token
}
