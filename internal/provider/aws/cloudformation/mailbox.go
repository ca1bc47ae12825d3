package cloudformation

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"anneal/internal/provider/aws/api"
	"anneal/internal/provider/aws/plain"
	"anneal/internal/resource"
)

const (
	urlLifetime   = 2 * time.Hour
	longestAnswer = 1 << 20
	mostDeletes   = 1000 // in one call
	dueKey        = "due"
)

// mailbox is the bucket where handlers answer. Beside each answer lies a note of when
// it is due, written before the function is invoked. Both stay until a run succeeds,
// so that one that follows a crash neither asks twice nor misses what was made.
type mailbox struct {
	cloud  *api.Cloud
	client *s3.Client

	mu   sync.Mutex
	open map[string]bool // by stack id
}

// ownBucket is named for the stack's random id, which proves it ours even before it is tagged.
func ownBucket(stack resource.Stack) string { return "anneal-answers-" + stack.ID }

func folder(stack resource.Stack) string { return "anneal/" + stack.ID + "/" }

func (m *mailbox) bucket(r request) *string {
	return new(cmp.Or(m.cloud.ResponseBucket, ownBucket(r.Stack)))
}

func answerKey(r request) *string { return new(folder(r.Stack) + r.id) }
func noteKey(r request) *string   { return new(folder(r.Stack) + r.id + ".due") }

// lacksBucket reports whether the user has named a bucket that does not exist.
func (m *mailbox) lacksBucket(ctx context.Context) (bool, error) {
	if m.cloud.ResponseBucket == "" {
		return false, nil
	}
	_, err := m.client.ListObjectsV2(ctx, &s3.ListObjectsV2Input{Bucket: &m.cloud.ResponseBucket, Prefix: new("anneal/"), MaxKeys: new(int32(1))})
	return api.IsNotFound(err), api.IgnoringNotFound(err)
}

// expect makes ready for an answer, and returns the URL to put it at.
func (m *mailbox) expect(ctx context.Context, r request, due time.Time) (string, error) {
	err := m.prepare(ctx, r)
	if err == nil {
		err = m.remove(ctx, m.bucket(r), answerKey(r))
	}
	if err == nil {
		err = m.setDue(ctx, r, due)
	}
	if err != nil {
		return "", fmt.Errorf("make room for its answer in the bucket %s (--response-bucket names another): %w", *m.bucket(r), err)
	}
	signed, err := s3.NewPresignClient(m.client).PresignPutObject(ctx, &s3.PutObjectInput{Bucket: m.bucket(r), Key: answerKey(r)}, s3.WithPresignExpires(urlLifetime))
	if err != nil {
		return "", err
	}
	return signed.URL, nil
}

func (m *mailbox) prepare(ctx context.Context, r request) (err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.open[r.Stack.ID] {
		return nil
	}
	if m.cloud.ResponseBucket == "" {
		err = m.cloud.Repeat(ctx, func() error { return m.makeBucket(ctx, r) })
	}
	m.open[r.Stack.ID] = err == nil
	return err
}

func (m *mailbox) makeBucket(ctx context.Context, r request) error {
	bucket := &s3.CreateBucketInput{Bucket: m.bucket(r)}
	if m.cloud.Region != "us-east-1" { // which refuses to be named
		bucket.CreateBucketConfiguration = &types.CreateBucketConfiguration{LocationConstraint: types.BucketLocationConstraint(m.cloud.Region)}
	}
	if _, err := m.client.CreateBucket(ctx, bucket); api.Ignoring(err, "BucketAlreadyOwnedByYou") != nil {
		return err
	}
	_, err := m.client.PutPublicAccessBlock(ctx, &s3.PutPublicAccessBlockInput{
		Bucket: m.bucket(r), ExpectedBucketOwner: &m.cloud.Account,
		PublicAccessBlockConfiguration: &types.PublicAccessBlockConfiguration{
			BlockPublicAcls: new(true), BlockPublicPolicy: new(true), IgnorePublicAcls: new(true), RestrictPublicBuckets: new(true),
		},
	})
	if err != nil {
		return err
	}
	tags := plain.TagList[types.Tag](map[string]string{plain.MarkerKey: string(r.Marker)})
	return api.Err(m.client.PutBucketTagging(ctx, &s3.PutBucketTaggingInput{Bucket: m.bucket(r), Tagging: &types.Tagging{TagSet: tags}}))
}

