// Package builtin holds the types that need no cloud: values, random strings, boot
// configurations, groups, and what waits or is signalled. Their objects live in
// anneal's state.
package builtin

import (
	"fmt"

	"anneal/internal/resource"
	"anneal/internal/state"
	"anneal/internal/value"
)

// Register adds the built-in types to a catalog. With a nil store, only their schemas may be used.
func Register(catalog *resource.Catalog, store *state.Store, scope state.Scope) {
	catalog.OtherTypes = "an environment's resource_registry can map others"
	catalog.Add(none{}, plainValue{}, randomString{}, resourceGroup{}, autoScalingGroup{}, scalingPolicy{}, alarm{})
	for _, kind := range configs {
		catalog.Add(kind)
	}
	catalog.Add(waitHandle{}, urlHandle{}, waitCondition{store: store}, delay{}, testResource{})
	catalog.Add(chain{}, instanceGroup{}, &launchConfiguration, stack{})
	for _, kind := range []*resource.Schema{softwareDeploymentSchema, structuredDeploymentSchema} {
		catalog.Add(deployment{Software: Software{store, scope}, schema: kind}, groupOf(kind))
	}
}

func problem(path string, format string, args ...any) []resource.Problem {
	return []resource.Problem{{Path: []string{path}, Message: fmt.Sprintf(format, args...)}}
}

// showAttribute is on every type of Heat's. With no cloud object to describe, it is null.
var showAttribute = resource.Attribute{Name: resource.Show, Doc: "Always null."}

type none struct{}

var noneSchema = resource.Schema{
	Name:        "OS::Heat::None",
	Doc:         "Does nothing. It takes any properties and every attribute is null, so a registry can map a type to it to switch that type off.",
	Placeholder: true,
}

func (none) Schema() *resource.Schema                               { return &noneSchema }
func (none) Attributes(resource.Object, resource.Place) value.Value { return value.Map() }
