package inventory

import (
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"anneal/internal/source"
	"anneal/internal/value"
)

func writeYAML(tree value.Value) ([]byte, error) {
	node, err := yamlNode(tree)
	if err != nil {
		return nil, err
	}
	return yaml.Dump(node, yaml.WithIndent(2), yaml.WithLineWidth(-1), yaml.WithUnicode(true))
}

// yamlNode keeps the order of maps, which is the order of hosts.
func yamlNode(v value.Value) (*yaml.Node, error) {
	node := &yaml.Node{Kind: yaml.ScalarNode}
	switch v.Kind() {
	case value.KindString:
		node = yamlText(v.Str())
		// Only where it is needed: Ansible reads !unsafe "3.10" as a number.
		if isTemplate(v.Str()) {
			node.Tag = "!unsafe"
		}
	case value.KindList, value.KindMap:
		node.Kind = yaml.SequenceNode
		if v.Kind() == value.KindMap {
			node.Kind = yaml.MappingNode
		}
		keys := v.Keys()
		for i, item := range v.Items() {
			child, err := yamlNode(item)
			if err != nil {
				return nil, err
			}
			if node.Kind == yaml.MappingNode {
				node.Content = append(node.Content, yamlText(keys[i]))
				if item.IsNull() {
					child.Value = ""
				}
			}
			node.Content = append(node.Content, child)
		}
	default:
		text, err := source.WriteYAML(v)
		node.Value, _, _ = strings.Cut(text, "\n")
		return node, err
	}
	return node, nil
}

func yamlText(text string) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Value: text}
	if !isBare(text) {
		node.Style = yaml.DoubleQuotedStyle
	}
	return node
}

var (
	word     = regexp.MustCompile(`^[A-Za-z_/][\w./-]*$`)
	keywords = []string{"y", "n", "yes", "no", "on", "off", "true", "false", "null", "none"}
)

// isBare reports whether text with no quotes is still text, both to YAML 1.1 and to Python.
func isBare(text string) bool {
	address, _ := netip.ParseAddr(text)
	return address.Is4() || word.MatchString(text) && !slices.Contains(keywords, strings.ToLower(text))
}
