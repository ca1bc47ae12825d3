package builtin_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"anneal/internal/resource"
	"anneal/internal/value"
)

// alone is a template of the resource r.
func alone(typeName, properties string) string {
	return fmt.Sprintf("resources:\n  r: {type: OS::Heat::%s, properties: {%s}}\n  ", typeName, properties)
}

func TestRefusedBeforeAnyChange(t *testing.T) {
	const cutShort = `"Content-Type: multipart/mixed; boundary=b\n\n--b\n\ntext"`
	for _, c := range []struct {
		text, want string
		validates  bool
	}{
		{alone("StructuredDeploymentGroup", `servers: {a: s}, signal_transport: ZAQAR_SIGNAL`), "no Zaqar queues", true},
		{anAlarm(`meter_name: disk.usage`), `cannot evaluate the meter "disk.usage"`, true},
		{anAlarm(`meter_name: cpu_util, alarm_actions: ["http://127.0.0.1:1/hook"]`), "only signal URLs of anneal", true},
		{anAlarm(`meter_name: cpu_util, insufficient_data_actions: ["log://"]`), "never acts on missing data", true},
		{anAlarm(`meter_name: cpu_util, query: [{field: project_id, op: eq, value: p}]`), "a query can only ask", true},
		{alone("WaitConditionHandle", `signal_transport: ZAQAR_SIGNAL`), "no Zaqar queues", true},
		{alone("Stack", `template: {get_file: echo.yaml}, context: {region_name: there}`), `region "there" is not supported within one in "here"`, true},

		{alone("Stack", `template: {get_file: echo.yaml}, context: {credential_secret_id: x}`), `"context.credential_secret_id" of OS::Heat::Stack is not supported`, false},
		{alone("Stack", `template: {get_file: echo.yaml}, parameters: {vaule: 1}`), `stack.yaml:3:89: error: OS::Heat::Stack has no parameter "vaule"`, false},
		{alone("Stack", `template: {list_join: ["", [a]]}`), "a computed template of OS::Heat::Stack is not supported", false},
		{alone("Stack", `template: {get_file: stack.yaml}`), "includes itself", false},
		{alone("Stack", `template: echo.yaml`), "{get_file: echo.yaml}", false},
		{alone("Stack", `template: "a: b"`), "stack.yaml#r:1:1: error: this is not a Heat template", false},
		{alone("Stack", ``), `needs property "template"`, false},
		{alone("ResourceChain", `resources: [missing.yaml]`), "stack.yaml:3:63: error: cannot read missing.yaml", false},
		{alone("ResourceChain", `resources: [OS::Heat::None, OS::Heat::Nine]`), `stack.yaml:3:79: error: the resource type "OS::Heat::Nine" is unknown`, false},
		{alone("ResourceChain", `resources: [""]`), "is empty", false},
		{alone("InstanceGroup", `LaunchConfigurationName: old, Size: 1, AvailabilityZones: []`), "must be a get_resource", false},
		{alone("SoftwareComponent", `configs: [{tool: a}, {tool: b, actions: [UPDATE]}]`), `for the action "UPDATE"`, false},
		{alone("MultipartMime", `parts: [{config: x, filename: "a\nInjected: b"}]`), "must be one line", false},
		{alone("MultipartMime", `parts: [{config: `+cutShort+`, type: multipart}]`), "cut short", false},
		{
			alone("MultipartMime", `parts: [{config: {get_resource: s}}]`) + `s: {type: OS::Heat::StructuredConfig, properties: {config: {a: b}}}`,
			"only a configuration that is text", false,
		},
	} {
		t.Run(c.want, func(t *testing.T) {
			inWorld(t, func(w *world) {
				if mistakes := w.validate(c.text); mistakes.HasErrors() == c.validates {
					w.Errorf("validating gives %v", mistakes)
				}
				w.upFails(c.text, c.want)
				w.expectDone()
			})
		})
	}
}

