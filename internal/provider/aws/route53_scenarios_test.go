//go:build lab

package aws

import (
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/route53"
	"github.com/aws/aws-sdk-go-v2/service/route53/types"

	"anneal/internal/resource"
	"anneal/test/awslab"
)

const (
	dnsZone = "Zone: {Type: AWS::Route53::HostedZone, Properties: {Name: anneal.internal}}\n"
	dnsVPCs = `One: {Type: AWS::EC2::VPC, Properties: {CidrBlock: 10.0.0.0/16}}
Two: {Type: AWS::EC2::VPC, Properties: {CidrBlock: 10.1.0.0/16}}
`
	dnsInOne = `{VPCId: !Ref One, VPCRegion: !Ref AWS::Region}`
	dnsInTwo = `{VPCId: !Ref Two, VPCRegion: !Ref AWS::Region}`
)

var _ = register(
	scenario{
		typ: "AWS::Route53::HostedZone", support: dnsVPCs,
		stages: []stage{
			{properties: `Name: anneal.internal`, check: dnsZoneIs("")},
			{properties: `Name: Anneal.Internal., HostedZoneConfig: {Comment: ours}`, check: dnsZoneIs("ours")},
			{properties: `Name: anneal.internal, HostedZoneConfig: {Comment: ours}, VPCs: [` + dnsInOne + `]`, replaces: true, check: dnsZoneIs("ours", "One")},
			{properties: `Name: anneal.internal, VPCs: [` + dnsInOne + `, ` + dnsInTwo + `]`, check: dnsZoneIs("", "One", "Two")},
			{properties: `Name: anneal.internal, VPCs: [` + dnsInTwo + `]`, check: dnsZoneIs("", "Two")},
		},
		tags: func(w *world) any {
			request := &route53.ListTagsForResourceInput{ResourceType: "hostedzone", ResourceId: new(w.ref("It"))}
			return must(client(w, route53.NewFromConfig).ListTagsForResource(w.ctx, request))(w).ResourceTagSet.Tags
		},
		addTag: func(w *world, key, text string) {
			request := &route53.ChangeTagsForResourceInput{ResourceType: "hostedzone", ResourceId: new(w.ref("It")), AddTags: []types.Tag{{Key: &key, Value: &text}}}
			must(client(w, route53.NewFromConfig).ChangeTagsForResource(w.ctx, request))(w)
		},
	},
	scenario{
		typ: "AWS::Route53::RecordSet", support: dnsZone,
		stages: []stage{
			{properties: `HostedZoneId: !Ref Zone, Name: www.anneal.internal, Type: A, TTL: 60, ResourceRecords: [10.0.0.1]`, check: func(w *world) {
				dnsHolds("www A 10.0.0.1")(w)
				if w.ref("It") != "www.anneal.internal" {
					w.Errorf("Ref gives %q", w.ref("It"))
				}
			}},
			{
				properties: `HostedZoneId: !Ref Zone, Name: WWW.anneal.internal., Type: A, TTL: 30, ResourceRecords: [10.0.0.2, 10.0.0.3], SetIdentifier: blue, Weight: 5`,
				check: func(w *world) {
					dnsHolds("www A 10.0.0.2 10.0.0.3")(w)
					w.expect(dnsRecords(w), "Weight", "5")
					w.expect(dnsRecords(w), "TTL", "30")
				},
			},
			{properties: `HostedZoneId: !Ref Zone, Name: www.anneal.internal, Type: CNAME, TTL: 60, ResourceRecords: [web.test]`, check: dnsHolds("www CNAME web.test")},
			{properties: `HostedZoneId: !Ref Zone, Name: www.anneal.internal, Type: CNAME, TTL: 30, ResourceRecords: [app.test]`, check: dnsHolds("www CNAME app.test")},
			{
				properties: `HostedZoneName: anneal.internal., Name: "*.anneal.internal", Type: TXT, TTL: 60, ResourceRecords: ['"a <b>"']`,
				replaces:   true, check: dnsHolds(`* TXT "a <b>"`),
			},
		},
	},
	scenario{
		typ: "AWS::Route53::RecordSetGroup", support: dnsZone,
		stages: []stage{
			{properties: `HostedZoneId: !Ref Zone, RecordSets: [` + dnsAddress("a", "1") + `]`, check: dnsHolds("a A 10.0.0.1")},
			{
				properties: `HostedZoneId: !Ref Zone, Comment: both, RecordSets: [` + dnsAddress("a", "2") + `,
					{Name: b.anneal.internal, Type: A, AliasTarget: {DNSName: a.anneal.internal., HostedZoneId: !Ref Zone}}]`,
				check: dnsHolds("a A 10.0.0.2", "b A a.anneal.internal."),
			},
			{properties: `HostedZoneId: !Ref Zone, RecordSets: [` + dnsAddress("c", "3") + `]`, check: dnsHolds("c A 10.0.0.3")},
			{properties: `HostedZoneName: anneal.internal., RecordSets: [` + dnsAddress("d", "4") + `]`, replaces: true, check: dnsHolds("d A 10.0.0.4")},
		},
	},
)

