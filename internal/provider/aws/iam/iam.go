// Package iam holds roles, instance profiles and policies.
package iam

import (
	"anneal/internal/provider/aws/api"
	"anneal/internal/resource"
)

// Register adds the package's types to a catalog.
func Register(catalog *resource.Catalog, cloud *api.Cloud) {}
