//go:build lab

package aws

import (
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/route53"
	"github.com/aws/aws-sdk-go-v2/service/route53/types"
)

func TestRuleMayRepeatOneThatItsGroupLists(t *testing.T) {
	w := newWorld(t)
	const rule = "IpProtocol: tcp, FromPort: 22, ToPort: 22, CidrIp: 10.0.0.0/8"
	text := stackWith(twoSubnets+"Group: {Type: AWS::EC2::SecurityGroup, Properties: {VpcId: !Ref VPC, GroupDescription: x, SecurityGroupIngress: [{"+rule+"}]}}",
		"AWS::EC2::SecurityGroupIngress", "GroupId: !Ref Group, "+rule)
	w.up(text)
	groups := must(client(w, ec2.NewFromConfig).DescribeSecurityGroups(w.ctx, &ec2.DescribeSecurityGroupsInput{GroupIds: []string{w.ref("Group")}}))(w)
	w.expect(groups, "SecurityGroups.IpPermissions.FromPort", "22")
	if writes := w.wire.WritesDuring(func() { w.up(text) }); len(writes) > 0 {
		t.Errorf("an unchanged up wrote %q", writes)
	}
	w.down()
}

func TestNamedGroupInUseIsNotReplacedUnderItsName(t *testing.T) {
	w := newWorld(t)
	text := stackWith(twoSubnets+"Group: {Type: AWS::EC2::SecurityGroup, Properties: {VpcId: !Ref VPC, GroupName: web, GroupDescription: old}}",
		"AWS::EC2::NetworkInterface", "SubnetId: !Ref A, GroupSet: [!Ref Group]")
	w.up(text)
	text = strings.Replace(text, "old", "new", 1)
	if writes := w.wire.WritesDuring(func() { failsWith(w, w.try(text), "cannot go while It uses it") }); len(writes) > 0 {
		t.Errorf("the refused run wrote %q", writes)
	}
	w.up(strings.Replace(text, "web", "web2", 1))
	w.down()
}

func TestRecordThatAGroupLostIsMadeAgain(t *testing.T) {
	w := newWorld(t)
	text := stackWith("Zone: {Type: AWS::Route53::HostedZone, Properties: {Name: anneal-mend.test}}", "AWS::Route53::RecordSetGroup", `HostedZoneId: !Ref Zone, RecordSets: [
		{Name: a.anneal-mend.test, Type: A, TTL: 60, ResourceRecords: [10.0.0.1]}, {Name: b.anneal-mend.test, Type: A, TTL: 60, ResourceRecords: [10.0.0.2]}]`)
	w.up(text)
	dns, zone := client(w, route53.NewFromConfig), w.ref("Zone")
	record := &types.ResourceRecordSet{Name: new("b.anneal-mend.test."), Type: "A", TTL: new(int64(60)), ResourceRecords: []types.ResourceRecord{{Value: new("10.0.0.2")}}}
	must(dns.ChangeResourceRecordSets(w.ctx, &route53.ChangeResourceRecordSetsInput{
		HostedZoneId: &zone, ChangeBatch: &types.ChangeBatch{Changes: []types.Change{{Action: types.ChangeActionDelete, ResourceRecordSet: record}}},
	}))(w)
	w.up(text)
	w.expect(must(dns.ListResourceRecordSets(w.ctx, &route53.ListResourceRecordSetsInput{HostedZoneId: &zone}))(w), "ResourceRecordSets.Type", "NS", "SOA", "A", "A")
	w.down()
}
