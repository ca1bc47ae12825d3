package ec2

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"anneal/internal/provider/aws/api"
	"anneal/internal/provider/aws/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

func (s service) instanceSteps() []plain.Step[types.Instance] {
	return []plain.Step[types.Instance]{
		{Properties: needingRestart, Apply: s.restartInstance},
		{Properties: []string{"SecurityGroupIds"}, Apply: s.setInstanceGroups},
		{Properties: []string{"SourceDestCheck"}, AfterCreate: true, Apply: func(ctx context.Context, e instanceEdit) error {
			return s.setOnPrimaryInterface(ctx, e, value.Null.With("SourceDestCheck", api.Pick(e.Inputs, "SourceDestCheck>Value")))
		}},
		{Properties: []string{"DisableApiTermination"}, Apply: func(ctx context.Context, e instanceEdit) error {
			return s.setInstanceValues(ctx, e, map[string]any{"DisableApiTermination": false})
		}},
		{Properties: []string{"InstanceInitiatedShutdownBehavior"}, Apply: func(ctx context.Context, e instanceEdit) error {
			return api.Err(s.ModifyInstanceAttribute(ctx, &ec2.ModifyInstanceAttributeInput{
				InstanceId: &e.ID, Attribute: types.InstanceAttributeNameInstanceInitiatedShutdownBehavior,
				Value: new(cmp.Or(e.Inputs.Get("InstanceInitiatedShutdownBehavior").Str(), "stop")),
			}))
		}},
		{Properties: []string{"Monitoring"}, Apply: func(ctx context.Context, e instanceEdit) error {
			if e.Inputs.Get("Monitoring").Bool() {
				return api.Err(s.MonitorInstances(ctx, &ec2.MonitorInstancesInput{InstanceIds: []string{e.ID}}))
			}
			return api.Err(s.UnmonitorInstances(ctx, &ec2.UnmonitorInstancesInput{InstanceIds: []string{e.ID}}))
		}},
		{Properties: []string{"IamInstanceProfile"}, Apply: s.setInstanceProfile},
		{Properties: []string{"MetadataOptions"}, Apply: s.setMetadataOptions},
		{Properties: []string{"CreditSpecification"}, Apply: s.setCPUCredits},
		{Properties: []string{"BlockDeviceMappings"}, Apply: s.setDeleteOnTermination},
		{Properties: []string{"Volumes"}, AfterCreate: true, Apply: s.setInstanceVolumes},
	}
}

// setInstanceValues sets those of the properties that have changed, each in a call of its own as EC2 demands.
func (s service) setInstanceValues(ctx context.Context, e instanceEdit, defaults map[string]any) error {
	wanted := overlay(value.Of(defaults), e.Inputs)
	for _, name := range slices.Sorted(maps.Keys(defaults)) {
		if !e.Changed(name) {
			continue
		}
		setting := value.Null.With(name, value.Null.With("Value", wanted.Get(name)))
		if name == "UserData" && !wanted.Get(name).IsZero() { // in this form the Base64 passes as it is
			setting = value.Of(map[string]any{"Attribute": "userData", "Value": wanted.Get(name)})
		}
		if _, err := api.Send(ctx, s.ModifyInstanceAttribute, &ec2.ModifyInstanceAttributeInput{InstanceId: &e.ID}, setting); err != nil {
			return err
		}
	}
	return nil
}

// setOnPrimaryInterface sets what EC2 takes for an instance as a whole only while it has one interface.
func (s service) setOnPrimaryInterface(ctx context.Context, e instanceEdit, setting value.Value) error {
	for _, nic := range e.Current.NetworkInterfaces {
		if len(e.Current.NetworkInterfaces) > 1 && nic.Attachment != nil && aws.ToInt32(nic.Attachment.DeviceIndex) == 0 {
			return s.setOnInterface(ctx, aws.ToString(nic.NetworkInterfaceId), setting)
		}
	}
	return api.Err(api.Send(ctx, s.ModifyInstanceAttribute, &ec2.ModifyInstanceAttributeInput{InstanceId: &e.ID}, setting))
}

func (s service) setInstanceGroups(ctx context.Context, e instanceEdit) error {
	ids, names := e.Inputs.Get("SecurityGroupIds").Strings(), e.Inputs.Get("SecurityGroups").Strings()
	groups, err := s.groupsOrDefault(ctx, e.Current.VpcId, ids, names)
	if err != nil {
		return err
	}
	return s.setOnPrimaryInterface(ctx, e, value.Null.With("Groups", value.Of(groups)))
}

// groupsOrDefault returns the ids of a VPC's groups, or with none given that of its default one.
func (s service) groupsOrDefault(ctx context.Context, vpcID *string, ids, names []string) ([]string, error) {
	if len(ids)+len(names) == 0 {
		names = []string{"default"}
	}
	for _, name := range names {
		id, err := s.groupNamed(ctx, aws.ToString(vpcID), value.String(name))
		if err != nil {
			return nil, err
		}
		ids = append(ids, id)
	}
	return ids, nil
}

