package ec2

import (
	"context"
	"errors"
	"fmt"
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

// lastRuleNumber is followed by AWS's own entries, which deny the rest.
const lastRuleNumber = 32766

func (s service) aclEntry() resource.Type {
	return plain.New(s.cloud, plain.Type[types.NetworkAclEntry]{
		Schema: resource.Schema{
			Name: "AWS::EC2::NetworkAclEntry", Doc: "A numbered rule of a network ACL.",
			Properties: slices.Concat(
				plain.Required(plain.Text("NetworkAclId"), plain.Integer("Protocol"), []resource.Property{
					{Name: "RuleNumber", Type: resource.Integer, Check: checkRuleNumber},
					{Name: "RuleAction", Type: resource.String, Check: checkRuleAction},
				}),
				plain.Default(false, plain.Boolean("Egress")),
				ipv4Block("CidrBlock"), ipv6Block("Ipv6CidrBlock"),
				plain.Struct("PortRange", plain.Integer("From", "To")),
				plain.Struct("Icmp", plain.Integer("Type", "Code")),
			),
			Attributes: plain.Attributes("Id"),
			Dependent:  true,
			Validate:   func(inputs value.Value) []resource.Problem { return oneExactly(inputs, "CidrBlock", "Ipv6CidrBlock") },
			Claims:     plain.Unique("network ACL entry", "NetworkAclId", "Egress", "RuleNumber"),
		},
		Create: func(ctx context.Context, obj resource.Object) (string, error) {
			if _, err := api.Send(ctx, s.CreateNetworkAclEntry, &ec2.CreateNetworkAclEntryInput{}, aclEntryFields(obj.Inputs)); err != nil {
				return "", err
			}
			return wantedACLEntryID(obj.Inputs), nil
		},
		Occupant: occupantAt(wantedACLEntryID, s.readACLEntries),
		Read:     s.readACLEntries,
		Describe: idAs[types.NetworkAclEntry]("Id"),
		Steps: []plain.Step[types.NetworkAclEntry]{{
			Properties: []string{"Protocol", "RuleAction", "CidrBlock", "Ipv6CidrBlock", "PortRange", "Icmp"},
			Apply: func(ctx context.Context, e plain.Edit[types.NetworkAclEntry]) error {
				return api.Err(api.Send(ctx, s.ReplaceNetworkAclEntry, &ec2.ReplaceNetworkAclEntryInput{}, aclEntryFields(e.Inputs)))
			},
		}},
		Found: foundOnACLEntry, Compare: plain.Comparison{Exact: []string{"CidrBlock", "Ipv6CidrBlock"}, Spelling: spelling},
		Identify: byPlace(wantedACLEntryID),
		Delete: func(ctx context.Context, e plain.Edit[types.NetworkAclEntry]) error {
			acl, _, _ := strings.Cut(e.ID, "|")
			return api.Err(s.DeleteNetworkAclEntry(ctx, &ec2.DeleteNetworkAclEntryInput{NetworkAclId: &acl, Egress: e.Current.Egress, RuleNumber: e.Current.RuleNumber}))
		},
	})
}

func checkRuleNumber(number value.Value) error {
	if number.Int() < 1 || number.Int() > lastRuleNumber {
		return fmt.Errorf("it must be from 1 to %d", lastRuleNumber)
	}
	return nil
}

func checkRuleAction(action value.Value) error {
	if !slices.Contains(types.RuleAction("").Values(), types.RuleAction(strings.ToLower(action.Str()))) {
		return errors.New("it must be allow or deny")
	}
	return nil
}

func aclEntryFields(inputs value.Value) value.Value {
	return api.Pick(inputs, "NetworkAclId", "RuleNumber", "Egress", "CidrBlock", "Ipv6CidrBlock", "PortRange", "Icmp>IcmpTypeCode").
		With("Protocol", value.String(strconv.FormatInt(inputs.Get("Protocol").Int(), 10))).
		With("RuleAction", value.String(strings.ToLower(inputs.Get("RuleAction").Str())))
}

func aclEntryID(acl string, egress bool, number int64) string {
	direction := "ingress"
	if egress {
		direction = "egress"
	}
	return joinID(acl, direction, strconv.FormatInt(number, 10))
}

func wantedACLEntryID(inputs value.Value) string {
	return aclEntryID(inputs.Get("NetworkAclId").Str(), inputs.Get("Egress").Bool(), inputs.Get("RuleNumber").Int())
}

func (s service) readACLEntries(ctx context.Context, objs []resource.Object) (map[string]types.NetworkAclEntry, error) {
	acls, err := s.networkACLsByID(ctx, firstParts(objs))
	entries := map[string]types.NetworkAclEntry{}
	for _, acl := range acls {
		for _, entry := range acl.Entries {
			entries[aclEntryID(aws.ToString(acl.NetworkAclId), aws.ToBool(entry.Egress), int64(aws.ToInt32(entry.RuleNumber)))] = entry
		}
	}
	return entries, err
}