func dnsAddress(host, last string) string {
	return "{Name: " + host + ".anneal.internal, Type: A, TTL: 60, ResourceRecords: [10.0.0." + last + "]}"
}

func dnsGroup(name string, records ...string) string {
	return name + ": {Type: AWS::Route53::RecordSetGroup, Properties: {HostedZoneId: !Ref Zone, RecordSets: [" + strings.Join(records, ", ") + "]}}\n"
}

func dnsZoneIs(comment string, vpcs ...string) func(*world) {
	return func(w *world) {
		zone := must(client(w, route53.NewFromConfig).GetHostedZone(w.ctx, &route53.GetHostedZoneInput{Id: new(w.ref("It"))}))(w)
		w.expect(zone, "HostedZone.Name", "anneal.internal.")
		if !w.object("It").Adopted {
			w.expect(zone, "HostedZone.CallerReference", string(w.object("It").Marker))
		}
		if got := strings.Join(awslab.Dig(zone, "HostedZone.Config.Comment"), ""); got != comment {
			w.Errorf("the comment is %q, want %q", got, comment)
		}
		var ids []string
		for _, name := range vpcs {
			ids = append(ids, w.ref(name))
		}
		w.expect(zone, "VPCs.VPCId", ids...)
	}
}

func dnsRecords(w *world) []types.ResourceRecordSet {
	out := must(client(w, route53.NewFromConfig).ListResourceRecordSets(w.ctx, &route53.ListResourceRecordSetsInput{HostedZoneId: new(w.ref("Zone"))}))(w)
	return slices.DeleteFunc(out.ResourceRecordSets, func(r types.ResourceRecordSet) bool { return r.Type == "NS" || r.Type == "SOA" })
}

// dnsHolds takes each of the zone's records as "HOST TYPE VALUE...".
func dnsHolds(want ...string) func(*world) {
	return func(w *world) {
		w.Helper()
		var got []string
		for _, r := range dnsRecords(w) {
			host := strings.ReplaceAll(strings.TrimSuffix(*r.Name, ".anneal.internal."), `\052`, "*")
			got = append(got, strings.Join(slices.Concat([]string{host, string(r.Type)}, awslab.Dig(r, "ResourceRecords.Value"), awslab.Dig(r, "AliasTarget.DNSName")), " "))
		}
		if !slices.Equal(got, want) {
			w.Errorf("the zone holds %q, want %q", got, want)
		}
	}
}

// dnsChange changes an address record from outside.
func dnsChange(w *world, action types.ChangeAction, host, address string) {
	w.Helper()
	record := &types.ResourceRecordSet{Name: new(host + ".anneal.internal."), Type: "A", TTL: new(int64(60)), ResourceRecords: []types.ResourceRecord{{Value: &address}}}
	must(client(w, route53.NewFromConfig).ChangeResourceRecordSets(w.ctx, &route53.ChangeResourceRecordSetsInput{
		HostedZoneId: new(w.ref("Zone")), ChangeBatch: &types.ChangeBatch{Changes: []types.Change{{Action: action, ResourceRecordSet: record}}},
	}))(w)
}