func (m *mailbox) setDue(ctx context.Context, r request, due time.Time) error {
	return m.cloud.Repeat(ctx, func() error {
		return api.Err(m.client.PutObject(ctx, &s3.PutObjectInput{Bucket: m.bucket(r), Key: noteKey(r), Metadata: map[string]string{dueKey: due.Format(time.RFC3339Nano)}}))
	})
}

// due returns when an answer can no longer come, or the zero time if none was asked for.
func (m *mailbox) due(ctx context.Context, r request) (time.Time, error) {
	get := &s3.GetObjectInput{Bucket: m.bucket(r), Key: noteKey(r)}
	if m.cloud.ResponseBucket == "" { // between runs its name is free, and another account could put answers there
		get.ExpectedBucketOwner = &m.cloud.Account
	}
	note, err := m.client.GetObject(ctx, get)
	if err != nil {
		return time.Time{}, api.IgnoringNotFound(err)
	}
	defer note.Body.Close()
	return time.Parse(time.RFC3339Nano, note.Metadata[dueKey])
}

// answer returns the handler's answer, or nil.
func (m *mailbox) answer(ctx context.Context, r request) (*answer, error) {
	object, err := m.client.GetObject(ctx, &s3.GetObjectInput{Bucket: m.bucket(r), Key: answerKey(r)})
	if err != nil {
		return nil, api.IgnoringNotFound(err)
	}
	defer object.Body.Close()
	text, err := io.ReadAll(io.LimitReader(object.Body, longestAnswer))
	if err != nil {
		return nil, err
	}
	var reply answer
	if json.Unmarshal(text, &reply) != nil { // its error could quote a secret
		return &answer{Status: "FAILED", Reason: "what it sent is not JSON of the form that CloudFormation documents"}, nil
	}
	return &reply, nil
}

// discard forgets that a request was ever made.
func (m *mailbox) discard(ctx context.Context, r request) error {
	return m.remove(ctx, m.bucket(r), noteKey(r))
}

func (m *mailbox) remove(ctx context.Context, bucket, key *string) error {
	return m.cloud.Repeat(ctx, func() error {
		return api.IgnoringNotFound(api.Err(m.client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: bucket, Key: key})))
	})
}

// tidy implements resource.Tidier.
func (m *mailbox) tidy(ctx context.Context, stack resource.Stack, resumed bool) error {
	m.mu.Lock()
	used := m.open[stack.ID]
	delete(m.open, stack.ID)
	m.mu.Unlock()
	if !used && !resumed {
		return nil
	}
	exists, err := m.empty(ctx, ownBucket(stack), stack)
	if exists && err == nil {
		err = m.cloud.Repeat(ctx, func() error {
			return api.IgnoringNotFound(api.Err(m.client.DeleteBucket(ctx, &s3.DeleteBucketInput{Bucket: new(ownBucket(stack))})))
		})
	}
	if m.cloud.ResponseBucket != "" {
		err = errors.Join(err, api.Err(m.empty(ctx, m.cloud.ResponseBucket, stack)))
	}
	if err != nil && (used || exists) { // a user with no custom resources may have no way to S3
		return fmt.Errorf("remove the answers of custom resources: %w", err)
	}
	return nil
}

func (m *mailbox) empty(ctx context.Context, bucket string, stack resource.Stack) (exists bool, err error) {
	objects, err := api.Pages(ctx, s3.NewListObjectsV2Paginator(m.client, &s3.ListObjectsV2Input{Bucket: &bucket, Prefix: new(folder(stack))}),
		func(page *s3.ListObjectsV2Output) []types.Object { return page.Contents })
	if err != nil {
		return false, api.IgnoringNotFound(err)
	}
	for chunk := range slices.Chunk(objects, mostDeletes) {
		keys := make([]types.ObjectIdentifier, len(chunk))
		for i, object := range chunk {
			keys[i].Key = object.Key
		}
		err := m.cloud.Repeat(ctx, func() error {
			out, err := m.client.DeleteObjects(ctx, &s3.DeleteObjectsInput{Bucket: &bucket, Delete: &types.Delete{Objects: keys}})
			if err == nil && len(out.Errors) > 0 {
				return fmt.Errorf("delete %s: %s", aws.ToString(out.Errors[0].Key), aws.ToString(out.Errors[0].Message))
			}
			return err
		})
		if err != nil {
			return true, err
		}
	}
	return true, nil
}
