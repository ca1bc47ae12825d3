package ec2

import (
	"cmp"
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

type interfaceEdit = plain.Edit[types.NetworkInterface]

func (s service) networkInterface() resource.Type {
	l := listing[types.NetworkInterface]{s.listNetworkInterfaces, "network-interface-id", func(n types.NetworkInterface) *string { return n.NetworkInterfaceId }}
	return tagged(s, l, plain.Type[types.NetworkInterface]{
		Schema: resource.Schema{
			Name: "AWS::EC2::NetworkInterface", Doc: "A network card in a subnet. Addresses that others assign to it are left alone.",
			Properties: slices.Concat(
				plain.Required(plain.Text("SubnetId")), plain.Text("Description", "InterfaceType", "PrivateIpAddress"), plain.TextList("GroupSet"),
				privateAddresses(), ipv6Addresses(), plain.Integer("SecondaryPrivateIpAddressCount", "Ipv6AddressCount"),
				plain.Default(true, plain.Boolean("SourceDestCheck")), plain.TagsProperty("Tags"),
			),
			Attributes: slices.Concat(
				plain.Attributes("Id", "PrimaryPrivateIpAddress", "VpcId"),
				plain.ChangingWith([]string{"PrivateIpAddresses", "SecondaryPrivateIpAddressCount"}, "SecondaryPrivateIpAddresses"),
			),
			Validate: func(inputs value.Value) []resource.Problem {
				return oneAtMost(withoutEmpty(inputs), "Ipv6AddressCount", "Ipv6Addresses")
			},
			Effect: func(p resource.Property, before, after value.Value) resource.Effect {
				if p.Name == "PrivateIpAddresses" && mayHaveChanged(primaryAddressIn(before), primaryAddressIn(after)) {
					return resource.Replace
				}
				return p.OnChange
			},
			Claims: func(inputs value.Value) []resource.Claim { return addressClaims(inputs, "") },
		},
		Create: func(ctx context.Context, obj resource.Object) (string, error) {
			request := &ec2.CreateNetworkInterfaceInput{ClientToken: new(string(obj.Marker)), TagSpecifications: tagsFor(obj, types.ResourceTypeNetworkInterface)}
			fields := api.Pick(obj.Inputs, "SubnetId", "Description", "InterfaceType", "GroupSet>Groups", "PrivateIpAddress", "PrivateIpAddresses",
				"SecondaryPrivateIpAddressCount", "Ipv6AddressCount", "Ipv6Addresses")
			out, err := api.Send(ctx, s.CreateNetworkInterface, request, withoutEmpty(fields))
			if err != nil {
				return "", err
			}
			return aws.ToString(out.NetworkInterface.NetworkInterfaceId), nil
		},
		Describe: func(_ resource.Object, n types.NetworkInterface) map[string]any {
			return map[string]any{
				"Id": n.NetworkInterfaceId, "VpcId": n.VpcId, "PrimaryPrivateIpAddress": n.PrivateIpAddress, "SecondaryPrivateIpAddresses": secondaryAddresses(n),
			}
		},
		Steps: []plain.Step[types.NetworkInterface]{
			{Properties: []string{"Description"}, Apply: func(ctx context.Context, e interfaceEdit) error {
				return s.setOnInterface(ctx, e.ID, value.Of(map[string]any{"Description": map[string]any{"Value": e.Inputs.Get("Description").Str()}}))
			}},
			{Properties: []string{"SourceDestCheck"}, AfterCreate: true, Apply: func(ctx context.Context, e interfaceEdit) error {
				return s.setOnInterface(ctx, e.ID, value.Null.With("SourceDestCheck", api.Pick(e.Inputs, "SourceDestCheck>Value")))
			}},
			{Properties: []string{"GroupSet"}, Apply: func(ctx context.Context, e interfaceEdit) error {
				groups, err := s.groupsOrDefault(ctx, e.Current.VpcId, e.Inputs.Get("GroupSet").Strings(), nil)
				if err != nil {
					return err
				}
				return s.setOnInterface(ctx, e.ID, value.Null.With("Groups", value.Of(groups)))
			}},
			s.ipv4Pool().step(), s.ipv6Pool().step(),
		},
		Found: foundOnInterface,
		Compare: plain.Comparison{
			Shared: []string{"PrivateIpAddresses", "Ipv6Addresses"}, Spelling: spelling,
			Unaudited: []string{"SecondaryPrivateIpAddressCount", "Ipv6AddressCount"},
		},
		Delete: func(ctx context.Context, e interfaceEdit) error {
			return api.Err(s.DeleteNetworkInterface(ctx, &ec2.DeleteNetworkInterfaceInput{NetworkInterfaceId: &e.ID}))
		},
	})
}

func (s service) setOnInterface(ctx context.Context, id string, setting value.Value) error {
	return api.Err(api.Send(ctx, s.ModifyNetworkInterfaceAttribute, &ec2.ModifyNetworkInterfaceAttributeInput{NetworkInterfaceId: &id}, setting))
}

func privateAddresses() []resource.Property {
	return plain.Structs("PrivateIpAddresses", plain.Required(plain.Text("PrivateIpAddress"), plain.Boolean("Primary")))
}

func ipv6Addresses() []resource.Property {
	return plain.Structs("Ipv6Addresses", plain.Required(plain.Text("Ipv6Address")))
}

func primaryAddressIn(inputs value.Value) value.Value {
	addresses := inputs.Get("PrivateIpAddresses")
	if addresses.IsUnknown() {
		return addresses
	}
	for _, address := range addresses.Items() {
		if primary := address.Get("Primary"); primary.IsUnknown() {
			return primary
		} else if primary.Bool() {
			return address.Get("PrivateIpAddress")
		}
	}
	return inputs.Get("PrivateIpAddress")
}

// addressClaims returns the claims on an interface's fixed addresses. within is the property that holds the interface, if one does.
func addressClaims(nic value.Value, within string) []resource.Claim {
	claim := func(property string, address value.Value) []resource.Claim {
		return claimOn("private address", cmp.Or(within, property), api.Pick(nic, "SubnetId"), address)
	}
	claims := claim("PrivateIpAddress", nic.Get("PrivateIpAddress"))
	for _, address := range nic.Get("PrivateIpAddresses").Items() {
		claims = append(claims, claim("PrivateIpAddresses", address.Get("PrivateIpAddress"))...)
	}
	for _, address := range nic.Get("Ipv6Addresses").Items() {
		claims = append(claims, claim("Ipv6Addresses", address.Get("Ipv6Address"))...)
	}
	return claims
}