func TestCurlCommandKeepsTheURLOneWord(t *testing.T) {
	given := value.Of(map[string]any{resource.PublicURL: "http://host/$(a b)", "signal_transport": "TOKEN_SIGNAL"})
	got := build(t, heatType("WaitConditionHandle"), given).Get("curl_cli")
	if want := ` 'http://host/$(a b)/v1/project/stacks/web/stack/resources/scale%20up%3F/signal'`; !got.IsSecret() || !strings.HasSuffix(got.Str(), want) {
		t.Errorf("curl_cli = %q, want a secret that ends in %q", got.Str(), want)
	}
}

func TestDelayWaitsForItsActions(t *testing.T) {
	inWorld(t, func(w *world) {
		w.up(alone("Delay", `min_wait: 30`))
		w.expectTook(30 * time.Second)
		w.up(alone("Delay", `min_wait: 10, max_jitter: 1000, jitter_multiplier: 0.001, actions: [DELETE]`))
		w.expectTook(0)
		w.down()
		w.expectTook(10 * time.Second)

		if w.up(alone("Delay", `max_jitter: 1, jitter_multiplier: 3000`)); w.took == 0 || w.took > 3000*time.Second {
			w.Errorf("jitter alone took %v", w.took)
		}
	})
}

func TestTestResourceIsAsSlowAndFaultyAsTold(t *testing.T) {
	inWorld(t, func(w *world) {
		const slow = `wait_secs: 3, action_wait_secs: {update: 7}, `
		w.upFails(alone("TestResource", slow+`fail: true`), "fail is true")
		w.expectTook(3 * time.Second)
		w.up(alone("TestResource", slow))
		w.expectPlan("replace r")
		w.upFails(alone("TestResource", slow+`value: b, fail: true`), "fail is true")
		w.up(alone("TestResource", slow+`value: b`))
		w.expectPlan("update r")
		w.expectTook(7 * time.Second)
		w.up(alone("TestResource", `value: c, update_replace: true`))
		w.expectPlan("replace r")
		w.upFails(alone("TestResource", `value: d, wait_secs: -1`), "timed out after 1h")
	})
}

func TestChainBuildsInOrderAndDeletesInReverse(t *testing.T) {
	inWorld(t, func(w *world) {
		const three = `resources: [OS::Heat::TestResource, OS::Heat::TestResource, OS::Heat::TestResource], resource_properties: {wait_secs: 1}`
		w.up(alone("ResourceChain", three))
		w.expectDone("create r/0", "create r/1", "create r/2", "create r")
		w.expectTook(3 * time.Second)
		w.down()
		w.expectDone("delete r/2", "delete r/1", "delete r/0", "delete r")
		w.expectTook(3 * time.Second)

		w.up(alone("ResourceChain", three+`, concurrent: true`))
		w.expectTook(time.Second)
	})
}

func TestChainLoadsTemplatesHoweverTheyAreListed(t *testing.T) {
	const steps = `
parameters: {steps: {type: comma_delimited_list, default: "OS::Heat::TestResource,echo.yaml"}, other: {type: string, default: none.yaml}}
resources: {r: {type: OS::Heat::ResourceChain, properties: {resources: {get_param: steps}}}}
outputs: {o: {value: {get_attr: [r, output]}}}`
	inWorld(t, func(w *world) {
		w.files["env.yaml"] = `resource_registry: {My::Echo: echo.yaml}`
		w.files["own.yaml"] = header + `outputs: {output: {value: own}}`
		w.up(steps)
		w.expectOutput(`["test_string", "unset"]`)

		w.parameters = map[string]string{"steps": "own.yaml,My::Echo"}
		w.up(steps)
		w.expectOutput(`["own", "unset"]`)

		w.files["steps.yaml"] = header + steps
		w.up(`
parameters: {steps: {type: comma_delimited_list}}
resources: {s: {type: steps.yaml, properties: {steps: {get_param: steps}}}}
outputs: {o: {value: {get_attr: [s, o]}}}`)
		w.expectOutput(`["own", "unset"]`)
	})
}

