package value

import (
	"regexp"
	"strconv"
	"strings"
)

const digits = `\d+(_\d+)*`

var (
	integerText = regexp.MustCompile(`^[-+]?` + digits + `$`)
	floatText   = regexp.MustCompile(`(?i)^[-+]?(inf|infinity|(` + digits + `(\.(` + digits + `)?)?|\.` + digits + `)(e[-+]?` + digits + `)?)$|^[-+]?nan$`)
)

// ParseNumber reads text as Python's int does, or failing that as its float does.
func ParseNumber(text string) (Value, bool) {
	text = strings.TrimSpace(text)
	bare := strings.ReplaceAll(text, "_", "")
	if integerText.MatchString(text) {
		n, err := strconv.ParseInt(bare, 10, 64)
		return Int(n), err == nil
	}
	if strings.EqualFold(strings.TrimLeft(bare, "+-"), "nan") {
		bare = "nan"
	}
	f, _ := strconv.ParseFloat(bare, 64) // out of range gives an infinity, as in Python
	return Float(f), floatText.MatchString(text)
}
