// Package pattern matches regular expressions written in Python's syntax, within
// a time limit. No error repeats the text that is searched.
package pattern

import (
	"fmt"
	"time"

	"github.com/dlclark/regexp2/v2"
)

// TimeLimit stops a search that backtracks without end.
const TimeLimit = time.Second

var errTooSlow = fmt.Errorf("matching is over the limit of %s", TimeLimit)

// Pattern is a compiled expression. Many goroutines may use it.
type Pattern struct{ compiled *regexp2.Regexp }

// Compile reads an expression.
func Compile(expression string) (*Pattern, error) {
	translated, err := translate(expression)
	if err != nil {
		return nil, err
	}
	compiled, err := regexp2.Compile(translated, regexp2.OptionMaintainCaptureOrder())
	if err != nil {
		return nil, err
	}
	compiled.MatchTimeout = TimeLimit
	return &Pattern{compiled}, nil
}

// Match is one place where a pattern matches.
type Match struct {
	Start, End int       // in bytes
	Groups     []*string // the whole match first; nil for a group that took no part
}

// Find returns the first matches, up to a number.
func (p *Pattern) Find(text string, most int) ([]Match, error) {
	var matches []Match
	start := time.Now()
	found, err := p.compiled.FindStringMatch(text)
	for ; found != nil; found, err = p.compiled.FindNextMatch(found) {
		index, length := found.ByteRange()
		match := Match{Start: index, End: index + length}
		for _, group := range found.Groups() {
			var captured *string
			if len(group.Captures) > 0 {
				captured = new(group.String())
			}
			match.Groups = append(match.Groups, captured)
		}
		if matches = append(matches, match); len(matches) == most {
			break
		}
		if time.Since(start) > TimeLimit {
			return nil, errTooSlow
		}
	}
	if err != nil { // it quotes the text
		return nil, errTooSlow
	}
	return matches, nil
}

// Group returns the number of the group with a name or number, or -1.
func (p *Pattern) Group(name string) int { return p.compiled.GroupNumberFromName(name) }
