// Package s3 holds buckets and their policies.
package s3

import (
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"anneal/internal/provider/aws/api"
	"anneal/internal/resource"
)

type service struct {
	*s3.Client
	cloud *api.Cloud
}

// NewClient returns a client of S3. At a custom endpoint it names buckets in the
// path, since such a host seldom has a name for each.
func NewClient(cloud *api.Cloud) *s3.Client {
	return s3.NewFromConfig(cloud.Config, func(o *s3.Options) { o.UsePathStyle = o.BaseEndpoint != nil })
}

// Register adds the package's types to a catalog.
func Register(catalog *resource.Catalog, cloud *api.Cloud) {
	s := service{NewClient(cloud), cloud}
	catalog.Add(s.bucket(), s.bucketPolicy())
}
