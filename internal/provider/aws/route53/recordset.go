package route53

import (
	"slices"
	"strconv"

	"github.com/aws/aws-sdk-go-v2/service/route53/types"

	"anneal/internal/provider/aws/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

var recordProperties = slices.Concat(
	plain.Required(plain.Text("Name", "Type")),
	plain.Integer("TTL", "Weight"), plain.TextList("ResourceRecords"), plain.Boolean("MultiValueAnswer"),
	plain.Text("SetIdentifier", "Region", "Failover", "HealthCheckId"),
	plain.Struct("AliasTarget", plain.Required(plain.Text("DNSName", "HostedZoneId")), plain.Boolean("EvaluateTargetHealth")),
	plain.Struct("GeoLocation", plain.Like[types.GeoLocation]()),
	plain.Struct("GeoProximityLocation", plain.Like[types.GeoProximityLocation]()),
	plain.Struct("CidrRoutingConfig", plain.Like[types.CidrRoutingConfig]()),
)

func (s service) recordSet() resource.Type {
	return s.records(resource.Schema{
		Name: "AWS::Route53::RecordSet", Doc: "A DNS record. One that exists already is never taken over.",
		Properties: recordProperties,
		Reference:  func(inputs, _ value.Value) value.Value { return inputs.Get("Name") },
		Validate:   func(inputs value.Value) []resource.Problem { return validateRecord(inputs) },
	}, "Name", func(inputs value.Value) value.Value { return value.List(inputs.Without(zoneProperties...)) })
}

func (s service) recordSetGroup() resource.Type {
	return s.records(resource.Schema{
		Name: "AWS::Route53::RecordSetGroup", Doc: "DNS records of one zone that change all at once. One that exists already is never taken over.",
		Properties: plain.Required(plain.Structs("RecordSets", recordProperties)),
		Validate:   validateGroup,
	}, "RecordSets", func(inputs value.Value) value.Value { return inputs.Get("RecordSets") })
}

// zoneProperties say where and why records are written, and are no part of them.
var zoneProperties = []string{"HostedZoneId", "HostedZoneName", "Comment"}

// records completes the schema of a type whose inputs hold a list of records, which the property names.
func (s service) records(schema resource.Schema, property string, list func(inputs value.Value) value.Value) resource.Type {
	schema.Partial, schema.Unmarked, schema.Dependent, schema.Effect = true, true, true, unlessRespelt
	schema.Properties = slices.Concat(plain.Text(zoneProperties...), schema.Properties)
	for i, p := range schema.Properties {
		if !slices.Contains([]string{"HostedZoneId", "HostedZoneName", "Name"}, p.Name) {
			schema.Properties[i].OnChange = resource.Update
		}
	}
	validate := schema.Validate
	schema.Validate = func(inputs value.Value) []resource.Problem { return append(validateZone(inputs), validate(inputs)...) }
	schema.Claims = func(inputs value.Value) (claims []resource.Claim) {
		for _, record := range list(inputs).Items() {
			kinds := []value.Value{record.Get("Type")}
			if kinds[0].Str() == "CNAME" { // it cannot stand beside the address that it may take over from
				kinds = append(kinds, value.String("A"), value.String("AAAA"))
			}
			for _, kind := range kinds {
				key := value.List(value.String("DNS record"), zoneKey(inputs), canonicalValue(record.Get("Name")), kind, record.Get("SetIdentifier"))
				claims = append(claims, resource.Claim{Key: key, Property: property})
			}
		}
		return claims
	}
	schema.After = []resource.Ordering{{Type: "AWS::Route53::HostedZone", When: func(own, zone value.Value) bool {
		return value.MayEqual(canonicalValue(own.Get("HostedZoneName")), canonicalValue(zone.Get("Name")))
	}}}
	return &records{service: s, schema: schema, list: list}
}

func zoneKey(inputs value.Value) value.Value {
	if id := inputs.Get("HostedZoneId"); !id.IsZero() {
		return id
	}
	return canonicalValue(inputs.Get("HostedZoneName"))
}

// placeKey is a place, while its parts may be unknown.
func placeKey(record value.Value) value.Value {
	return value.List(canonicalValue(record.Get("Name")), record.Get("Type"), record.Get("SetIdentifier"))
}

func validateZone(inputs value.Value) []resource.Problem {
	switch id, name := inputs.Get("HostedZoneId"), inputs.Get("HostedZoneName"); {
	case id.IsZero() && name.IsZero():
		return []resource.Problem{{Message: "it needs HostedZoneId or HostedZoneName"}}
	case id.Str() != "" && name.Str() != "":
		return []resource.Problem{{Path: []string{"HostedZoneName"}, Message: "HostedZoneId and HostedZoneName cannot both be given", Hint: "keep one"}}
	}
	return nil
}

func validateRecord(record value.Value, path ...string) []resource.Problem {
	switch alias, values, ttl := record.Get("AliasTarget"), record.Get("ResourceRecords"), record.Get("TTL"); {
	case record.IsUnknown() || alias.IsUnknown():
	case alias.IsNull() && (values.IsZero() || ttl.IsNull()):
		return []resource.Problem{{Path: path, Message: "a record needs ResourceRecords and TTL, or else AliasTarget"}}
	case !alias.IsNull() && (values.Len() > 0 || ttl.IsNumber()):
		return []resource.Problem{{Path: append(path, "AliasTarget"), Message: "an alias takes its values and TTL from its target", Hint: "remove ResourceRecords and TTL"}}
	}
	return nil
}

func validateGroup(inputs value.Value) (problems []resource.Problem) {
	if inputs.Get("RecordSets").IsZero() {
		return []resource.Problem{{Path: []string{"RecordSets"}, Message: "RecordSets needs at least one record"}}
	}
	records := inputs.Get("RecordSets").Items()
	for i, record := range records {
		path := []string{"RecordSets", strconv.Itoa(i)}
		problems = append(problems, validateRecord(record, path...)...)
		if !record.IsUnknown() && slices.ContainsFunc(records[:i], func(other value.Value) bool { return value.Equal(placeKey(record), placeKey(other)) }) {
			problems = append(problems, resource.Problem{
				Path: path, Message: "an earlier record has the same Name and Type", Hint: "put all the values in one, or give each a SetIdentifier",
			})
		}
	}
	return problems
}