func TestDNSLeavesAStrangersRecord(t *testing.T) {
	w := newWorld(t)
	w.up(stackOf(dnsZone, dnsGroup("Group", dnsAddress("a", "1"))))
	dnsChange(w, "CREATE", "theirs", "10.0.0.9")
	failsWith(w, w.try(stackOf(dnsZone, dnsGroup("Group", dnsAddress("a", "1"), dnsAddress("THEIRS", "9")))), "theirs.anneal.internal. A exists already")
	failsWith(w, w.try(stackOf(dnsZone, dnsGroup("Group", dnsAddress("a", "1")), dnsGroup("New", dnsAddress("theirs", "9")))), "exists already")

	// Ours goes although its value was changed, and the zone says what keeps it.
	dnsChange(w, "UPSERT", "a", "10.0.0.7")
	var deletes string
	w.wire.Inject(func(call awslab.Call, forward func() (*http.Response, error)) (*http.Response, error) {
		if strings.Contains(call.Body, "DELETE") {
			deletes += call.Body
		}
		return forward()
	})
	failsWith(w, w.engine.Down(w.ctx, w.request("")), "such as theirs.anneal.internal. A")
	if !strings.Contains(deletes, "10.0.0.7") {
		t.Errorf("the delete lacked the present value: %s", deletes)
	}
	dnsHolds("theirs A 10.0.0.9")(w)
	dnsChange(w, "DELETE", "theirs", "10.0.0.9")
	w.down()
}

func TestDNSRecordsPassToARenamedResource(t *testing.T) {
	w := newWorld(t)
	w.up(stackOf(dnsZone, dnsGroup("Old", dnsAddress("a", "1"))))
	w.up(stackOf(dnsZone, dnsGroup("New", dnsAddress("A", "2"))))
	dnsHolds("a A 10.0.0.2")(w)
	w.down()
}

func TestDNSZoneNameMustPickOne(t *testing.T) {
	w := newWorld(t)
	const record = "It: {Type: AWS::Route53::RecordSet, Properties: {HostedZoneName: anneal.internal., Name: a.anneal.internal, Type: A, TTL: 60, ResourceRecords: [10.0.0.1]}}\n"
	failsWith(w, w.try(stackOf(record)), `the hosted zone "anneal.internal."`)
	failsWith(w, w.try(stackOf(record, dnsZone, strings.Replace(dnsZone, "Zone:", "Twin:", 1))), "2 hosted zones are named")
	w.down()
}

func TestDNSZoneParameterMustExist(t *testing.T) {
	w := newWorld(t)
	const template = "Parameters: {Parent: {Type: 'AWS::Route53::HostedZone::Id', Default: Z0MISSING}}\n"
	failsWith(w, w.try(template+stackOf(dnsZone)), `the hosted zone "Z0MISSING"`)
}

// Route 53 answers PENDING, lists * as \052 and cuts its listings short. moto does none of these.
func TestDNSAsRoute53Answers(t *testing.T) {
	w := newWorld(t)
	w.up(stackOf(dnsZone))
	polls := 0
	w.wire.Inject(func(call awslab.Call, forward func() (*http.Response, error)) (*http.Response, error) {
		if strings.HasSuffix(call.Operation, "/rrset") && !call.Write && !awslab.Real() {
			call.Request.URL.RawQuery += "&maxitems=1"
		}
		if strings.Contains(call.Body, `\052`) && !awslab.Real() { // to Route 53 both spellings are one name, but not to moto
			call.Request.Body = io.NopCloser(strings.NewReader(strings.ReplaceAll(call.Body, `\052`, "*")))
			return new(awslab.Wire).RoundTrip(call.Request)
		}
		response, err := forward()
		if err != nil {
			return nil, err
		}
		if strings.Contains(call.Operation, "/change/") {
			polls++
		}
		if polls < 3 {
			return elbRewrite(response, "INSYNC", "PENDING")
		}
		return elbRewrite(response, "<Name>*", `<Name>\052`)
	})
	template := stackOf(dnsZone, dnsGroup("Group", dnsAddress("a", "1"), dnsAddress("z", "2"),
		`{Name: "*.anneal.internal", Type: A, TTL: 60, ResourceRecords: [10.0.0.3]}`, `{Name: a.anneal.internal, Type: TXT, TTL: 60, ResourceRecords: ['"t"']}`))
	if w.up(template); polls < 3 {
		t.Errorf("the change was asked after %d times, and was still pending", polls)
	}
	seen := must(w.engine.Catalog.Type("AWS::Route53::RecordSetGroup").(resource.Driver).Read(w.ctx, []resource.Object{w.object("Group").Object}))(w)
	if group, found := seen[w.object("Group").ID]; !found || len(group.Lacking) > 0 {
		t.Errorf("the records were read as %v", seen)
	}
	w.down()
}
