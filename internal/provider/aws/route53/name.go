package route53

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"anneal/internal/resource"
	"anneal/internal/value"
)

var (
	escape     = regexp.MustCompile(`\\[0-3][0-7][0-7]`)
	plainLabel = regexp.MustCompile(`^[a-z0-9_*-]$`)
)

// canonical returns the one spelling of a DNS name: in lower case, with a final dot, and
// with octal escapes only where Route 53 needs them. Its own listings write * as \052.
func canonical(name string) string {
	var spelt strings.Builder
	for label := range strings.SplitSeq(strings.TrimSuffix(name, "."), ".") {
		for _, c := range []byte(escape.ReplaceAllStringFunc(label, unescape)) {
			if 'A' <= c && c <= 'Z' {
				c += 'a' - 'A'
			}
			if plainLabel.Match([]byte{c}) {
				spelt.WriteByte(c)
			} else {
				fmt.Fprintf(&spelt, `\%03o`, c)
			}
		}
		spelt.WriteByte('.')
	}
	return spelt.String()
}

func unescape(code string) string {
	c, _ := strconv.ParseUint(code[1:], 8, 8) // the pattern admits nothing else
	return string([]byte{byte(c)})
}

// canonicalValue is canonical for a name that may be absent, unknown or secret.
func canonicalValue(name value.Value) value.Value {
	if name.Str() == "" {
		return name
	}
	return value.String(canonical(name.Str())).SecretIf(name.IsSecret())
}

// unlessRespelt is an Effect: the same name, written another way, replaces nothing.
func unlessRespelt(p resource.Property, before, after value.Value) resource.Effect {
	if (p.Name == "Name" || p.Name == "HostedZoneName") && value.Equal(canonicalValue(before.Get(p.Name)), canonicalValue(after.Get(p.Name))) {
		return resource.Update
	}
	return p.OnChange
}

// bareID returns a zone's id as Ref gives it.
func bareID(id string) string { return strings.TrimPrefix(id, "/hostedzone/") }
