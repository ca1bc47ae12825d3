package hot

import (
	"fmt"
	"slices"

	"anneal/internal/source"
	"anneal/internal/value"
)

// function is one behaviour of a name, over a range of versions.
type function struct {
	name         string
	since, until version // until is the first version without it, if any
	compile      compileFunc
}

func (f function) isIn(v version) bool { return f.since <= v && (f.until == "" || v < f.until) }

type compileFunc func(*builder, callSite) expr

// functions holds what may be called outside conditions, and conditionFunctions
// what may be called inside. They are set in init because they refer to themselves.
var functions, conditionFunctions []function

func init() {
	const (
		replaceUsage = "{template: TEXT, params: {KEY: VALUE}}"
		repeatUsage  = "{for_each: {KEY: LIST}, template: VALUE}"
	)
	contains := withList("[VALUE, LIST]", 2, 2, contains)
	functions = []function{
		{"get_param", icehouse, "", asking((*document).getParam)},
		{"get_resource", icehouse, "", asking((*document).getResource)},
		{"get_attr", icehouse, "", asking((*document).getAttr)},
		{"get_file", icehouse, "", getFile},
		{"resource_facade", icehouse, "", facade("metadata", "update_policy", "deletion_policy")},
		{"list_join", icehouse, liberty, withList("[SEPARATOR, LIST]", 2, 2, joinStrings)},
		{"list_join", liberty, "", withList("[SEPARATOR, LIST, ...]", 2, many, joinLists)},
		{"str_replace", icehouse, liberty, withMap(replaceUsage, replacing{}.call)},
		{"str_replace", liberty, "", withMap(replaceUsage, replacing{json: true}.call)},
		{"str_replace_strict", ocata, "", withMap(replaceUsage, replacing{json: true, allUsed: true}.call)},
		{"str_replace_vstrict", pike, "", withMap(replaceUsage, replacing{json: true, allUsed: true, noneEmpty: true}.call)},
		{"str_split", liberty, "", withAny("[SEPARATOR, TEXT] or [SEPARATOR, TEXT, INDEX]", strSplit)},
		{"digest", kilo, "", withAny("[ALGORITHM, TEXT]", digest)},
		{"make_url", pike, "", withMap("{scheme: TEXT, host: TEXT, path: TEXT}", makeURL)},
		{"repeat", kilo, newton, withMap(repeatUsage, repeating{}.call)},
		{"repeat", newton, pike, withMap(repeatUsage, repeating{overMaps: true}.call)},
		{"repeat", pike, "", withMap(repeatUsage, repeating{overMaps: true, mayPair: true}.call)},
		{"map_merge", mitaka, "", withAny("[MAP, ...]", mapMerge)},
		{"map_replace", newton, "", withAny("[MAP, {keys: MAP, values: MAP}]", mapReplace)},
		{"filter", ocata, "", withList("[VALUES, LIST]", 2, 2, filter)},
		{"list_concat", pike, "", withAny("[LIST, ...]", listConcat)},
		{"list_concat_unique", pike, "", withAny("[LIST, ...]", listConcatUnique)},
		{"contains", pike, "", contains},
		{"if", newton, "", compileIf},
		{"yaql", newton, "", compileYAQL},

		{"Ref", icehouse, juno, asking((*document).ref)},
		{"Fn::Select", icehouse, liberty, withList("[INDEX, COLLECTION]", 2, 2, fnSelect)},
		{"Fn::Join", icehouse, juno, withList("[SEPARATOR, LIST]", 2, 2, joinStrings)},
		{"Fn::Split", icehouse, juno, withList("[SEPARATOR, TEXT]", 2, 2, fnSplit)},
		{"Fn::Replace", icehouse, juno, withList("[{KEY: VALUE}, TEXT]", 2, 2, fnReplace)},
		{"Fn::Base64", icehouse, juno, withAny("TEXT", fnBase64)},
		{"Fn::MemberListToMap", icehouse, juno, withList("[KEY FIELD, VALUE FIELD, LIST]", 3, 3, fnMemberListToMap)},
		{"Fn::ResourceFacade", icehouse, juno, facade("Metadata", "UpdatePolicy", "DeletionPolicy")},
		{"Fn::GetAZs", icehouse, juno, refused("pass the availability zones as a parameter")},
	}
	conditionFunctions = []function{
		{"get_param", newton, "", asking((*document).getParam)},
		{"equals", newton, "", withList("[VALUE, VALUE]", 2, 2, equals)},
		{"not", newton, "", compileNot},
		{"and", newton, "", connective(false)},
		{"or", newton, "", connective(true)},
		{"contains", pike, "", contains},
		{"yaql", pike, "", compileYAQL},
	}
}

