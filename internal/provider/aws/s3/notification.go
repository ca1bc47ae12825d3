package s3

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"anneal/internal/provider/aws/api"
	"anneal/internal/provider/aws/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

var notificationProperty = plain.Struct("NotificationConfiguration",
	plain.Struct("EventBridgeConfiguration", plain.Required(plain.Boolean("EventBridgeEnabled"))),
	destinations("LambdaConfigurations", "Function"), destinations("QueueConfigurations", "Queue"), destinations("TopicConfigurations", "Topic"),
)

func destinations(list, target string) []resource.Property {
	rules := plain.Required(plain.Structs("Rules", plain.Required(plain.Text("Name", "Value"))))
	return plain.Structs(list, plain.Required(plain.Text("Event", target)), plain.Struct("Filter", plain.Required(plain.Struct("S3Key", rules))))
}

func (s service) setNotifications(ctx context.Context, bucket *string, given value.Value) error {
	convert := func(list, target string) value.Value {
		return given.Get(list).Transform(func(one value.Value) value.Value {
			filter := under("Key", under("FilterRules", one.Get("Filter").Get("S3Key").Get("Rules")))
			return api.Pick(one, target).With("Events", value.List(one.Get("Event"))).With("Filter", filter)
		})
	}
	configuration := value.Map().
		With("LambdaFunctionConfigurations", convert("LambdaConfigurations", "Function>LambdaFunctionArn")).
		With("QueueConfigurations", convert("QueueConfigurations", "Queue>QueueArn")).
		With("TopicConfigurations", convert("TopicConfigurations", "Topic>TopicArn"))
	if given.Get("EventBridgeConfiguration").Get("EventBridgeEnabled").Bool() {
		configuration = configuration.With("EventBridgeConfiguration", value.Map())
	}
	request := &s3.PutBucketNotificationConfigurationInput{Bucket: bucket}
	return api.Err(api.Send(ctx, s.PutBucketNotificationConfiguration, request, under("NotificationConfiguration", configuration)))
}
