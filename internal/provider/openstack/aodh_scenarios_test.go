package openstack

const (
	theHook    = `"http://127.0.0.1:9/hook?key=1"`
	threshold  = `{type: gnocchi_aggregation_by_metrics_threshold, metrics: [` + someUUID + `], aggregation_method: mean, threshold: `
	gnocchiOld = `aggregation_method: mean, threshold: 1`
	gnocchiNew = `aggregation_method: max, threshold: 2.5, comparison_operator: gt, granularity: 300, evaluation_periods: 3`
)

// alarmKinds gives each kind two rules that differ in all that an update can change, and how Aodh shows each.
var alarmKinds = []struct {
	name          string
	only          venue
	given         []fixture
	first, second [2]string
}{
	{
		name: "GnocchiResourcesAlarm", only: onLab,
		first: [2]string{`metric: cpu, resource_type: generic, resource_id: a, ` + gnocchiOld,
			`gnocchi_resources_threshold_rule: {metric: cpu, resource_type: generic, resource_id: a, granularity: 60, ` + gnocchiOld + `}`},
		second: [2]string{`metric: memory, resource_type: instance, resource_id: b, ` + gnocchiNew,
			`gnocchi_resources_threshold_rule: {metric: memory, resource_type: instance, resource_id: b, ` + gnocchiNew + `}`},
	},
	{
		name: "GnocchiAggregationByMetricsAlarm", only: onLab,
		first:  [2]string{`metrics: [a], ` + gnocchiOld, `gnocchi_aggregation_by_metrics_threshold_rule: {metrics: [a], granularity: 60, ` + gnocchiOld + `}`},
		second: [2]string{`metrics: [b, c], ` + gnocchiNew, `gnocchi_aggregation_by_metrics_threshold_rule: {metrics: [b, c], ` + gnocchiNew + `}`},
	},
	{
		name: "GnocchiAggregationByResourcesAlarm", only: onLab,
		first: [2]string{`metric: cpu, resource_type: generic, query: '{"=": {"type": "a"}}', ` + gnocchiOld,
			`gnocchi_aggregation_by_resources_threshold_rule: {metric: cpu, resource_type: generic, granularity: 60, ` + gnocchiOld + `}`},
		second: [2]string{`metric: memory, resource_type: instance, query: '{"=": {"type": "b"}}', ` + gnocchiNew,
			`gnocchi_aggregation_by_resources_threshold_rule: {metric: memory, resource_type: instance, ` + gnocchiNew + `}`},
	},
	{
		name: "PrometheusAlarm", only: onStub,
		first:  [2]string{`query: up, threshold: 1`, `prometheus_rule: {query: up, threshold: 1}`},
		second: [2]string{`query: load, threshold: 2.5, comparison_operator: gt`, `prometheus_rule: {query: load, threshold: 2.5, comparison_operator: gt}`},
	},
	{
		name: "EventAlarm", only: onLab,
		first: [2]string{`event_type: "*"`, `event_rule: {event_type: "*", query: []}`},
		second: [2]string{`event_type: compute.instance.update, query: [{field: traits.state, value: stopped}]`,
			`event_rule: {event_type: compute.instance.update, query: [{field: traits.state, op: eq, value: stopped}]}`},
	},
	{
		name: "CompositeAlarm", only: onLab,
		first:  [2]string{`composite_rule: {operator: or, rules: [` + threshold + `1}, ` + threshold + `2}]}`, `composite_rule: {or: [{threshold: 1}, {threshold: 2}]}`},
		second: [2]string{`composite_rule: {operator: and, rules: [` + threshold + `3}, ` + threshold + `4}]}`, `composite_rule: {or: null, and: [{threshold: 3}, {threshold: 4}]}`},
	},
	{
		name: "LBMemberHealthAlarm", only: onLab,
		given:  []fixture{balancer, pool, {pool.typ, "other", pool.properties}},
		first:  [2]string{`pool: $pool, stack: s, autoscaling_group_id: a`, `loadbalancer_member_health_rule: {pool_id: $pool, stack_id: s, autoscaling_group_id: a}`},
		second: [2]string{`pool: $other, stack: s, autoscaling_group_id: b`, `loadbalancer_member_health_rule: {pool_id: $other, autoscaling_group_id: b}`},
	},
}

func aodhScenarios() (scenarios []scenario) {
	const (
		settings = `description: x, enabled: false, repeat_actions: false, severity: critical`
		defaults = `enabled: true, repeat_actions: true, severity: low, alarm_actions: [], ok_actions: [], insufficient_data_actions: []`
		window   = `time_constraints: [{name: night, start: 0 23 * * *, duration: 3600, timezone: UTC}]`
	)
	for _, k := range alarmKinds {
		s := scenario{name: "minimal", typ: "Aodh::" + k.name, only: k.only, given: k.given, path: "aodh/alarms/$it", creates: "/alarms"}
		s.replaced = `{` + k.first[0] + `, ` + window + `}`
		s.stages = []stage{{
			properties: `{` + k.first[0] + `}`, cloud: `{` + k.first[1] + `, ` + defaults + `, name: $stack-it $marker}`, attributes: `{show: {name: $stack-it}}`,
		}}
		scenarios = append(scenarios, s)

		s.name, s.replaced = "full", ""
		s.stages = []stage{{
			properties: `{` + k.second[0] + `, ` + settings + `, ` + window + `, alarm_actions: [` + theHook + `], ok_actions: ["https://127.0.0.1:9/calm"], insufficient_data_actions: [` + theHook + `]}`,
			cloud:      `{` + k.second[1] + `, ` + settings + `, ` + window + `, alarm_actions: [` + theHook + `], ok_actions: ["https://127.0.0.1:9/calm"], insufficient_data_actions: [` + theHook + `]}`,
		}, {
			properties: `{` + k.second[0] + `, ` + window + `, alarm_queues: [a], ok_queues: [b c], insufficient_data_queues: [d]}`,
			cloud: `{alarm_actions: ["trust+zaqar:?queue_name=a"], ok_actions: ["trust+zaqar:?queue_name=b+c"],
				insufficient_data_actions: ["trust+zaqar:?queue_name=d"]}`,
			rewrites: true,
		}, {
			properties: `{` + k.first[0] + `, ` + window + `}`, cloud: `{` + k.first[1] + `, ` + defaults + `, ` + window + `}`,
			rewrites: true, // Aodh words a description of its own, and adds to a rule
		}}
		scenarios = append(scenarios, s)
	}
	return scenarios
}
