package route53

import (
	"context"
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/route53"
	"github.com/aws/aws-sdk-go-v2/service/route53/types"

	"anneal/internal/provider/aws/api"
	"anneal/internal/resource"
	"anneal/internal/value"
)

func (s service) zonesWhere(ctx context.Context, matches func(types.HostedZone) bool) (ids []string, err error) {
	zones, err := api.Pages(ctx, route53.NewListHostedZonesPaginator(s, nil), func(page *route53.ListHostedZonesOutput) []types.HostedZone { return page.HostedZones })
	for _, z := range zones {
		if matches(z) {
			ids = append(ids, bareID(aws.ToString(z.Id)))
		}
	}
	return ids, err
}

func (s service) lookUpZone(ctx context.Context, id string) (string, error) {
	_, err := s.GetHostedZone(ctx, &route53.GetHostedZoneInput{Id: &id})
	if api.IsNotFound(err) {
		return "", fmt.Errorf("the hosted zone %q was %w in account %s", id, resource.ErrNoSuchName, s.cloud.Account)
	}
	return id, err
}

// zoneFor returns the id of the zone that records are to be made in.
func (s service) zoneFor(ctx context.Context, inputs value.Value) (string, error) {
	if id := inputs.Get("HostedZoneId").Str(); id != "" {
		return bareID(id), nil
	}
	name := inputs.Get("HostedZoneName").Str()
	ids, err := s.zonesWhere(ctx, func(z types.HostedZone) bool { return canonical(aws.ToString(z.Name)) == canonical(name) })
	switch {
	case err != nil:
		return "", err
	case len(ids) == 0:
		return "", fmt.Errorf("the hosted zone %q was %w in account %s", name, resource.ErrNoSuchName, s.cloud.Account)
	case len(ids) > 1:
		return "", fmt.Errorf("%d hosted zones are named %q: %s; choose one with HostedZoneId", len(ids), name, strings.Join(ids, ", "))
	}
	return ids[0], nil
}
