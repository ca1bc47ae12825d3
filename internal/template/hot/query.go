package hot

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"anneal/internal/template"
	"anneal/internal/value"
)

// asking compiles a function that looks something up in the stack.
func asking(ask func(*document, template.Scope, value.Value) (value.Value, error)) compileFunc {
	return func(d *builder, site callSite) expr {
		doc := d.document
		return query{site, d.expr(site.args), func(scope template.Scope, args value.Value) (value.Value, error) {
			return ask(doc, scope, args)
		}}
	}
}

// check fails unless name is a string among the names.
func (n names) check(what string, name value.Value) error {
	if err := want(name, "the name of the "+what, value.KindString); err != nil || n[name.Str()] {
		return err
	}
	const searchable = 500 // with more, many mistakes would take too long to explain
	if len(n) > searchable {
		return undeclared(what, name, nil)
	}
	return undeclared(what, name, slices.Collect(maps.Keys(n)))
}

var pseudoParameters = map[string]func(template.Stack) value.Value{
	"OS::stack_id":   func(s template.Stack) value.Value { return s.ID },
	"OS::stack_name": func(s template.Stack) value.Value { return s.Name },
	"OS::project_id": func(s template.Stack) value.Value { return s.Project },
}

func (d *document) getParam(scope template.Scope, args value.Value) (value.Value, error) {
	name, path := args, []value.Value(nil)
	if args.Kind() == value.KindList && args.Len() > 0 {
		name, path = args.Index(0), args.Items()[1:]
	}
	switch pseudo, isPseudo := pseudoParameters[name.Str()]; {
	case name.IsUnknown():
		return value.Unknown(), nil
	case d.parameterNames[name.Str()] && name.Kind() == value.KindString:
		return follow(scope.Parameter(name.Str()), path), nil
	case isPseudo:
		return follow(pseudo(scope.Stack()), path), nil
	case d.resourceNames[name.Str()]:
		return value.Null, mistakef("use get_resource", "%s is a resource, not a parameter", name)
	case strings.HasPrefix(name.Str(), "OS::"):
		return value.Null, undeclared("parameter", name, slices.Collect(maps.Keys(pseudoParameters)))
	default:
		return value.Null, d.parameterNames.check("parameter", name)
	}
}

// follow leads into a parameter, and gives "" where the path leads nowhere.
func follow(v value.Value, path []value.Value) value.Value {
	for _, step := range path {
		if v.IsUnknown() || step.IsUnknown() {
			return unknownFrom(v)
		}
		next, ok := child(v, step)
		if !ok {
			return value.String("").SecretIf(v.IsSecret())
		}
		v = next
	}
	return v
}

func child(v, step value.Value) (value.Value, bool) {
	if v.Kind() == value.KindMap {
		return v.Get(step.Str()), step.Kind() == value.KindString && v.Has(step.Str())
	}
	i, ok := toInt(step)
	if !ok || step.Kind() == value.KindFloat {
		return value.Null, false
	}
	if v.Kind() != value.KindString {
		return itemAt(v, i)
	}
	letters := []rune(v.Str())
	if i < 0 {
		i += len(letters)
	}
	if i < 0 || i >= len(letters) {
		return value.Null, false
	}
	return value.String(string(letters[i])).SecretIf(v.IsSecret()), true
}

func (d *document) checkResource(name value.Value) error {
	if d.parameterNames[name.Str()] && !d.resourceNames[name.Str()] {
		return mistakef("use get_param", "%s is a parameter, not a resource", name)
	}
	return d.resourceNames.check("resource", name)
}

func (d *document) getResource(scope template.Scope, name value.Value) (value.Value, error) {
	if err := d.checkResource(name); err != nil {
		return value.Null, err
	}
	return scope.Reference(name.Str())
}

// ref is get_resource for the name of a resource, and otherwise get_param.
func (d *document) ref(scope template.Scope, name value.Value) (value.Value, error) {
	switch {
	case name.Kind() != value.KindString:
		return value.Null, want(name, "its argument", value.KindString)
	case d.resourceNames[name.Str()]:
		return scope.Reference(name.Str())
	case d.parameterNames[name.Str()] || pseudoParameters[name.Str()] != nil:
		return d.getParam(scope, name)
	}
	known := slices.AppendSeq(slices.Collect(maps.Keys(d.resourceNames)), maps.Keys(d.parameterNames))
	return value.Null, undeclared("resource or parameter", name, known)
}

func (d *document) getAttr(scope template.Scope, args value.Value) (value.Value, error) {
	least := 2
	if d.version >= liberty {
		least = 1
	}
	if err := wantArguments(args, least, many); err != nil {
		return value.Null, orHint(err, "write get_attr: [RESOURCE, ATTRIBUTE, ...]")
	}
	name, path := args.Index(0), args.Items()[1:]
	if name.IsUnknown() {
		return value.Unknown(), nil
	}
	if least == 1 && len(path) > 0 && path[0].IsNull() {
		path = nil
	}
	if err := cmp.Or(
		d.checkResource(name),
		wantEach(value.List(path[:min(1, len(path))]...), "the attribute", value.KindString),
		wantEach(value.List(path...), "each step of the path", scalars...),
	); err != nil {
		return value.Null, err
	}
	switch {
	case len(path) > 0 && path[0].IsUnknown():
		_, err := scope.Reference(name.Str()) // the dependency is certain
		return value.Unknown(), err
	case d.version < juno:
		// The resource is not shown the path, so a group does not hand it to its members.
		attribute, err := scope.Attribute(name.Str(), path[:1])
		return attribute.Select(path[1:]...), err
	}
	return scope.Attribute(name.Str(), path)
}

// facade compiles resource_facade, given its names for the three things it tells.
func facade(metadata, updatePolicy, deletionPolicy string) compileFunc {
	return asking(func(_ *document, scope template.Scope, name value.Value) (value.Value, error) {
		if err := (names{metadata: true, updatePolicy: true, deletionPolicy: true}).check("facade attribute", name); err != nil {
			return value.Null, err
		}
		outer, nested := scope.Facade()
		switch {
		case !nested:
			return value.Null, errors.New("this template is not nested in another")
		case name.Str() == metadata:
			return orEmptyMap(outer.Metadata), nil
		case name.Str() == updatePolicy:
			return orEmptyMap(outer.UpdatePolicy), nil
		}
		return value.String(string(outer.OnDelete)), nil
	})
}

func orEmptyMap(v value.Value) value.Value {
	if v.IsNull() {
		return value.Map()
	}
	return v
}
