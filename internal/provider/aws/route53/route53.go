// Package route53 holds hosted zones and their records.
package route53

import (
	"anneal/internal/provider/aws/api"
	"anneal/internal/resource"
)

// Register adds the package's types to a catalog.
func Register(catalog *resource.Catalog, cloud *api.Cloud) {}
