package s3

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"anneal/internal/provider/aws/api"
	"anneal/internal/provider/aws/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

type bucketEdit = plain.Edit[bucket]

func (s service) bucket() resource.Type {
	driver := plain.New(s.cloud, plain.Type[bucket]{
		Schema: resource.Schema{
			Name: "AWS::S3::Bucket", Doc: "A store of objects. anneal never empties one, so deleting it fails until you have.",
			Properties: slices.Concat(
				plain.Text("BucketName"), accessProperties, storageProperties, lifecycleProperty, notificationProperty, plain.TagsProperty("Tags"),
			),
			Attributes: plain.Attributes("Arn", "DomainName", "RegionalDomainName", "DualStackDomainName", "WebsiteURL"),
			HoldsData:  resource.Always,
			Reference:  nameIn,
			Validate:   checkLifecycle,
		},
		Name: plain.Name{Property: "BucketName", Longest: 63, Lower: true, Reserved: []string{"sthree-", "amzn-s3-demo-"}},
		Occupant: func(ctx context.Context, obj resource.Object) (string, error) {
			found, err := s.look(ctx, obj.Inputs.Get("BucketName").Str())
			if found == nil {
				return "", err
			}
			return found.name, err
		},
		Create:   s.createBucket,
		Find:     s.findBucket,
		Owns:     owns,
		Read:     plain.OneByOne(func(ctx context.Context, obj resource.Object) (*bucket, error) { return s.look(ctx, nameOf(obj.ID)) }),
		Describe: s.describeBucket,
		Steps: []plain.Step[bucket]{
			{Properties: []string{"AccessControl", "OwnershipControls", "PublicAccessBlockConfiguration"}, AfterCreate: true, Apply: s.setAccess},
			setting("BucketEncryption", s.setEncryption),
			setting("VersioningConfiguration", s.setVersioning),
			setting("LifecycleConfiguration", s.setLifecycle),
			setting("LoggingConfiguration", s.setLogging),
			setting("CorsConfiguration", s.setCORS),
			setting("WebsiteConfiguration", s.setWebsite),
			setting("NotificationConfiguration", s.setNotifications),
		},
		// S3 takes tags only as a whole set, so Unset edits the set that Set then writes.
		Tags: &plain.Tagging[bucket]{
			AfterCreate: true,
			Get:         func(_ context.Context, _ string, b bucket) (any, error) { return b.tags, nil },
			Unset: func(_ context.Context, e bucketEdit, keys []string) error {
				maps.DeleteFunc(e.Current.tags, func(key, _ string) bool { return slices.Contains(keys, key) })
				return nil
			},
			Set: func(ctx context.Context, e bucketEdit, tags map[string]string) error {
				if !e.Changed("Tags", resource.StackTags) && plain.Marked(e.Object, e.Current.tags) {
					return nil
				}
				maps.Copy(e.Current.tags, tags)
				return s.putTags(ctx, e.Current.name, e.Current.tags)
			},
		},
		Found: s.foundOnBucket, Identify: plain.ByItsName,
		Compare: plain.Comparison{Unaudited: []string{"AccessControl", "NotificationConfiguration"}, Spelling: map[string]func(string) string{"StorageClass": strings.ToUpper}},
		Delete:  s.deleteBucket,
	})
	driver.Schema().Unmarked = true // see findBucket
	return driver
}

// setting is the step for a property that has calls of its own.
func setting(property string, set func(ctx context.Context, bucket *string, given value.Value) error) plain.Step[bucket] {
	return plain.Step[bucket]{Properties: []string{property}, AfterCreate: true, Apply: func(ctx context.Context, e bucketEdit) error {
		return set(ctx, &e.Current.name, e.Inputs.Get(property))
	}}
}

func nameIn(inputs, attributes value.Value) value.Value {
	arn := attributes.Get("Arn")
	if arn.IsUnknown() {
		return arn
	}
	return value.String(arn.Str()[strings.LastIndex(arn.Str(), ":")+1:]).SecretIf(inputs.Get("BucketName").IsSecret())
}

// dashedWebsites are the old regions, whose website hosts are s3-website-REGION.
var dashedWebsites = []string{
	"us-east-1", "us-west-1", "us-west-2", "eu-west-1", "ap-southeast-1", "ap-southeast-2", "ap-northeast-1", "sa-east-1", "us-gov-west-1",
}

// domainOf gives what ends the hosts of a region, such as amazonaws.com.cn. Only the SDK's resolver tells.
func domainOf(region string) string {
	endpoint, _ := s3.NewDefaultEndpointResolverV2().ResolveEndpoint(context.Background(), s3.EndpointParameters{Region: &region}) // it has served a request
	return strings.TrimPrefix(endpoint.URI.Host, "s3."+region+".")
}

func (s service) describeBucket(_ resource.Object, b bucket) map[string]any {
	region, suffix, separator := s.cloud.Region, domainOf(s.cloud.Region), "."
	if slices.Contains(dashedWebsites, region) {
		separator = "-"
	}
	return map[string]any{
		"Arn":                 fmt.Sprintf("arn:%s:s3:::%s", s.cloud.Partition, b.name),
		"DomainName":          fmt.Sprintf("%s.s3.%s", b.name, suffix),
		"RegionalDomainName":  fmt.Sprintf("%s.s3.%s.%s", b.name, region, suffix),
		"DualStackDomainName": fmt.Sprintf("%s.s3.dualstack.%s.%s", b.name, region, suffix),
		"WebsiteURL":          fmt.Sprintf("http://%s.s3-website%s%s.%s", b.name, separator, region, suffix),
	}
}

func (s service) putTags(ctx context.Context, name string, tags map[string]string) error {
	return api.Err(s.PutBucketTagging(ctx, &s3.PutBucketTaggingInput{
		Bucket: &name, ExpectedBucketOwner: &s.cloud.Account, Tagging: &types.Tagging{TagSet: plain.TagList[types.Tag](tags)},
	}))
}

func (s service) deleteBucket(ctx context.Context, e bucketEdit) error {
	_, err := s.DeleteBucket(ctx, &s3.DeleteBucketInput{Bucket: &e.Current.name, ExpectedBucketOwner: &s.cloud.Account})
	if api.Is(err, "BucketNotEmpty") {
		return fmt.Errorf("the bucket %s is not empty, and anneal never empties one; "+
			"delete its objects and their old versions, or keep it with DeletionPolicy: Retain", e.Current.name)
	}
	return err
}
