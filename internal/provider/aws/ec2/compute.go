package ec2

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"

	"anneal/internal/provider/aws/api"
	"anneal/internal/provider/aws/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

func (s service) computeTypes() []resource.Type {
	return []resource.Type{
		s.securityGroup(), s.ingressRule(), s.egressRule(), s.address(), s.addressAssociation(),
		s.instance(), s.placementGroup(), s.launchTemplate(), s.keyPair(), s.networkInterface(), s.interfaceAttachment(), s.volume(), s.volumeAttachment(),
	}
}

// afterGateway suits what may hold a public address. A VPC cannot have one before
// its internet gateway is attached, nor give the gateway up while it has one.
var afterGateway = []resource.Ordering{{Type: "AWS::EC2::VPCGatewayAttachment"}}

// followed is a driver whose every create needs a follow-up, whatever its properties.
type followed[T any] struct {
	*plain.Driver[T]
	cloud    *api.Cloud
	followUp func(context.Context, resource.Object) error
}

// Finish implements resource.Driver.
func (d followed[T]) Finish(ctx context.Context, obj resource.Object) (value.Value, error) {
	attributes, err := d.Driver.Finish(ctx, obj)
	if err != nil {
		return attributes, err
	}
	return attributes, d.cloud.Repeat(ctx, func() error { return d.followUp(ctx, obj) })
}

// outwaitLag polls until a read shows what is expected, or has had the time to. Neither is an error.
func (s service) outwaitLag(ctx context.Context, what string, shows func() (bool, error)) error {
	return api.Err(s.cloud.Soon(ctx, what, shows))
}

// claimOn returns the claim on what the parts name together, or none if one of them is absent.
func claimOn(what, property string, parts ...value.Value) []resource.Claim {
	if slices.ContainsFunc(parts, isAbsent) {
		return nil
	}
	return []resource.Claim{{Key: value.List(slices.Insert(parts, 0, value.String(what))...), Property: property}}
}

// isAbsent takes "" for absent, as templates do.
func isAbsent(v value.Value) bool { return v.IsNull() || value.Equal(v, value.String("")) }

// mayName reports whether a property is absent, or may hold the text.
func mayName(property value.Value, text *string) bool {
	return isAbsent(property) || value.MayEqual(property, value.String(aws.ToString(text)))
}

// inPlace declares properties whose change needs no call.
func inPlace(properties []resource.Property) []resource.Property {
	for i := range properties {
		properties[i].OnChange = resource.Update
	}
	return properties
}

// problemsUnder moves problems to where a part of the properties stands.
func problemsUnder(problems []resource.Problem, path ...string) []resource.Problem {
	for i := range problems {
		problems[i].Path = slices.Concat(path, problems[i].Path)
	}
	return problems
}

// mayHaveChanged reports whether a part of the inputs differs, or is not yet known.
func mayHaveChanged(before, after value.Value) bool {
	return after.HasUnknown() || !value.Equal(before, after)
}
