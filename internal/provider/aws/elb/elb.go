// Package elb holds load balancers of both generations.
package elb

import (
	"anneal/internal/provider/aws/api"
	"anneal/internal/resource"
)

// Register adds the package's types to a catalog.
func Register(catalog *resource.Catalog, cloud *api.Cloud) {}
