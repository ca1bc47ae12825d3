// Package lambda holds functions and who may call them.
package lambda

import (
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/lambda"

	"anneal/internal/provider/aws/api"
	"anneal/internal/resource"
)

type service struct {
	*lambda.Client
	cloud *api.Cloud
}

// Register adds the package's types to a catalog.
func Register(catalog *resource.Catalog, cloud *api.Cloud) {
	s := service{lambda.NewFromConfig(cloud.Config), cloud}
	catalog.Add(networked{s.function(), ec2.NewFromConfig(cloud.Config), cloud}, s.permission())
}
