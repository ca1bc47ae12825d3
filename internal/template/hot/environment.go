package hot

import (
	"slices"

	"anneal/internal/source"
	"anneal/internal/template"
	"anneal/internal/value"
)

// environment is a stack's environment files, merged in order.
type environment struct {
	parameters, defaults settings
	strategies           map[string]string // by parameter, as first settled
	registry             registry
	hooks                hooks
}

// settings holds values for parameters. None is null.
type settings map[string]setting

type setting struct {
	value       value.Value
	pos, keyPos source.Pos
	earlier     *setting // what it merges with
}

var environmentSections = []string{
	"parameters", "parameter_defaults", "resource_registry", "parameter_merge_strategies", "encrypted_param_names", "event_sinks",
}

// readEnvironments reads the files in order.
func (c *compiler) readEnvironments(paths []string) *environment {
	env := &environment{parameters: settings{}, defaults: settings{}, strategies: map[string]string{}}
	for _, typed := range paths {
		path, ok := c.locateTyped(typed, "an environment")
		if !ok {
			continue
		}
		root, problems := c.parse(path, source.Pos{}, source.Parse)
		c.report(problems...)
		if !c.expect(root, value.KindMap, "an environment") {
			continue
		}
		if root.Get(versionKey) != nil {
			c.report(source.Errorf(root.Pos, "this is a template, not an environment").WithHint("a template goes after -t"))
			continue
		}
		c.checkKeys(root, "the environment", environmentSections...)
		if len(c.items(root.Get("event_sinks"), "event_sinks")) > 0 {
			c.report(source.Errorf(root.Locate("event_sinks"), "event_sinks is not supported").WithHint("read the stack's history with anneal events"))
		}
		c.items(root.Get("encrypted_param_names"), "encrypted_param_names") // the whole definition is stored sealed

		m := merger{c, env, c.readStrategies(root.Get("parameter_merge_strategies"))}
		m.merge(env.parameters, c.pairs(root.Get("parameters"), "parameters"))
		m.merge(env.defaults, c.pairs(root.Get("parameter_defaults"), "parameter_defaults"))
		c.readRegistry(env, root.Get("resource_registry"))
	}
	for _, entry := range env.registry.entries {
		if entry.file {
			c.read(entry.target, entry.pos) // used or not, as Heat's client does
		}
	}
	return env
}

// givenParameters returns what the user supplies for the top template.
func (c *compiler) givenParameters(definition *template.Definition, declared *source.Node) settings {
	given := c.environment.parameters
	for name, text := range definition.Values {
		v, _ := value.ParseJSON(text) // the definition is JSON as a whole
		if given[name] = (setting{value: v}); v.IsNull() {
			delete(given, name)
		}
	}
	for name, text := range definition.Parameters {
		given[name] = setting{value: value.String(text)}
	}
	known := keysOf(declared)
	for name, s := range given {
		if !slices.Contains(known, name) {
			d := template.Diagnose(s.keyPos, undeclared("parameter", value.String(name), known))
			d.Message = "a value is given, but " + d.Message + " in the template"
			c.report(d)
		}
	}
	return given
}
