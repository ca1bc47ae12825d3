//go:build lab

package aws

import (
	"cmp"
	"net/http"
	"slices"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ec2"

	"anneal/internal/template"
	"anneal/internal/value"
	"anneal/test/awslab"
)

func ask[T any](w *world, fact template.Fact, subject string) []T {
	w.Helper()
	return must(value.Decode[[]T](must(w.engine.Catalog.Facts[fact](w.ctx, subject))(w)))(w)
}

func TestTheSmallestFittingFlavorIsOneThatPeopleUse(t *testing.T) {
	w := newWorld(t)
	flavors := ask[template.Flavor](w, template.Flavors, "")
	slices.SortStableFunc(flavors, func(a, b template.Flavor) int {
		return cmp.Or(cmp.Compare(a.MemoryMiB, b.MemoryMiB), cmp.Compare(a.Cores, b.Cores))
	})
	for _, c := range []struct {
		cores, gib         int64
		architecture, want string
	}{
		{1, 1, "amd64", "t3.micro"}, {1, 2, "amd64", "t3.small"}, {1, 4, "amd64", "t3.medium"}, {2, 8, "amd64", "t3.large"},
		{4, 16, "amd64", "t3.xlarge"}, {1, 16, "amd64", "r6i.large"}, {8, 1, "amd64", "c6i.2xlarge"}, {16, 64, "amd64", "m6i.4xlarge"},
		{1, 2, "arm64", "t4g.small"}, {16, 64, "arm64", "m6g.4xlarge"},
	} {
		i := slices.IndexFunc(flavors, func(f template.Flavor) bool {
			return !f.Special && f.Cores >= c.cores && f.MemoryMiB >= c.gib<<10 && slices.Contains(f.Architectures, c.architecture)
		})
		if flavors[i].ID != c.want {
			t.Errorf("%v gets %s", c, flavors[i].ID)
		}
	}
	for _, name := range []string{"g5.xlarge", "inf2.xlarge", "m6i.metal", "mac2.metal", "m4.large", "t2.small", "i4i.large", "m6id.large"} {
		if !slices.ContainsFunc(flavors, func(f template.Flavor) bool { return f.Name == name && f.Special }) {
			t.Errorf("%s is missing, or is not special", name)
		}
	}
}

func TestAnImageIsFoundByIdNameOrParameter(t *testing.T) {
	w := newWorld(t)
	found := ask[template.Image](w, template.Images, "ssm:/aws/service/ami-amazon-linux-latest/amzn2-ami-hvm-x86_64-gp2")
	if len(found) != 1 || found[0].Architecture != "amd64" || found[0].RootDevice == "" || found[0].MinDiskGiB == 0 {
		t.Fatalf("got %+v", found)
	}
	image := found[0]
	for _, subject := range []string{image.ID, image.Name, "amazon/" + image.Name, image.Name[:len(image.Name)-1] + "*"} {
		if got := ask[template.Image](w, template.Images, subject); !slices.Equal(got, found) {
			t.Errorf("%s gives %+v, want %+v", subject, got, image)
		}
	}
	for _, subject := range []string{"", "cirros", "self/" + image.Name, "ami-00000000000000000", "ssm:/no/such"} {
		if got := ask[template.Image](w, template.Images, subject); len(got) > 0 {
			t.Errorf("%q gives %+v", subject, got)
		}
	}
	w.up(stackOf(`It: {Type: AWS::SSM::Parameter, Properties: {Type: String, Value: "*"}}`))
	_, err := w.engine.Catalog.Facts[template.Images](w.ctx, "ssm:"+w.ref("It"))
	failsWith(w, err, "does not hold an image's id")
	w.down()
}

// Moto's images are all alike in age and owner, so the requests and a made reply are the witness.
func TestAPatternGivesTheNewestImageOfTrustedOwners(t *testing.T) {
	w := newWorld(t)
	image := func(id, date, state, architecture string) string {
		return "<item><imageId>" + id + "</imageId><creationDate>" + date + "</creationDate><imageState>" + state + "</imageState>" +
			"<architecture>" + architecture + "</architecture><imageType>machine</imageType></item>"
	}
	listed := image("old", "2024-01-01", "available", "x86_64") + image("arm", "2025-02-01", "available", "arm64") +
		image("new", "2025-01-01", "available", "x86_64") + image("unready", "2026-01-01", "pending", "x86_64")
	for subject, request := range map[string][]string{
		"ubuntu/images/*":              {"Owner.1", "self", "Owner.2", "amazon", "Filter.1.Value.1", "ubuntu/images/*"},
		"099720109477/ubuntu/images/*": {"Owner.1", "099720109477", "Filter.1.Value.1", "ubuntu/images/*"},
	} {
		calls := computeCalls(w, map[string]string{"DescribeImages": "<imagesSet>" + listed + "</imagesSet>"}, func() {
			w.expect(ask[template.Image](w, template.Images, subject), "id", "new", "arm")
		})
		computeSent(w, calls, "DescribeImages", request...)
	}
}

