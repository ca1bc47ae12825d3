package s3

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"anneal/internal/provider/aws/api"
	"anneal/internal/provider/aws/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

type policy = s3.GetBucketPolicyOutput

// policyOf starts a policy's id, to tell it from its bucket's.
const policyOf = "policy of "

func (s service) bucketPolicy() resource.Type {
	return plain.New(s.cloud, plain.Type[policy]{
		Schema: resource.Schema{
			Name: "AWS::S3::BucketPolicy", Doc: "A bucket's one policy. It is refused if the bucket has one already.",
			Properties: slices.Concat(plain.Required(plain.Text("Bucket"), plain.Document("PolicyDocument"))),
			Reference:  func(inputs, _ value.Value) value.Value { return inputs.Get("Bucket") },
			Claims:     plain.Unique("bucket policy", "Bucket"),
		},
		Occupant: func(ctx context.Context, obj resource.Object) (string, error) {
			name := obj.Inputs.Get("Bucket").Str()
			if _, err := s.getPolicy(ctx, name); err != nil {
				return "", api.IgnoringNotFound(err)
			}
			return policyOf + name, nil
		},
		Create: func(ctx context.Context, obj resource.Object) (string, error) {
			return policyOf + obj.Inputs.Get("Bucket").Str(), s.putPolicy(ctx, obj)
		},
		Read: plain.OneByOne(func(ctx context.Context, obj resource.Object) (*policy, error) {
			return s.getPolicy(ctx, strings.TrimPrefix(obj.ID, policyOf))
		}),
		Steps: []plain.Step[policy]{{Properties: []string{"PolicyDocument"}, Apply: func(ctx context.Context, e plain.Edit[policy]) error {
			return s.putPolicy(ctx, e.Object)
		}}},
		Found: plain.Fields[policy]("Policy>PolicyDocument"),
		Identify: func(_ context.Context, obj resource.Object) (string, error) {
			if name := strings.TrimPrefix(obj.ID, policyOf); name == obj.Inputs.Get("Bucket").Str() {
				return policyOf + name, nil
			}
			return "", errors.New("give the bucket's name, as the template has it")
		},
		Delete: func(ctx context.Context, e plain.Edit[policy]) error {
			return api.Err(s.DeleteBucketPolicy(ctx, &s3.DeleteBucketPolicyInput{Bucket: new(strings.TrimPrefix(e.ID, policyOf))}))
		},
	})
}

func (s service) getPolicy(ctx context.Context, bucket string) (*policy, error) {
	return s.GetBucketPolicy(ctx, &s3.GetBucketPolicyInput{Bucket: &bucket})
}

func (s service) putPolicy(ctx context.Context, obj resource.Object) error {
	return api.Err(s.PutBucketPolicy(ctx, &s3.PutBucketPolicyInput{
		Bucket: api.Text(obj.Inputs.Get("Bucket")), Policy: api.Document(obj.Inputs.Get("PolicyDocument")),
	}))
}
