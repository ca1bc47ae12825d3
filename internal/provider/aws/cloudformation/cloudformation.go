// Package cloudformation holds the types that CloudFormation carries out itself:
// nested stacks and custom resources.
package cloudformation

import (
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/lambda"
	sdk "github.com/aws/aws-sdk-go-v2/service/s3"

	"anneal/internal/provider/aws/api"
	"anneal/internal/provider/aws/s3"
	"anneal/internal/resource"
)

// Register adds the package's types to a catalog.
func Register(catalog *resource.Catalog, cloud *api.Cloud) {
	box := &mailbox{cloud: cloud, open: map[string]bool{}, client: sdk.New(s3.NewClient(cloud).Options(), func(o *sdk.Options) {
		o.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired // a handler sends none
	})}
	catalog.Add(Stack(), &custom{cloud: cloud, box: box, lambda: lambda.NewFromConfig(cloud.Config)})
	catalog.Tidiers = append(catalog.Tidiers, box.tidy)
}
