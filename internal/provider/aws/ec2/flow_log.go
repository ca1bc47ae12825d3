package ec2

import (
	"cmp"
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"anneal/internal/provider/aws/api"
	"anneal/internal/provider/aws/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

func (s service) flowLog() resource.Type {
	id := func(l types.FlowLog) *string { return l.FlowLogId }
	return tagged(s, listing[types.FlowLog]{s.listFlowLogs, "flow-log-id", id}, plain.Type[types.FlowLog]{
		Schema: resource.Schema{
			Name: "AWS::EC2::FlowLog", Doc: "Records the traffic of a VPC, a subnet or an interface. What it has recorded outlives it.",
			Properties: slices.Concat(
				plain.Required(plain.Text("ResourceId"), plain.OneOf("ResourceType", "VPC", "Subnet", "NetworkInterface", "TransitGateway", "TransitGatewayAttachment")),
				plain.OneOf("TrafficType", "ACCEPT", "REJECT", "ALL"),
				plain.Default("cloud-watch-logs", plain.OneOf("LogDestinationType", "cloud-watch-logs", "s3", "kinesis-data-firehose")),
				plain.Text("LogGroupName", "LogDestination", "LogFormat", "DeliverLogsPermissionArn", "DeliverCrossAccountRole"),
				[]resource.Property{{Name: "MaxAggregationInterval", Type: resource.Integer, Allowed: []any{60, 600}}},
				plain.Struct("DestinationOptions", plain.OneOf("FileFormat", "plain-text", "parquet"), plain.Boolean("HiveCompatiblePartitions", "PerHourPartition")),
				plain.TagsProperty("Tags"),
			),
			Attributes: plain.Attributes("Id"),
			Validate:   validateFlowLog,
			Claims:     plain.Unique("flow log", "TrafficType", "LogGroupName", "LogDestination", "ResourceId"),
		},
		Create: func(ctx context.Context, obj resource.Object) (string, error) {
			request := &ec2.CreateFlowLogsInput{
				ResourceIds: []string{obj.Inputs.Get("ResourceId").Str()}, ClientToken: new(string(obj.Marker)),
				TagSpecifications: tagsFor(obj, types.ResourceTypeVpcFlowLog),
			}
			switch out, err := api.Send(ctx, s.CreateFlowLogs, request, api.Pick(obj.Inputs,
				"ResourceType", "TrafficType", "LogDestinationType", "LogGroupName", "LogDestination", "LogFormat",
				"DeliverLogsPermissionArn", "DeliverCrossAccountRole", "MaxAggregationInterval", "DestinationOptions")); {
			case err != nil:
				return "", err
			case len(out.FlowLogIds) == 0:
				return "", cmp.Or(refusalAmong(out.Unsuccessful), resource.ErrOutcomeUnknown)
			default:
				return out.FlowLogIds[0], nil
			}
		},
		Describe: idAs[types.FlowLog]("Id"),
		Found:    plain.Fields[types.FlowLog]("ResourceId", "TrafficType", "LogDestinationType", "LogGroupName", "DeliverLogsPermissionArn", "MaxAggregationInterval"),
		Delete: func(ctx context.Context, e plain.Edit[types.FlowLog]) error {
			out, err := s.DeleteFlowLogs(ctx, &ec2.DeleteFlowLogsInput{FlowLogIds: []string{e.ID}})
			if err != nil {
				return err
			}
			return refusalAmong(out.Unsuccessful)
		},
	})
}

func validateFlowLog(inputs value.Value) []resource.Problem {
	problems := oneExactly(inputs, "LogGroupName", "LogDestination")
	if slices.Contains([]string{"VPC", "Subnet", "NetworkInterface"}, inputs.Get("ResourceType").Str()) {
		problems = append(problems, oneAtLeast(inputs, "TrafficType")...)
	}
	if inputs.Get("LogDestinationType").Str() == "cloud-watch-logs" {
		problems = append(problems, oneAtLeast(inputs, "DeliverLogsPermissionArn")...)
	}
	return problems
}

func (s service) listFlowLogs(ctx context.Context, filters ...types.Filter) ([]types.FlowLog, error) {
	return api.Pages(ctx, ec2.NewDescribeFlowLogsPaginator(s, &ec2.DescribeFlowLogsInput{Filter: filters}),
		func(page *ec2.DescribeFlowLogsOutput) []types.FlowLog { return page.FlowLogs })
}