func TestRegistryMapsTheMembersOfADeploymentGroup(t *testing.T) {
	inWorld(t, func(w *world) {
		w.files["env.yaml"] = `resource_registry: {OS::Heat::SoftwareDeployment: own.yaml}`
		w.files["own.yaml"] = header + `
parameters: {server: {type: string}, actions: {type: comma_delimited_list}, signal_transport: {type: string}}
outputs: {deploy_stdout: {value: {get_param: server}}}`
		w.up(alone("SoftwareDeploymentGroup", `servers: {a: s, b: t}`) + "\noutputs: {o: {value: {get_attr: [r, deploy_stdouts]}}}")
		w.expectOutput(`{"a": "s", "b": "t"}`)
	})
}

func TestInstanceGroupRollsOnlyWithAPolicy(t *testing.T) {
	group := func(launch string, size int, policy string) string {
		return fmt.Sprintf(`
resources:
  %s
  %s
  r:
    type: OS::Heat::InstanceGroup
    properties: {LaunchConfigurationName: {get_resource: %s}, Size: %d, AvailabilityZones: []}
    update_policy: {%s}
outputs: {o: {value: {get_attr: [r, InstanceList]}}}`, launchOld, launchNew, launch, size, policy)
	}
	inWorld(t, func(w *world) {
		w.up(group("old", 3, ""))
		w.up(group("new", 3, ""))
		w.expectPlan()
		w.up(group("new", 4, ""))
		w.expectOutput(`"old,old,old,new"`)

		w.upFails(group("new", 4, "RollingUpdate: {PauseTime: 30s}"), "written like PT1M30S")
		w.up(group("new", 4, "RollingUpdate: {MaxBatchSize: 2, PauseTime: PT1M30S}"))
		w.expectOutput(`"new,new,new,new"`)
		w.expectTook(90 * time.Second)
		w.up(group("new", 0, ""))
		w.expectOutput(`null`)
	})
}

func TestStackFromTextAndWithinAGroup(t *testing.T) {
	inWorld(t, func(w *world) {
		w.up(`
resources:
  text:
    type: OS::Heat::Stack
    properties:
      template: |
        heat_template_version: 2018-08-31
        resources: {echo: {type: echo.yaml}}
        outputs: {id: {value: {get_param: OS::stack_id}}}
  group:
    type: OS::Heat::ResourceGroup
    properties:
      count: 2
      resource_def: {type: OS::Heat::Stack, properties: {template: {get_file: echo.yaml}, parameters: {value: "%index%", list: null}}}
outputs:
  o: {value: {get_attr: [group, outputs, output]}}
  ids: {value: [{get_resource: text}, {get_attr: [text, outputs, id]}]}`)
		w.expectOutput(`["0", "1"]`)
		if ids := w.outputs.Get("ids").Strings(); ids[0] == "" || ids[0] != ids[1] {
			w.Errorf("the reference and the stack's id are %q", ids)
		}
	})
}

func TestStackTimeoutStopsOnlyItsContents(t *testing.T) {
	inWorld(t, func(w *world) {
		w.files["slow.yaml"] = header + alone("Delay", `min_wait: 200`)
		beside := `beside: {type: OS::Heat::Delay, properties: {min_wait: 150}}`
		w.upFails(alone("Stack", `template: {get_file: slow.yaml}, timeout: 2`)+beside, "create r/r: r timed out after 2m0s")
		w.expectDone("create beside")
		w.up(alone("Stack", `template: {get_file: slow.yaml}, timeout: 4`) + beside)
	})
}

func TestMisnamedAttributeOfAStackOrGroupFailsOnlyResources(t *testing.T) {
	inWorld(t, func(w *world) {
		text := alone("AutoScalingGroup", `min_size: 1, max_size: 1, resource: {type: echo.yaml}`) + "nested: {type: echo.yaml}\n"
		for _, misnamed := range []string{`{get_attr: [r, output]}`, `{get_attr: [nested, show]}`} {
			w.upFails(text+"  v: {type: OS::Heat::Value, properties: {value: "+misnamed+"}}", "error: get_attr")
			w.up(text + "outputs: {o: {value: " + misnamed + "}}")
			if w.expectOutput("null"); len(w.plan.Warnings) != 1 {
				w.Errorf("%s draws the warnings %v", misnamed, w.plan.Warnings)
			}
		}
	})
}

func anAlarm(properties string) string {
	return "resources:\n  r: {type: OS::Ceilometer::Alarm, properties: {threshold: 1, " + properties + "}}"
}
