package s3

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"anneal/internal/provider/aws/api"
	"anneal/internal/provider/aws/plain"
	"anneal/internal/value"
)

// reader fetches one of a bucket's settings, and gives it as a template writes it.
type reader func(ctx context.Context, bucket *string) (value.Value, error)

// foundOnBucket makes a call for each setting that is given. It leaves out the ACL, which S3
// lists only as grants, and notifications, which custom resources commonly add.
func (s service) foundOnBucket(ctx context.Context, b plain.Subject[bucket]) (value.Value, error) {
	found, readers := value.Null.With("BucketName", value.String(b.Current.name)), s.readers()
	for _, property := range b.Inputs.Keys() {
		if read := readers[property]; read != nil {
			held, err := read(ctx, &b.Current.name)
			if api.IgnoringNotFound(err) != nil {
				return value.Null, err
			}
			if err != nil {
				held = value.Null
			}
			found = found.With(property, held)
		}
	}
	return found, nil
}

func (s service) readers() map[string]reader {
	return map[string]reader{
		"VersioningConfiguration": func(ctx context.Context, bucket *string) (value.Value, error) {
			out, err := s.GetBucketVersioning(ctx, &s3.GetBucketVersioningInput{Bucket: bucket})
			return plain.Held(out, "Status"), err
		},
		"PublicAccessBlockConfiguration": func(ctx context.Context, bucket *string) (value.Value, error) {
			out, err := s.GetPublicAccessBlock(ctx, &s3.GetPublicAccessBlockInput{Bucket: bucket})
			return api.ValueOf(out).Get("PublicAccessBlockConfiguration"), err
		},
		"OwnershipControls": func(ctx context.Context, bucket *string) (value.Value, error) {
			out, err := s.GetBucketOwnershipControls(ctx, &s3.GetBucketOwnershipControlsInput{Bucket: bucket})
			return api.ValueOf(out).Get("OwnershipControls"), err
		},
		"BucketEncryption": func(ctx context.Context, bucket *string) (value.Value, error) {
			out, err := s.GetBucketEncryption(ctx, &s3.GetBucketEncryptionInput{Bucket: bucket})
			rules := api.ValueOf(out).Get("ServerSideEncryptionConfiguration").Get("Rules")
			return under("ServerSideEncryptionConfiguration", renamed(rules, "BucketKeyEnabled", "ApplyServerSideEncryptionByDefault>ServerSideEncryptionByDefault")), err
		},
		"LoggingConfiguration": func(ctx context.Context, bucket *string) (value.Value, error) {
			out, err := s.GetBucketLogging(ctx, &s3.GetBucketLoggingInput{Bucket: bucket})
			return plain.Held(out, "LoggingEnabled.TargetBucket>DestinationBucketName", "LoggingEnabled.TargetPrefix>LogFilePrefix"), err
		},
		"CorsConfiguration": func(ctx context.Context, bucket *string) (value.Value, error) {
			out, err := s.GetBucketCors(ctx, &s3.GetBucketCorsInput{Bucket: bucket})
			rules := renamed(api.ValueOf(out).Get("CORSRules"), "AllowedMethods", "AllowedOrigins", "AllowedHeaders", "ExposeHeaders>ExposedHeaders", "MaxAgeSeconds>MaxAge")
			return under("CorsRules", rules), err
		},
		"WebsiteConfiguration": func(ctx context.Context, bucket *string) (value.Value, error) {
			out, err := s.GetBucketWebsite(ctx, &s3.GetBucketWebsiteInput{Bucket: bucket})
			return plain.Held(out, "IndexDocument.Suffix>IndexDocument", "ErrorDocument.Key>ErrorDocument", "RedirectAllRequestsTo"), err
		},
		"LifecycleConfiguration": func(ctx context.Context, bucket *string) (value.Value, error) {
			out, err := s.GetBucketLifecycleConfiguration(ctx, &s3.GetBucketLifecycleConfigurationInput{Bucket: bucket})
			return under("Rules", api.ValueOf(out).Get("Rules").Transform(writtenRule)), err
		},
	}
}

func renamed(list value.Value, names ...string) value.Value {
	return list.Transform(func(item value.Value) value.Value { return plain.Held(item, names...) })
}

// writtenRule is the reverse of lifecycleRule.
func writtenRule(rule value.Value) value.Value {
	filter := rule.Get("Filter")
	conditions := plain.Merge(plain.Held(rule, "Prefix"), plain.Told(filter), plain.Told(filter.Get("And")))
	if conditions.Has("Tag") {
		conditions = conditions.With("Tags", value.List(conditions.Get("Tag")))
	}
	return plain.Merge(
		plain.Held(rule, "ID>Id", "Status", "AbortIncompleteMultipartUpload", "NoncurrentVersionExpiration", "Expiration.Days>ExpirationInDays",
			"Expiration.ExpiredObjectDeleteMarker", "NoncurrentVersionExpiration.NoncurrentDays>NoncurrentVersionExpirationInDays"),
		plain.Held(conditions, "Prefix", "Tags>TagFilters", "ObjectSizeGreaterThan", "ObjectSizeLessThan"),
	).With("Transitions", renamed(rule.Get("Transitions"), "StorageClass", "Days>TransitionInDays")).
		With("NoncurrentVersionTransitions", renamed(rule.Get("NoncurrentVersionTransitions"), "StorageClass", "NoncurrentDays>TransitionInDays", "NewerNoncurrentVersions"))
}
