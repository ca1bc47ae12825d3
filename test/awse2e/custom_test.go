//go:build lab

package awse2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/lambda"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"anneal/test/awslab"
)

// handled is a stack whose handler does as its Mode says. Its physical id is its Name.
const handled = `
Parameters:
  Name: {Type: String, Default: one}
  Size: {Type: Number, Default: 1}
  Mode: {Type: String, Default: answer}
  Secret: {Type: String, NoEcho: true, Default: hunter2hunter2}
Resources:
  Role:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Statement: [{Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: lambda.amazonaws.com}}]
  Function:
    Type: AWS::Lambda::Function
    Properties:
      Runtime: python3.12
      Handler: index.handle
      Timeout: 10
      Role: !GetAtt Role.Arn
      Code:
        ZipFile: |
          import time, cfnresponse
          def handle(event, context):
              p = event["ResourceProperties"]
              if p["Mode"] == "crash":
                  raise RuntimeError("no luck with " + p["Secret"] + " at " + event["ResponseURL"])
              if p["Mode"] == "hang":
                  time.sleep(60)
              if p["Mode"] == "refuse" and event["RequestType"] != "Delete":
                  cfnresponse.send(event, context, cfnresponse.FAILED, {}, p["Name"], reason="the size is too big")
              elif p["Mode"] != "silent":
                  cfnresponse.send(event, context, cfnresponse.SUCCESS, {"Twice": 2 * int(p["Size"]), "Token": "t0ps3cret"}, p["Name"], p["Mode"] == "hide")
  Thing:
    Type: Custom::Thing
    Properties: {ServiceToken: !GetAtt Function.Arn, Name: !Ref Name, Size: !Ref Size, Mode: !Ref Mode, Secret: !Ref Secret}
  Note:
    Type: AWS::SSM::Parameter
    Properties: {Name: /custom/note, Type: String, Value: !Sub "${Thing} ${Thing.Twice}"}
Outputs:
  Function: {Value: !Ref Function}
  Token: {Value: !GetAtt Thing.Token}
`

// asked runs a command, and returns the requests that handlers got: "Update one 1>2".
func (w *world) asked(run func()) (requests []string) {
	w.wire.Inject(func(call awslab.Call, forward func() (*http.Response, error)) (*http.Response, error) {
		var event struct {
			RequestType, PhysicalResourceID           string
			ResourceProperties, OldResourceProperties struct{ Size string }
		}
		if strings.HasSuffix(call.Operation, "/invocations") && json.Unmarshal([]byte(call.Body), &event) == nil {
			requests = append(requests, fmt.Sprintf("%s %s %s>%s", event.RequestType, event.PhysicalResourceID, event.OldResourceProperties.Size, event.ResourceProperties.Size))
		}
		return forward()
	})
	defer w.wire.Inject()
	run()
	return requests
}

func (w *world) handled(parameters ...string) stack {
	s := stack{"custom", []string{"-t", w.file("handled.yaml", handled)}}
	for _, parameter := range parameters {
		s.flags = append(s.flags, "-p", parameter)
	}
	return s
}

func TestCustomResourceLives(t *testing.T) {
	w := newWorld(t)
	for _, step := range []struct {
		parameters, requests []string
		note                 string
	}{
		{nil, []string{"Create  >1"}, "one 2"},
		{nil, nil, "one 2"},
		{[]string{"Size=2"}, []string{"Update one 1>2"}, "one 4"},
		{[]string{"Size=3", "Name=two"}, []string{"Update one 2>3", "Delete one >2"}, "two 6"},
	} {
		w.equal("requests", w.asked(func() { w.up(w.handled(step.parameters...)) }), step.requests)
		w.equal("what depends on it", w.setting("/custom/note"), step.note)
		w.equal("a bucket is left", strings.Contains(fmt.Sprint(w.Holdings(t)), "anneal-answers"), false)
	}
	w.equal("requests", w.asked(w.downAll), []string{"Delete two >3"})
}

func TestHandlerThatFailsSaysWhyAndWedgesNothing(t *testing.T) {
	for mode, words := range map[string]string{
		"crash": "RuntimeError: no luck with ****** at ", "hang": "timed out after 10", "refuse": "the size is too big", "silent": "returned without an answer",
	} {
		t.Run(mode, func(t *testing.T) {
			w := newWorld(t)
			r := w.fails(words, w.handled("Mode="+mode).up()...)
			if said := r.stdout + r.stderr + w.succeeds("events", "custom").stdout; strings.Contains(said, "hunter2") || strings.Contains(said, "Signature") {
				t.Errorf("a secret shows in:\n%s", said)
			}
			w.downAll()
		})
	}
}

func TestFailedUpdateIsUndoneByItsHandler(t *testing.T) {
	w := newWorld(t)
	w.up(w.handled())
	requests := w.asked(func() { w.fails("rolled back", append(w.handled("Size=9", "Mode=refuse").up(), "--rollback")...) })
	w.equal("requests", requests, []string{"Update one 1>9", "Update one 9>1"})
	w.expectSettled(w.handled())
	w.downAll()
}

