package cfn

import (
	"time"

	"github.com/dlclark/regexp2/v2"
)

// patternTimeLimit stops a match that backtracks without end.
const patternTimeLimit = time.Second

// compilePattern returns an expression that matches the whole of a text.
func compilePattern(java string) (*regexp2.Regexp, error) {
	compiled, err := regexp2.Compile(`\A(?:`+java+`)\z`, regexp2.RE2)
	if err != nil {
		return nil, err
	}
	compiled.MatchTimeout = patternTimeLimit
	return compiled, nil
}
