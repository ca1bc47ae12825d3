package ec2

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"anneal/internal/provider/aws/api"
	"anneal/internal/provider/aws/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

// direction is the way that a security group's rule faces, with its words in templates.
type direction struct {
	egress                      bool
	property, group, prefixList string
}

var (
	inbound  = direction{false, "SecurityGroupIngress", "SourceSecurityGroupId", "SourcePrefixListId"}
	outbound = direction{true, "SecurityGroupEgress", "DestinationSecurityGroupId", "DestinationPrefixListId"}
)

// permission is what a rule allows, in one spelling, so that equal rules compare equal.
type permission struct {
	protocol                      string
	from, to                      int32
	ipv4, ipv6, group, prefixList string
}

const (
	anyProtocol = "-1"
	anyPort     = -1
)

// allOutbound are the rules that AWS gives a new group, the second only in a VPC with IPv6.
var allOutbound = []permission{
	{protocol: anyProtocol, from: anyPort, to: anyPort, ipv4: "0.0.0.0/0"},
	{protocol: anyProtocol, from: anyPort, to: anyPort, ipv6: "::/0"},
}

var (
	protocolNames      = map[string]string{"all": anyProtocol, "1": "icmp", "6": "tcp", "17": "udp", "58": "icmpv6"}
	protocolsWithPorts = []string{"tcp", "udp", "icmp", "icmpv6"}
)

func protocolName(text string) string {
	text = strings.ToLower(text)
	return cmp.Or(protocolNames[text], text)
}

func checkProtocol(v value.Value) error {
	name := protocolName(v.Str())
	if _, err := strconv.ParseUint(name, 10, 8); err != nil && name != anyProtocol && !slices.Contains(protocolsWithPorts, name) {
		return errors.New("it must be tcp, udp, icmp, icmpv6, a protocol's number, or -1 for all")
	}
	return nil
}

func (d direction) fields() []resource.Property {
	fields := slices.Concat(
		[]resource.Property{{Name: "IpProtocol", Type: resource.String, Required: true, Check: checkProtocol}},
		plain.Integer("FromPort", "ToPort"), ipv4Block("CidrIp"), ipv6Block("CidrIpv6"), plain.Text(d.group, d.prefixList, "Description"),
	)
	if d.egress {
		return fields
	}
	return append(fields, plain.Text("SourceSecurityGroupName", "SourceSecurityGroupOwnerId")...)
}

func (d direction) validate(rule value.Value) []resource.Problem {
	peers := []string{"CidrIp", "CidrIpv6", d.group, d.prefixList}
	if !d.egress && api.IsAbsent(rule.Get(d.group)) {
		peers = append(peers, "SourceSecurityGroupName")
	}
	problems := oneExactly(rule, peers...)
	if name := protocolName(rule.Get("IpProtocol").Str()); (name == "tcp" || name == "udp") && api.Pick(rule, "FromPort", "ToPort").Len() < 2 {
		problems = append(problems, resource.Problem{Message: "a rule for " + name + " needs FromPort and ToPort", Hint: "0 and 65535 allow every port"})
	}
	return problems
}

// written returns what a template's rule allows.
func (d direction) written(rule value.Value) permission {
	return permission{
		ipv4: rule.Get("CidrIp").Str(), ipv6: rule.Get("CidrIpv6").Str(), group: rule.Get(d.group).Str(), prefixList: rule.Get(d.prefixList).Str(),
	}.over(rule.Get("IpProtocol").Str(), api.Int32(rule.Get("FromPort")), api.Int32(rule.Get("ToPort")))
}

// permissionOf returns what one of the cloud's rules allows.
func permissionOf(rule types.SecurityGroupRule) permission {
	p := permission{ipv4: aws.ToString(rule.CidrIpv4), ipv6: aws.ToString(rule.CidrIpv6), prefixList: aws.ToString(rule.PrefixListId)}
	if rule.ReferencedGroupInfo != nil {
		p.group = aws.ToString(rule.ReferencedGroupInfo.GroupId)
	}
	return p.over(aws.ToString(rule.IpProtocol), rule.FromPort, rule.ToPort)
}

// over completes a permission that has only its peer. EC2 ignores the ports of a protocol that has none.
func (p permission) over(protocol string, from, to *int32) permission {
	p.protocol, p.from, p.to = protocolName(protocol), anyPort, anyPort
	p.ipv4, p.ipv6 = canonicalBlock(p.ipv4), canonicalBlock(p.ipv6)
	if slices.Contains(protocolsWithPorts, p.protocol) {
		p.from, p.to = *cmp.Or(from, &p.from), *cmp.Or(to, &p.to)
	}
	return p
}

func (d direction) request(rule value.Value) []types.IpPermission {
	p, description := d.written(rule), api.Text(rule.Get("Description"))
	request := types.IpPermission{IpProtocol: &p.protocol, FromPort: &p.from, ToPort: &p.to}
	pair := types.UserIdGroupPair{UserId: api.Text(rule.Get("SourceSecurityGroupOwnerId")), Description: description}
	switch {
	case p.ipv4 != "":
		request.IpRanges = []types.IpRange{{CidrIp: &p.ipv4, Description: description}}
	case p.ipv6 != "":
		request.Ipv6Ranges = []types.Ipv6Range{{CidrIpv6: &p.ipv6, Description: description}}
	case p.prefixList != "":
		request.PrefixListIds = []types.PrefixListId{{PrefixListId: &p.prefixList, Description: description}}
	case p.group != "":
		pair.GroupId = &p.group
		request.UserIdGroupPairs = []types.UserIdGroupPair{pair}
	default:
		pair.GroupName = api.Text(rule.Get("SourceSecurityGroupName"))
		request.UserIdGroupPairs = []types.UserIdGroupPair{pair}
	}
	return []types.IpPermission{request}
}
