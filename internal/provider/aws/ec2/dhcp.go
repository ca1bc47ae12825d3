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
