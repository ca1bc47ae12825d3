// Package ssm holds the parameter store.
package ssm

import (
	"anneal/internal/provider/aws/api"
	"anneal/internal/resource"
)

// Register adds the package's types to a catalog.
func Register(catalog *resource.Catalog, cloud *api.Cloud) {}
