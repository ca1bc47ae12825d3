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

func (s service) computeTypes() []resource.Type {
	return []resource.Type{
		s.securityGroup(), s.ingressRule(), s.egressRule(), s.address(), s.addressAssociation(),
		s.instance(), s.placementGroup(), s.launchTemplate(), s.keyPair(), s.networkInterface(), s.interfaceAttachment(), s.volume(), s.volumeAttachment(),
	}
}

func (s service) networkTypes() []resource.Type {
	return []resource.Type{
		s.vpc(), s.vpcCIDRBlock(), s.subnet(), s.subnetCIDRBlock(),
		s.internetGateway(), s.gatewayAttachment(), s.egressOnlyGateway(), s.carrierGateway(), s.natGateway(),
		s.routeTable(), s.route(), s.routeTableAssociation(),
		s.networkACL(), s.aclEntry(), s.aclAssociation(),
		s.endpoint(), s.peering(), s.flowLog(), s.dhcpOptions(), s.dhcpAssociation(),
	}
}
