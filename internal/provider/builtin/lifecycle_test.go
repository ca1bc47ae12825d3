package builtin_test

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"anneal/internal/engine"
	"anneal/internal/resource"
	"anneal/internal/state"
	"anneal/internal/value"
)

// scenario takes a resource r of one type through its life.
type scenario struct {
	typ     string
	beside  string // other resources
	look    string // what the output is; by default all of r's attributes
	minimal stage
	more    stage // on top of minimal; each property is also added on its own

	replacing string // the properties, of either stage, that replace r
	changed   string // another value for each property of minimal
}

// stage is properties, and the output that they give.
type stage struct{ properties, output string }

const (
	toolSettings = `options: {a: 1}, inputs: [{name: i, type: Number, default: 1}], outputs: [{name: out, error_output: true}]`
	deploySome   = `config: {get_resource: c}, input_values: {i: 1}, name: first, actions: [DELETE]`
	aConfig      = `c: {type: OS::Heat::StructuredConfig}`
	deployInputs = `, input_key: ask, input_values_validate: STRICT`
	noAnswer     = `{"deploy_stdout": null, "deploy_stderr": null, "deploy_status_code": null}`
	noAnswers    = `{"deploy_stdouts": {"a": null}, "deploy_stderrs": {"a": null}, "deploy_status_codes": {"a": null}}`
	launchOld    = `old: {type: AWS::AutoScaling::LaunchConfiguration, properties: {ImageId: old, InstanceType: f}}`
	launchNew    = `new: {type: AWS::AutoScaling::LaunchConfiguration, properties: {ImageId: new, InstanceType: f}}`
	everything   = "*"
)

