package cloudwatch

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs/types"

	"anneal/internal/provider/aws/api"
	"anneal/internal/provider/aws/plain"
	"anneal/internal/resource"
)

type logs struct {
	*cloudwatchlogs.Client
	cloud *api.Cloud
}

type group struct {
	types.LogGroup
	tags map[string]string
}

type groupEdit = plain.Edit[group]

var retentions = []any{1, 3, 5, 7, 14, 30, 60, 90, 120, 150, 180, 365, 400, 545, 731, 1096, 1827, 2192, 2557, 2922, 3288, 3653}

func (s logs) group() resource.Type {
	return plain.ByName(s.cloud, s.get, func(g group) any { return g.tags }, plain.Type[group]{
		Schema: resource.Schema{
			Name: "AWS::Logs::LogGroup", Doc: "A group of log streams. Deleting or replacing it loses its logs.",
			Properties: slices.Concat(
				plain.Text("LogGroupName", "KmsKeyId"),
				plain.Default("STANDARD", plain.OneOf("LogGroupClass", "STANDARD", "INFREQUENT_ACCESS", "DELIVERY")),
				[]resource.Property{{Name: "RetentionInDays", Type: resource.Integer, Allowed: retentions}},
				plain.TagsProperty("Tags"),
			),
			Attributes: plain.Attributes("Arn"),
			HoldsData:  resource.Always,
		},
		Name: plain.Name{Property: "LogGroupName", Longest: 512},
		Create: func(ctx context.Context, obj resource.Object) (string, error) {
			request := &cloudwatchlogs.CreateLogGroupInput{LogGroupName: api.Text(obj.Inputs.Get("LogGroupName")), Tags: plain.Tags(obj)}
			return *request.LogGroupName, api.Err(api.Send(ctx, s.CreateLogGroup, request, api.Pick(obj.Inputs, "KmsKeyId", "LogGroupClass")))
		},
		Describe: func(obj resource.Object, _ group) map[string]any { return map[string]any{"Arn": *s.arn(obj.ID) + ":*"} },
		Steps: []plain.Step[group]{
			{Properties: []string{"RetentionInDays"}, AfterCreate: true, Apply: s.setRetention},
			{Properties: []string{"KmsKeyId"}, Apply: s.setKey},
		},
		Tags: &plain.Tagging[group]{
			Set: func(ctx context.Context, e groupEdit, tags map[string]string) error {
				return api.Err(s.TagResource(ctx, &cloudwatchlogs.TagResourceInput{ResourceArn: s.arn(e.ID), Tags: tags}))
			},
			Unset: func(ctx context.Context, e groupEdit, keys []string) error {
				return api.Err(s.UntagResource(ctx, &cloudwatchlogs.UntagResourceInput{ResourceArn: s.arn(e.ID), TagKeys: keys}))
			},
		},
		Found: plain.Fields[group]("LogGroupName", "LogGroupClass", "RetentionInDays", "KmsKeyId"),
		Delete: func(ctx context.Context, e groupEdit) error {
			return api.Err(s.DeleteLogGroup(ctx, &cloudwatchlogs.DeleteLogGroupInput{LogGroupName: &e.ID}))
		},
	})
}

// arn is the form that tags go by. The attribute has ":*" after it.
func (s logs) arn(name string) *string { return new(s.cloud.ARN("logs", "log-group:"+name)) }

// get stops at the first page that has any: groups are listed by name, so one comes before all that it is a prefix of.
func (s logs) get(ctx context.Context, name string) (*group, error) {
	var listed []types.LogGroup
	for pages := cloudwatchlogs.NewDescribeLogGroupsPaginator(s, &cloudwatchlogs.DescribeLogGroupsInput{LogGroupNamePrefix: &name}); len(listed) == 0 && pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		listed = page.LogGroups
	}
	if len(listed) == 0 || aws.ToString(listed[0].LogGroupName) != name {
		return nil, nil
	}
	out, err := s.ListTagsForResource(ctx, &cloudwatchlogs.ListTagsForResourceInput{ResourceArn: s.arn(name)})
	if err != nil {
		return nil, err
	}
	return &group{listed[0], out.Tags}, nil
}

func (s logs) setRetention(ctx context.Context, e groupEdit) error {
	if days := api.Int32(e.Inputs.Get("RetentionInDays")); days != nil {
		return api.Err(s.PutRetentionPolicy(ctx, &cloudwatchlogs.PutRetentionPolicyInput{LogGroupName: &e.ID, RetentionInDays: days}))
	}
	return api.Err(s.DeleteRetentionPolicy(ctx, &cloudwatchlogs.DeleteRetentionPolicyInput{LogGroupName: &e.ID}))
}

func (s logs) setKey(ctx context.Context, e groupEdit) error {
	if key := api.Text(e.Inputs.Get("KmsKeyId")); key != nil {
		return api.Err(s.AssociateKmsKey(ctx, &cloudwatchlogs.AssociateKmsKeyInput{LogGroupName: &e.ID, KmsKeyId: key}))
	}
	return api.Err(s.DisassociateKmsKey(ctx, &cloudwatchlogs.DisassociateKmsKeyInput{LogGroupName: &e.ID}))
}
