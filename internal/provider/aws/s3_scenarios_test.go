//go:build lab

package aws

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"anneal/internal/provider/aws/api"
	"anneal/internal/provider/aws/plain"
	"anneal/internal/value"
	"anneal/test/awslab"
)

const s3Named = `BucketName: !Sub "anneal-test-${AWS::AccountId}"`

func s3Denying(bucket, action string) string {
	return `Bucket: !Ref ` + bucket + `, PolicyDocument: {Version: "2012-10-17", Statement: [{Effect: Deny, Principal: "*", Action: "` + action + `", Resource: !Sub "${` + bucket + `.Arn}/*"}]}`
}

var _ = register(scenario{
	typ: "AWS::S3::Bucket",
	stages: []stage{
		{properties: `AccessControl: Private`, check: func(w *world) { w.expect(s3Get(w, (*s3.Client).GetBucketVersioning), "Status", "") }},
		{properties: `VersioningConfiguration: {Status: Enabled}, PublicAccessBlockConfiguration: {BlockPublicPolicy: true},
			OwnershipControls: {Rules: [{ObjectOwnership: ObjectWriter}]}, AccessControl: LogDeliveryWrite,
			BucketEncryption: {ServerSideEncryptionConfiguration: [{ServerSideEncryptionByDefault: {SSEAlgorithm: "aws:kms"}}]},
			CorsConfiguration: {CorsRules: [{AllowedMethods: [GET], AllowedOrigins: ["*"], MaxAge: 60}]}, WebsiteConfiguration: {IndexDocument: index.html},
			LifecycleConfiguration: {Rules: [{Id: old, Status: Enabled, ExpirationInDays: 90, Transitions: [{StorageClass: Glacier, TransitionInDays: 30}]},
				{Id: tagged, Status: Enabled, Prefix: tmp/, TagFilters: [{Key: a, Value: b}], NoncurrentVersionExpirationInDays: 1}]}`, check: s3HasSettings},
		{properties: ``, check: s3HasDefaults},
		{properties: s3Named, replaces: true, check: func(w *world) {
			must(client(w, s3.NewFromConfig).HeadBucket(w.ctx, &s3.HeadBucketInput{Bucket: new(w.ref("It"))}))(w)
			if got := w.attribute("Arn"); got != "arn:aws:s3:::anneal-test-"+w.ID {
				w.Errorf("its ARN is %s", got)
			}
		}},
		{properties: ``, replaces: true, check: s3HasDefaults},
	},
	tags: func(w *world) any { return s3Get(w, (*s3.Client).GetBucketTagging).TagSet },
	addTag: func(w *world, key, text string) {
		tags := slices.DeleteFunc(s3Get(w, (*s3.Client).GetBucketTagging).TagSet, func(tag types.Tag) bool { return *tag.Key == key })
		tags = append(tags, types.Tag{Key: &key, Value: &text})
		must(client(w, s3.NewFromConfig).PutBucketTagging(w.ctx, &s3.PutBucketTaggingInput{Bucket: new(w.ref("It")), Tagging: &types.Tagging{TagSet: tags}}))(w)
	},
}, scenario{
	typ: "AWS::S3::BucketPolicy", support: "One: {Type: AWS::S3::Bucket}\nTwo: {Type: AWS::S3::Bucket}",
	stages: []stage{
		{properties: s3Denying("One", "s3:GetObject"), check: s3Denies("s3:GetObject")},
		{properties: s3Denying("One", "s3:PutObject"), check: s3Denies("s3:PutObject")},
		{properties: s3Denying("Two", "s3:PutObject"), replaces: true, check: func(w *world) {
			s3Denies("s3:PutObject")(w)
			failsWith(w, api.Err(client(w, s3.NewFromConfig).GetBucketPolicy(w.ctx, &s3.GetBucketPolicyInput{Bucket: new(w.ref("One"))})), "NoSuchBucketPolicy")
		}},
	},
})

// s3Get reads a setting of the bucket that It refers to, and gives nil for one that is not there.
func s3Get[In, Out any](w *world, get func(*s3.Client, context.Context, *In, ...func(*s3.Options)) (*Out, error)) *Out {
	w.Helper()
	request := new(In)
	must(0, api.Fill(request, value.Of(map[string]string{"Bucket": w.ref("It")})))(w)
	out, err := get(client(w, s3.NewFromConfig), w.ctx, request)
	return must(out, api.IgnoringNotFound(err))(w)
}

