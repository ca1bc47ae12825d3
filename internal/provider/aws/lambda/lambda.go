// Package lambda holds functions and who may call them.
package lambda

import (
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
	catalog.Add(s.function(), s.permission())
}
