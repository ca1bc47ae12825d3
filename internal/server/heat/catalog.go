package heat

import (
	"maps"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"

	"anneal/internal/resource"
	"anneal/internal/template/hot"
	"anneal/internal/value"
)

func (c *call) catalog() *resource.Catalog { return c.Gate.NewEngine(c.caller.Scope, nil).Catalog }

func (c *call) listTypes() error {
	pattern, err := regexp.Compile("^(?:" + c.query.Get("name") + ")")
	if err != nil {
		return badRequest("name must be a regular expression")
	}
	catalog := c.catalog()
	names := slices.DeleteFunc(catalog.Names(), func(name string) bool {
		return !strings.HasPrefix(name, "OS::") || !pattern.MatchString(name) || !c.allows("support_status", "SUPPORTED")
	})
	if !c.flag("with_description", false) {
		return c.ok(object{"resource_types": names})
	}
	return c.ok(object{"resource_types": each(names, func(name string) object {
		return object{"resource_type": name, "description": catalog.Type(name).Schema().Doc}
	})})
}

func (c *call) schema() (*resource.Schema, error) {
	typ := c.catalog().Type(c.r.PathValue("type"))
	if typ == nil {
		return nil, notFound("the resource type %s is unknown or not supported", c.r.PathValue("type"))
	}
	return typ.Schema(), nil
}

func usable(properties []resource.Property) []resource.Property {
	return slices.DeleteFunc(slices.Clone(properties), func(p resource.Property) bool { return p.Refused != "" })
}

func describeProperties(properties []resource.Property) object {
	described := object{}
	for _, p := range usable(properties) {
		body := object{"type": p.Type, "description": p.Doc, "required": p.Required, "update_allowed": p.OnChange != resource.Replace, "immutable": false}
		if p.Default != nil {
			body["default"] = p.Default
		}
		if p.Allowed != nil {
			body["constraints"] = []object{{"allowed_values": p.Allowed}}
		} else if p.Lookup != "" {
			body["constraints"] = []object{{"custom_constraint": p.Lookup}}
		}
		if p.Items != nil {
			item := *p.Items
			item.Name = "*"
			body["schema"] = describeProperties([]resource.Property{item})
		} else if p.Fields != nil {
			body["schema"] = describeProperties(p.Fields)
		}
		described[p.Name] = body
	}
	return described
}

func (c *call) showType() error {
	schema, err := c.schema()
	if err != nil {
		return err
	}
	attributes := object{}
	for _, a := range schema.Attributes {
		attributes[a.Name] = object{"description": a.Doc}
	}
	return c.ok(object{
		"resource_type": c.r.PathValue("type"), "description": schema.Doc, "properties": describeProperties(schema.Properties), "attributes": attributes,
		"support_status": object{"status": "SUPPORTED", "message": nil, "version": nil, "previous_status": nil},
	})
}

var parameterTypeOf = map[resource.DataType]string{
	resource.String: "string", resource.Integer: "number", resource.Number: "number", resource.Boolean: "boolean",
	resource.List: "json", resource.Map: "json", resource.Any: "json",
}

// typeTemplate writes a template around one resource, with a parameter for each property that is required or has a default.
func (c *call) typeTemplate() error {
	schema, err := c.schema()
	if err != nil {
		return err
	} else if !c.allows("template_type", "hot") {
		return notSupported("only the template_type hot is supported")
	}
	typeName := c.r.PathValue("type")
	name, parameters, properties, outputs := typeName[strings.LastIndex(typeName, ":")+1:], object{}, object{}, object{}
	for _, p := range usable(schema.Properties) {
		parameter := object{"type": parameterTypeOf[p.Type], "description": p.Doc}
		if p.Default != nil {
			parameter["default"] = p.Default
		}
		if p.Required || p.Default != nil {
			parameters[p.Name], properties[p.Name] = parameter, object{"get_param": p.Name}
		}
	}
	for _, a := range schema.Attributes {
		outputs[a.Name] = object{"description": a.Doc, "value": object{"get_attr": []any{name, a.Name}}}
	}
	return c.ok(value.Of(object{
		"heat_template_version": slices.Max(slices.Collect(maps.Keys(hot.Versions()))), "description": schema.Doc,
		"parameters": parameters, "resources": object{name: object{"type": typeName, "properties": properties}}, "outputs": outputs,
	}))
}

const versionPrefix = "heat_template_version."

func (c *call) listVersions() error {
	names := hot.Versions()
	return c.ok(object{"template_versions": each(slices.Sorted(maps.Keys(names)), func(date string) object {
		aliases := []string{}
		if names[date] != "" {
			aliases = append(aliases, versionPrefix+names[date])
		}
		return object{"version": versionPrefix + date, "type": "hot", "aliases": aliases}
	})})
}

func (c *call) listFunctions() error {
	version := c.r.PathValue("version")
	docs := hot.Functions(strings.TrimPrefix(version, versionPrefix), c.flag("with_condition_func", false))
	if docs == nil {
		return notFound("there is no template version %s", version)
	}
	return c.ok(object{"template_functions": each(slices.Sorted(maps.Keys(docs)), func(name string) object {
		return object{"functions": name, "description": docs[name]}
	})})
}

func (c *call) buildInfo() error {
	revision := object{"revision": "anneal"}
	if info, built := debug.ReadBuildInfo(); built {
		revision["revision"] = "anneal " + info.Main.Version
	}
	return c.ok(object{"api": revision, "engine": revision})
}
