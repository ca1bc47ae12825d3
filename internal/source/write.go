package source

import (
	"crypto/rand"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"anneal/internal/value"
)

// WriteYAML returns a known value as PyYAML would write it: in block style, in
// ASCII, with sorted keys, and with quotes on all that YAML 1.1 would not read as
// a string. It reveals secrets.
func WriteYAML(v value.Value) (string, error) {
	text, err := yaml.Dump(yamlNode(v), yaml.WithIndent(2), yaml.WithCompactSeqIndent(true),
		yaml.WithLineWidth(80), yaml.WithUnicode(false), yaml.WithQuotePreference(yaml.QuoteSingle))
	return strings.ReplaceAll(string(text), lastLine, ""), err
}

// WriteReadable returns a known value as a person would write it: with its keys in their order, and long texts as blocks.
func WriteReadable(v value.Value) (string, error) {
	text, err := yaml.Dump(readableNode(v), yaml.WithIndent(2), yaml.WithLineWidth(-1), yaml.WithUnicode(true))
	return string(text), err
}

func readableNode(v value.Value) *yaml.Node {
	node := &yaml.Node{Kind: yaml.MappingNode}
	switch text := v.Str(); {
	case v.Kind() == value.KindMap:
		for key, item := range v.All() {
			node.Content = append(node.Content, readableNode(value.String(key)), readableNode(item))
		}
	case v.Kind() == value.KindList:
		node.Kind = yaml.SequenceNode
		for _, item := range v.Items() {
			node.Content = append(node.Content, readableNode(item))
		}
	case strings.Contains(text, "\n"):
		node.Kind, node.Value, node.Style = yaml.ScalarNode, text, yaml.LiteralStyle // the emitter turns to quotes where it must
		if strings.TrimSpace(text[:1]) == "" {
			node.Style = yaml.DoubleQuotedStyle // readers disagree on blocks that start with a blank
		}
	default:
		return yamlNode(v)
	}
	return node
}

// lastLine follows a string's final line break while it is written. Without it
// the emitter leaves the closing quote unindented, which strict readers refuse.
var lastLine = rand.Text()

func yamlNode(v value.Value) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode}
	switch v.Kind() {
	case value.KindMap:
		node.Kind = yaml.MappingNode
		for _, key := range slices.Sorted(slices.Values(v.Keys())) {
			node.Content = append(node.Content, yamlNode(value.String(key)), yamlNode(v.Get(key)))
		}
	case value.KindList:
		node.Kind = yaml.SequenceNode
		for _, item := range v.Items() {
			node.Content = append(node.Content, yamlNode(item))
		}
	case value.KindString:
		if node.Value = v.Str(); needsQuotes(node.Value) {
			node.Style = yaml.SingleQuotedStyle // the emitter turns to double ones where it must
		}
		if strings.HasSuffix(node.Value, "\n") && !strings.HasPrefix(node.Value, "\ufeff") { // all after a leading mark is escaped
			node.Value += lastLine
		}
	case value.KindFloat:
		node.Value = yamlFloat(value.Text(v))
	default:
		node.Value = value.PythonJSON(v, false)
	}
	return node
}

// otherForms are the dates, and the merge and value keys, of YAML 1.1.
var otherForms = regexp.MustCompile(`^(<<|=|\d{4}-\d\d-\d\d|` +
	`\d{4}-\d\d?-\d\d?([Tt]|[ \t]+)\d\d?:\d\d:\d\d(\.\d*)?([ \t]*(Z|[-+]\d\d?(:\d\d)?))?|[-+]?0[bx]_+)$`)

func needsQuotes(text string) bool {
	return strings.Contains(text, "\n") || plainScalar(text).Kind() != value.KindString ||
		integerForm.MatchString(text) || floatForm.MatchString(text) || otherForms.MatchString(text)
}

var yamlSpelling = strings.NewReplacer("inf", ".inf", "nan", ".nan")

// yamlFloat respells a float of Python's, since one of YAML 1.1 needs a point.
func yamlFloat(text string) string {
	if !strings.Contains(text, ".") {
		text = strings.Replace(text, "e", ".0e", 1)
	}
	return yamlSpelling.Replace(text)
}
