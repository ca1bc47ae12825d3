//go:build differential

package expressions

import "regexp"

// difference is one that anneal has on purpose. Its patterns are for the sample's
// text and for the two answers as they print.
type difference struct{ name, text, heat, anneal string }

// Each has its row in docs/differences.md.
var differences = []difference{
	// Heat gives a value by accident.
	{"a step of a path is a list or a map", `get_attr`, `^null$`, `each step of the path must be`},
	{"an operand that cannot change the result is no condition", `\b(and|or): `, `^[^f]|^false`, `a condition must be a boolean or a string`},
	{"yaql makes text of a query", `yaql`, `^[^f]|^false`, `cannot be turned into text`},
	{"yaql makes text of a query", `yaql`, `object .*at 0x`, `^fails`},
	{"yaql sorts what it then drops", `orderBy`, `^[^f]|^false`, `cannot be compared with`},
	{"yaql takes a map or a string for a pair", `dict\(`, `^[^f]|^false`, `dict needs lists`},
	{"a time zone in the wrong case", `timezone.*europe/paris`, `europe/paris`, `is not a time zone`},
	{"a prefix length with a leading zero", `::.*/08`, `/08"$`, `is not .*a network`},

	// Heat fails on what has one clear meaning.
	{"permutations is computed", `permutations: \{`, `should be boolean`, `^\[`},
	{"an hour has one digit", `T1:00`, `Unable to parse date`, `T1:00[^"]*"$`},
	{"two groups of a pattern share a name", `\(\?P<n>.*\(\?P<n>`, `RemoteError`, `^"`},
	{"yaql compares the groups of groupBy", `groupBy`, `unhashable type`, `^[^f]|^false`},
	{"merged values are spelt differently", `type: (json|comma_delimited_list).*;strategies p#: (deep_)?merge`, `HTTPBadRequest|AttributeError`, `^[\[{]`},
}

func (s *sample) shows(d difference) bool {
	matches := func(pattern, text string) bool { return regexp.MustCompile(pattern).MatchString(text) }
	return matches(d.text, s.text) && matches(d.heat, s.heat.String()) && matches(d.anneal, s.anneal.String())
}
