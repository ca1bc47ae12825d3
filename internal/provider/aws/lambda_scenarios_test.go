//go:build lab

package aws

import (
	"archive/zip"
	"bytes"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/lambda"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"anneal/internal/value"
	"anneal/test/awslab"
)

var lambdaRole = `Role: {Type: AWS::IAM::Role, Properties: {` + iamTrust("lambda") + `}}`

const lambdaBasics = `Role: !GetAtt Role.Arn, Handler: index.handler, Runtime: python3.12, `

func lambdaReturning(expression string) string {
	return lambdaBasics + `Code: {ZipFile: "import os, cfnresponse\ndef handler(event, context): return ` + expression + `"}`
}

var _ = register(scenario{
	typ: "AWS::Lambda::Function", support: lambdaRole,
	stages: []stage{
		{properties: lambdaReturning("cfnresponse.SUCCESS"), check: lambdaIs(`"SUCCESS"`, "3", "128")},
		{properties: lambdaReturning("os.getenv('WORD')") + `, Timeout: "20", MemorySize: 256, Description: a function,
			Environment: {Variables: {WORD: 7}}, ReservedConcurrentExecutions: 2`, check: func(w *world) {
			lambdaIs(`"7"`, "20", "256", "2")(w)
			w.expect(lambdaFunction(w), "Configuration.Description", "a function")
		}},
		{properties: lambdaReturning("os.getenv('WORD')"), check: lambdaIs(`null`, "3", "128")},
		{properties: lambdaReturning("context.function_name") + `, FunctionName: anneal-test`, replaces: true, check: lambdaIs(`"anneal-test"`, "3", "128")},
	},
	tags: func(w *world) any { return lambdaFunction(w).Tags },
	addTag: func(w *world, key, text string) {
		must(client(w, lambda.NewFromConfig).TagResource(w.ctx, &lambda.TagResourceInput{Resource: new(w.attribute("Arn")), Tags: map[string]string{key: text}}))(w)
	},
}, scenario{
	typ: "AWS::Lambda::Permission", support: lambdaRole + "\nFunction: {Type: AWS::Lambda::Function, Properties: {" + lambdaReturning("1") + "}}",
	stages: []stage{
		{properties: `FunctionName: !Ref Function, Action: "lambda:InvokeFunction", Principal: events.amazonaws.com`, check: func(w *world) {
			w.expect(lambdaPolicy(w), "Statement.Principal.Service", "events.amazonaws.com")
		}},
		{properties: `FunctionName: !GetAtt Function.Arn, Action: "lambda:InvokeFunction", Principal: s3.amazonaws.com, SourceArn: "arn:aws:s3:::source"`, replaces: true, check: func(w *world) {
			w.expect(lambdaPolicy(w), "Statement.Sid", w.ref("It"))
			w.expect(lambdaPolicy(w), "Statement.Condition.ArnLike.AWS:SourceArn", "arn:aws:s3:::source")
		}},
	},
})

func lambdaFunction(w *world) *lambda.GetFunctionOutput {
	return must(client(w, lambda.NewFromConfig).GetFunction(w.ctx, &lambda.GetFunctionInput{FunctionName: new(w.ref("It"))}))(w)
}

func lambdaIs(result, timeout, memory string, reserved ...string) func(*world) {
	return func(w *world) {
		c, name := client(w, lambda.NewFromConfig), new(w.ref("It"))
		if got := must(c.Invoke(w.ctx, &lambda.InvokeInput{FunctionName: name}))(w).Payload; string(got) != result {
			w.Errorf("it returns %s, want %s", got, result)
		}
		w.expect(lambdaFunction(w), "Configuration.Timeout", timeout)
		w.expect(lambdaFunction(w), "Configuration.MemorySize", memory)
		w.expect(lambdaFunction(w), "Concurrency.ReservedConcurrentExecutions", reserved...)
	}
}

func lambdaPolicy(w *world) value.Value {
	out := must(client(w, lambda.NewFromConfig).GetPolicy(w.ctx, &lambda.GetPolicyInput{FunctionName: new(w.ref("Function"))}))(w)
	return must(value.ParseJSON([]byte(*out.Policy)))(w)
}

func TestLambdaTakesCodeFromS3(t *testing.T) {
	w := newWorld(t)
	support := lambdaRole + "\nBucket: {Type: AWS::S3::Bucket}"
	w.up(scenario{support: support}.supportAlone())
	bucket := new(w.ref("Bucket"))
	for _, key := range []string{"1", "2"} {
		var code bytes.Buffer
		archive := zip.NewWriter(&code)
		must(io.WriteString(must(archive.Create("index.py"))(w), "def handler(event, context): return "+key))(w)
		must(0, archive.Close())(w)
		must(client(w, s3.NewFromConfig).PutObject(w.ctx, &s3.PutObjectInput{Bucket: bucket, Key: &key, Body: bytes.NewReader(code.Bytes())}))(w)
		w.up(stackWith(support, "AWS::Lambda::Function", lambdaBasics+"Code: {S3Bucket: !Ref Bucket, S3Key: "+key+"}"))
		lambdaIs(key, "3", "128")(w)
		must(client(w, s3.NewFromConfig).DeleteObject(w.ctx, &s3.DeleteObjectInput{Bucket: bucket, Key: &key}))(w)
	}
	w.down()
}