func TestASubnetIsPublicByTheTableThatItUses(t *testing.T) {
	w := newWorld(t)
	w.up(stackOf(computeGateway, `
VPC: {Type: AWS::EC2::VPC, Properties: {CidrBlock: 10.0.0.0/16, Tags: [{Key: Name, Value: anneal-facts}]}}
A: {Type: AWS::EC2::Subnet, Properties: {VpcId: !Ref VPC, CidrBlock: 10.0.2.0/24, AvailabilityZone: us-east-1a, Tags: [{Key: Name, Value: front}]}}
B: {Type: AWS::EC2::Subnet, Properties: {VpcId: !Ref VPC, CidrBlock: 10.0.1.0/24, AvailabilityZone: us-east-1b}}
Table: {Type: AWS::EC2::RouteTable, Properties: {VpcId: !Ref VPC}}
Narrow: {Type: AWS::EC2::Route, Properties: {RouteTableId: !Ref Table, DestinationCidrBlock: 198.51.100.0/24, GatewayId: !Ref Gateway}}
Own: {Type: AWS::EC2::SubnetRouteTableAssociation, Properties: {RouteTableId: !Ref Table, SubnetId: !Ref B}}`))
	c := client(w, ec2.NewFromConfig)
	var main *string
	for _, table := range must(c.DescribeRouteTables(w.ctx, nil))(w).RouteTables {
		if *table.VpcId == w.ref("VPC") && *table.RouteTableId != w.ref("Table") {
			main = table.RouteTableId
		}
	}
	must(c.CreateRoute(w.ctx, &ec2.CreateRouteInput{RouteTableId: main, DestinationCidrBlock: new("0.0.0.0/0"), GatewayId: new(w.ref("Gateway"))}))(w)

	want := []template.Subnet{
		{ID: w.ref("A"), Name: "front", CIDR: "10.0.2.0/24", Zone: "us-east-1a", Public: true}, {ID: w.ref("B"), CIDR: "10.0.1.0/24", Zone: "us-east-1b"},
	}
	for _, subject := range []string{"anneal-facts", w.ref("VPC")} {
		if got := ask[template.Network](w, template.Networks, subject); len(got) != 1 || got[0].ID != w.ref("VPC") || !slices.Equal(got[0].Subnets, want) {
			t.Errorf("%s gives %+v, want the subnets %+v", subject, got, want)
		}
	}
	if got := ask[template.Network](w, template.Networks, "default"); len(got) != 1 || got[0].ID == w.ref("VPC") || len(got[0].Subnets) == 0 {
		t.Errorf("default gives %+v", got)
	}
	for _, subject := range []string{"", "anneal-*"} {
		w.expect(ask[template.Network](w, template.Networks, subject), "id")
	}
	w.down()
}

func TestABorrowedAddressStaysWithWhoeverWinsARace(t *testing.T) {
	w := newWorld(t)
	support := computeSubnet + computeGateway + twoServers + computeAddress
	w.up(stackOf(support))
	c, id := client(w, ec2.NewFromConfig), w.object("Address").ID
	heldBy := func(holder string) {
		t.Helper()
		want := []template.PublicAddress{{ID: id, Address: w.ref("Address"), Holder: holder}}
		for _, subject := range []string{id, w.ref("Address")} {
			if got := ask[template.PublicAddress](w, template.PublicAddresses, subject); !slices.Equal(got, want) {
				t.Errorf("%s gives %+v, want %+v", subject, got, want)
			}
		}
	}
	var theirs *ec2.AssociateAddressOutput
	loseRaceAt := func(operation string) {
		rival := &ec2.AssociateAddressInput{AllocationId: &id, InstanceId: new(w.ref("Two")), AllowReassociation: new(true)}
		w.wire.Inject(func(call awslab.Call, forward func() (*http.Response, error)) (_ *http.Response, err error) {
			if call.Operation == operation {
				if theirs, err = c.AssociateAddress(w.ctx, rival); err != nil {
					return nil, err
				}
			}
			return forward()
		})
	}
	free := func() {
		w.wire.Inject()
		must(c.DisassociateAddress(w.ctx, &ec2.DisassociateAddressInput{AssociationId: theirs.AssociationId}))(w)
		heldBy("")
	}

	loseRaceAt("AssociateAddress")
	failsWith(w, w.try(stackOf(support, associatedWithOne)), "AlreadyAssociated")
	heldBy(w.ref("Two"))
	free()

	w.up(stackOf(support, associatedWithOne))
	loseRaceAt("DisassociateAddress")
	w.up(stackOf(support))
	heldBy(w.ref("Two"))
	free()
	w.expect(ask[template.PublicAddress](w, template.PublicAddresses, "203.0.113.9"), "id")
	w.down()
}
