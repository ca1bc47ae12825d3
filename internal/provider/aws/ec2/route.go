package ec2

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"anneal/internal/provider/aws/api"
	"anneal/internal/provider/aws/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

var (
	routeDestinations = []string{"DestinationCidrBlock", "DestinationIpv6CidrBlock", "DestinationPrefixListId"}
	routeTargets      = []string{
		"GatewayId", "NatGatewayId", "EgressOnlyInternetGatewayId", "CarrierGatewayId", "VpcPeeringConnectionId", "InstanceId",
		"NetworkInterfaceId", "VpcEndpointId", "TransitGatewayId", "LocalGatewayId", "CoreNetworkArn",
	}
)

func (s service) route() resource.Type {
	return plain.New(s.cloud, plain.Type[types.Route]{
		Schema: resource.Schema{
			Name: "AWS::EC2::Route", Doc: "Sends the traffic for one destination to one target.",
			Properties: slices.Concat(
				plain.Required(plain.Text("RouteTableId")),
				ipv4Block("DestinationCidrBlock"), ipv6Block("DestinationIpv6CidrBlock"), plain.Text("DestinationPrefixListId"),
				plain.Text(routeTargets...),
			),
			Attributes: plain.Attributes("CidrBlock"),
			Dependent:  true,
			Validate: func(inputs value.Value) []resource.Problem {
				return append(oneExactly(inputs, routeDestinations...), oneExactly(inputs, routeTargets...)...)
			},
			Claims: func(inputs value.Value) (claims []resource.Claim) {
				for property, destination := range api.Pick(inputs, routeDestinations...).All() {
					claims = append(claims, blockClaim("route", inputs.Get("RouteTableId"), destination, property))
				}
				return claims
			},
			After: []resource.Ordering{{Type: "AWS::EC2::VPCGatewayAttachment", When: plain.Same("GatewayId", "InternetGatewayId")}},
		},
		Create: func(ctx context.Context, obj resource.Object) (string, error) {
			if _, err := api.Send(ctx, s.CreateRoute, &ec2.CreateRouteInput{}, routeFields(obj.Inputs)); err != nil {
				return "", err
			}
			return routeID(obj.Inputs), nil
		},
		Occupant: occupantAt(routeID, s.readRoutes),
		Read:     s.readRoutes,
		Describe: func(_ resource.Object, r types.Route) map[string]any {
			return map[string]any{"CidrBlock": destinationOf(r)}
		},
		Steps: []plain.Step[types.Route]{{Properties: routeTargets, Apply: func(ctx context.Context, e plain.Edit[types.Route]) error {
			return api.Err(api.Send(ctx, s.ReplaceRoute, &ec2.ReplaceRouteInput{}, routeFields(e.Inputs)))
		}}},
		Found: foundOnRoute, Compare: plain.Comparison{Exact: routeTargets}, Identify: byPlace(routeID),
		Delete: func(ctx context.Context, e plain.Edit[types.Route]) error {
			table, _, _ := strings.Cut(e.ID, "|")
			return api.Err(api.Send(ctx, s.DeleteRoute, &ec2.DeleteRouteInput{RouteTableId: &table}, api.Pick(api.ValueOf(e.Current), routeDestinations...)))
		},
	})
}

// routeFields names the destination as EC2 stores it, so that a later call finds the route.
func routeFields(inputs value.Value) value.Value {
	fields := api.Pick(inputs, routeTargets...).With("RouteTableId", inputs.Get("RouteTableId"))
	for name, destination := range api.Pick(inputs, routeDestinations...).All() {
		fields = fields.With(name, value.String(canonicalBlock(destination.Str())))
	}
	return fields
}

func routeID(inputs value.Value) string {
	destination := api.Pick(inputs, routeDestinations...).Index(0)
	return joinID(inputs.Get("RouteTableId").Str(), canonicalBlock(destination.Str()))
}

func destinationOf(r types.Route) string {
	return canonicalBlock(aws.ToString(cmp.Or(r.DestinationCidrBlock, r.DestinationIpv6CidrBlock, r.DestinationPrefixListId)))
}

// readRoutes leaves out the local and the propagated routes, which are AWS's own.
func (s service) readRoutes(ctx context.Context, objs []resource.Object) (map[string]types.Route, error) {
	tables, err := s.listRouteTables(ctx, filter("route-table-id", firstParts(objs)...))
	routes := map[string]types.Route{}
	for _, table := range tables {
		for _, r := range table.Routes {
			if r.Origin == types.RouteOriginCreateRoute {
				routes[joinID(aws.ToString(table.RouteTableId), destinationOf(r))] = r
			}
		}
	}
	return routes, err
}
