// Package autoscaling holds Auto Scaling groups, their launch configurations and their policies.
package autoscaling

import (
	"anneal/internal/provider/aws/api"
	"anneal/internal/resource"
)

// Register adds the package's types to a catalog.
func Register(catalog *resource.Catalog, cloud *api.Cloud) {}
