package route53

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/route53"
	"github.com/aws/aws-sdk-go-v2/service/route53/types"

	"anneal/internal/provider/aws/api"
	"anneal/internal/provider/aws/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

const tagsAtOnce = 10

type (
	zone     = route53.GetHostedZoneOutput
	zoneEdit = plain.Edit[zone]
)

func (s service) zone() resource.Type {
	return plain.New(s.cloud, plain.Type[zone]{
		Schema: resource.Schema{
			Name: "AWS::Route53::HostedZone",
			Doc:  "A DNS zone, private if it has VPCs. It is not deleted while it holds records that something else made.",
			Properties: slices.Concat(
				plain.Required(plain.Text("Name")),
				plain.Struct("HostedZoneConfig", plain.Text("Comment")),
				plain.Structs("VPCs", plain.Required(plain.Text("VPCId", "VPCRegion"))),
				plain.TagsProperty("HostedZoneTags"),
			),
			Attributes: plain.Attributes("Id", "NameServers"),
			Effect: func(p resource.Property, before, after value.Value) resource.Effect {
				if p.Name == "VPCs" && before.Get(p.Name).IsZero() != after.Get(p.Name).IsZero() {
					return resource.Replace // a zone is public or private for life
				}
				return unlessRespelt(p, before, after)
			},
			Claims: func(inputs value.Value) (claims []resource.Claim) {
				for _, vpc := range inputs.Get("VPCs").Items() {
					key := value.List(value.String("private zone"), vpc.Get("VPCId"), canonicalValue(inputs.Get("Name")))
					claims = append(claims, resource.Claim{Key: key, Property: "Name"})
				}
				return claims
			},
		},
		Create: s.createZone,
		Find: func(ctx context.Context, obj resource.Object) (string, error) {
			ids, err := s.zonesWhere(ctx, func(z types.HostedZone) bool { return markerOf(z) == obj.Marker })
			return append(ids, "")[0], err
		},
		Survey: func(ctx context.Context, stack string) ([]string, error) {
			return s.zonesWhere(ctx, func(z types.HostedZone) bool { return markerOf(z).Names(stack) })
		},
		// The listing has neither name servers nor VPCs.
		Read: plain.OneByOne(func(ctx context.Context, obj resource.Object) (*zone, error) {
			return s.GetHostedZone(ctx, &route53.GetHostedZoneInput{Id: &obj.ID})
		}),
		Describe: func(obj resource.Object, z zone) map[string]any {
			servers := []string{}
			if z.DelegationSet != nil {
				servers = z.DelegationSet.NameServers
			}
			return map[string]any{"Id": obj.ID, "NameServers": servers}
		},
		Tags: s.zoneTagging(),
		Steps: []plain.Step[zone]{
			{Properties: []string{"HostedZoneConfig"}, Apply: func(ctx context.Context, e zoneEdit) error {
				return api.Err(s.UpdateHostedZoneComment(ctx, &route53.UpdateHostedZoneCommentInput{Id: &e.ID, Comment: commentOf(e.Object)}))
			}},
			{Properties: []string{"VPCs"}, AfterCreate: true, Apply: s.setVPCs},
		},
		Found: foundOnZone, Compare: comparison,
		Identify: func(_ context.Context, obj resource.Object) (string, error) { return bareID(obj.ID), nil },
		Delete:   s.deleteZone,
	})
}

func markerOf(z types.HostedZone) resource.Marker {
	return resource.Marker(aws.ToString(z.CallerReference))
}

func commentOf(obj resource.Object) *string {
	return new(obj.Inputs.Get("HostedZoneConfig").Get("Comment").Str())
}

func vpcOf(v value.Value) *types.VPC {
	return &types.VPC{VPCId: api.Text(v.Get("VPCId")), VPCRegion: types.VPCRegion(v.Get("VPCRegion").Str())}
}

