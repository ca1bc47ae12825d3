package ec2

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"anneal/internal/provider/aws/api"
	"anneal/internal/provider/aws/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

type groupEdit = plain.Edit[types.SecurityGroup]

func (s service) securityGroup() resource.Type {
	l := listing[types.SecurityGroup]{s.listSecurityGroups, "group-id", func(g types.SecurityGroup) *string { return g.GroupId }}
	return tagged(s, l, plain.Type[types.SecurityGroup]{
		Schema: resource.Schema{
			Name: "AWS::EC2::SecurityGroup", HeldByUsers: true,
			Doc: "A firewall. Ref gives its id if VpcId is set, and otherwise its name. Egress rules take the place of the default one, " +
				"which does not come back. Rules that others add are left alone, but by a repair. To replace a group that is in use, change its GroupName too, if it has one.",
			Properties: slices.Concat(
				plain.Required(plain.Text("GroupDescription")), plain.Text("GroupName", "VpcId"),
				plain.Structs(inbound.property, inbound.fields()), plain.Structs(outbound.property, outbound.fields()),
				plain.TagsProperty("Tags"),
			),
			Attributes: []resource.Attribute{{Name: "GroupId", IsID: true}, {Name: "Id", IsID: true}, {Name: "VpcId"}},
			Validate:   validateGroup,
			Reference: func(inputs, attributes value.Value) value.Value {
				switch {
				case !api.IsAbsent(inputs.Get("VpcId")):
					return attributes.Get("GroupId")
				case attributes.Has("GroupName"):
					return attributes.Get("GroupName")
				default:
					return value.Unknown()
				}
			},
			Claims: func(inputs value.Value) []resource.Claim {
				return claimOn("security group", "GroupName", api.Pick(inputs, "VpcId"), inputs.Get("GroupName"))
			},
		},
		Create: func(ctx context.Context, obj resource.Object) (string, error) {
			request := &ec2.CreateSecurityGroupInput{GroupName: new(generatedGroupName(obj)), TagSpecifications: tagsFor(obj, types.ResourceTypeSecurityGroup)}
			out, err := api.Send(ctx, s.CreateSecurityGroup, request, api.Pick(obj.Inputs, "GroupName", "GroupDescription>Description", "VpcId"))
			if err != nil {
				return "", err
			}
			return aws.ToString(out.GroupId), nil
		},
		Describe: func(_ resource.Object, g types.SecurityGroup) map[string]any {
			return map[string]any{"GroupId": g.GroupId, "Id": g.GroupId, "GroupName": g.GroupName, "VpcId": g.VpcId}
		},
		Steps: []plain.Step[types.SecurityGroup]{s.inlineRules(inbound), s.inlineRules(outbound)},
		Found: s.foundOnGroup, Compare: plain.Comparison{Verbatim: []string{inbound.property, outbound.property}},
		Identify: l.idOr("sg-", "group-name"), Additions: s.addedRules,
		Delete: func(ctx context.Context, e groupEdit) error {
			if err := s.untangleGroup(ctx, e); err != nil {
				return err
			}
			return api.Err(s.DeleteSecurityGroup(ctx, &ec2.DeleteSecurityGroupInput{GroupId: &e.ID}))
		},
	})
}

// generatedGroupName keeps the end of a long name, which makes it unique. No name may start as an id does.
func generatedGroupName(obj resource.Object) string {
	const longest = 255
	name := obj.Name[max(0, len(obj.Name)-longest):]
	if strings.HasPrefix(strings.ToLower(name), "sg-") {
		return strings.Replace(name, "-", "_", 1)
	}
	return name
}

func validateGroup(inputs value.Value) (problems []resource.Problem) {
	for _, d := range []direction{inbound, outbound} {
		for i, rule := range inputs.Get(d.property).Items() {
			problems = append(problems, problemsUnder(d.validate(rule), d.property, strconv.Itoa(i))...)
		}
	}
	return problems
}
