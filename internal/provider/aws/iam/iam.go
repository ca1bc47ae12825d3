// Package iam holds roles, instance profiles and policies.
//
// IAM's lists leave out tags, and so the marker: its objects are read one by one.
package iam

import (
	"github.com/aws/aws-sdk-go-v2/service/iam"

	"anneal/internal/provider/aws/api"
	"anneal/internal/resource"
)

type service struct {
	*iam.Client
	cloud *api.Cloud
}

// Register adds the package's types to a catalog.
func Register(catalog *resource.Catalog, cloud *api.Cloud) {
	s := service{iam.NewFromConfig(cloud.Config), cloud}
	catalog.Add(s.role(), s.instanceProfile(), s.inlinePolicy(), s.managedPolicy())
}
