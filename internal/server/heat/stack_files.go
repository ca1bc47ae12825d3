package heat

import (
	"slices"

	"anneal/internal/source"
	"anneal/internal/template"
	"anneal/internal/value"
)

// parsed returns a file of a definition that has compiled, or nil.
func parsed(definition *template.Definition, typed string) *source.Node {
	name, _ := definition.Files.Locate("", typed)
	data, _ := definition.Files.Read(name)
	root, _ := source.ParseTemplate(name, data)
	return root
}

func (c *call) showTemplate() error {
	held, err := c.stackContents()
	switch {
	case err != nil:
		return err
	case held.template == nil:
		return notFound("this is a group, which has no template of its own, or a stack on its way out")
	default:
		return c.ok(held.template.Value())
	}
}

func (c *call) stackDefinition() (*template.Definition, error) {
	s, err := c.stack()
	if err != nil {
		return nil, err
	}
	return c.definition(s.top)
}

func (c *call) showFiles() error {
	definition, err := c.stackDefinition()
	if err != nil {
		return err
	}
	files := object{}
	for _, name := range definition.Files.Names() {
		if name != definition.Root && !slices.Contains(definition.Environments, name) {
			data, _ := definition.Files.Read(name) // it has them all
			files[writtenName(name)] = string(data)
		}
	}
	return c.ok(files)
}

func (c *call) showEnvironment() error {
	definition, err := c.stackDefinition()
	if err != nil {
		return err
	}
	return c.ok(environment(definition, hiddenNames(definition)))
}

// hiddenNames returns the parameters that any template of a definition hides.
func hiddenNames(definition *template.Definition) map[string]bool {
	names := map[string]bool{}
	for _, file := range definition.Files.Names() {
		for name, p := range parsed(definition, file).Get("parameters").Value().All() {
			names[name] = names[name] || !p.Get("hidden").IsZero()
		}
	}
	return names
}

// environment lays a definition's environments and parameters over each other, key by key.
func environment(definition *template.Definition, masked map[string]bool) value.Value {
	merged := value.Of(object{"parameters": object{}, "parameter_defaults": object{}, "resource_registry": object{"resources": object{}}, "event_sinks": []any{}})
	lay := func(section string, entries ...value.Entry) {
		for i, entry := range entries {
			if masked[entry.Key] && section != "resource_registry" && !entry.Value.IsNull() {
				entries[i].Value = value.String(hidden)
			}
		}
		all := value.Map(append(merged.Get(section).Entries(), entries...)...)
		merged = merged.With(section, value.Map(slices.DeleteFunc(all.Entries(), func(e value.Entry) bool { return e.Value.IsNull() })...))
	}
	for _, name := range definition.Environments {
		for section, entries := range parsed(definition, name).Value().All() {
			if merged.Get(section).Kind() == value.KindMap {
				lay(section, entries.Entries()...)
			}
		}
	}
	lay("parameters", value.Encode(definition.Values).Entries()...)
	lay("parameters", value.Of(definition.Parameters).Entries()...)
	return merged
}
