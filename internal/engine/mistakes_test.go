package engine_test

import (
	"fmt"
	"strings"
	"testing"

	"anneal/internal/engine"
	"anneal/internal/template/hot"
)

func TestOneRunReportsEveryMistakeAndWritesNothing(t *testing.T) {
	inWorld(t, func(w *world) {
		w.files = map[string]string{"inner.yaml": "parameters: {needed: {type: number}}\n"}
		err := w.tryUp(`parameters:
  missing: {type: string}
  image: {type: string, default: plan9, constraints: [{custom_constraint: test.image}]}
resources:
  a: {type: Test::Thimg}
  b:
    type: Test::Thing
    properties:
      label: b
      color: red
      size: many
  c: {type: Test::Thing, properties: {colour: {get_attr: [b, lable]}}}
  d: {type: inner.yaml, properties: {neded: 1}}
  e: {type: Test::Thing, properties: {label: {get_resource: f}}}
  f: {type: Test::Thing, properties: {label: {get_resource: e}, image: beos}}
`)
		w.expectError(err, "stack.yaml")
		w.equal("mistakes", strings.Split(err.Error(), "\n"), []string{
			`stack.yaml:3:3: error: parameter "missing" has no value and no default`,
			`  give it with -p missing=VALUE, or in a file with -e`,
			`stack.yaml:4:34: error: image "plan9": not found`,
			`stack.yaml:6:13: error: the resource type "Test::Thimg" is unknown or not supported`,
			`  did you mean "Test::Thing"?`,
			`stack.yaml:11:7: error: Test::Thing has no property "color"`,
			`  did you mean "colour"?`,
			`stack.yaml:12:7: error: property "size" must be an integer, not "many"`,
			`stack.yaml:13:3: error: Test::Thing needs property "label"`,
			`stack.yaml:13:48: error: get_attr: Test::Thing has no attribute "lable"`,
			`  did you mean "label"?`,
			`stack.yaml:14:3: error: inner.yaml needs property "needed"`,
			`  it is a parameter with no default, at inner.yaml:2:14`,
			`stack.yaml:14:38: error: inner.yaml has no parameter "neded"`,
			`  did you mean "needed"?`,
			`stack.yaml:16:47: error: get_resource: these resources wait for each other in a cycle: e -> f -> e`,
			`  remove one of the references or dependencies`,
			`stack.yaml:16:65: error: image "beos": not found`,
		})
		w.expectThings()
		w.equal("no stack", w.stack() == nil, true)
	})
}

func TestValidateNeedsNoParametersAndNoCloud(t *testing.T) {
	group := func(properties string) string {
		return "parameters: {count: {type: number}}\n" + resources(
			"g: {type: OS::Heat::ResourceGroup, properties: {count: {get_param: count}, resource_def: {type: Test::Thing, properties: {"+properties+"}}}}")
	}
	huge := "g: {type: OS::Heat::ResourceGroup, properties: {count: 1000, resource_def: {type: OS::Heat::ResourceGroup, " +
		"properties: {count: 1000, resource_def: {type: OS::Heat::None}}}}}"
	for name, test := range map[string]struct{ template, want string }{
		"sound":                  {group("label: a, image: beos"), ""},
		"member of unknown size": {group("lable: a"), `has no property "lable"`},
		"absent resource":        {resources("a: {type: OS::Heat::None, condition: false}", aThing("b", "peer: {get_resource: a}")), "its condition is false"},
		"depends_on cycle":       {resources("a: {type: OS::Heat::None, depends_on: b}", "b: {type: OS::Heat::None, depends_on: a}"), "a -> b -> a"},
		"update policy":          {resources("a: {type: Test::Thing, update_policy: {x: 1}, properties: {label: a}}"), "takes no update_policy"},
		"constraint":             {"parameters: {p: {type: string, constraints: [{custom_constraint: test.imago}]}}", `did you mean "test.image"`},
		"too many":               {resources(huge), "more than the limit of 100000 resources"},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				diagnostics := engine.Validate(w.ctx, w.engine.Catalog, hot.Compile, w.definition(test.template))
				w.equal("has errors", diagnostics.HasErrors(), test.want != "")
				w.expectError(diagnostics, test.want)
			})
		})
	}
}

func TestImmutableParameterCannotChange(t *testing.T) {
	inWorld(t, func(w *world) {
		stack := "parameters: {zone: {type: string, immutable: true}}\n"
		w.parameters = map[string]string{"zone": "a"}
		w.up(stack)
		w.parameters["zone"] = "b"
		w.upFails(stack, `parameter "zone" is immutable and cannot change from "a" to "b"`)
	})
}

func TestPlanListsParametersThatReturnToTheirDefaults(t *testing.T) {
	inWorld(t, func(w *world) {
		stack := "parameters: {size: {type: number, default: 1}, same: {type: number, default: 2}}\n"
		w.parameters = map[string]string{"size": "5", "same": "2"}
		w.up(stack)
		w.parameters = nil
		w.up(stack)
		w.equal("resets", fmt.Sprint(w.plan.Resets), "[{size 5 1 false false false}]")
	})
}
