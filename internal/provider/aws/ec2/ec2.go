// Package ec2 holds networks, instances and volumes.
package ec2

import (
	"github.com/aws/aws-sdk-go-v2/service/ec2"

	"anneal/internal/provider/aws/api"
	"anneal/internal/resource"
)

type service struct {
	*ec2.Client
	cloud *api.Cloud
}

func newService(cloud *api.Cloud) service { return service{ec2.NewFromConfig(cloud.Config), cloud} }

// Register adds the package's types, lookups and facts to a catalog.
func Register(catalog *resource.Catalog, cloud *api.Cloud) {
	s := newService(cloud)
	catalog.Add(s.networkTypes()...)
	catalog.Add(s.computeTypes()...)
	s.registerLookups(catalog)
}
