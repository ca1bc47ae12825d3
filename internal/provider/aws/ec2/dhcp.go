package ec2

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"anneal/internal/provider/aws/api"
	"anneal/internal/provider/aws/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

// noDHCPOptions stands for the id of a set where a VPC has none.
const noDHCPOptions = "default"

var dhcpKeys = []string{
	"DomainName>domain-name", "DomainNameServers>domain-name-servers", "NtpServers>ntp-servers", "NetbiosNameServers>netbios-name-servers",
	"NetbiosNodeType>netbios-node-type", "Ipv6AddressPreferredLeaseTime>ipv6-address-preferred-lease-time",
}

func (s service) dhcpOptions() resource.Type {
	id := func(o types.DhcpOptions) *string { return o.DhcpOptionsId }
	tags := tagging[types.DhcpOptions](s)
	tags.AfterCreate = true // an endpoint may drop those of the create
	tags.Get = func(ctx context.Context, id string, _ types.DhcpOptions) (any, error) { return s.tagsOf(ctx, id) }
	return tagged(s, listing[types.DhcpOptions]{s.listDHCPOptions, "dhcp-options-id", id}, plain.Type[types.DhcpOptions]{
		Schema: resource.Schema{
			Name: "AWS::EC2::DHCPOptions", Doc: "The domain and the servers that a VPC's DHCP announces.",
			Properties: slices.Concat(
				plain.Text("DomainName"), plain.TextList("DomainNameServers", "NtpServers", "NetbiosNameServers"),
				plain.Integer("NetbiosNodeType", "Ipv6AddressPreferredLeaseTime"), plain.TagsProperty("Tags"),
			),
			Attributes: plain.Attributes("DhcpOptionsId"),
			Validate: func(inputs value.Value) []resource.Problem {
				return oneAtLeast(inputs, "DomainName", "DomainNameServers", "NtpServers", "NetbiosNameServers", "NetbiosNodeType", "Ipv6AddressPreferredLeaseTime")
			},
		},
		Create: func(ctx context.Context, obj resource.Object) (string, error) {
			out, err := s.CreateDhcpOptions(ctx, &ec2.CreateDhcpOptionsInput{
				DhcpConfigurations: dhcpConfigurations(obj.Inputs), TagSpecifications: tagsFor(obj, types.ResourceTypeDhcpOptions),
			})
			if err != nil {
				return "", err
			}
			return aws.ToString(out.DhcpOptions.DhcpOptionsId), nil
		},
		Describe: idAs[types.DhcpOptions]("DhcpOptionsId"),
		Found:    foundOnDHCPOptions, Tags: tags,
		Delete: func(ctx context.Context, e plain.Edit[types.DhcpOptions]) error {
			return api.Err(s.DeleteDhcpOptions(ctx, &ec2.DeleteDhcpOptionsInput{DhcpOptionsId: &e.ID}))
		},
	})
}

func dhcpConfigurations(inputs value.Value) (configurations []types.NewDhcpConfiguration) {
	for key, setting := range api.Pick(inputs, dhcpKeys...).All() {
		var texts []string
		for leaf := range setting.Leaves() {
			texts = append(texts, value.Text(leaf.Reveal()))
		}
		if len(texts) > 0 {
			configurations = append(configurations, types.NewDhcpConfiguration{Key: &key, Values: texts})
		}
	}
	return configurations
}

func (s service) listDHCPOptions(ctx context.Context, filters ...types.Filter) ([]types.DhcpOptions, error) {
	return api.Pages(ctx, ec2.NewDescribeDhcpOptionsPaginator(s, &ec2.DescribeDhcpOptionsInput{Filters: filters}),
		func(page *ec2.DescribeDhcpOptionsOutput) []types.DhcpOptions { return page.DhcpOptions })
}

func (s service) dhcpAssociation() resource.Type {
	return plain.New(s.cloud, plain.Type[types.Vpc]{
		Schema: resource.Schema{
			Name:       "AWS::EC2::VPCDHCPOptionsAssociation",
			Doc:        "Gives a VPC a set of DHCP options, in place of the region's stock set and of no other. Deleting it leaves the VPC with none.",
			Properties: plain.Required(plain.Text("VpcId", "DhcpOptionsId")),
			Dependent:  true,
			Claims:     plain.Unique("a VPC's DHCP options", "VpcId"),
		},
		Create: func(ctx context.Context, obj resource.Object) (string, error) {
			if _, err := api.Send(ctx, s.AssociateDhcpOptions, &ec2.AssociateDhcpOptionsInput{}, obj.Inputs); err != nil {
				return "", err
			}
			return wantedDHCPAssociationID(obj.Inputs), nil
		},
		Occupant: s.dhcpOccupant,
		Owns: func(obj resource.Object, v types.Vpc) bool {
			return mayName(obj.Inputs.Get("DhcpOptionsId"), v.DhcpOptionsId)
		},
		Read: func(ctx context.Context, objs []resource.Object) (map[string]types.Vpc, error) {
			vpcs, err := s.listVPCs(ctx, underParents(objs, "VpcId", "vpc-id")...)
			return plain.Index(vpcs, func(v types.Vpc) *string { return new(dhcpAssociationID(v)) }), err
		},
		Identify: byPlace(wantedDHCPAssociationID),
		Delete: func(ctx context.Context, e plain.Edit[types.Vpc]) error {
			return api.Err(s.AssociateDhcpOptions(ctx, &ec2.AssociateDhcpOptionsInput{VpcId: e.Current.VpcId, DhcpOptionsId: new(noDHCPOptions)}))
		},
	})
}

func wantedDHCPAssociationID(inputs value.Value) string {
	return joinID(inputs.Get("DhcpOptionsId").Str(), inputs.Get("VpcId").Str())
}

func dhcpAssociationID(v types.Vpc) string {
	return joinID(aws.ToString(v.DhcpOptionsId), aws.ToString(v.VpcId))
}

// dhcpOccupant passes over the stock set, which a new VPC has from the start.
func (s service) dhcpOccupant(ctx context.Context, obj resource.Object) (string, error) {
	vpcs, err := s.listVPCs(ctx, filter("vpc-id", obj.Inputs.Get("VpcId").Str()))
	if len(vpcs) == 0 || aws.ToString(vpcs[0].DhcpOptionsId) == noDHCPOptions {
		return "", err
	}
	sets, err := s.listDHCPOptions(ctx, filter("dhcp-options-id", aws.ToString(vpcs[0].DhcpOptionsId)))
	if len(sets) == 0 || s.isStockDHCP(sets[0]) {
		return "", err
	}
	return dhcpAssociationID(vpcs[0]), nil
}

// isStockDHCP goes by a set's content, since EC2 does not say which one it made.
func (s service) isStockDHCP(set types.DhcpOptions) bool {
	stock := []string{"AmazonProvidedDNS", "ec2.internal", s.cloud.Region + ".compute.internal"}
	for _, configuration := range set.DhcpConfigurations {
		if slices.ContainsFunc(configuration.Values, func(v types.AttributeValue) bool { return !slices.Contains(stock, aws.ToString(v.Value)) }) {
			return false
		}
	}
	return plain.TagMap(api.ValueOf(set.Tags))[plain.MarkerKey] == ""
}
