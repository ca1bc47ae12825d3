package s3

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"anneal/internal/provider/aws/api"
	"anneal/internal/provider/aws/plain"
	"anneal/internal/value"
)

var storageProperties = slices.Concat(
	plain.Struct("VersioningConfiguration", plain.Required(plain.OneOf("Status", "Enabled", "Suspended"))),
	plain.Struct("BucketEncryption", plain.Required(plain.Structs("ServerSideEncryptionConfiguration",
		plain.Boolean("BucketKeyEnabled"),
		plain.Struct("ServerSideEncryptionByDefault", plain.Required(plain.OneOf("SSEAlgorithm", "AES256", "aws:kms", "aws:kms:dsse")), plain.Text("KMSMasterKeyID")),
	))),
	plain.Struct("LoggingConfiguration", plain.Text("DestinationBucketName", "LogFilePrefix")),
	plain.Struct("CorsConfiguration", plain.Required(plain.Structs("CorsRules",
		plain.Required(plain.TextList("AllowedMethods", "AllowedOrigins")), plain.TextList("AllowedHeaders", "ExposedHeaders"), plain.Text("Id"), plain.Integer("MaxAge"),
	))),
	plain.Struct("WebsiteConfiguration",
		plain.Text("IndexDocument", "ErrorDocument"),
		plain.Struct("RedirectAllRequestsTo", plain.Required(plain.Text("HostName")), plain.OneOf("Protocol", "http", "https")),
	),
)

// under returns a map of one key, or null for a null value.
func under(key string, v value.Value) value.Value {
	if v.IsNull() {
		return v
	}
	return value.Null.With(key, v)
}

// setVersioning suspends it if nothing is given, since it cannot be turned off.
func (s service) setVersioning(ctx context.Context, bucket *string, given value.Value) error {
	if given.IsNull() {
		given = under("Status", value.String("Suspended"))
	}
	return api.Err(api.Send(ctx, s.PutBucketVersioning, &s3.PutBucketVersioningInput{Bucket: bucket}, under("VersioningConfiguration", given)))
}

func (s service) setEncryption(ctx context.Context, bucket *string, given value.Value) error {
	if given.IsNull() {
		return api.Err(s.DeleteBucketEncryption(ctx, &s3.DeleteBucketEncryptionInput{Bucket: bucket}))
	}
	rules := given.Get("ServerSideEncryptionConfiguration").Transform(func(rule value.Value) value.Value {
		return api.Pick(rule, "BucketKeyEnabled", "ServerSideEncryptionByDefault>ApplyServerSideEncryptionByDefault")
	})
	fields := under("ServerSideEncryptionConfiguration", under("Rules", rules))
	return api.Err(api.Send(ctx, s.PutBucketEncryption, &s3.PutBucketEncryptionInput{Bucket: bucket}, fields))
}

func (s service) setLogging(ctx context.Context, bucket *string, given value.Value) error {
	status := value.Map()
	if !given.IsNull() {
		target := given.Get("DestinationBucketName")
		if target.IsZero() {
			target = value.String(*bucket)
		}
		status = under("LoggingEnabled", under("TargetBucket", target).With("TargetPrefix", value.String(given.Get("LogFilePrefix").Str())))
	}
	return api.Err(api.Send(ctx, s.PutBucketLogging, &s3.PutBucketLoggingInput{Bucket: bucket}, under("BucketLoggingStatus", status)))
}

func (s service) setCORS(ctx context.Context, bucket *string, given value.Value) error {
	if given.Get("CorsRules").IsZero() {
		return api.Err(s.DeleteBucketCors(ctx, &s3.DeleteBucketCorsInput{Bucket: bucket}))
	}
	rules := given.Get("CorsRules").Transform(func(rule value.Value) value.Value {
		return api.Pick(rule, "Id>ID", "AllowedMethods", "AllowedOrigins", "AllowedHeaders", "ExposedHeaders>ExposeHeaders", "MaxAge>MaxAgeSeconds")
	})
	return api.Err(api.Send(ctx, s.PutBucketCors, &s3.PutBucketCorsInput{Bucket: bucket}, under("CORSConfiguration", under("CORSRules", rules))))
}

func (s service) setWebsite(ctx context.Context, bucket *string, given value.Value) error {
	if given.IsZero() {
		return api.Err(s.DeleteBucketWebsite(ctx, &s3.DeleteBucketWebsiteInput{Bucket: bucket}))
	}
	site := given.With("IndexDocument", under("Suffix", given.Get("IndexDocument"))).With("ErrorDocument", under("Key", given.Get("ErrorDocument")))
	return api.Err(api.Send(ctx, s.PutBucketWebsite, &s3.PutBucketWebsiteInput{Bucket: bucket}, under("WebsiteConfiguration", site)))
}