var scenarios = []scenario{
	{
		typ: "OS::Heat::SoftwareConfig", replacing: everything,
		minimal: stage{``, `{"config": null}`},
		more:    stage{`config: "echo hi", group: script, ` + toolSettings, `{"config": "echo hi"}`},
	},
	{
		typ: "OS::Heat::StructuredConfig", replacing: everything,
		minimal: stage{``, `{"config": null}`},
		more:    stage{`config: {a: {get_input: i}}, group: apply, ` + toolSettings, `{"config": {"a": {"get_input": "i"}}}`},
	},
	{
		typ: "OS::Heat::CloudConfig", replacing: everything,
		minimal: stage{``, `{"config": "#cloud-config\nnull\n"}`},
		more:    stage{`cloud_config: {mode: "0644", auth: "no"}`, `{"config": "#cloud-config\nauth: 'no'\nmode: '0644'\n"}`},
	},
	{
		typ: "OS::Heat::MultipartMime", replacing: everything,
		beside:  `c: {type: OS::Heat::SoftwareConfig, properties: {config: script}}`,
		minimal: stage{``, `{"config": "Content-Type: multipart/mixed; *"}`},
		more:    stage{`parts: [{config: {get_resource: c}, subtype: x-shellscript}], group: g`, `{"config": "*text/x-shellscript*\n\nscript\n--*"}`},
	},
	{
		typ: "OS::Heat::SoftwareComponent", replacing: everything, changed: `configs: [{tool: puppet}]`,
		minimal: stage{`configs: [{tool: script}]`, `{"configs": [{"tool": "script", "actions": ["CREATE", "UPDATE"]}], "config": null}`},
		more:    stage{toolSettings, `{"configs": [{"tool": "script", *}`},
	},
	{
		typ: "OS::Heat::WaitConditionHandle", replacing: everything,
		minimal: stage{``, `{"curl_cli": "curl -i -X POST -H 'X-Auth-Token: *' -H 'Content-Type: application/json' -H 'Accept: application/json' ` +
			`http://anneal/v1/p/stacks/demo/*/resources/r/signal", "endpoint": "http://anneal/v1/*/r/signal", "token": "*", "signal": "null"}`},
		more: stage{
			`signal_transport: CFN_SIGNAL`,
			`{"curl_cli": null, "endpoint": null, "token": null, "signal": "{\"alarm_url\": \"http://anneal/v1/signal/*?secret=*\"}"}`,
		},
	},
	{
		typ: "OS::Heat::UpdateWaitConditionHandle", look: `{get_resource: r}`,
		minimal: stage{``, `"http://anneal/v1/signal/*?secret=*"`}, more: stage{``, `"http://anneal/v1/signal/*"`},
	},
	{
		typ: "OS::Heat::SoftwareDeployment", beside: aConfig, replacing: "server", changed: `server: other`,
		minimal: stage{`server: s, signal_transport: NO_SIGNAL`, noAnswer}, more: stage{deploySome, noAnswer},
	},
	{
		typ: "OS::Heat::StructuredDeployment", beside: aConfig, replacing: "server input_key input_values_validate", changed: `server: other`,
		minimal: stage{`server: s, signal_transport: NO_SIGNAL`, noAnswer}, more: stage{deploySome + deployInputs, noAnswer},
	},
	{
		typ: "OS::Heat::SoftwareDeploymentGroup", beside: aConfig, changed: `servers: {a: s, b: t}`,
		minimal: stage{`servers: {a: s}, signal_transport: NO_SIGNAL`, noAnswers}, more: stage{deploySome, noAnswers},
	},
	{
		typ: "OS::Heat::StructuredDeployments", beside: aConfig, changed: `servers: {}`, look: `{get_attr: [r, an_output]}`,
		minimal: stage{`servers: {a: s}, signal_transport: NO_SIGNAL`, `{"a": null}`}, more: stage{deploySome + deployInputs, `{"a": null}`},
	},
	{
		typ:     "OS::Heat::Delay",
		minimal: stage{``, `{}`}, more: stage{`min_wait: 5, max_jitter: 2, jitter_multiplier: 0.5, actions: [CREATE, DELETE]`, `{}`},
	},
	{
		typ: "OS::Heat::TestResource", replacing: "update_replace_value", changed: `fail: true`,
		minimal: stage{`fail: false`, `{"output": "test_string"}`},
		more:    stage{`value: v, update_replace: true, wait_secs: 2, action_wait_secs: {update: 1}, update_replace_value: u`, `{"output": "v"}`},
	},
	{
		typ: "OS::Heat::ResourceChain", changed: `resources: [echo.yaml]`, look: `[{get_attr: [r, output]}, {get_attr: [r, resource.1.output]}]`,
		minimal: stage{`resources: [OS::Heat::TestResource, echo.yaml]`, `[["test_string", "unset"], "unset"]`},
		more:    stage{`resource_properties: {value: v}, concurrent: true`, `[["v", "v"], "v"]`},
	},
	{
		typ: "AWS::AutoScaling::LaunchConfiguration", replacing: everything, changed: `ImageId: j, InstanceType: g`,
		minimal: stage{`ImageId: i, InstanceType: f`, `{"server": {"flavor": "f", "image": "i", "image_update_policy": "REPLACE"}}`},
		more: stage{
			`KeyName: k, UserData: u, SecurityGroups: [s], NovaSchedulerHints: [{Key: a, Value: b}, {Key: c, Value: d}, {Key: a, Value: e}], ` +
				`BlockDeviceMappings: [{DeviceName: vdb, Ebs: {SnapshotId: snap}}]`,
			`{"server": {"block_device_mapping": [{"delete_on_termination": true, "device_name": "vdb", "snapshot_id": "snap"}], *` +
				`"key_name": "k", "scheduler_hints": {"a": ["b", "e"], "c": "d"}, "security_groups": ["s"], "user_data": "u"}}`,
		},
	},
	{
		typ: "OS::Heat::InstanceGroup", beside: launchOld, changed: `Size: 0, AvailabilityZones: [z]`,
		minimal: stage{`LaunchConfigurationName: {get_resource: old}, Size: 2, AvailabilityZones: []`, `{"InstanceList": "old,old"}`},
		more:    stage{`Tags: [{Key: k, Value: v}]`, `{"InstanceList": "old,old"}`},
	},
	{
		typ: "OS::Heat::Stack", changed: `template: "heat_template_version: 2013-05-23"`,
		minimal: stage{`template: {get_file: echo.yaml}`, `{"stack_name": "demo-r-*", "outputs": {"output": "unset", "list": []}}`},
		more: stage{
			`parameters: {value: v, list: ["a,b"]}, timeout: 5, context: {region_name: here}`,
			`{"stack_name": "demo-r-*", "outputs": {"output": "v", "list": ["a,b"]}}`,
		},
	},
}

