package source

import (
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"

	"anneal/internal/value"
)

// The numbers of YAML 1.1 as PyYAML reads them: 010 is octal, 22:22 is base 60,
// and a float needs a point, and a sign on its exponent.
var (
	integerForm = regexp.MustCompile(`^[-+]?(0b_*[01][01_]*|0x_*[\da-fA-F][\da-fA-F_]*|0[0-7_]*|[1-9][\d_]*(:[0-5]?\d)*)$`)
	floatForm   = regexp.MustCompile(`^(([-+]?\d[\d_]*\.[\d_]*|\.\d[\d_]*)([eE][-+]\d+)?|[-+]?\d[\d_]*(:[0-5]?\d)+\.[\d_]*)$`)
)

// longestNumber is Python's own bound on the digits of an integer.
const longestNumber = 4300

// plainScalar returns what unquoted text means.
func plainScalar(text string) value.Value {
	switch text {
	case "", "~", "null", "Null", "NULL":
		return value.Null
	case "yes", "Yes", "YES", "true", "True", "TRUE", "on", "On", "ON":
		return value.Bool(true)
	case "no", "No", "NO", "false", "False", "FALSE", "off", "Off", "OFF":
		return value.Bool(false)
	case ".inf", ".Inf", ".INF", "+.inf", "+.Inf", "+.INF":
		return value.Float(math.Inf(1))
	case "-.inf", "-.Inf", "-.INF":
		return value.Float(math.Inf(-1))
	case ".nan", ".NaN", ".NAN":
		return value.Float(math.NaN())
	}
	switch {
	case len(text) > longestNumber:
		return value.String(text)
	case integerForm.MatchString(text):
		return integer(text)
	case floatForm.MatchString(text):
		return float(text)
	default:
		return value.String(text)
	}
}

// sexagesimal splits a number into its sign and its base 60 digits.
func sexagesimal(text string) (sign int64, digits []string) {
	sign = 1
	if text[0] == '-' {
		sign = -1
	}
	return sign, strings.Split(strings.ReplaceAll(strings.TrimLeft(text, "+-"), "_", ""), ":")
}

func integer(text string) value.Value {
	sign, digits := sexagesimal(text)
	n, _ := new(big.Int).SetString(digits[0], 0) // integerForm admits only what Go reads alike
	for _, digit := range digits[1:] {
		d, _ := strconv.ParseInt(digit, 10, 64)
		n.Mul(n, big.NewInt(60)).Add(n, big.NewInt(d))
	}
	if n.Mul(n, big.NewInt(sign)); !n.IsInt64() {
		return value.String(n.String()) // it prints as in Python, where a float would lose digits
	}
	return value.Int(n.Int64())
}

func float(text string) value.Value {
	sign, digits := sexagesimal(text)
	sum := 0.0
	for _, digit := range digits {
		d, _ := strconv.ParseFloat(digit, 64) // out of range gives an infinity, as in Python
		sum = sum*60 + d
	}
	return value.Float(float64(sign) * sum)
}

var decimalForm = regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$`)

// taggedScalar returns what text means under an explicit tag, if it can bear it.
func taggedScalar(tag, text string) (value.Value, bool) {
	plain := plainScalar(text)
	switch tag {
	case "!!str", "!!timestamp":
		return value.String(text), true
	case "!!null":
		return value.Null, true
	case "!!bool":
		return plain, plain.Kind() == value.KindBool
	case "!!int":
		return plain, plain.Kind() == value.KindInt
	case "!!float":
		if decimalForm.MatchString(text) {
			return float(text), true
		}
		return plain, plain.Kind() == value.KindFloat
	default:
		return value.Null, false
	}
}

// spelling returns a number or a boolean as text.
func spelling(v value.Value, written string) value.Value {
	switch {
	case v.IsNumber():
		return value.String(written)
	case v.Kind() == value.KindBool:
		return value.String(strconv.FormatBool(v.Bool()))
	default:
		return v
	}
}
