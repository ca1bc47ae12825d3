package ec2

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"anneal/internal/provider/aws/api"
	"anneal/internal/provider/aws/plain"
	"anneal/internal/value"
)

func (s service) modifyEndpoint(ctx context.Context, e plain.Edit[types.VpcEndpoint]) error {
	request := &ec2.ModifyVpcEndpointInput{VpcEndpointId: &e.ID}
	request.AddRouteTableIds, request.RemoveRouteTableIds = endpointMembers(e, "RouteTableIds", e.Current.RouteTableIds)
	request.AddSubnetIds, request.RemoveSubnetIds = endpointMembers(e, "SubnetIds", e.Current.SubnetIds)
	if e.Changed("SecurityGroupIds") && e.Current.VpcEndpointType == types.VpcEndpointTypeInterface {
		if err := s.regroupEndpoint(ctx, e, request); err != nil {
			return err
		}
	}
	if e.Changed("PolicyDocument") {
		if request.PolicyDocument = api.Document(e.Inputs.Get("PolicyDocument")); request.PolicyDocument == nil {
			request.ResetPolicy = new(true)
		}
	}
	if e.Changed("PrivateDnsEnabled") {
		request.PrivateDnsEnabled = new(e.Inputs.Get("PrivateDnsEnabled").Bool())
	}
	if e.Changed("IpAddressType") {
		request.IpAddressType = types.IpAddressType(e.Inputs.Get("IpAddressType").Str())
	}
	if reflect.DeepEqual(request, &ec2.ModifyVpcEndpointInput{VpcEndpointId: &e.ID}) {
		return nil // a list was only reordered, or an earlier attempt got through
	}
	if _, err := s.ModifyVpcEndpoint(ctx, request); err != nil {
		return err
	}
	// Until a read shows the new subnets, it shows the old state and attributes too.
	return s.cloud.Await(ctx, "its subnets to change", func() (bool, error) {
		now, err := s.describeEndpoints(ctx, &ec2.DescribeVpcEndpointsInput{VpcEndpointIds: []string{e.ID}})
		if len(now) == 0 || usualPhase(now[0].State) != plain.Ready {
			return true, err
		}
		add, remove := endpointMembers(e, "SubnetIds", now[0].SubnetIds)
		return len(add)+len(remove) == 0, nil
	})
}

// endpointMembers returns what to add to a list that has changed, and which of the stack's own items to remove.
func endpointMembers(e plain.Edit[types.VpcEndpoint], property string, held []string) (add, remove []string) {
	if !e.Changed(property) {
		return nil, nil
	}
	for _, dropped := range e.Dropped(property) {
		if slices.Contains(held, dropped.Str()) {
			remove = append(remove, dropped.Str())
		}
	}
	return lacking(e.Inputs.Get(property), held), remove
}

// lacking returns the items of a list that are not held, each once, or nil.
func lacking(list value.Value, held []string) (ids []string) {
	for _, id := range list.Strings() {
		if !slices.Contains(held, id) && !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids
}

// regroupEndpoint adds the change of groups to a request. The VPC's default group
// stands in while the template names none, since an endpoint cannot be without one.
func (s service) regroupEndpoint(ctx context.Context, e plain.Edit[types.VpcEndpoint], request *ec2.ModifyVpcEndpointInput) error {
	defaults, err := s.listSecurityGroups(ctx, filter("vpc-id", aws.ToString(e.Current.VpcId)), filter("group-name", "default"))
	if len(defaults) == 0 {
		return cmp.Or(err, errors.New("its VPC shows no default security group"))
	}
	var held []string
	for _, group := range e.Current.Groups {
		held = append(held, aws.ToString(group.GroupId))
	}
	standIn, wanted := aws.ToString(defaults[0].GroupId), e.Inputs.Get("SecurityGroupIds").Strings()
	add, remove := endpointMembers(e, "SecurityGroupIds", held)
	standsAlone := slices.Equal(held, []string{standIn})
	switch {
	case standsAlone && len(wanted) == 0:
		remove = nil
	case standsAlone && !slices.Contains(wanted, standIn):
		remove = held
	case len(wanted) == 0 && !slices.Contains(held, standIn):
		add = []string{standIn}
	case len(wanted) == 0:
		remove = slices.DeleteFunc(remove, func(group string) bool { return group == standIn })
	}
	request.AddSecurityGroupIds, request.RemoveSecurityGroupIds = add, remove
	return nil
}