func s3HasSettings(w *world) {
	w.expect(s3Get(w, (*s3.Client).GetBucketVersioning), "Status", "Enabled")
	w.expect(s3Get(w, (*s3.Client).GetPublicAccessBlock), "PublicAccessBlockConfiguration.BlockPublicPolicy", "true")
	w.expect(s3Get(w, (*s3.Client).GetPublicAccessBlock), "PublicAccessBlockConfiguration.BlockPublicAcls", "false")
	w.expect(s3Get(w, (*s3.Client).GetBucketOwnershipControls), "OwnershipControls.Rules.ObjectOwnership", "ObjectWriter")
	if granted := awslab.Dig(s3Get(w, (*s3.Client).GetBucketAcl), "Grants.Permission"); !slices.Contains(granted, "WRITE") {
		w.Errorf("it grants %q", granted)
	}
	w.expect(s3Get(w, (*s3.Client).GetBucketEncryption), "ServerSideEncryptionConfiguration.Rules.ApplyServerSideEncryptionByDefault.SSEAlgorithm", "aws:kms")
	w.expect(s3Get(w, (*s3.Client).GetBucketCors), "CORSRules.MaxAgeSeconds", "60")
	w.expect(s3Get(w, (*s3.Client).GetBucketWebsite), "IndexDocument.Suffix", "index.html")
	lifecycle := s3Get(w, (*s3.Client).GetBucketLifecycleConfiguration)
	w.expect(lifecycle, "Rules.Expiration.Days", "90")
	w.expect(lifecycle, "Rules.Transitions.Days", "30")
	w.expect(lifecycle, "Rules.Transitions.StorageClass", "GLACIER")
	w.expect(lifecycle, "Rules.Filter.And.Tags.Key", "a")
	w.expect(lifecycle, "Rules.NoncurrentVersionExpiration.NoncurrentDays", "1")
}

func s3HasDefaults(w *world) {
	got := slices.Concat(
		awslab.Dig(s3Get(w, (*s3.Client).GetBucketVersioning), "Status"),
		awslab.Dig(s3Get(w, (*s3.Client).GetPublicAccessBlock), "PublicAccessBlockConfiguration.BlockPublicAcls"),
		awslab.Dig(s3Get(w, (*s3.Client).GetBucketOwnershipControls), "OwnershipControls.Rules.ObjectOwnership"),
		awslab.Dig(s3Get(w, (*s3.Client).GetBucketEncryption), "ServerSideEncryptionConfiguration.Rules.ApplyServerSideEncryptionByDefault.SSEAlgorithm"),
	)
	for _, kept := range []string{"Enabled", "false", "ObjectWriter", "aws:kms"} {
		if slices.Contains(got, kept) {
			w.Errorf("its settings still have %s: %q", kept, got)
		}
	}
	w.expect(s3Get(w, (*s3.Client).GetBucketAcl), "Grants.Permission", "FULL_CONTROL")
	w.expect(s3Get(w, (*s3.Client).GetBucketCors), "CORSRules.MaxAgeSeconds")
	w.expect(s3Get(w, (*s3.Client).GetBucketWebsite), "IndexDocument.Suffix")
	w.expect(s3Get(w, (*s3.Client).GetBucketLifecycleConfiguration), "Rules.ID")
}

func s3Denies(action string) func(*world) {
	return func(w *world) {
		w.expect(must(value.ParseJSON([]byte(*s3Get(w, (*s3.Client).GetBucketPolicy).Policy)))(w), "Statement.Action", action)
	}
}

func s3Make(w *world, name string) {
	request := &s3.CreateBucketInput{Bucket: &name}
	if region := w.cloud.Region; region != "us-east-1" {
		request.CreateBucketConfiguration = &types.CreateBucketConfiguration{LocationConstraint: types.BucketLocationConstraint(region)}
	}
	must(client(w, s3.NewFromConfig).CreateBucket(w.ctx, request))(w)
}

func TestS3BucketIsNeverEmptied(t *testing.T) {
	w := newWorld(t)
	w.up(stackWith("", "AWS::S3::Bucket", ""))
	c, bucket, key := client(w, s3.NewFromConfig), new(w.ref("It")), new("precious")
	must(c.PutObject(w.ctx, &s3.PutObjectInput{Bucket: bucket, Key: key, Body: strings.NewReader("data")}))(w)
	if writes := w.wire.WritesDuring(func() { failsWith(w, w.engine.Down(w.ctx, w.request("")), *bucket+" is not empty") }); len(writes) != 1 {
		t.Errorf("it wrote %q", writes)
	}
	must(c.HeadObject(w.ctx, &s3.HeadObjectInput{Bucket: bucket, Key: key}))(w)
	must(c.DeleteObject(w.ctx, &s3.DeleteObjectInput{Bucket: bucket, Key: key}))(w)
	w.down()
}

func TestS3BucketThatTookOurNameIsLeftAlone(t *testing.T) {
	w := newWorld(t)
	text := stackWith("", "AWS::S3::Bucket", s3Named)
	w.up(text)
	c, name := client(w, s3.NewFromConfig), w.ref("It")
	must(c.DeleteBucketTagging(w.ctx, &s3.DeleteBucketTaggingInput{Bucket: &name}))(w) // moto would hand them to the next of that name
	must(c.DeleteBucket(w.ctx, &s3.DeleteBucketInput{Bucket: &name}))(w)
	s3Make(w, name)
	if writes := w.wire.WritesDuring(func() {
		failsWith(w, w.try(text), name+" exists already")
		must(0, w.engine.Down(w.ctx, w.request("")))(w)
	}); len(writes) > 0 {
		t.Errorf("it wrote %q", writes)
	}
	must(c.DeleteBucket(w.ctx, &s3.DeleteBucketInput{Bucket: &name}))(w)
}