// Moto ignores updates of these, so the request is what is judged.
func TestLambdaAsksForDefaultsBack(t *testing.T) {
	w := newWorld(t)
	w.up(stackWith(lambdaRole, "AWS::Lambda::Function", lambdaReturning("1")+`, EphemeralStorage: {Size: 1024}, TracingConfig: {Mode: Active}, LoggingConfig: {LogFormat: JSON}`))
	var sent value.Value
	w.wire.Inject(func(call awslab.Call, forward func() (*http.Response, error)) (*http.Response, error) {
		if call.Write && strings.HasSuffix(call.Operation, "/configuration") {
			sent, _ = value.ParseJSON([]byte(call.Body))
		}
		return forward()
	})
	w.up(stackWith(lambdaRole, "AWS::Lambda::Function", lambdaReturning("1")))
	w.expect(sent, "EphemeralStorage.Size", "512")
	w.expect(sent, "TracingConfig.Mode", "PassThrough")
	w.expect(sent, "LoggingConfig.LogFormat", "Text")
	w.expect(sent, "Role")
	w.down()
}

func TestLambdaReportsAnUpdateThatFailsLater(t *testing.T) {
	w := newWorld(t)
	w.up(stackWith(lambdaRole, "AWS::Lambda::Function", lambdaReturning("1")))
	var statuses []string
	w.wire.Inject(func(call awslab.Call, forward func() (*http.Response, error)) (*http.Response, error) {
		response, err := forward()
		if call.Write {
			statuses = []string{"InProgress", "InProgress", "Failed"}
		} else if err == nil && len(statuses) > 0 {
			reply, _ := value.ParseJSON(must(io.ReadAll(response.Body))(w))
			configuration := reply.Get("Configuration").With("LastUpdateStatus", value.String(statuses[0])).With("LastUpdateStatusReason", value.String("no room"))
			response.Body, statuses = io.NopCloser(strings.NewReader(reply.With("Configuration", configuration).String())), statuses[1:]
		}
		return response, err
	})
	changed := stackWith(lambdaRole, "AWS::Lambda::Function", lambdaReturning("2"))
	failsWith(w, w.try(changed), "the update failed: no room")
	w.wire.Inject()
	w.up(changed)
	lambdaIs("2", "3", "128")(w)
	w.down()
}

func TestLambdaMadeAgainUnderItsNameRegainsItsPermission(t *testing.T) {
	w := newWorld(t)
	text := stackWith(lambdaRole+"\n"+`Allow: {Type: AWS::Lambda::Permission, Properties: {FunctionName: !GetAtt It.Arn, Action: "lambda:InvokeFunction", Principal: s3.amazonaws.com}}`,
		"AWS::Lambda::Function", `FunctionName: named, `+lambdaBasics+`Code: {ZipFile: pass}`)
	w.up(text)
	w.up(strings.NewReplacer("  It:", "  Renamed:", "It.Arn", "Renamed.Arn", "!Ref It", "!Ref Renamed").Replace(text))
	must(client(w, lambda.NewFromConfig).GetPolicy(w.ctx, &lambda.GetPolicyInput{FunctionName: new("named")}))(w)
	w.down()
}

func TestLambdaKeepsItsRoleUntilItsInterfacesAreGone(t *testing.T) {
	w := newWorld(t)
	w.up(stackWith(twoSubnets+lambdaRole, "AWS::Lambda::Function", `FunctionName: inside, `+lambdaBasics+
		`Code: {ZipFile: pass}, VpcConfig: {SubnetIds: [!Ref A], SecurityGroupIds: [!GetAtt VPC.DefaultSecurityGroup]}`))
	compute := client(w, ec2.NewFromConfig)
	made := must(compute.CreateNetworkInterface(w.ctx, &ec2.CreateNetworkInterfaceInput{SubnetId: new(w.ref("A")), Description: new("AWS Lambda VPC ENI-inside")}))(w)
	var looks atomic.Int32
	w.wire.Inject(func(call awslab.Call, forward func() (*http.Response, error)) (*http.Response, error) {
		if call.Operation == "DeleteRole" && looks.Load() < 3 {
			t.Error("the role went first")
		}
		if call.Operation == "DescribeNetworkInterfaces" && looks.Add(1) == 3 {
			if _, err := compute.DeleteNetworkInterface(w.ctx, &ec2.DeleteNetworkInterfaceInput{NetworkInterfaceId: made.NetworkInterface.NetworkInterfaceId}); err != nil {
				t.Error(err)
			}
		}
		return forward()
	})
	w.down()
}
