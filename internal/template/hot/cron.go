package hot

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// cronField is the range of one field, and the words that it also takes.
type cronField struct {
	low, high int
	words     string
}

// cronFields ends with seconds, which may be left out.
var cronFields = []cronField{
	{0, 59, ""}, {0, 23, ""}, {1, 31, "l"},
	{1, 12, "jan feb mar apr may jun jul aug sep oct nov dec"},
	{0, 7, "sun mon tue wed thu fri sat"},
	{0, 59, ""},
}

var cronTerm = regexp.MustCompile(`^(?:\*|(\w+)(?:-(\w+))?)(?:/0*[1-9]\d*|#[1-5])?$`)

func isCron(s string) bool {
	s = strings.ToLower(s)
	if slices.Contains(strings.Fields("@yearly @annually @monthly @weekly @daily @midnight @hourly"), s) {
		return true
	}
	fields := strings.Fields(s)
	if len(fields) != 5 && len(fields) != 6 {
		return false
	}
	for i, field := range fields {
		for term := range strings.SplitSeq(field, ",") {
			if ends := cronTerm.FindStringSubmatch(term); ends == nil || !cronFields[i].spans(ends[1], ends[2]) {
				return false
			}
		}
	}
	return true
}

// spans reports whether the ends, of which either may be "", are in order and in range.
func (f cronField) spans(first, last string) bool {
	const sunday = 7 // as well as 0
	from, to := f.number(first, f.low), f.number(last, f.high)
	if f.high == sunday && to == 0 {
		to = sunday
	}
	return f.low <= from && from <= to && to <= f.high
}

// number returns -1 for a word that the field does not take.
func (f cronField) number(text string, ifEmpty int) int {
	if n, err := strconv.Atoi(text); err == nil {
		return n
	}
	switch i := slices.Index(strings.Fields(f.words), text); {
	case text == "":
		return ifEmpty
	case text == "l" && i >= 0:
		return f.high
	case i >= 0:
		return f.low + i
	}
	return -1
}
