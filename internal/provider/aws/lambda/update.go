package lambda

import (
	"context"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/lambda"
	"github.com/aws/aws-sdk-go-v2/service/lambda/types"

	"anneal/internal/provider/aws/api"
	"anneal/internal/provider/aws/plain"
	"anneal/internal/value"
)

// cleared is, for each property that UpdateFunctionConfiguration takes, what asks for
// AWS's default, since what a request leaves out stays as it was.
var cleared, _ = value.ParseJSON([]byte(`{
	"Role": null, "Handler": null, "Runtime": null, "Timeout": 3, "MemorySize": 128, "Description": "", "KmsKeyArn": "",
	"Layers": [], "FileSystemConfigs": [], "Environment": {"Variables": {}}, "DeadLetterConfig": {"TargetArn": ""},
	"TracingConfig": {"Mode": "PassThrough"}, "EphemeralStorage": {"Size": 512}, "LoggingConfig": {"LogFormat": "Text"},
	"VpcConfig": {"SubnetIds": [], "SecurityGroupIds": [], "Ipv6AllowedForDualStack": false},
	"ImageConfig": {"Command": [], "EntryPoint": [], "WorkingDirectory": ""}
}`))

func (s service) configure(ctx context.Context, e functionEdit) error {
	fields := value.Map()
	for name, none := range cleared.All() {
		if name == "LoggingConfig" {
			none = none.With("LogGroup", value.String("/aws/lambda/"+e.ID))
		}
		if e.Changed(name) {
			fields = fields.With(name, overlay(none, e.Inputs.Get(name)))
		}
	}
	if _, err := api.Send(ctx, s.UpdateFunctionConfiguration, &lambda.UpdateFunctionConfigurationInput{FunctionName: &e.ID}, fields); err != nil {
		return err
	}
	return s.awaitUpdate(ctx, e.ID)
}

// overlay returns what is given, with defaults for all or for the fields that it lacks.
func overlay(defaults, given value.Value) value.Value {
	switch {
	case given.IsNull():
		return defaults
	case given.Kind() == value.KindMap:
		return plain.Merge(defaults, given)
	}
	return given
}

func (s service) replaceCode(ctx context.Context, e functionEdit) error {
	if !e.Changed("Code", "Architectures") && e.Inputs.Get("Code").Get("ZipFile").IsZero() {
		return nil // the runtime decides only what inline code is saved as
	}
	code, err := codeOf(e.Inputs)
	if err != nil {
		return err
	}
	fields := code.With("Architectures", e.Inputs.Get("Architectures"))
	if _, err := api.Send(ctx, s.UpdateFunctionCode, &lambda.UpdateFunctionCodeInput{FunctionName: &e.ID}, fields); err != nil {
		return err
	}
	return s.awaitUpdate(ctx, e.ID)
}

// awaitUpdate learns how an update ended, which its reply does not say.
func (s service) awaitUpdate(ctx context.Context, name string) error {
	return s.cloud.Await(ctx, "the update to finish", func() (bool, error) {
		f, err := s.getFunction(ctx, name)
		if err != nil {
			return false, err
		}
		if f.Configuration.LastUpdateStatus == types.LastUpdateStatusFailed {
			return false, fmt.Errorf("the update failed: %s", aws.ToString(f.Configuration.LastUpdateStatusReason))
		}
		return f.Configuration.LastUpdateStatus != types.LastUpdateStatusInProgress, nil
	})
}

func (s service) reserveConcurrency(ctx context.Context, e functionEdit) error {
	if count := api.Int32(e.Inputs.Get("ReservedConcurrentExecutions")); count != nil {
		return api.Err(s.PutFunctionConcurrency(ctx, &lambda.PutFunctionConcurrencyInput{FunctionName: &e.ID, ReservedConcurrentExecutions: count}))
	}
	return api.Err(s.DeleteFunctionConcurrency(ctx, &lambda.DeleteFunctionConcurrencyInput{FunctionName: &e.ID}))
}