// withProperties is the scenario's template. Later properties beat earlier ones.
func (s scenario) withProperties(t *testing.T, written ...string) string {
	properties := value.Map()
	for _, text := range written {
		properties = value.Map(append(properties.Entries(), parse(t, "{"+text+"}").Entries()...)...)
	}
	return fmt.Sprintf("resources:\n  r: {type: %s, properties: %s}\n  %s\noutputs: {o: {value: %s}, id: {value: {get_resource: r}}}",
		s.typ, properties, s.beside, cmp.Or(s.look, "{get_attr: [r]}"))
}

func eachScenario(t *testing.T, test func(*world, scenario)) {
	t.Parallel()
	for _, s := range scenarios {
		t.Run(s.typ, func(t *testing.T) { inWorld(t, func(w *world) { test(w, s) }) })
	}
}

func TestMinimalAndFull(t *testing.T) {
	eachScenario(t, func(w *world, s scenario) {
		for _, stage := range []stage{s.minimal, s.more} {
			text := s.withProperties(w.T, s.minimal.properties, stage.properties)
			if mistakes := w.validate(text); mistakes.HasErrors() {
				w.Fatal(mistakes)
			}
			w.up(text)
			w.expectOutput(stage.output)
			first := w.outputs

			w.up(text)
			if w.expectPlan(); !value.Equal(first, w.outputs) {
				w.Errorf("a second run changed the outputs from %s to %s", first, w.outputs)
			}
			w.down()
		}
	})
}

func TestScenariosSetEveryProperty(t *testing.T) {
	eachScenario(t, func(w *world, s scenario) {
		minimal, more := parse(w.T, "{"+s.minimal.properties+"}"), parse(w.T, "{"+s.more.properties+"}")
		for _, p := range w.engine.Catalog.Type(s.typ).Schema().Properties {
			if p.Refused == "" && !minimal.Has(p.Name) && !more.Has(p.Name) {
				w.Errorf("no stage sets %s", p.Name)
			}
		}
	})
}

func TestEachPropertyUpdatesOrReplaces(t *testing.T) {
	eachScenario(t, func(w *world, s scenario) {
		_, wraps := w.engine.Catalog.Type(s.typ).(resource.Wrapper) // only what is in its stack changes
		s.look = "null"
		for _, change := range slices.Concat(parse(w.T, "{"+s.more.properties+"}").Entries(), parse(w.T, "{"+s.changed+"}").Entries()) {
			w.up(s.withProperties(w.T, s.minimal.properties))
			before, text := w.outputs.Get("id"), s.withProperties(w.T, s.minimal.properties, change.Key+": "+change.Value.String())
			w.up(text)

			replaces := s.replacing == everything || slices.Contains(strings.Fields(s.replacing), change.Key)
			planned := slices.ContainsFunc(w.plan.Changes, func(c engine.Change) bool { return c.Address == "r" && c.Action == state.Replace })
			if kept := value.Equal(before, w.outputs.Get("id")); planned != replaces || kept == replaces || len(w.plan.Changes) == 0 && !wraps {
				w.Errorf("a new %s plans %q, and keeps the id: %v", change.Key, w.changes(), kept)
			}
			w.up(text)
			w.expectPlan()
			w.down()
		}
	})
}

func TestInterruptedCreateIsFinished(t *testing.T) {
	eachScenario(t, func(w *world, s scenario) {
		text := s.withProperties(w.T, s.minimal.properties, s.more.properties)
		text = strings.Replace(text, "resources:\n", "resources:\n  last: {type: OS::Heat::Delay, depends_on: r, properties: {min_wait: 1}}\n", 1)
		w.stopAt = "r"
		if failure, ok := errors.AsType[*engine.RunError](w.tryUp(text)); !ok || !failure.Interrupted {
			w.Fatalf("the run was not interrupted: %v", failure)
		}
		w.stopAt = ""
		w.up(text)
		w.expectOutput(s.more.output)
		if slices.ContainsFunc(w.plan.Changes, func(c engine.Change) bool { return c.Action != state.Create }) {
			w.Errorf("finishing it plans %q", w.changes())
		}
		w.up(text)
		w.expectPlan()
		w.down()
	})
}
