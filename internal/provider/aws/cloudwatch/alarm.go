package cloudwatch

import (
	"context"
	"errors"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch/types"

	"anneal/internal/provider/aws/api"
	"anneal/internal/provider/aws/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

type alarms struct {
	*cloudwatch.Client
	cloud *api.Cloud
}

type alarm struct {
	name, arn *string
	tags      []types.Tag
	metric    *types.MetricAlarm // nil for a composite alarm
}

func (s alarms) alarm() resource.Type {
	settings := slices.Concat(
		plain.Required(plain.Text("ComparisonOperator"), plain.Integer("EvaluationPeriods")),
		plain.Text("AlarmDescription", "Namespace", "MetricName", "Statistic", "ExtendedStatistic", "Unit", "ThresholdMetricId"),
		plain.OneOf("TreatMissingData", "breaching", "notBreaching", "ignore", "missing"),
		plain.OneOf("EvaluateLowSampleCountPercentile", "evaluate", "ignore"),
		plain.Integer("Period", "DatapointsToAlarm"),
		plain.Number("Threshold"),
		plain.Default(true, plain.Boolean("ActionsEnabled")),
		plain.TextList("AlarmActions", "OKActions", "InsufficientDataActions"),
		plain.Structs("Dimensions", plain.Required(plain.Text("Name", "Value"))),
		plain.Structs("Metrics", plain.Like[types.MetricDataQuery]()),
	)
	var names []string
	for _, p := range settings {
		names = append(names, p.Name)
	}
	// put replaces all the settings of an alarm that exists, and none of its tags.
	put := func(ctx context.Context, obj resource.Object, tags []types.Tag) error {
		request := &cloudwatch.PutMetricAlarmInput{AlarmName: api.Text(obj.Inputs.Get("AlarmName")), Tags: tags}
		return api.Err(api.Send(ctx, s.PutMetricAlarm, request, api.Pick(obj.Inputs, names...)))
	}
	return plain.ByName(s.cloud, s.get, func(a alarm) any { return a.tags }, plain.Type[alarm]{
		Schema: resource.Schema{
			Name: "AWS::CloudWatch::Alarm", Doc: "Acts when a metric crosses a threshold. It never overwrites another of the same name.",
			Properties: slices.Concat(plain.Text("AlarmName"), settings, plain.TagsProperty("Tags")),
			Attributes: plain.Attributes("Arn"),
			Validate:   checkAlarm,
		},
		Name: plain.Name{Property: "AlarmName", Longest: 255},
		Create: func(ctx context.Context, obj resource.Object) (string, error) {
			return obj.Inputs.Get("AlarmName").Str(), put(ctx, obj, plain.TagList[types.Tag](plain.Tags(obj)))
		},
		Read: func(ctx context.Context, objs []resource.Object) (map[string]alarm, error) {
			return s.list(ctx, plain.IDs(objs)...)
		},
		Describe: func(_ resource.Object, a alarm) map[string]any { return map[string]any{"Arn": a.arn} },
		Steps: []plain.Step[alarm]{{Properties: names, Apply: func(ctx context.Context, e plain.Edit[alarm]) error {
			e.Inputs = e.Inputs.With("AlarmName", value.String(e.ID))
			return put(ctx, e.Object, nil)
		}}},
		Tags: &plain.Tagging[alarm]{
			Set: func(ctx context.Context, e plain.Edit[alarm], tags map[string]string) error {
				return api.Err(s.TagResource(ctx, &cloudwatch.TagResourceInput{ResourceARN: e.Current.arn, Tags: plain.TagList[types.Tag](tags)}))
			},
			Unset: func(ctx context.Context, e plain.Edit[alarm], keys []string) error {
				return api.Err(s.UntagResource(ctx, &cloudwatch.UntagResourceInput{ResourceARN: e.Current.arn, TagKeys: keys}))
			},
		},
		Found: func(_ context.Context, a plain.Subject[alarm]) (value.Value, error) {
			if a.Current.metric == nil {
				return value.Null, errors.New("it is a composite alarm, which this type cannot stand for")
			}
			return plain.Held(a.Current.metric, append([]string{"AlarmName"}, names...)...), nil
		},
		Delete: func(ctx context.Context, e plain.Edit[alarm]) error {
			return api.Err(s.DeleteAlarms(ctx, &cloudwatch.DeleteAlarmsInput{AlarmNames: []string{e.ID}}))
		},
	})
}

func checkAlarm(inputs value.Value) (problems []resource.Problem) {
	for _, pair := range [][]string{{"MetricName", "Metrics"}, {"Threshold", "ThresholdMetricId"}} {
		if given := api.Pick(inputs, pair...); given.Len() != 1 && !slices.ContainsFunc(given.Items(), value.Value.IsUnknown) {
			problems = append(problems, resource.Problem{Message: "an alarm needs either " + pair[0] + " or " + pair[1]})
		}
	}
	return problems
}

func (s alarms) get(ctx context.Context, name string) (*alarm, error) {
	found, err := s.list(ctx, name)
	if a, ok := found[name]; ok {
		return &a, err
	}
	return nil, err
}

// list includes composite alarms, which draw on the same names.
func (s alarms) list(ctx context.Context, names ...string) (map[string]alarm, error) {
	request := &cloudwatch.DescribeAlarmsInput{AlarmNames: names, AlarmTypes: []types.AlarmType{types.AlarmTypeMetricAlarm, types.AlarmTypeCompositeAlarm}}
	listed, err := api.Pages(ctx, cloudwatch.NewDescribeAlarmsPaginator(s, request), func(page *cloudwatch.DescribeAlarmsOutput) (all []alarm) {
		for _, a := range page.MetricAlarms {
			all = append(all, alarm{name: a.AlarmName, arn: a.AlarmArn, metric: &a})
		}
		for _, a := range page.CompositeAlarms {
			all = append(all, alarm{name: a.AlarmName, arn: a.AlarmArn})
		}
		return all
	})
	found := map[string]alarm{}
	for _, a := range listed {
		out, err := s.ListTagsForResource(ctx, &cloudwatch.ListTagsForResourceInput{ResourceARN: a.arn})
		if api.IsNotFound(err) {
			continue
		}
		if err != nil {
			return nil, err
		}
		a.tags = out.Tags
		found[*a.name] = a
	}
	return found, err
}
