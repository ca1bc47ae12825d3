package ec2

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"anneal/internal/provider/aws/api"
	"anneal/internal/provider/aws/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

func (s service) volumeAttachment() *plain.Driver[types.VolumeAttachment] {
	return plain.New(s.cloud, plain.Type[types.VolumeAttachment]{
		Schema: resource.Schema{
			Name: "AWS::EC2::VolumeAttachment", Doc: "Attaches a volume to an instance. Detaching waits until the instance has unmounted it.",
			Properties: plain.Required(plain.Text("VolumeId", "InstanceId", "Device")),
			Claims: func(inputs value.Value) []resource.Claim {
				return append(volumeClaim(inputs, "VolumeId"), claimOn("device", "Device", inputs.Get("InstanceId"), inputs.Get("Device"))...)
			},
		},
		Create: func(ctx context.Context, obj resource.Object) (string, error) {
			if _, err := api.Send(ctx, s.AttachVolume, &ec2.AttachVolumeInput{}, api.Pick(obj.Inputs, "VolumeId", "InstanceId", "Device")); err != nil {
				return "", err
			}
			return volumeAttachmentID(obj.Inputs), nil
		},
		Occupant: func(ctx context.Context, obj resource.Object) (string, error) {
			obj.ID = volumeAttachmentID(obj.Inputs)
			listed, err := s.readVolumeAttachments(ctx, []resource.Object{obj})
			if attachment, found := listed[obj.ID]; !found || attachment.State == types.VolumeAttachmentStateDetached {
				return "", err
			}
			return obj.ID, nil
		},
		Owns: func(obj resource.Object, a types.VolumeAttachment) bool {
			return mayName(obj.Inputs.Get("Device"), a.Device)
		},
		Read:     s.readVolumeAttachments,
		State:    func(a types.VolumeAttachment) (plain.Phase, string) { return attachmentState(string(a.State)) },
		Identify: byPlace(volumeAttachmentID),
		Delete: func(ctx context.Context, e plain.Edit[types.VolumeAttachment]) error {
			return api.Err(s.DetachVolume(ctx, &ec2.DetachVolumeInput{VolumeId: e.Current.VolumeId, InstanceId: e.Current.InstanceId, Device: e.Current.Device}))
		},
	})
}

func volumeAttachmentID(inputs value.Value) string {
	return joinID(inputs.Get("VolumeId").Str(), inputs.Get("InstanceId").Str())
}

func volumeClaim(holder value.Value, property string) []resource.Claim {
	return claimOn("attached volume", property, holder.Get("VolumeId"))
}

func (s service) readVolumeAttachments(ctx context.Context, objs []resource.Object) (map[string]types.VolumeAttachment, error) {
	volumes, err := s.listVolumes(ctx, filter("volume-id", firstParts(objs)...))
	attachments := map[string]types.VolumeAttachment{}
	for _, volume := range volumes {
		for _, attachment := range volume.Attachments {
			attachments[volumeAttachmentID(api.ValueOf(attachment))] = attachment
		}
	}
	return attachments, err
}