func TestS3BucketIsFoundAfterAStopBeforeItsTags(t *testing.T) {
	w := newWorld(t)
	text := stackWith("", "AWS::S3::Bucket", s3Named)
	ctx, stop := context.WithCancel(w.ctx)
	defer stop()
	w.wire.Inject(func(call awslab.Call, forward func() (*http.Response, error)) (*http.Response, error) {
		if call.Write {
			defer stop()
		}
		return forward()
	})
	if _, err := w.engine.Up(ctx, w.request(text)); err == nil {
		t.Fatal("it was not stopped")
	}
	w.wire.Inject()
	if writes := w.wire.WritesDuring(func() { w.up(text) }); slices.Contains(writes, "s3 PUT /"+w.ref("It")) {
		t.Errorf("it made the bucket again: %q", writes)
	}
	if tags := s3Get(w, (*s3.Client).GetBucketTagging); w.ref("It") != "anneal-test-"+w.ID || !plain.Marked(w.object("It").Object, tags.TagSet) {
		t.Errorf("the bucket %s has the tags %v", w.ref("It"), api.ValueOf(tags.TagSet))
	}
	w.down()
}

func TestS3BucketPolicyOverwritesNone(t *testing.T) {
	w := newWorld(t)
	support := "One: {Type: AWS::S3::Bucket}"
	w.up(scenario{support: support}.supportAlone())
	c, bucket := client(w, s3.NewFromConfig), new(w.ref("One"))
	theirs := `{"Statement": [{"Sid": "theirs", "Effect": "Deny", "Principal": "*", "Action": "s3:PutObject", "Resource": "arn:aws:s3:::` + *bucket + `/*"}]}`
	must(c.PutBucketPolicy(w.ctx, &s3.PutBucketPolicyInput{Bucket: bucket, Policy: &theirs}))(w)
	failsWith(w, w.try(stackWith(support, "AWS::S3::BucketPolicy", s3Denying("One", "s3:GetObject"))), "exists already")
	w.up(scenario{support: support}.supportAlone())
	if got := must(c.GetBucketPolicy(w.ctx, &s3.GetBucketPolicyInput{Bucket: bucket}))(w).Policy; !strings.Contains(*got, "theirs") {
		t.Errorf("the policy is %s", *got)
	}
	w.down()
}

func TestS3BucketLogs(t *testing.T) {
	w := newWorld(t)
	support := `Logs: {Type: AWS::S3::Bucket, Properties: {AccessControl: LogDeliveryWrite, OwnershipControls: {Rules: [{ObjectOwnership: ObjectWriter}]}}}`
	w.up(stackWith(support, "AWS::S3::Bucket", `LoggingConfiguration: {DestinationBucketName: !Ref Logs, LogFilePrefix: it/}`))
	w.expect(s3Get(w, (*s3.Client).GetBucketLogging), "LoggingEnabled.TargetBucket", w.ref("Logs"))
	w.expect(s3Get(w, (*s3.Client).GetBucketLogging), "LoggingEnabled.TargetPrefix", "it/")
	w.up(stackWith(support, "AWS::S3::Bucket", ""))
	w.expect(s3Get(w, (*s3.Client).GetBucketLogging), "LoggingEnabled.TargetBucket")

	c, logs := client(w, s3.NewFromConfig), new(w.ref("Logs"))
	for _, object := range must(c.ListObjectsV2(w.ctx, &s3.ListObjectsV2Input{Bucket: logs}))(w).Contents {
		must(c.DeleteObject(w.ctx, &s3.DeleteObjectInput{Bucket: logs, Key: object.Key}))(w)
	}
	w.down()
}

func TestS3BucketNotifies(t *testing.T) {
	w := newWorld(t)
	support := lambdaRole + "\nFunction: {Type: AWS::Lambda::Function, Properties: {" + lambdaReturning("1") + `}}
Leave: {Type: AWS::Lambda::Permission, Properties: {FunctionName: !Ref Function, Action: "lambda:InvokeFunction", Principal: s3.amazonaws.com}}`
	w.up(stackWith(support, "AWS::S3::Bucket", `Tags: [{Key: after, Value: !Ref Leave}], NotificationConfiguration: {LambdaConfigurations: [
		{Event: "s3:ObjectCreated:*", Function: !GetAtt Function.Arn, Filter: {S3Key: {Rules: [{Name: prefix, Value: in/}]}}}]}`))
	got := s3Get(w, (*s3.Client).GetBucketNotificationConfiguration)
	w.expect(got, "LambdaFunctionConfigurations.Events", "s3:ObjectCreated:*")
	w.expect(got, "LambdaFunctionConfigurations.Filter.Key.FilterRules.Value", "in/")
	w.up(stackWith(support, "AWS::S3::Bucket", ""))
	w.expect(s3Get(w, (*s3.Client).GetBucketNotificationConfiguration), "LambdaFunctionConfigurations.Events")
	w.down()
}

func TestS3BucketComesBackUnderItsName(t *testing.T) {
	w := newWorld(t)
	for range 2 {
		w.up(stackWith("", "AWS::S3::Bucket", "BucketName: again-"+w.ID))
		w.down()
	}
}
