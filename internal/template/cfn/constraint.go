package cfn

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"anneal/internal/source"
	"anneal/internal/value"
)

// constraint checks a parameter's value, or each item of a list.
type constraint func(text value.Value) error

func (c *compiler) constraints(node *source.Node, t parameterType) []constraint {
	all := []constraint{
		c.allowedValues(node.Get("AllowedValues"), t),
		c.allowedPattern(node),
		c.bound(node, "MinLength", -1, length, "%s is shorter than the MinLength of %s"),
		c.bound(node, "MaxLength", +1, length, "%s is longer than the MaxLength of %s"),
		c.bound(node, "MinValue", -1, number, "%s is less than the MinValue of %s"),
		c.bound(node, "MaxValue", +1, number, "%s is more than the MaxValue of %s"),
	}
	for _, key := range []string{"MinValue", "MaxValue"} {
		if node.Get(key) != nil && t.item != "Number" {
			c.fail(node.Locate(key), "make the Type Number, or remove it", "%s applies only to numbers", key)
			return nil
		}
	}
	return slices.DeleteFunc(all, func(check constraint) bool { return check == nil })
}

func length(text string) float64 { return float64(utf8.RuneCountInString(text)) }

func number(text string) float64 {
	f, _ := strconv.ParseFloat(text, 64) // numberForm has passed it, and out of range gives an infinity
	return f
}

// bound refuses the values whose measure lies on one side of a limit.
func (c *compiler) bound(node *source.Node, key string, side int, measure func(string) float64, failure string) constraint {
	limit, ok := c.text(node, key)
	if !ok {
		return nil
	}
	if !numberForm.MatchString(limit) {
		c.fail(node.Get(key).Pos, "", "%s must be a number, not %q", key, limit)
		return nil
	}
	return func(v value.Value) error {
		if cmp.Compare(measure(v.Str()), number(limit)) == side {
			return fmt.Errorf(failure, v, limit)
		}
		return nil
	}
}

func (c *compiler) allowedValues(node *source.Node, t parameterType) constraint {
	var allowed []string
	for _, item := range c.items(node, "AllowedValues") {
		if c.expect(item, value.KindString, "each of AllowedValues") {
			allowed = append(allowed, item.Scalar.Str())
		}
	}
	if allowed == nil {
		return nil
	}
	return func(v value.Value) error {
		if slices.ContainsFunc(allowed, func(a string) bool {
			return a == v.Str() || t.item == "Number" && numberForm.MatchString(a) && number(a) == number(v.Str())
		}) {
			return nil
		}
		return mistakef(suggestValue(v, allowed), "%s is not one of its AllowedValues", v)
	}
}

func suggestValue(v value.Value, allowed []string) string {
	all := "choose from: " + strings.Join(allowed, ", ")
	switch {
	case v.IsSecret():
		return ""
	case isTruthWord(v.Str()) && slices.Contains(allowed, "true"), (isTrue(v) || isFalse(v)) && slices.ContainsFunc(allowed, isTruthWord):
		return all + "; YAML reads yes, no, on and off as true and false unless they are in quotes"
	}
	return cmp.Or(suggestComposing(v, all), source.Suggest(v.Str(), allowed), all)
}

// suggestComposing explains a difference that does not show on a screen.
func suggestComposing(v value.Value, wanted string) string {
	if v.IsSecret() || norm.NFC.IsNormalString(v.Str()) == norm.NFC.IsNormalString(wanted) {
		return ""
	}
	return "the value or the constraint has an accent as a character of its own (Unicode NFD); retype that letter"
}

func isTruthWord(text string) bool {
	return slices.Contains([]string{"yes", "no", "on", "off"}, strings.ToLower(text))
}

func (c *compiler) allowedPattern(node *source.Node) constraint {
	written, ok := c.text(node, "AllowedPattern")
	if !ok {
		return nil
	}
	pattern, err := compilePattern(written)
	if err != nil {
		c.fail(node.Get("AllowedPattern").Pos, "it has Java's syntax", "AllowedPattern is not valid: %v", err)
		return nil
	}
	return func(v value.Value) error {
		switch matches, err := pattern.MatchString(v.Str()); {
		case err != nil: // it quotes the value
			return mistakef("simplify the pattern", "matching its AllowedPattern is over the limit of %s", patternTimeLimit)
		case !matches:
			return mistakef(suggestComposing(v, written), "%s does not match the pattern %s", v, written)
		}
		return nil
	}
}
