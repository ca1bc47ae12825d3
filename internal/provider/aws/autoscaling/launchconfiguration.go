package autoscaling

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"anneal/internal/provider/aws/api"
	"anneal/internal/provider/aws/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

func (s service) launchConfiguration() resource.Type {
	l := listing[types.LaunchConfiguration]{"LaunchConfigurationName", s.listLaunchConfigurations, func(c types.LaunchConfiguration) *string { return c.LaunchConfigurationName }}
	return plain.New(s.cloud, plain.Type[types.LaunchConfiguration]{
		Schema: resource.Schema{
			Name: "AWS::AutoScaling::LaunchConfiguration", HeldByUsers: true,
			Doc: "What a scaling group launches. Any change replaces it, so one that a group uses can change only if its name does or is left out.",
			Properties: slices.Concat(
				plain.Required(plain.Text("ImageId", "InstanceType")),
				plain.Text("LaunchConfigurationName", "IamInstanceProfile", "InstanceId", "KernelId", "KeyName", "PlacementTenancy", "RamDiskId", "SpotPrice", "UserData"),
				plain.Boolean("AssociatePublicIpAddress", "EbsOptimized"), plain.Default(true, plain.Boolean("InstanceMonitoring")),
				plain.TextList("SecurityGroups"),
				plain.Structs("BlockDeviceMappings", plain.Required(plain.Text("DeviceName")), plain.Like[types.BlockDeviceMapping]("DeviceName")),
				plain.Struct("MetadataOptions", plain.Like[types.InstanceMetadataOptions]()),
			),
		},
		Name: plain.Name{Property: l.property, Longest: longestName},
		Create: func(ctx context.Context, obj resource.Object) (string, error) {
			fields := api.Pick(obj.Inputs, obj.Inputs.Without("RamDiskId", "InstanceMonitoring").Keys()...)
			request := &autoscaling.CreateLaunchConfigurationInput{
				RamdiskId: api.Text(obj.Inputs.Get("RamDiskId")), InstanceMonitoring: &types.InstanceMonitoring{Enabled: new(obj.Inputs.Get("InstanceMonitoring").Bool())},
			}
			return obj.Inputs.Get(l.property).Str(), api.Err(api.Send(ctx, s.CreateLaunchConfiguration, request, fields))
		},
		Occupant: l.occupant, Read: l.read,
		// It takes no tags, but it never changes: one that says something else is another's.
		Owns: func(obj resource.Object, c types.LaunchConfiguration) bool {
			says := func(property string, text *string) bool {
				return value.MayEqual(obj.Inputs.Get(property), value.String(aws.ToString(text)))
			}
			return obj.Adopted || says("ImageId", c.ImageId) && says("InstanceType", c.InstanceType)
		},
		Found:    plain.Fields[types.LaunchConfiguration]("LaunchConfigurationName", "ImageId", "InstanceType", "KeyName", "IamInstanceProfile", "SecurityGroups"),
		Identify: plain.ByItsName,
		Delete: func(ctx context.Context, e plain.Edit[types.LaunchConfiguration]) error {
			return api.Err(s.DeleteLaunchConfiguration(ctx, &autoscaling.DeleteLaunchConfigurationInput{LaunchConfigurationName: &e.ID}))
		},
	})
}

func (s service) listLaunchConfigurations(ctx context.Context, names []string) ([]types.LaunchConfiguration, error) {
	return api.Pages(ctx, autoscaling.NewDescribeLaunchConfigurationsPaginator(s, &autoscaling.DescribeLaunchConfigurationsInput{LaunchConfigurationNames: names}),
		func(page *autoscaling.DescribeLaunchConfigurationsOutput) []types.LaunchConfiguration {
			return page.LaunchConfigurations
		})
}
