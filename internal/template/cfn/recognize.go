package cfn

import (
	"regexp"
	"slices"

	"anneal/internal/source"
)

const versionKey = "AWSTemplateFormatVersion"

// What gives a language away in a file that does not parse.
var (
	heatSigns = regexp.MustCompile(`(heat_template_version|HeatTemplateFormatVersion)["']?\s*:`)
	ownSigns  = regexp.MustCompile(`(?m)` + versionKey + `|(^|")(Resources|Transform)"?\s*:`)
)

// Recognize reports whether the file that a user named is meant as a
// CloudFormation template, whatever its mistakes.
func Recognize(files *source.Files, root string) bool {
	c := &compiler{library: &library{files: files}}
	path, data, ok := c.readTyped(root, "the template")
	if !ok {
		return false
	}
	if heat, own := heatSigns.Match(data), ownSigns.Match(data); heat && !own {
		return false // spares a large Heat template a second parse
	}
	hasShortTag := false
	top, _ := source.ParseText(path, data, func(tag string) string {
		hasShortTag = hasShortTag || functions[longForm(tag)].compile != nil
		return longForm(tag)
	})
	if top == nil {
		return ownSigns.Match(data) && !heatSigns.Match(data)
	}
	return !isHeat(top) && (hasShortTag || hasAny(top, versionKey, "Resources", "Transform"))
}

func isHeat(top *source.Node) bool {
	return hasAny(top, "heat_template_version", "HeatTemplateFormatVersion")
}

func hasAny(node *source.Node, keys ...string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { return node.Get(key) != nil })
}

// longForm returns the key that a short tag stands for.
func longForm(tag string) string {
	if tag == "Ref" || tag == "Condition" {
		return tag
	}
	return "Fn::" + tag
}
