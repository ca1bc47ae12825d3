package ec2

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"anneal/internal/provider/aws/api"
	"anneal/internal/provider/aws/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

type templateEdit = plain.Edit[types.LaunchTemplate]

var versioned = []string{"LaunchTemplateData", "VersionDescription"}

func (s service) launchTemplate() resource.Type {
	l := listing[types.LaunchTemplate]{s.listLaunchTemplates, "", func(t types.LaunchTemplate) *string { return t.LaunchTemplateId }}
	return tagged(s, l, plain.Type[types.LaunchTemplate]{
		Schema: resource.Schema{
			Name: "AWS::EC2::LaunchTemplate", Doc: "Settings to launch instances with. A change adds a version, and leaves the default version as it is.",
			Properties: slices.Concat(
				plain.Text("LaunchTemplateName", "VersionDescription"), plain.Required(launchTemplateData()),
				plain.Structs("TagSpecifications", plain.OneOf("ResourceType", string(types.ResourceTypeLaunchTemplate)), plain.TagsProperty("Tags")),
			),
			Attributes: append(plain.Attributes("LaunchTemplateId", "DefaultVersionNumber"), plain.ChangingWith(versioned, "LatestVersionNumber")...),
		},
		Name: plain.Name{Property: "LaunchTemplateName", Longest: 128},
		Create: func(ctx context.Context, obj resource.Object) (string, error) {
			request := &ec2.CreateLaunchTemplateInput{ClientToken: new(string(obj.Marker)), TagSpecifications: tagsFor(withOwnTags(obj), types.ResourceTypeLaunchTemplate)}
			out, err := api.Send(ctx, s.CreateLaunchTemplate, request, versionFields(obj.Inputs).With("LaunchTemplateName", obj.Inputs.Get("LaunchTemplateName")))
			if err != nil {
				return "", err
			}
			return aws.ToString(out.LaunchTemplate.LaunchTemplateId), nil
		},
		Read: func(ctx context.Context, _ []resource.Object) (map[string]types.LaunchTemplate, error) {
			all, err := s.listLaunchTemplates(ctx) // there is no filter by id
			return plain.Index(all, l.id), err
		},
		Describe: func(obj resource.Object, t types.LaunchTemplate) map[string]any {
			return map[string]any{
				"LaunchTemplateId": obj.ID, "DefaultVersionNumber": fmt.Sprint(aws.ToInt64(t.DefaultVersionNumber)), "LatestVersionNumber": fmt.Sprint(aws.ToInt64(t.LatestVersionNumber)),
			}
		},
		Steps: []plain.Step[types.LaunchTemplate]{
			{Properties: versioned, Apply: s.addTemplateVersion},
			{Properties: []string{"TagSpecifications"}, Apply: s.setTemplateTags},
		},
		Tags: &plain.Tagging[types.LaunchTemplate]{
			Get: func(ctx context.Context, id string, _ types.LaunchTemplate) (any, error) { return s.tagsOf(ctx, id) },
			Set: func(ctx context.Context, e templateEdit, _ map[string]string) error {
				return s.setTags(ctx, e.ID, plain.Tags(withOwnTags(e.Object)))
			},
			Unset: func(ctx context.Context, e templateEdit, keys []string) error { return s.unsetTags(ctx, e.ID, keys) },
		},
		Found: s.foundOnLaunchTemplate, Compare: launchComparison, Identify: l.idOr("lt-", "launch-template-name"),
		Delete: func(ctx context.Context, e templateEdit) error {
			return api.Err(s.DeleteLaunchTemplate(ctx, &ec2.DeleteLaunchTemplateInput{LaunchTemplateId: &e.ID}))
		},
	})
}

func launchTemplateData() []resource.Property {
	return plain.Struct("LaunchTemplateData",
		plain.Like[types.RequestLaunchTemplateData]("UserData", "BlockDeviceMappings", "TagSpecifications", "ElasticGpuSpecifications", "ElasticInferenceAccelerators", "Operator"),
		[]resource.Property{{Name: "UserData", Type: resource.String, Check: checkBase64}},
		plain.Structs("BlockDeviceMappings", plain.Text("DeviceName", "VirtualName", "NoDevice"), plain.Struct("Ebs",
			plain.Like[types.LaunchTemplateEbsBlockDeviceRequest]("DeleteOnTermination"), plain.Default(true, plain.Boolean("DeleteOnTermination")))),
		plain.Structs("TagSpecifications", plain.Text("ResourceType"), plain.TagsProperty("Tags")),
	)
}

func (s service) listLaunchTemplates(ctx context.Context, filters ...types.Filter) ([]types.LaunchTemplate, error) {
	return api.Pages(ctx, ec2.NewDescribeLaunchTemplatesPaginator(s, &ec2.DescribeLaunchTemplatesInput{Filters: filters, MaxResults: new(int32(200))}),
		func(page *ec2.DescribeLaunchTemplatesOutput) []types.LaunchTemplate { return page.LaunchTemplates })
}

// withOwnTags gives a launch template the Tags that other types have.
func withOwnTags(obj resource.Object) resource.Object {
	obj.Inputs = obj.Inputs.With("Tags", value.Of(specifiedTags(obj.Inputs.Get("TagSpecifications").Items())))
	return obj
}

func specifiedTags(specifications []value.Value) map[string]string {
	tags := map[string]string{}
	for _, specification := range specifications {
		maps.Copy(tags, plain.TagMap(specification.Get("Tags")))
	}
	return tags
}

func (s service) setTemplateTags(ctx context.Context, e templateEdit) error {
	wanted, stale := plain.Tags(withOwnTags(e.Object)), specifiedTags(e.Dropped("TagSpecifications"))
	for key := range wanted {
		delete(stale, key)
	}
	if len(stale) > 0 {
		if err := s.unsetTags(ctx, e.ID, slices.Sorted(maps.Keys(stale))); err != nil {
			return err
		}
	}
	return s.setTags(ctx, e.ID, wanted)
}
