//go:build lab

package awse2e

import (
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"anneal/test/awslab"
)

func ssh(from string) []types.IpPermission {
	return []types.IpPermission{{IpProtocol: new("tcp"), FromPort: new(int32(22)), ToPort: new(int32(22)), IpRanges: []types.IpRange{{CidrIp: &from}}}}
}

func (w *world) says(text string, words ...string) {
	w.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			w.Errorf("%q is not in:\n%s", word, text)
		}
	}
}

func TestAChangedRuleAndTagAreFoundAndRepaired(t *testing.T) {
	w := newWorld(t)
	w.up(stack{"web", []string{"-t", w.file("web.yaml", `
Resources:
  Group:
    Type: AWS::EC2::SecurityGroup
    Properties:
      GroupDescription: web
      SecurityGroupIngress: [{IpProtocol: 6, FromPort: 22, ToPort: 22, CidrIp: 10.0.0.0/8}]
      Tags: [{Key: tier, Value: web}]
Outputs:
  id: {Value: !GetAtt Group.GroupId}
`)}})
	w.succeeds("drift", "web")

	cloud, id := ec2.NewFromConfig(w.Config), w.output("web", "id")
	must(cloud.RevokeSecurityGroupIngress(w.ctx, &ec2.RevokeSecurityGroupIngressInput{GroupId: &id, IpPermissions: ssh("10.0.0.0/8")}))(w)
	must(cloud.AuthorizeSecurityGroupIngress(w.ctx, &ec2.AuthorizeSecurityGroupIngressInput{GroupId: &id, IpPermissions: ssh("0.0.0.0/0")}))(w)
	tags := []types.Tag{{Key: new("tier"), Value: new("db")}, {Key: new("backup"), Value: new("daily")}}
	must(cloud.CreateTags(w.ctx, &ec2.CreateTagsInput{Resources: []string{id}, Tags: tags}))(w)

	found := w.run("drift", "web")
	w.Log(found.stdout)
	w.equal("the exit code", found.code, 2)
	w.equal("writes", found.writes, []string{})
	w.says(found.stdout, "10.0.0.0/8", "0.0.0.0/0", `"db"`)
	w.equal("another's tag is drift", strings.Contains(found.stdout, "backup"), false)

	w.Log(w.succeeds("up", "web", "--repair", "--yes").stdout)
	group := must(cloud.DescribeSecurityGroups(w.ctx, &ec2.DescribeSecurityGroupsInput{GroupIds: []string{id}}))(w).SecurityGroups[0]
	w.equal("who may log in", awslab.Dig(group, "IpPermissions.IpRanges.CidrIp"), []string{"10.0.0.0/8"})
	w.equal("its tags", sorted(awslab.Dig(group, "Tags.Value"))[1:], []string{"daily", "web"}) // after the marker
	w.succeeds("drift", "web")
	w.downAll()
}
