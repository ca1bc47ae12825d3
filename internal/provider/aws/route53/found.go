package route53

import (
	"context"
	"fmt"
	"net/netip"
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

var comparison = plain.Comparison{Spelling: map[string]func(string) string{
	"Name": canonical, "DNSName": canonical, "HostedZoneId": bareID,
	"ResourceRecords": func(text string) string {
		if address, err := netip.ParseAddr(text); err == nil {
			return address.String()
		}
		if strings.HasPrefix(text, `"`) { // in a text, case counts
			return escape.ReplaceAllStringFunc(text, unescape)
		}
		return canonical(text)
	},
}}

func (s service) tagsOf(ctx context.Context, id string, _ zone) (any, error) {
	out, err := s.ListTagsForResource(ctx, &route53.ListTagsForResourceInput{ResourceType: types.TagResourceTypeHostedzone, ResourceId: &id})
	return api.ValueOf(out).Get("ResourceTagSet").Get("Tags"), err
}

// foundOnZone passes over VPCs that others have added, unless they are all that it has: with none it would pass for public.
func foundOnZone(_ context.Context, z plain.Subject[zone]) (value.Value, error) {
	vpcs := api.ValueOf(z.Current.VPCs)
	given := plain.Each(z.Inputs.Get("VPCs").Reveal(), "VPCId").Strings()
	if ours := slices.DeleteFunc(vpcs.Items(), func(vpc value.Value) bool { return !slices.Contains(given, vpc.Get("VPCId").Str()) }); len(ours) > 0 {
		vpcs = value.List(ours...)
	}
	return plain.Held(z.Current.HostedZone, "Name").With("HostedZoneConfig", plain.Held(z.Current.HostedZone, "Config.Comment")).With("VPCs", vpcs), nil
}

// Audit implements resource.Auditor.
func (d *records) Audit(ctx context.Context, objs, _ []resource.Object) (map[string][]resource.Drift, error) {
	_, held, err := d.held(ctx, objs)
	if err != nil {
		return nil, err
	}
	drifts := map[string][]resource.Drift{}
	for i, obj := range objs {
		if len(held[i]) == 0 {
			continue
		}
		written := make([]value.Value, len(held[i]))
		for j, r := range held[i] {
			written[j] = asWritten(r)
		}
		found := written[0]
		if d.schema.Property("RecordSets") != nil {
			found = value.Null.With("RecordSets", value.List(written...))
		}
		drifts[obj.ID] = comparison.Drifts(&d.schema, obj, found)
	}
	return drifts, nil
}

func asWritten(r record) value.Value {
	names := make([]string, len(recordProperties))
	for i, p := range recordProperties {
		names[i] = p.Name
	}
	return plain.Held(r, names...).With("Name", value.String(canonical(aws.ToString(r.Name)))).With("ResourceRecords", plain.Each(r.ResourceRecords, "Value"))
}

// Adopt implements resource.Adopter. The template says which records are meant; CloudFormation's id for one is its name.
func (d *records) Adopt(ctx context.Context, obj resource.Object, _ resource.Legacy) (resource.Object, error) {
	zone, err := d.zoneFor(ctx, obj.Inputs)
	if err != nil {
		return obj, err
	}
	if name := obj.Inputs.Get("Name"); name.Str() != "" && canonical(name.Str()) != canonical(obj.ID) && zoneOf(obj) != zone {
		return obj, fmt.Errorf("the template describes the record %s, not %s", name, obj.ID)
	}
	obj.ID = idIn(zone, obj)
	return obj, nil
}
