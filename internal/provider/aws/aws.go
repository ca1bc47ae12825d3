// Package aws gathers the resource types of every AWS service that anneal supports.
package aws

import (
	"anneal/internal/provider/aws/api"
	"anneal/internal/provider/aws/autoscaling"
	"anneal/internal/provider/aws/cloudformation"
	"anneal/internal/provider/aws/cloudwatch"
	"anneal/internal/provider/aws/ec2"
	"anneal/internal/provider/aws/elb"
	"anneal/internal/provider/aws/iam"
	"anneal/internal/provider/aws/lambda"
	"anneal/internal/provider/aws/route53"
	"anneal/internal/provider/aws/s3"
	"anneal/internal/provider/aws/ssm"
	"anneal/internal/resource"
)

// NewCatalog returns every type. With no cloud they serve for their schemas alone.
func NewCatalog(cloud *api.Cloud) *resource.Catalog {
	if cloud == nil {
		cloud = &api.Cloud{}
	}
	catalog := resource.NewCatalog()
	for _, register := range []func(*resource.Catalog, *api.Cloud){
		autoscaling.Register, cloudformation.Register, cloudwatch.Register, ec2.Register, elb.Register,
		iam.Register, lambda.Register, route53.Register, s3.Register, ssm.Register,
	} {
		register(catalog, cloud)
	}
	return catalog
}
