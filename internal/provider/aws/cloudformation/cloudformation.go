// Package cloudformation holds the types that CloudFormation carries out itself: nested stacks and custom resources.
package cloudformation

import (
	"anneal/internal/provider/aws/api"
	"anneal/internal/resource"
)

// Register adds the package's types to a catalog.
func Register(catalog *resource.Catalog, cloud *api.Cloud) {}
