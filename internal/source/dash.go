package source

import (
	"bytes"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v4"
)

// A lone dash before a comma or a bracket, as in !Join [-, [a, b]], is text in
// YAML 1.1 and an error to our parser, which follows 1.2. So the parser is shown
// a noncharacter in its place: Unicode keeps those for such uses.
const dashStandIn = "\ufdd0"

var loneDash = regexp.MustCompile(`([\s,\[])-([,\]}])`)

// readLoneDashes is readYAML for text that may have such dashes.
func readLoneDashes(text []byte) ([]*yaml.Node, error) {
	roots, err := readYAML(text)
	if err == nil || bytes.Contains(text, []byte(dashStandIn)) {
		return roots, err
	}
	for range 2 { // neighbours share a comma
		text = loneDash.ReplaceAll(text, []byte("${1}"+dashStandIn+"${2}"))
	}
	roots, err = readYAML(text)
	restoreDashes(roots)
	return roots, err
}

func restoreDashes(nodes []*yaml.Node) {
	for _, node := range nodes {
		node.Value = strings.ReplaceAll(node.Value, dashStandIn, "-")
		restoreDashes(node.Content)
	}
}
