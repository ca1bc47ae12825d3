package ec2

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"anneal/internal/provider/aws/api"
	"anneal/internal/provider/aws/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

func (s service) addressAssociation() resource.Type {
	l := listing[types.Address]{s.listAddresses, "association-id", func(a types.Address) *string { return a.AssociationId }}
	driver := plain.New(s.cloud, plain.Type[types.Address]{
		Schema: resource.Schema{
			Name: "AWS::EC2::EIPAssociation", Doc: "Gives an Elastic IP to an instance or a network interface. An address that is in use elsewhere is refused.",
			Properties: plain.Text("AllocationId", "EIP", "InstanceId", "NetworkInterfaceId", "PrivateIpAddress"),
			Attributes: plain.Attributes("Id"),
			Validate: func(inputs value.Value) []resource.Problem {
				return append(oneAtLeast(inputs, "AllocationId", "EIP"), oneAtLeast(inputs, "InstanceId", "NetworkInterfaceId")...)
			},
			Claims: associationClaims, After: afterGateway, Alters: altersPublicAddress,
		},
		Create: s.associateAddress,
		Occupant: func(ctx context.Context, obj resource.Object) (string, error) {
			address, err := s.addressIn(ctx, obj.Inputs)
			return aws.ToString(address.AssociationId), err
		},
		Owns: func(obj resource.Object, a types.Address) bool {
			target := obj.Inputs.Get("NetworkInterfaceId")
			return mayName(target, a.NetworkInterfaceId) && (!api.IsAbsent(target) || mayName(obj.Inputs.Get("InstanceId"), a.InstanceId))
		},
		Read:     l.read,
		Describe: idAs[types.Address]("Id"),
		Found:    plain.Fields[types.Address]("AllocationId", "PrivateIpAddress"),
		Delete: func(ctx context.Context, e plain.Edit[types.Address]) error {
			return api.Err(s.DisassociateAddress(ctx, &ec2.DisassociateAddressInput{AssociationId: &e.ID}))
		},
	})
	return followed[types.Address]{driver, s.cloud, func(ctx context.Context, obj resource.Object) error {
		if api.Pick(obj.Inputs, "NetworkInterfaceId", "PrivateIpAddress").Len() > 0 {
			return nil // it may not be the instance's main address
		}
		address, err := s.addressIn(ctx, obj.Inputs)
		if err != nil {
			return err
		}
		return s.awaitAddressOn(ctx, obj.Inputs.Get("InstanceId").Str(), address.PublicIp)
	}}
}

func associationClaims(inputs value.Value) []resource.Claim {
	claims := append(claimOn("association", "AllocationId", inputs.Get("AllocationId")), claimOn("association", "EIP", inputs.Get("EIP"))...)
	if api.Pick(inputs, "NetworkInterfaceId", "PrivateIpAddress").Len() > 0 {
		return claims
	}
	return append(claims, claimOn("address of", "InstanceId", inputs.Get("InstanceId"))...)
}

// addressIn returns the address that an association names, or an empty one.
func (s service) addressIn(ctx context.Context, inputs value.Value) (types.Address, error) {
	by := filter("allocation-id", inputs.Get("AllocationId").Str())
	if api.IsAbsent(inputs.Get("AllocationId")) {
		by = filter("public-ip", inputs.Get("EIP").Str())
	}
	listed, err := s.listAddresses(ctx, by)
	return append(listed, types.Address{})[0], err
}

func (s service) associateAddress(ctx context.Context, obj resource.Object) (string, error) {
	// EC2 takes the address and its target in one way each.
	fields := api.Pick(obj.Inputs, "AllocationId", "EIP>PublicIp", "InstanceId", "NetworkInterfaceId", "PrivateIpAddress")
	if fields.Has("AllocationId") {
		fields = fields.Without("PublicIp")
	}
	if fields.Has("NetworkInterfaceId") {
		fields = fields.Without("InstanceId")
	}
	out, err := api.Send(ctx, s.AssociateAddress, &ec2.AssociateAddressInput{AllowReassociation: new(false)}, fields)
	if err != nil {
		return "", err
	}
	return aws.ToString(out.AssociationId), nil
}
