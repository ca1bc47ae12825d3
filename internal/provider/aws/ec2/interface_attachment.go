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

func (s service) interfaceAttachment() resource.Type {
	l := listing[types.NetworkInterface]{s.listNetworkInterfaces, "attachment.attachment-id", attachmentOf}
	driver := plain.New(s.cloud, plain.Type[types.NetworkInterface]{
		Schema: resource.Schema{
			Name: "AWS::EC2::NetworkInterfaceAttachment", Doc: "Plugs a network interface into an instance.",
			Properties: slices.Concat(
				plain.Required(plain.Text("InstanceId", "NetworkInterfaceId"), plain.Integer("DeviceIndex")),
				plain.Default(true, plain.Boolean("DeleteOnTermination")),
			),
			Attributes: plain.Attributes("AttachmentId"),
			Claims: func(inputs value.Value) []resource.Claim {
				return append(interfaceClaim(inputs, "NetworkInterfaceId"), claimOn("device index", "DeviceIndex", inputs.Get("InstanceId"), inputs.Get("DeviceIndex"))...)
			},
		},
		Create: func(ctx context.Context, obj resource.Object) (string, error) {
			out, err := api.Send(ctx, s.AttachNetworkInterface, &ec2.AttachNetworkInterfaceInput{}, api.Pick(obj.Inputs, "InstanceId", "NetworkInterfaceId", "DeviceIndex"))
			if err != nil {
				return "", err
			}
			return aws.ToString(out.AttachmentId), nil
		},
		Occupant: func(ctx context.Context, obj resource.Object) (string, error) {
			listed, err := s.listNetworkInterfaces(ctx, filter("network-interface-id", obj.Inputs.Get("NetworkInterfaceId").Str()))
			if len(listed) == 0 || listed[0].Attachment == nil || listed[0].Attachment.Status == types.AttachmentStatusDetached {
				return "", err
			}
			return aws.ToString(attachmentOf(listed[0])), nil
		},
		Owns: func(obj resource.Object, n types.NetworkInterface) bool {
			return mayName(obj.Inputs.Get("InstanceId"), n.Attachment.InstanceId)
		},
		Read: l.read,
		State: func(n types.NetworkInterface) (plain.Phase, string) {
			return attachmentState(string(n.Attachment.Status))
		},
		Describe: idAs[types.NetworkInterface]("AttachmentId"),
		Steps: []plain.Step[types.NetworkInterface]{{Properties: []string{"DeleteOnTermination"}, Apply: func(ctx context.Context, e interfaceEdit) error {
			return s.tieToInstance(ctx, e.Object)
		}}},
		Found:   plain.Fields[types.NetworkInterface]("NetworkInterfaceId", "Attachment.DeviceIndex"),
		Compare: plain.Comparison{Unaudited: []string{"DeleteOnTermination"}},
		Delete: func(ctx context.Context, e interfaceEdit) error {
			return api.Err(s.DetachNetworkInterface(ctx, &ec2.DetachNetworkInterfaceInput{AttachmentId: &e.ID}))
		},
	})
	return followed[types.NetworkInterface]{driver, s.cloud, s.tieToInstance} // CloudFormation's default is not EC2's
}

// tieToInstance sets whether an attached interface is deleted with its instance.
func (s service) tieToInstance(ctx context.Context, obj resource.Object) error {
	attachment := api.Pick(obj.Inputs, "DeleteOnTermination").With("AttachmentId", value.String(obj.ID))
	return s.setOnInterface(ctx, obj.Inputs.Get("NetworkInterfaceId").Str(), value.Null.With("Attachment", attachment))
}

func attachmentOf(n types.NetworkInterface) *string {
	if n.Attachment == nil {
		return nil
	}
	return n.Attachment.AttachmentId
}

func interfaceClaim(holder value.Value, property string) []resource.Claim {
	return claimOn("attached interface", property, holder.Get("NetworkInterfaceId"))
}

// attachmentState serves for interfaces and volumes.
func attachmentState(state string) (plain.Phase, string) {
	return map[string]plain.Phase{"attaching": plain.Pending, "detaching": plain.Leaving, "detached": plain.Gone}[state], state
}