func (s service) setInstanceProfile(ctx context.Context, e instanceEdit) error {
	var association *string
	err := s.outwaitLag(ctx, "its profile to become visible", func() (bool, error) {
		out, err := s.DescribeIamInstanceProfileAssociations(ctx, &ec2.DescribeIamInstanceProfileAssociationsInput{Filters: []types.Filter{filter("instance-id", e.ID)}})
		if err != nil {
			return false, err
		}
		association = nil
		for _, a := range out.IamInstanceProfileAssociations {
			if a.State == types.IamInstanceProfileAssociationStateAssociated || a.State == types.IamInstanceProfileAssociationStateAssociating {
				association = a.AssociationId
			}
		}
		return (association != nil) == (e.Current.IamInstanceProfile != nil), nil
	})
	switch profile := profileNamed(e.Inputs.Get("IamInstanceProfile").Str()); {
	case err != nil || profile == nil && association == nil:
		return err
	case profile == nil:
		return api.Err(s.DisassociateIamInstanceProfile(ctx, &ec2.DisassociateIamInstanceProfileInput{AssociationId: association}))
	case association == nil:
		return api.Err(s.AssociateIamInstanceProfile(ctx, &ec2.AssociateIamInstanceProfileInput{InstanceId: &e.ID, IamInstanceProfile: profile}))
	default:
		return api.Err(s.ReplaceIamInstanceProfileAssociation(ctx, &ec2.ReplaceIamInstanceProfileAssociationInput{AssociationId: association, IamInstanceProfile: profile}))
	}
}

var metadataDefaults = value.Of(map[string]any{
	"HttpEndpoint": "enabled", "HttpProtocolIpv6": "disabled", "HttpPutResponseHopLimit": 1, "HttpTokens": "optional", "InstanceMetadataTags": "disabled",
})

// setMetadataOptions leaves an option that the template has never set as it is. The
// default of one that it has dropped depends on whether the image asks for IMDSv2.
func (s service) setMetadataOptions(ctx context.Context, e instanceEdit) error {
	images, err := s.listImages(ctx, filter("image-id", aws.ToString(e.Current.ImageId)))
	if err != nil {
		return err
	}
	defaults := metadataDefaults
	if len(images) > 0 && images[0].ImdsSupport == types.ImdsSupportValuesV20 {
		defaults = defaults.With("HttpTokens", value.String("required")).With("HttpPutResponseHopLimit", value.Int(2))
	}
	options := api.Pick(api.ValueOf(e.Current.MetadataOptions), defaults.Keys()...)
	for _, earlier := range e.Earlier("MetadataOptions") {
		options = overlay(options, api.Pick(defaults, earlier.Keys()...))
	}
	request := &ec2.ModifyInstanceMetadataOptionsInput{InstanceId: &e.ID}
	return api.Err(api.Send(ctx, s.ModifyInstanceMetadataOptions, request, overlay(options, e.Inputs.Get("MetadataOptions"))))
}

func (s service) setCPUCredits(ctx context.Context, e instanceEdit) error {
	credits := api.Text(e.Inputs.Get("CreditSpecification").Get("CPUCredits"))
	if credits == nil {
		name, _, _ := strings.Cut(cmp.Or(e.Inputs.Get("InstanceType").Str(), string(e.Current.InstanceType)), ".")
		family := types.UnlimitedSupportedInstanceFamily(name)
		if !slices.Contains(family.Values(), family) {
			return nil // it has become a type with no credits
		}
		out, err := s.GetDefaultCreditSpecification(ctx, &ec2.GetDefaultCreditSpecificationInput{InstanceFamily: family})
		if err != nil {
			return err
		}
		credits = out.InstanceFamilyCreditSpecification.CpuCredits
	}
	out, err := s.ModifyInstanceCreditSpecification(ctx, &ec2.ModifyInstanceCreditSpecificationInput{
		InstanceCreditSpecifications: []types.InstanceCreditSpecificationRequest{{InstanceId: &e.ID, CpuCredits: credits}},
	})
	if err == nil && len(out.UnsuccessfulInstanceCreditSpecifications) > 0 {
		refusal := out.UnsuccessfulInstanceCreditSpecifications[0].Error
		return fmt.Errorf("%s: %s", refusal.Code, aws.ToString(refusal.Message))
	}
	return err
}

func (s service) setDeleteOnTermination(ctx context.Context, e instanceEdit) error {
	request := &ec2.ModifyInstanceAttributeInput{InstanceId: &e.ID}
	for _, device := range e.Inputs.Get("BlockDeviceMappings").Items() {
		if device.Has("Ebs") {
			request.BlockDeviceMappings = append(request.BlockDeviceMappings, types.InstanceBlockDeviceMappingSpecification{
				DeviceName: api.Text(device.Get("DeviceName")),
				Ebs:        &types.EbsInstanceBlockDeviceSpecification{DeleteOnTermination: new(device.Get("Ebs").Get("DeleteOnTermination").Bool())},
			})
		}
	}
	if len(request.BlockDeviceMappings) == 0 {
		return nil
	}
	return api.Err(s.ModifyInstanceAttribute(ctx, request))
}

// setInstanceVolumes treats each of Volumes as the VolumeAttachment that it stands for.
func (s service) setInstanceVolumes(ctx context.Context, e instanceEdit) error {
	attachments := s.volumeAttachment()
	asAttachment := func(volume value.Value) resource.Object {
		inputs := volume.With("InstanceId", value.String(e.ID))
		return resource.Object{ID: volumeAttachmentID(inputs), Inputs: inputs}
	}
	for _, volume := range e.Dropped("Volumes") {
		dropped := asAttachment(volume)
		dropped.CreatedAt = time.Now() // for all that is known, it is too new to be listed
		if err := attachments.Delete(ctx, dropped); err != nil {
			return err
		}
	}
	for _, volume := range e.Inputs.Get("Volumes").Items() {
		wanted := asAttachment(volume)
		_, attached, err := attachments.Look(ctx, wanted)
		if err == nil && !attached {
			_, err = attachments.Create(ctx, wanted)
		}
		if err == nil {
			_, err = attachments.Finish(ctx, wanted)
		}
		if err != nil {
			return fmt.Errorf("attach %s: %w", volume.Get("VolumeId").Str(), err)
		}
	}
	return nil
}
