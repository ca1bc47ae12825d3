package route53

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/route53"
	"github.com/aws/aws-sdk-go-v2/service/route53/types"

	"anneal/internal/provider/aws/api"
	"anneal/internal/value"
)

type record = types.ResourceRecordSet

// place is what no two records of a zone share.
type place struct{ name, kind, set string }

func placeOf(r record) place {
	return place{canonical(aws.ToString(r.Name)), string(r.Type), aws.ToString(r.SetIdentifier)}
}

func (p place) String() string { return strings.TrimSpace(p.name + " " + p.kind + " " + p.set) }

var errSealedName = errors.New("a record's name is a secret, so finding it needs the state's key")

// parse converts records as a template writes them. Of one that holds a sealed secret, only the place is known.
func parse(list value.Value) ([]record, error) {
	if list.IsUnknown() {
		return nil, errSealedName
	}
	parsed := make([]record, list.Len())
	for i, written := range list.Items() {
		if written.IsUnknown() || placeKey(written).HasUnknown() {
			return nil, errSealedName
		}
		fields := api.Pick(written, written.Keys()...).Without("ResourceRecords")
		if written.HasUnknown() {
			fields = api.Pick(written, "Name", "Type", "SetIdentifier")
		}
		if err := api.Fill(&parsed[i], fields.With("Name", canonicalValue(written.Get("Name")))); err != nil {
			return nil, err
		}
		for _, text := range written.Get("ResourceRecords").Items() {
			parsed[i].ResourceRecords = append(parsed[i].ResourceRecords, types.ResourceRecord{Value: new(text.Str())})
		}
	}
	return parsed, nil
}

// alike reports whether two records give the same answers in the same place.
func alike(a, b record) bool {
	return placeOf(a) == placeOf(b) && aws.ToInt64(a.TTL) == aws.ToInt64(b.TTL) && slices.Equal(answers(a), answers(b))
}

func answers(r record) (all []string) {
	if r.AliasTarget != nil {
		return []string{canonical(aws.ToString(r.AliasTarget.DNSName))}
	}
	for _, answer := range r.ResourceRecords {
		all = append(all, canonical(aws.ToString(answer.Value)))
	}
	slices.Sort(all)
	return all
}

// recordsNamed returns what a zone holds under the names of some records. A zone can run to many
// pages, so each request starts at a name that is still in doubt, and settles all that it shows whole.
func (s service) recordsNamed(ctx context.Context, zone string, like []record) (map[place]record, error) {
	inDoubt, found := map[string]bool{}, map[place]record{}
	for _, r := range like {
		inDoubt[placeOf(r).name] = true
	}
	for _, name := range slices.SortedFunc(maps.Keys(inDoubt), inListingOrder) {
		request := &route53.ListResourceRecordSetsInput{HostedZoneId: &zone, StartRecordName: &name}
		for inDoubt[name] {
			page, err := s.ListResourceRecordSets(ctx, request)
			if err != nil {
				return nil, err
			}
			cutShort := canonical(aws.ToString(page.NextRecordName))
			inDoubt[name] = name == cutShort
			for _, r := range page.ResourceRecordSets {
				p := placeOf(r)
				found[p], inDoubt[p.name] = r, inDoubt[p.name] && p.name == cutShort
			}
			request.StartRecordName, request.StartRecordType, request.StartRecordIdentifier = page.NextRecordName, page.NextRecordType, page.NextRecordIdentifier
		}
	}
	return found, nil
}

// inListingOrder compares names from their last label on, as Route 53 lists them.
func inListingOrder(a, b string) int {
	reversed := func(name string) string {
		labels := strings.Split(name, ".")
		slices.Reverse(labels)
		return strings.Join(labels, ".") + "."
	}
	return strings.Compare(reversed(a), reversed(b))
}
