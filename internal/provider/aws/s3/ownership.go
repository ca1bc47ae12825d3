package s3

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"anneal/internal/provider/aws/api"
	"anneal/internal/provider/aws/plain"
	"anneal/internal/resource"
)

// A bucket's id is its name, and its marker proves it ours. But an endpoint may drop
// the tags of a create, and a crash then leaves a bucket with none. If its name was
// free and it was made just then, it is taken as ours under the id NAME@TIME, which
// no later bucket of that name can have.

// requestLife is how long after it is signed a request can still be carried out.
const requestLife = 15 * time.Minute

type bucket struct {
	name    string
	tags    map[string]string
	created time.Time // known only if it has no tags
}

func (b bucket) datedID() string { return fmt.Sprintf("%s@%d", b.name, b.created.Unix()) }

func nameOf(id string) string {
	name, _, _ := strings.Cut(id, "@")
	return name
}

func owns(obj resource.Object, b bucket) bool {
	return plain.Marked(obj, b.tags) || len(b.tags) == 0 && obj.ID == b.datedID()
}

// awaitsMarker reports whether the bucket is what the object's create would leave if its tags were dropped.
func (b bucket) awaitsMarker(obj resource.Object) bool {
	return len(b.tags) == 0 && b.created.Sub(obj.CreatedAt).Abs() < requestLife
}

// look returns the bucket of that name in this account and region, or nil.
func (s service) look(ctx context.Context, name string) (*bucket, error) {
	out, err := s.GetBucketTagging(ctx, &s3.GetBucketTaggingInput{Bucket: &name, ExpectedBucketOwner: &s.cloud.Account})
	switch {
	case api.Is(err, "NoSuchBucket", "PermanentRedirect", "AuthorizationHeaderMalformed", "IllegalLocationConstraintException"):
		return nil, nil // it is nowhere, or in another region
	case err == nil && len(out.TagSet) > 0:
		return &bucket{name: name, tags: plain.HeldTags(out.TagSet)}, nil
	case api.Ignoring(err, "NoSuchTagSet", "AccessDenied") != nil:
		return nil, err
	}
	// Only the list has dates, and tells another account's bucket from one of ours that we may not read.
	listed, failure := api.Pages(ctx, s3.NewListBucketsPaginator(s, &s3.ListBucketsInput{Prefix: &name}),
		func(page *s3.ListBucketsOutput) []types.Bucket { return page.Buckets })
	i := slices.IndexFunc(listed, func(b types.Bucket) bool { return aws.ToString(b.Name) == name })
	denied := api.Is(err, "AccessDenied")
	switch {
	case failure != nil || denied && i < 0:
		return nil, failure
	case denied:
		return nil, err
	}
	found := &bucket{name: name, tags: map[string]string{}}
	if i >= 0 {
		found.created = aws.ToTime(listed[i].CreationDate)
	}
	return found, nil
}

func (s service) findBucket(ctx context.Context, obj resource.Object) (string, error) {
	found, err := s.look(ctx, obj.Inputs.Get("BucketName").Str())
	return found.idFor(obj), err
}

// idFor returns the id under which the bucket is the object's, or "".
func (b *bucket) idFor(obj resource.Object) string {
	switch {
	case b == nil:
		return ""
	case plain.Marked(obj, b.tags):
		return b.name
	case b.awaitsMarker(obj):
		return b.datedID()
	}
	return ""
}

func (s service) createBucket(ctx context.Context, obj resource.Object) (string, error) {
	name := obj.Inputs.Get("BucketName").Str()
	configuration := &types.CreateBucketConfiguration{Tags: plain.TagList[types.Tag](plain.Tags(obj))}
	if s.cloud.Region != "us-east-1" { // which S3 refuses to be told
		configuration.LocationConstraint = types.BucketLocationConstraint(s.cloud.Region)
	}
	_, err := s.CreateBucket(ctx, &s3.CreateBucketInput{Bucket: &name, CreateBucketConfiguration: configuration})
	if api.Is(err, "BucketAlreadyExists", "BucketAlreadyOwnedByYou") {
		return "", fmt.Errorf("the bucket name %s is taken, and all accounts and regions share one set of names; choose another, or leave BucketName out", name)
	}
	if err != nil {
		return "", err
	}

	var id string
	_, err = s.cloud.Soon(ctx, "it to become visible", func() (found bool, err error) {
		made, err := s.look(ctx, name)
		if made != nil && !plain.Marked(obj, made.tags) && resource.Marker(made.tags[plain.MarkerKey]).Names(obj.Stack.Name) {
			id = name // the name was free, so these tags are left over from the stack's last bucket of that name
			return true, s.putTags(ctx, name, plain.Tags(obj))
		}
		id = made.idFor(obj)
		return id != "", err
	})
	switch {
	case err != nil:
		return "", fmt.Errorf("%w: %w", resource.ErrOutcomeUnknown, err)
	case id != "" && id != name && s.putTags(ctx, name, plain.Tags(obj)) != nil:
		return id, nil //nolint:nilerr // Finish tags it, or says why it cannot
	}
	return name, nil
}
