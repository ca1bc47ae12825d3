// Package cloudwatch holds alarms and log groups.
package cloudwatch

import (
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch/schemas"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs"
	"github.com/aws/smithy-go/transport/http/protocol/awsjson"

	"anneal/internal/provider/aws/api"
	"anneal/internal/resource"
)

// Register adds the package's types to a catalog.
func Register(catalog *resource.Catalog, cloud *api.Cloud) {
	catalog.Add(
		alarms{cloudwatch.NewFromConfig(cloud.Config, InJSON), cloud}.alarm(),
		logs{cloudwatchlogs.NewFromConfig(cloud.Config), cloud}.group(),
	)
}

// InJSON makes a client speak JSON, as the AWS CLI does, in place of the SDK's CBOR.
// CloudWatch takes both, and other endpoints often only this.
func InJSON(o *cloudwatch.Options) {
	o.Protocol = awsjson.New10(schemas.GraniteServiceVersion20100801)
}
