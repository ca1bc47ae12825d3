package ec2

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"anneal/internal/provider/aws/api"
	"anneal/internal/provider/aws/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

// volumes is the driver of EBS volumes.
type volumes struct {
	*plain.Driver[types.Volume]
	service service
}

// modifiable are the properties that ModifyVolume changes. Its request and a volume name them as templates do.
var modifiable = []string{"Size", "VolumeType", "Iops", "Throughput", "MultiAttachEnabled"}

func (s service) volume() resource.Type {
	l := listing[types.Volume]{s.listVolumes, "volume-id", func(v types.Volume) *string { return v.VolumeId }}
	return volumes{service: s, Driver: tagged(s, l, plain.Type[types.Volume]{
		Schema: resource.Schema{
			Name: "AWS::EC2::Volume",
			Doc:  "A disk. It cannot shrink. A change of its zone, snapshot or encryption, which CloudFormation refuses, replaces it.",
			Properties: slices.Concat(
				plain.Required(plain.Text("AvailabilityZone")), plain.Text("SnapshotId", "KmsKeyId"), plain.Integer("Size", "Iops", "Throughput"),
				plain.Default("gp2", plain.OneOf("VolumeType", "gp2", "gp3", "io1", "io2", "sc1", "st1", "standard")),
				plain.Default(false, plain.Boolean("Encrypted", "MultiAttachEnabled", "AutoEnableIO")), plain.TagsProperty("Tags"),
			),
			Attributes: plain.Attributes("VolumeId"), HoldsData: resource.Always, Validate: validateVolume,
		},
		Create: func(ctx context.Context, obj resource.Object) (string, error) {
			request := &ec2.CreateVolumeInput{ClientToken: new(string(obj.Marker)), TagSpecifications: tagsFor(obj, types.ResourceTypeVolume)}
			fields := api.Pick(obj.Inputs, append([]string{"AvailabilityZone", "SnapshotId", "KmsKeyId", "Encrypted"}, modifiable...)...)
			for _, name := range []string{"Encrypted", "MultiAttachEnabled"} {
				if !fields.Get(name).Bool() { // EC2 refuses an outright false for an encrypted snapshot
					fields = fields.Without(name)
				}
			}
			out, err := api.Send(ctx, s.CreateVolume, request, fields)
			if err != nil {
				return "", err
			}
			return aws.ToString(out.VolumeId), nil
		},
		State: func(v types.Volume) (plain.Phase, string) {
			return map[types.VolumeState]plain.Phase{
				types.VolumeStateCreating: plain.Pending, types.VolumeStateError: plain.Broken, types.VolumeStateDeleting: plain.Leaving, types.VolumeStateDeleted: plain.Gone,
			}[v.State], "in the state " + string(v.State)
		},
		Describe: idAs[types.Volume]("VolumeId"),
		Steps: []plain.Step[types.Volume]{
			{Properties: modifiable, Apply: s.modifyVolume},
			{Properties: []string{"AutoEnableIO"}, AfterCreate: true, Apply: func(ctx context.Context, e plain.Edit[types.Volume]) error {
				setting := &types.AttributeBooleanValue{Value: new(e.Inputs.Get("AutoEnableIO").Bool())}
				return api.Err(s.ModifyVolumeAttribute(ctx, &ec2.ModifyVolumeAttributeInput{VolumeId: &e.ID, AutoEnableIO: setting}))
			}},
		},
		Found: foundOnVolume, Compare: volumeComparison,
		Delete: func(ctx context.Context, e plain.Edit[types.Volume]) error {
			return api.Err(s.DeleteVolume(ctx, &ec2.DeleteVolumeInput{VolumeId: &e.ID}))
		},
	})}
}

func validateVolume(inputs value.Value) []resource.Problem {
	problems := oneAtLeast(inputs, "Size", "SnapshotId")
	if kind := inputs.Get("VolumeType").Str(); (kind == "io1" || kind == "io2") && inputs.Get("Iops").IsNull() {
		problems = append(problems, resource.Problem{Path: []string{"VolumeType"}, Message: "this type of volume needs Iops"})
	}
	return problems
}
