package s3

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"anneal/internal/provider/aws/api"
	"anneal/internal/provider/aws/plain"
	"anneal/internal/value"
)

var blocks = []string{"BlockPublicAcls", "BlockPublicPolicy", "IgnorePublicAcls", "RestrictPublicBuckets"}

var cannedACLs = map[string]types.BucketCannedACL{
	"Private": "private", "PublicRead": "public-read", "PublicReadWrite": "public-read-write", "AuthenticatedRead": "authenticated-read",
	"LogDeliveryWrite": "log-delivery-write", "BucketOwnerRead": "bucket-owner-read", "BucketOwnerFullControl": "bucket-owner-full-control",
	"AwsExecRead": "aws-exec-read",
}

var accessProperties = slices.Concat(
	plain.Default("Private", plain.OneOf("AccessControl",
		"Private", "PublicRead", "PublicReadWrite", "AuthenticatedRead", "LogDeliveryWrite", "BucketOwnerRead", "BucketOwnerFullControl", "AwsExecRead")),
	plain.Struct("PublicAccessBlockConfiguration", plain.Default(false, plain.Boolean(blocks...))),
	plain.Struct("OwnershipControls", plain.Required(plain.Structs("Rules",
		plain.Required(plain.OneOf("ObjectOwnership", "BucketOwnerEnforced", "BucketOwnerPreferred", "ObjectWriter"))))),
)

// setAccess keeps to the order that S3 demands: a bucket must be private before ACLs
// are turned off, and they must be on and unblocked before it grants anything.
func (s service) setAccess(ctx context.Context, e bucketEdit) error {
	order := []string{"PublicAccessBlockConfiguration", "OwnershipControls", "AccessControl"}
	if e.Inputs.Get("AccessControl").Str() == "Private" {
		slices.Reverse(order)
	}
	setters := map[string]func(context.Context, *string, value.Value) error{
		"PublicAccessBlockConfiguration": s.setPublicAccessBlock, "OwnershipControls": s.setOwnership, "AccessControl": s.setACL,
	}
	for _, property := range slices.DeleteFunc(order, func(property string) bool { return !e.Changed(property) }) {
		if err := setters[property](ctx, &e.Current.name, e.Inputs.Get(property)); err != nil {
			return err
		}
	}
	return nil
}

func (s service) setACL(ctx context.Context, bucket *string, given value.Value) error {
	_, err := s.PutBucketAcl(ctx, &s3.PutBucketAclInput{Bucket: bucket, ACL: cannedACLs[given.Str()]})
	if given.Str() == "Private" {
		return api.Ignoring(err, "AccessControlListNotSupported") // with ACLs off, it is
	}
	return err
}

// setPublicAccessBlock blocks everything if nothing is given, as on a new bucket.
func (s service) setPublicAccessBlock(ctx context.Context, bucket *string, given value.Value) error {
	if given.IsNull() {
		for _, name := range blocks {
			given = given.With(name, value.Bool(true))
		}
	}
	return api.Err(api.Send(ctx, s.PutPublicAccessBlock, &s3.PutPublicAccessBlockInput{Bucket: bucket}, under("PublicAccessBlockConfiguration", given)))
}

// setOwnership turns ACLs off if nothing is given, as on a new bucket.
func (s service) setOwnership(ctx context.Context, bucket *string, given value.Value) error {
	if given.IsNull() {
		given = under("Rules", value.List(under("ObjectOwnership", value.String("BucketOwnerEnforced"))))
	}
	return api.Err(api.Send(ctx, s.PutBucketOwnershipControls, &s3.PutBucketOwnershipControlsInput{Bucket: bucket}, under("OwnershipControls", given)))
}
