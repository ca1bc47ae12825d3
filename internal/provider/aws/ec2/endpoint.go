package ec2

import (
	"context"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"anneal/internal/provider/aws/api"
	"anneal/internal/provider/aws/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

func (s service) endpoint() resource.Type {
	id := func(p types.VpcEndpoint) *string { return p.VpcEndpointId }
	return tagged(s, listing[types.VpcEndpoint]{list: s.listEndpoints, id: id}, plain.Type[types.VpcEndpoint]{
		Schema: resource.Schema{
			Name: "AWS::EC2::VPCEndpoint", Doc: "A private way from a VPC to a service. One that the service's owner has yet to accept counts as made.",
			Properties: slices.Concat(
				plain.Required(plain.Text("VpcId", "ServiceName")),
				plain.Default("Gateway", plain.OneOf("VpcEndpointType", "Gateway", "Interface", "GatewayLoadBalancer")),
				plain.Document("PolicyDocument"),
				plain.TextList("RouteTableIds", "SubnetIds", "SecurityGroupIds"),
				plain.Default(false, plain.Boolean("PrivateDnsEnabled")),
				plain.Default("ipv4", plain.OneOf("IpAddressType", "ipv4", "ipv6", "dualstack")),
				plain.TagsProperty("Tags"),
			),
			Attributes: slices.Concat(
				plain.Attributes("Id", "CreationTimestamp"),
				plain.ChangingWith([]string{"SubnetIds", "PrivateDnsEnabled", "IpAddressType"}, "DnsEntries"),
				plain.ChangingWith([]string{"SubnetIds"}, "NetworkInterfaceIds"),
			),
			Validate: validateEndpoint,
			Claims:   endpointClaims,
		},
		Create: s.createEndpoint,
		Read: func(ctx context.Context, objs []resource.Object) (map[string]types.VpcEndpoint, error) {
			endpoints, err := askByID(plain.IDs(objs), func(ids []string) ([]types.VpcEndpoint, error) {
				return s.describeEndpoints(ctx, &ec2.DescribeVpcEndpointsInput{VpcEndpointIds: ids})
			})
			return plain.Index(endpoints, id), err
		},
		State: func(p types.VpcEndpoint) (plain.Phase, string) {
			return usualPhase(p.State), withReason(p.State, p.FailureReason)
		},
		Describe: func(_ resource.Object, p types.VpcEndpoint) map[string]any {
			entries := []string{}
			for _, entry := range p.DnsEntries {
				entries = append(entries, aws.ToString(entry.HostedZoneId)+":"+aws.ToString(entry.DnsName))
			}
			return map[string]any{
				"Id": p.VpcEndpointId, "CreationTimestamp": aws.ToTime(p.CreationTimestamp).UTC().Format(time.UnixDate),
				"DnsEntries": entries, "NetworkInterfaceIds": append([]string{}, slices.Sorted(slices.Values(p.NetworkInterfaceIds))...),
			}
		},
		Steps: []plain.Step[types.VpcEndpoint]{{
			Properties: []string{"PolicyDocument", "RouteTableIds", "SubnetIds", "SecurityGroupIds", "PrivateDnsEnabled", "IpAddressType"},
			Apply:      s.modifyEndpoint,
		}},
		Found: foundOnEndpoint, Compare: plain.Comparison{Shared: []string{"RouteTableIds"}},
		Delete: func(ctx context.Context, e plain.Edit[types.VpcEndpoint]) error {
			out, err := s.DeleteVpcEndpoints(ctx, &ec2.DeleteVpcEndpointsInput{VpcEndpointIds: []string{e.ID}})
			if err != nil {
				return err
			}
			return refusalAmong(out.Unsuccessful)
		},
	})
}

func validateEndpoint(inputs value.Value) (problems []resource.Problem) {
	typ := inputs.Get("VpcEndpointType").Str()
	unsuited := map[string][]string{
		"Gateway":             {"SubnetIds", "SecurityGroupIds", "PrivateDnsEnabled"},
		"Interface":           {"RouteTableIds"},
		"GatewayLoadBalancer": {"RouteTableIds", "SecurityGroupIds", "PrivateDnsEnabled", "PolicyDocument"},
	}
	for _, name := range unsuited[typ] {
		if v := inputs.Get(name); !v.IsZero() && !v.IsUnknown() {
			problems = append(problems, resource.Problem{
				Path: []string{name}, Message: "an endpoint of the type " + typ + " takes no " + name, Hint: "remove it, or set another VpcEndpointType",
			})
		}
	}
	return problems
}

// endpointClaims holds that a table has one route to a service, and a VPC one private name for it.
func endpointClaims(inputs value.Value) (claims []resource.Claim) {
	for _, table := range inputs.Get("RouteTableIds").Items() {
		claims = append(claims, resource.Claim{Key: value.List(value.String("route to a service"), table, inputs.Get("ServiceName")), Property: "RouteTableIds"})
	}
	if inputs.Get("PrivateDnsEnabled").Bool() {
		claims = append(claims, plain.Unique("private name of a service", "VpcId", "ServiceName", "PrivateDnsEnabled")(inputs)...)
	}
	return claims
}

func (s service) createEndpoint(ctx context.Context, obj resource.Object) (string, error) {
	request := &ec2.CreateVpcEndpointInput{
		ClientToken: new(string(obj.Marker)), TagSpecifications: tagsFor(obj, types.ResourceTypeVpcEndpoint),
		PolicyDocument: api.Document(obj.Inputs.Get("PolicyDocument")),
		// EC2's default is true, and a template's is false.
		PrivateDnsEnabled: new(obj.Inputs.Get("PrivateDnsEnabled").Bool()),
		RouteTableIds:     lacking(obj.Inputs.Get("RouteTableIds"), nil),
		SubnetIds:         lacking(obj.Inputs.Get("SubnetIds"), nil),
		SecurityGroupIds:  lacking(obj.Inputs.Get("SecurityGroupIds"), nil),
	}
	if addresses := types.IpAddressType(obj.Inputs.Get("IpAddressType").Str()); addresses != types.IpAddressTypeIpv4 {
		request.IpAddressType = addresses
	}
	out, err := api.Send(ctx, s.CreateVpcEndpoint, request, api.Pick(obj.Inputs, "VpcId", "ServiceName", "VpcEndpointType"))
	if err != nil {
		return "", err
	}
	return aws.ToString(out.VpcEndpoint.VpcEndpointId), nil
}

func (s service) listEndpoints(ctx context.Context, filters ...types.Filter) ([]types.VpcEndpoint, error) {
	return s.describeEndpoints(ctx, &ec2.DescribeVpcEndpointsInput{Filters: filters})
}

func (s service) describeEndpoints(ctx context.Context, request *ec2.DescribeVpcEndpointsInput) ([]types.VpcEndpoint, error) {
	return api.Pages(ctx, ec2.NewDescribeVpcEndpointsPaginator(s, request),
		func(page *ec2.DescribeVpcEndpointsOutput) []types.VpcEndpoint { return page.VpcEndpoints })
}
