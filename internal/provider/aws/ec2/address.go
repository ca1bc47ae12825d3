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

// addresses is the driver of Elastic IPs.
type addresses struct {
	*plain.Driver[types.Address]
	service service
}

func (s service) address() resource.Type {
	l := listing[types.Address]{s.listAddresses, "allocation-id", func(a types.Address) *string { return a.AllocationId }}
	return addresses{service: s, Driver: tagged(s, l, plain.Type[types.Address]{
		Schema: resource.Schema{
			Name: "AWS::EC2::EIP", Doc: "A public IPv4 address that outlives instances. Ref gives the address.",
			Properties: slices.Concat(
				plain.InPlace(plain.OneOf("Domain", "vpc", "standard")), // since EC2-Classic ended, both mean vpc
				plain.Text("InstanceId", "Address", "PublicIpv4Pool", "IpamPoolId", "NetworkBorderGroup"), plain.TagsProperty("Tags"),
			),
			Attributes: plain.Attributes("AllocationId", "PublicIp"),
			Reference:  func(_, attributes value.Value) value.Value { return attributes.Get("PublicIp") },
			Claims: func(inputs value.Value) []resource.Claim {
				return append(claimOn("public address", "Address", inputs.Get("Address")), claimOn("address of", "InstanceId", inputs.Get("InstanceId"))...)
			},
			After: afterGateway, Alters: altersPublicAddress,
		},
		Create: func(ctx context.Context, obj resource.Object) (string, error) {
			request := &ec2.AllocateAddressInput{Domain: types.DomainTypeVpc, TagSpecifications: tagsFor(obj, types.ResourceTypeElasticIp)}
			out, err := api.Send(ctx, s.AllocateAddress, request, api.Pick(obj.Inputs, "Address", "PublicIpv4Pool", "IpamPoolId", "NetworkBorderGroup"))
			if err != nil {
				return "", err
			}
			return aws.ToString(out.AllocationId), nil
		},
		Describe: func(_ resource.Object, a types.Address) map[string]any {
			return map[string]any{"AllocationId": a.AllocationId, "PublicIp": a.PublicIp}
		},
		Steps:    []plain.Step[types.Address]{{Properties: []string{"InstanceId"}, AfterCreate: true, Apply: s.moveAddress}},
		Found:    plain.Fields[types.Address]("InstanceId", "PublicIp>Address", "NetworkBorderGroup"),
		Identify: l.idOr("eipalloc-", "public-ip"),
		Delete: func(ctx context.Context, e plain.Edit[types.Address]) error {
			if err := s.takeAddressFrom(ctx, e.ID, append(e.Earlier("InstanceId"), e.Inputs.Get("InstanceId"))...); err != nil {
				return err
			}
			return api.Err(s.ReleaseAddress(ctx, &ec2.ReleaseAddressInput{AllocationId: &e.ID, NetworkBorderGroup: e.Current.NetworkBorderGroup}))
		},
	})}
}

var altersPublicAddress = alters("InstanceId", "PublicIp", "PublicDnsName")

// CanRelease implements resource.Releaser.
func (addresses) CanRelease(claim resource.Claim, _ resource.Observation) bool {
	return claim.Property == "InstanceId"
}

// Release implements resource.Releaser.
func (d addresses) Release(ctx context.Context, obj resource.Object, _ resource.Claim) error {
	return d.service.cloud.Repeat(ctx, func() error { return d.service.takeAddressFrom(ctx, obj.ID, obj.Inputs.Get("InstanceId")) })
}

func (s service) listAddresses(ctx context.Context, filters ...types.Filter) ([]types.Address, error) {
	out, err := s.DescribeAddresses(ctx, &ec2.DescribeAddressesInput{Filters: filters})
	if err != nil {
		return nil, err
	}
	return out.Addresses, nil
}

func (s service) moveAddress(ctx context.Context, e plain.Edit[types.Address]) error {
	instance := api.Text(e.Inputs.Get("InstanceId"))
	if instance == nil {
		return s.takeAddressFrom(ctx, e.ID, e.Earlier("InstanceId")...)
	}
	if _, err := s.AssociateAddress(ctx, &ec2.AssociateAddressInput{AllocationId: &e.ID, InstanceId: instance, AllowReassociation: new(true)}); err != nil {
		return err
	}
	return s.awaitAddressOn(ctx, *instance, e.Current.PublicIp)
}

// awaitAddressOn waits until an instance shows its new address, which its attributes are about to be read for.
func (s service) awaitAddressOn(ctx context.Context, instanceID string, address *string) error {
	return s.outwaitLag(ctx, "the instance to show its address", func() (bool, error) {
		instances, err := s.listInstances(ctx, filter("instance-id", instanceID))
		return len(instances) > 0 && aws.ToString(instances[0].PublicIpAddress) == aws.ToString(address), err
	})
}

// takeAddressFrom disassociates an address if one of the instances has it. Any other association is not ours.
func (s service) takeAddressFrom(ctx context.Context, allocationID string, instances ...value.Value) error {
	if instances = slices.DeleteFunc(instances, api.IsAbsent); len(instances) == 0 {
		return nil
	}
	var association *string
	err := s.outwaitLag(ctx, "its association to become visible", func() (bool, error) {
		listed, err := s.listAddresses(ctx, filter("allocation-id", allocationID))
		if len(listed) > 0 && slices.ContainsFunc(instances, func(id value.Value) bool { return mayName(id, listed[0].InstanceId) }) {
			association = listed[0].AssociationId
		}
		return association != nil, err
	})
	if association == nil {
		return err
	}
	return api.IgnoringNotFound(api.Err(s.DisassociateAddress(ctx, &ec2.DisassociateAddressInput{AssociationId: association})))
}