func TestHandlerIsNotAskedTwiceAfterAKill(t *testing.T) {
	w := newWorld(t)
	s := w.handled()
	invocation := w.writesOf(s.up())
	w.succeeds(s.down()...)
	w.killAt(invocation[slices.IndexFunc(invocation, func(at write) bool { return strings.HasSuffix(at.kind, "/invocations") })], true, s.up())

	bucket := must(s3.NewFromConfig(w.Config).ListBuckets(w.ctx, &s3.ListBucketsInput{}))(w).Buckets
	i := slices.IndexFunc(awslab.Dig(bucket, "Name"), func(name string) bool { return strings.HasPrefix(name, "anneal-answers-") })
	storage := s3.NewFromConfig(w.Config)
	w.equal("its marker", awslab.Dig(must(storage.GetBucketTagging(w.ctx, &s3.GetBucketTaggingInput{Bucket: bucket[i].Name}))(w), "TagSet.Key"), []string{"anneal:marker"})
	block := must(storage.GetPublicAccessBlock(w.ctx, &s3.GetPublicAccessBlockInput{Bucket: bucket[i].Name}))(w)
	w.equal("it is private", awslab.Dig(block, "PublicAccessBlockConfiguration.RestrictPublicBuckets"), []string{"true"})

	w.equal("requests", w.asked(func() { w.up(s) }), []string{})
	w.equal("what depends on it", w.setting("/custom/note"), "one 2")
	w.downAll()
}

func TestAnswersGoToTheBucketThatTheUserNames(t *testing.T) {
	w := newWorld(t)
	storage, bucket := s3.NewFromConfig(w.Config), "answers-"+w.ID
	w.makeBucket(bucket, map[string]string{"mine": "kept"})
	w.env = append(w.env, "ANNEAL_RESPONSE_BUCKET="+bucket)
	for _, write := range w.succeeds(w.handled("Mode=hide").up()...).writes {
		if strings.HasPrefix(write, "s3") && !strings.Contains(write, bucket) {
			t.Errorf("it wrote %s", write)
		}
	}
	w.equal("NoEcho data in show", strings.Contains(w.succeeds("show", "custom").stdout, "t0ps3cret"), false)
	w.equal("its output", w.output("custom", "Token"), "t0ps3cret")
	w.downAll()
	w.equal("objects", awslab.Dig(must(storage.ListObjectsV2(w.ctx, &s3.ListObjectsV2Input{Bucket: &bucket}))(w), "Contents.Key"), []string{"mine"})
}

func TestFunctionThatIsGoneDoesNotKeepItsResource(t *testing.T) {
	w := newWorld(t)
	w.up(w.handled())
	must(lambda.NewFromConfig(w.Config).DeleteFunction(w.ctx, &lambda.DeleteFunctionInput{FunctionName: new(w.output("custom", "Function"))}))(w)
	w.equal("it says so", strings.Contains(w.succeeds(w.handled().down()...).stderr, "its function is gone"), true)
	w.downAll()
}

// makeBucket makes one that belongs to the test, in the SDK's default region.
func (w *world) makeBucket(name string, objects map[string]string) {
	storage := s3.NewFromConfig(w.Config)
	must(storage.CreateBucket(w.ctx, &s3.CreateBucketInput{Bucket: &name}))(w)
	for key, text := range objects {
		must(storage.PutObject(w.ctx, &s3.PutObjectInput{Bucket: &name, Key: &key, Body: strings.NewReader(text)}))(w)
	}
	w.Adopt(w.T)
	w.Cleanup(func() {
		for key := range objects {
			must(storage.DeleteObject(w.ctx, &s3.DeleteObjectInput{Bucket: &name, Key: &key}))(w)
		}
		must(storage.DeleteBucket(w.ctx, &s3.DeleteBucketInput{Bucket: &name}))(w)
	})
}

func TestANewFunctionIsSentAnUpdate(t *testing.T) {
	w := newWorld(t)
	w.up(w.handled())
	renamed := stack{"custom", []string{"-t", w.file("renamed.yaml", strings.Replace(handled, "      Timeout: 10", "      Timeout: 10\n      FunctionName: renamed", 1))}}
	w.equal("requests", w.asked(func() { w.up(renamed) }), []string{"Update one 1>1"})
	w.refuses("the response bucket no-such-bucket does not exist", append(renamed.up(), "-p", "Size=2", "--response-bucket", "no-such-bucket")...)
	w.downAll()
}

func TestOldObjectsOfCustomResourcesGoInOrder(t *testing.T) {
	w := newWorld(t)
	text := strings.Replace(handled, "  Note:", `  Upper:
    Type: Custom::Thing
    Properties: {ServiceToken: !GetAtt Function.Arn, Name: !Sub "on-${Thing}", Size: 1, Mode: answer}
  Note:`, 1)
	s := stack{"custom", []string{"-t", w.file("two.yaml", text)}}
	w.up(s)
	w.equal("requests", w.asked(func() { w.succeeds(append(s.up(), "-p", "Name=two")...) }),
		[]string{"Update one 1>1", "Update on-one 1>1", "Delete on-one >1", "Delete one >1"})
	w.downAll()
}

func TestDeleteThatHadBegunGoesBeforeANewCreate(t *testing.T) {
	w := newWorld(t)
	s := w.handled()
	w.up(s)
	w.killAt(write{"s3 PUT /anneal-answers-", 1}, false, s.down())
	w.equal("requests", w.asked(func() { w.up(s) }), []string{"Delete one >1", "Create  >1"})
	w.downAll()
}

func TestObjectThatAnUpdateReturnsToIsNotDeleted(t *testing.T) {
	w := newWorld(t)
	w.up(w.handled())
	failing := strings.Replace(handled, "${Thing.Twice}", "${Thing.Missing}", 1)
	w.fails("no attribute", "up", "custom", "--yes", "-p", "Name=two", "-t", w.file("failing.yaml", failing))
	requests := w.asked(func() { w.up(w.handled("Size=3")) })
	w.equal("requests", slices.ContainsFunc(requests, func(r string) bool { return strings.HasPrefix(r, "Delete one") }), false)
	w.equal("what depends on it", w.setting("/custom/note"), "one 6")
	w.downAll()
}
