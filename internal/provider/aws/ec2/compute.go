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
	if slices.ContainsFunc(parts, api.IsAbsent) {
		return nil
	}
	return []resource.Claim{{Key: value.List(slices.Insert(parts, 0, value.String(what))...), Property: property}}
}

// mayName reports whether a property is absent, or may hold the text.
func mayName(property value.Value, text *string) bool {
	return api.IsAbsent(property) || value.MayEqual(property, value.String(aws.ToString(text)))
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

// withoutEmpty drops the empty texts and lists of a map, which templates write for absent ones.
func withoutEmpty(fields value.Value) value.Value {
	for name, v := range fields.All() {
		if api.IsAbsent(v) || v.Kind() == value.KindList && v.Len() == 0 {
			fields = fields.Without(name)
		}
	}
	return fields
}

// overlay returns one map with what another sets on top of it, at every depth.
func overlay(under, over value.Value) value.Value {
	for name, v := range withoutEmpty(over).All() {
		if v.Kind() == value.KindMap && under.Get(name).Kind() == value.KindMap {
			v = overlay(under.Get(name), v)
		}
		under = under.With(name, v)
	}
	return under
}
