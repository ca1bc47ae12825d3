package lambda

import (
	"context"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/lambda"
	"github.com/aws/aws-sdk-go-v2/service/lambda/types"

	"anneal/internal/provider/aws/api"
	"anneal/internal/provider/aws/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

type (
	function     = lambda.GetFunctionOutput
	functionEdit = plain.Edit[function]
)

func (s service) function() *plain.Driver[function] {
	return plain.ByName(s.cloud, s.getFunction, func(f function) any { return f.Tags }, plain.Type[function]{
		Schema: resource.Schema{
			Name: "AWS::Lambda::Function", Doc: "A function. Inline code is saved as index.py or index.js, beside anneal's own cfnresponse or cfn-response.",
			Properties: slices.Concat(
				plain.Required(plain.Text("Role"), plain.Struct("Code", plain.Text("ZipFile", "S3Bucket", "S3Key", "S3ObjectVersion", "ImageUri", "SourceKMSKeyArn"))),
				plain.Text("FunctionName", "Handler", "Runtime", "Description", "KmsKeyArn"),
				plain.Default("Zip", plain.OneOf("PackageType", "Zip", "Image")),
				plain.Integer("Timeout", "MemorySize", "ReservedConcurrentExecutions"),
				plain.Default([]string{"x86_64"}, plain.TextList("Architectures")),
				plain.TextList("Layers"),
				plain.Struct("Environment", plain.TextMap("Variables")),
				plain.Struct("DeadLetterConfig", plain.Text("TargetArn")),
				plain.Struct("TracingConfig", plain.OneOf("Mode", "Active", "PassThrough")),
				plain.Struct("EphemeralStorage", plain.Required(plain.Integer("Size"))),
				plain.Struct("LoggingConfig", plain.OneOf("LogFormat", "Text", "JSON"), plain.Text("LogGroup", "ApplicationLogLevel", "SystemLogLevel")),
				plain.Struct("VpcConfig", plain.TextList("SubnetIds", "SecurityGroupIds"), plain.Boolean("Ipv6AllowedForDualStack")),
				plain.Struct("ImageConfig", plain.TextList("Command", "EntryPoint"), plain.Text("WorkingDirectory")),
				plain.Structs("FileSystemConfigs", plain.Required(plain.Text("Arn", "LocalMountPath"))),
				plain.TagsProperty("Tags"),
			),
			Attributes: plain.Attributes("Arn"),
			Validate:   checkCode,
			After:      []resource.Ordering{{Type: "AWS::Logs::LogGroup", When: logsTo}},
		},
		Name:   plain.Name{Property: "FunctionName", Longest: 64},
		Create: s.createFunction,
		State:  stateOf,
		Describe: func(_ resource.Object, f function) map[string]any {
			return map[string]any{"Arn": f.Configuration.FunctionArn}
		},
		Steps: []plain.Step[function]{
			{Properties: cleared.Keys(), Apply: s.configure},
			{Properties: []string{"Code", "Architectures", "Runtime"}, Apply: s.replaceCode},
			{Properties: []string{"ReservedConcurrentExecutions"}, AfterCreate: true, Apply: s.reserveConcurrency},
		},
		Tags: &plain.Tagging[function]{
			Set: func(ctx context.Context, e functionEdit, tags map[string]string) error {
				return api.Err(s.TagResource(ctx, &lambda.TagResourceInput{Resource: e.Current.Configuration.FunctionArn, Tags: tags}))
			},
			Unset: func(ctx context.Context, e functionEdit, keys []string) error {
				return api.Err(s.UntagResource(ctx, &lambda.UntagResourceInput{Resource: e.Current.Configuration.FunctionArn, TagKeys: keys}))
			},
		},
		Found: foundOnFunction, Compare: plain.Comparison{Unaudited: []string{"Code"}},
		Delete: func(ctx context.Context, e functionEdit) error {
			return api.Err(s.DeleteFunction(ctx, &lambda.DeleteFunctionInput{FunctionName: &e.ID}))
		},
	})
}

// logsTo reports whether the group is the function's, which Lambda would make itself on the first call.
func logsTo(function, group value.Value) bool {
	name := group.Get("LogGroupName").Str()
	return name != "" && (name == "/aws/lambda/"+function.Get("FunctionName").Str() || name == function.Get("LoggingConfig").Get("LogGroup").Str())
}

func (s service) getFunction(ctx context.Context, name string) (*function, error) {
	f, err := s.GetFunction(ctx, &lambda.GetFunctionInput{FunctionName: &name})
	if err == nil && f.TagsError != nil { // without its marker it would pass for a stranger's
		return nil, fmt.Errorf("read the tags of function %s: %s", name, aws.ToString(f.TagsError.Message))
	}
	return f, err
}

// stateOf counts a function whose last update failed as ready, since it runs as before and takes another.
func stateOf(f function) (plain.Phase, string) {
	switch c := f.Configuration; {
	case c.State == types.StateDeleting:
		return plain.Leaving, "being deleted"
	case c.State == types.StateFailed:
		return plain.Broken, "failed: " + aws.ToString(c.StateReason)
	case c.State == types.StatePending:
		return plain.Pending, "pending"
	case c.LastUpdateStatus == types.LastUpdateStatusInProgress:
		return plain.Pending, "being updated"
	}
	return plain.Ready, ""
}

func (s service) createFunction(ctx context.Context, obj resource.Object) (string, error) {
	code, err := codeOf(obj.Inputs)
	if err != nil {
		return "", err
	}
	fields := api.Pick(obj.Inputs, append(cleared.Keys(), "FunctionName", "PackageType", "Architectures")...).With("Code", code)
	return fields.Get("FunctionName").Str(), api.Err(api.Send(ctx, s.CreateFunction, &lambda.CreateFunctionInput{Tags: plain.Tags(obj)}, fields))
}