func (s service) createZone(ctx context.Context, obj resource.Object) (string, error) {
	request := &route53.CreateHostedZoneInput{
		Name: new(canonical(obj.Inputs.Get("Name").Str())), CallerReference: new(string(obj.Marker)),
		HostedZoneConfig: &types.HostedZoneConfig{Comment: commentOf(obj)},
	}
	if vpcs := obj.Inputs.Get("VPCs"); vpcs.Len() > 0 {
		request.VPC, request.HostedZoneConfig.PrivateZone = vpcOf(vpcs.Index(0)), true
	}
	out, err := s.CreateHostedZone(ctx, request)
	if err != nil {
		return "", err
	}
	return bareID(aws.ToString(out.HostedZone.Id)), nil
}

func (s service) zoneTagging() *plain.Tagging[zone] {
	change := func(ctx context.Context, id string, add []types.Tag, remove []string) error {
		return api.Err(s.ChangeTagsForResource(ctx, &route53.ChangeTagsForResourceInput{
			ResourceType: types.TagResourceTypeHostedzone, ResourceId: &id, AddTags: add, RemoveTagKeys: remove,
		}))
	}
	return &plain.Tagging[zone]{
		Property: "HostedZoneTags", AfterCreate: true, Get: s.tagsOf,
		Set: func(ctx context.Context, e zoneEdit, tags map[string]string) error {
			return api.InBatches(plain.TagList[types.Tag](tags), tagsAtOnce, func(some []types.Tag) error { return change(ctx, e.ID, some, nil) })
		},
		Unset: func(ctx context.Context, e zoneEdit, keys []string) error {
			return api.InBatches(keys, tagsAtOnce, func(some []string) error { return change(ctx, e.ID, nil, some) })
		},
	}
}

// setVPCs adds before it removes, since a private zone cannot be left with none.
func (s service) setVPCs(ctx context.Context, e zoneEdit) error {
	has := func(v value.Value) bool {
		return slices.ContainsFunc(e.Current.VPCs, func(vpc types.VPC) bool { return aws.ToString(vpc.VPCId) == v.Get("VPCId").Str() })
	}
	for _, vpc := range slices.DeleteFunc(e.Inputs.Get("VPCs").Items(), has) {
		out, err := s.AssociateVPCWithHostedZone(ctx, &route53.AssociateVPCWithHostedZoneInput{HostedZoneId: &e.ID, VPC: vpcOf(vpc)})
		if err == nil {
			err = s.awaitSync(ctx, out.ChangeInfo)
		}
		if err != nil {
			return err
		}
	}
	for _, vpc := range e.Dropped("VPCs") {
		if !has(vpc) {
			continue
		}
		out, err := s.DisassociateVPCFromHostedZone(ctx, &route53.DisassociateVPCFromHostedZoneInput{HostedZoneId: &e.ID, VPC: vpcOf(vpc)})
		if err == nil {
			err = s.awaitSync(ctx, out.ChangeInfo)
		}
		if api.Ignoring(err, "VPCAssociationNotFound") != nil {
			return err
		}
	}
	return nil
}

// deleteZone names the records in its way, such as the one that a cluster's ingress adds.
func (s service) deleteZone(ctx context.Context, e zoneEdit) error {
	const mostNamed = 5
	_, refusal := s.DeleteHostedZone(ctx, &route53.DeleteHostedZoneInput{Id: &e.ID})
	if !api.Is(refusal, "HostedZoneNotEmpty") {
		return refusal
	}
	page, err := s.ListResourceRecordSets(ctx, &route53.ListResourceRecordSetsInput{HostedZoneId: &e.ID})
	if err != nil {
		return refusal
	}
	var names []string
	for _, record := range page.ResourceRecordSets {
		p := placeOf(record)
		builtIn := p.name == canonical(aws.ToString(e.Current.HostedZone.Name)) && (p.kind == "NS" || p.kind == "SOA")
		if !builtIn && len(names) < mostNamed {
			names = append(names, p.String())
		}
	}
	return fmt.Errorf("%w; delete the records that this stack did not make, such as %s, and run this again", refusal, strings.Join(names, ", "))
}
