package s3

import (
	"context"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"anneal/internal/provider/aws/api"
	"anneal/internal/provider/aws/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

var lifecycleProperty = plain.Struct("LifecycleConfiguration", plain.Required(plain.Structs("Rules",
	plain.Required(plain.OneOf("Status", "Enabled", "Disabled")),
	plain.Text("Id", "Prefix"),
	plain.Structs("TagFilters", plain.Required(plain.Text("Key", "Value"))),
	plain.Integer("ObjectSizeGreaterThan", "ObjectSizeLessThan", "ExpirationInDays", "NoncurrentVersionExpirationInDays"),
	plain.Boolean("ExpiredObjectDeleteMarker"),
	plain.Struct("AbortIncompleteMultipartUpload", plain.Required(plain.Integer("DaysAfterInitiation"))),
	plain.Struct("NoncurrentVersionExpiration", plain.Required(plain.Integer("NoncurrentDays")), plain.Integer("NewerNoncurrentVersions")),
	plain.Structs("Transitions", plain.Required(plain.Text("StorageClass"), plain.Integer("TransitionInDays"))),
	plain.Structs("NoncurrentVersionTransitions",
		plain.Required(plain.Text("StorageClass"), plain.Integer("TransitionInDays")), plain.Integer("NewerNoncurrentVersions")),
)))

func checkLifecycle(inputs value.Value) (problems []resource.Problem) {
	for i, rule := range inputs.Get("LifecycleConfiguration").Get("Rules").Items() {
		if both := api.Pick(rule, "NoncurrentVersionExpiration", "NoncurrentVersionExpirationInDays"); both.Len() == 2 && !both.HasUnknown() {
			problems = append(problems, resource.Problem{
				Path:    []string{"LifecycleConfiguration", "Rules", strconv.Itoa(i)},
				Message: "the rule says twice when old versions expire", Hint: "keep only NoncurrentVersionExpiration",
			})
		}
	}
	return problems
}

func (s service) setLifecycle(ctx context.Context, bucket *string, given value.Value) error {
	if given.Get("Rules").IsZero() {
		return api.Err(s.DeleteBucketLifecycle(ctx, &s3.DeleteBucketLifecycleInput{Bucket: bucket}))
	}
	fields := under("LifecycleConfiguration", under("Rules", given.Get("Rules").Transform(lifecycleRule)))
	return api.Err(api.Send(ctx, s.PutBucketLifecycleConfiguration, &s3.PutBucketLifecycleConfigurationInput{Bucket: bucket}, fields))
}

func lifecycleRule(given value.Value) value.Value {
	rule := api.Pick(given, "Id>ID", "Status", "AbortIncompleteMultipartUpload", "NoncurrentVersionExpiration").With("Filter", lifecycleFilter(given))
	if days := given.Get("NoncurrentVersionExpirationInDays"); !days.IsNull() {
		rule = rule.With("NoncurrentVersionExpiration", under("NoncurrentDays", days))
	}
	expiration := api.Pick(given, "ExpirationInDays>Days")
	if marker := given.Get("ExpiredObjectDeleteMarker"); marker.Bool() { // S3 refuses even a false one beside Days
		expiration = expiration.With("ExpiredObjectDeleteMarker", marker)
	}
	if !expiration.IsZero() {
		rule = rule.With("Expiration", expiration)
	}
	for list, days := range map[string]string{"Transitions": "Days", "NoncurrentVersionTransitions": "NoncurrentDays"} {
		rule = rule.With(list, given.Get(list).Transform(func(transition value.Value) value.Value {
			class := value.String(strings.ToUpper(transition.Get("StorageClass").Str())) // CloudFormation also takes Glacier, and S3 does not
			return api.Pick(transition, "NewerNoncurrentVersions", "TransitionInDays>"+days).With("StorageClass", class)
		}))
	}
	return rule
}

// lifecycleFilter gives one condition bare and several under And, as S3 demands.
func lifecycleFilter(rule value.Value) value.Value {
	conditions, tags := api.Pick(rule, "Prefix", "ObjectSizeGreaterThan", "ObjectSizeLessThan"), rule.Get("TagFilters")
	switch {
	case conditions.Len()+tags.Len() > 1:
		return under("And", conditions.With("Tags", tags))
	case tags.Len() == 1:
		return under("Tag", tags.Index(0))
	case conditions.Len() == 1:
		return conditions
	}
	return under("Prefix", value.String(""))
}
