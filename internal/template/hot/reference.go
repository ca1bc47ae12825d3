package hot

import "slices"

// Versions returns each date that heat_template_version may be, with the name that stands for it, or "".
func Versions() map[string]string {
	names := map[string]string{}
	for spelling, v := range versions {
		if spelling != string(v) {
			names[string(v)] = spelling
		} else if names[spelling] == "" {
			names[spelling] = ""
		}
	}
	return names
}

// Functions says what each function of a version gives, with or without those for conditions. It is nil for an unknown version.
func Functions(spelling string, withConditions bool) map[string]string {
	v, known := versions[spelling]
	if !known {
		return nil
	}
	all, docs := functions, map[string]string{}
	if withConditions {
		all = slices.Concat(functions, conditionFunctions)
	}
	for _, f := range all {
		if doc := functionDocs[f.name]; doc != "" && f.isIn(v) {
			docs[f.name] = doc
		}
	}
	return docs
}

// functionDocs lacks the functions that are refused.
var functionDocs = map[string]string{
	"get_param":           "A parameter's value, or a part of it.",
	"get_resource":        "What stands for a resource, usually its id.",
	"get_attr":            "An attribute of a resource, or a part of it.",
	"get_file":            "The text of a file that came with the template.",
	"resource_facade":     "The metadata or a policy of the resource that nests this stack.",
	"list_join":           "The items of lists as one text.",
	"str_replace":         "A text with its keys replaced.",
	"str_replace_strict":  "As str_replace, but every key must be used.",
	"str_replace_vstrict": "As str_replace_strict, but no value may be empty.",
	"str_split":           "The parts of a text, or one of them.",
	"digest":              "A text's hash, in hexadecimal.",
	"make_url":            "A URL, from its parts.",
	"repeat":              "A list with a copy of a value for each item.",
	"map_merge":           "Maps laid over each other.",
	"map_replace":         "A map with some keys or values swapped for others.",
	"filter":              "A list without certain values.",
	"list_concat":         "Lists joined end to end.",
	"list_concat_unique":  "As list_concat, with each item once.",
	"contains":            "Whether a list has a value.",
	"if":                  "One of two values, by a condition.",
	"yaql":                "The result of a YAQL query.",
	"equals":              "Whether two values are the same.",
	"not":                 "The opposite of a condition.",
	"and":                 "Whether all conditions hold.",
	"or":                  "Whether any condition holds.",
	"Ref":                 "An older get_param or get_resource.",
	"Fn::Select":          "One item of a list or a map.",
	"Fn::Join":            "An older list_join.",
	"Fn::Split":           "An older str_split.",
	"Fn::Replace":         "An older str_replace.",
	"Fn::Base64":          "Its argument, unchanged.",
	"Fn::MemberListToMap": "A map, from a list of numbered keys and values.",
	"Fn::ResourceFacade":  "An older resource_facade.",
}