// successors holds what replaces each function that was dropped.
var successors = map[string]string{
	"Ref": "use get_resource or get_param", "Fn::Select": "use a path in get_param or get_attr, or str_split",
	"Fn::Join": "use list_join", "Fn::Split": "use str_split", "Fn::Replace": "use str_replace",
	"Fn::Base64": "remove it: it never changed its argument", "Fn::ResourceFacade": "use resource_facade",
}

// find returns the behaviour of a name in a version. If that version has none,
// it returns the name's first behaviour, if there is one, and false.
func find(table []function, name string, v version) (first *function, ok bool) {
	for i := range table {
		switch f := &table[i]; {
		case f.name != name:
		case f.isIn(v):
			return f, true
		case first == nil:
			first = f
		}
	}
	return first, false
}

// call compiles a node if it is a call: a map whose only key names a function.
func (d *builder) call(node *source.Node) (expr, bool) {
	if len(node.Pairs) != 1 {
		return nil, false
	}
	site := callSite{node.Pairs[0].Key, node.Pairs[0].KeyPos, node.Pairs[0].Value}
	f, ok := find(functions, site.name, d.version)
	if d.inCondition {
		switch special, allowed := find(conditionFunctions, site.name, d.version); {
		case allowed:
			return special.compile(d, site), true
		case ok:
			return site.broken(mistakef("a condition depends on parameters only, through get_param", "not allowed in a condition")), true
		}
	}
	switch {
	case ok:
		return f.compile(d, site), true
	case f == nil:
		d.warnOfMisspelling(site)
	case f.since > d.version:
		d.report(source.Warnf(site.pos, "%s is plain data in version %s, not a function", site.name, d.version).WithHint(needs(f.since)))
	default:
		return site.broken(mistakef(successors[site.name], "removed in version %s", f.until)), true
	}
	return nil, false
}

// warnOfMisspelling points out data such as {get_parm: x}. Short names are left
// alone: "filters" is more likely data than a slip.
func (d *builder) warnOfMisspelling(site callSite) {
	if !slices.Contains([]string{"get", "str", "lis", "map"}, site.name[:min(3, len(site.name))]) {
		return
	}
	names := make([]string, len(functions))
	for i, f := range functions {
		names[i] = f.name
	}
	if hint := source.Guess(site.name, names); hint != "" {
		d.report(source.Warnf(site.pos, "%s is plain data, not a function", site.name).WithHint(hint))
	}
}

// refused compiles a function that Heat has and anneal lacks. It is an error in
// any branch, since which one is taken may only be known after changes are made.
func refused(hint string) compileFunc {
	return func(d *builder, site callSite) expr {
		d.report(site.diagnose(mistakef(hint, "this function is not supported")))
		return unknown
	}
}

type pureFunc = func(args value.Value) (value.Value, error)

// withAny compiles a function whose arguments may come from another call.
func withAny(usage string, apply pureFunc) compileFunc {
	return func(d *builder, site callSite) expr {
		hint := fmt.Sprintf("write %s: %s", site.name, usage)
		return call{site, d.expr(site.args), func(args value.Value) (value.Value, error) {
			v, err := apply(args)
			return v, orHint(err, hint)
		}}
	}
}

// withMap compiles a function that takes named arguments.
func withMap(usage string, apply pureFunc) compileFunc {
	return withAny(usage, func(args value.Value) (value.Value, error) {
		if err := want(args, "its argument", value.KindMap); err != nil {
			return value.Null, err
		}
		return apply(args)
	})
}

// withList compiles a function that takes from least to most arguments.
func withList(usage string, least, most int, apply pureFunc) compileFunc {
	return withAny(usage, func(args value.Value) (value.Value, error) {
		if err := wantArguments(args, least, most); err != nil {
			return value.Null, err
		}
		return apply(args)
	})
}
