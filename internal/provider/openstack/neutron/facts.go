package neutron

import (
	"cmp"
	"context"
	"net/url"
	"slices"

	"anneal/internal/resource"
	"anneal/internal/template"
	"anneal/internal/value"
)

func (c *Client) registerFacts(catalog *resource.Catalog) {
	catalog.Facts[template.Networks] = resource.Listing(c.networksNamed)
	catalog.Facts[template.ExternalNetworks] = resource.Listing(c.externalFacts)
	catalog.Facts[template.PublicAddresses] = resource.Listing(c.publicAddresses)
}

const isExternal = "router:external"

func (c *Client) owns(object value.Value) bool {
	return object.Get("project_id").Str() == c.Networks.Session.ProjectID
}

func oldestFirst(objects []value.Value) []value.Value {
	return slices.SortedFunc(slices.Values(objects), func(a, b value.Value) int {
		return cmp.Or(cmp.Compare(a.Get("created_at").Str(), b.Get("created_at").Str()), cmp.Compare(a.Get("id").Str(), b.Get("id").Str()))
	})
}

func networkFact(network value.Value) template.Network {
	security := network.Get("port_security_enabled") // without the extension, every port has it
	return template.Network{
		ID: network.Get("id").Str(), Name: network.Get("name").Str(),
		Default: network.Get("is_default").Bool(), NoFirewall: !security.IsNull() && !security.Bool(),
	}
}

func (c *Client) networksNamed(ctx context.Context, nameOrID string) (found []template.Network, err error) {
	matches, err := c.Networks.Named(ctx, nameOrID)
	for _, network := range oldestFirst(matches) {
		fact := networkFact(network)
		// An administrator sees every project's networks, and means one of them only by its id.
		if fact.ID != nameOrID && !c.owns(network) && !network.Get("shared").Bool() && !network.Get(isExternal).Bool() {
			continue
		}
		if fact.Subnets, err = c.subnetFacts(ctx, fact.ID); err != nil {
			return nil, err
		}
		found = append(found, fact)
	}
	return found, err
}

func (c *Client) subnetFacts(ctx context.Context, network string) (facts []template.Subnet, err error) {
	subnets, err := c.Subnets.Where(ctx, "network_id", network)
	if err != nil {
		return nil, err
	}
	gateways, err := c.gatewayNetworks(ctx, network)
	for _, subnet := range oldestFirst(subnets) {
		if id := subnet.Get("id").Str(); subnet.Get("ip_version").Int() == 4 {
			facts = append(facts, template.Subnet{ID: id, Name: subnet.Get("name").Str(), CIDR: subnet.Get("cidr").Str(), External: gateways[id]})
		}
	}
	return facts, err
}

// gatewayNetworks returns, by subnet, the external network that a router leads to.
// The router of a shared network is often another project's, and cannot be seen.
func (c *Client) gatewayNetworks(ctx context.Context, network string) (map[string]string, error) {
	ports, err := c.Ports.List(ctx, url.Values{"network_id": {network}, "device_owner": interfaceOwners})
	if err != nil {
		return nil, err
	}
	gateways := map[string]string{}
	for _, port := range oldestFirst(ports) {
		if !isInterface(port) || port.Get("network_id").Str() != network {
			continue
		}
		routers, err := c.Routers.Where(ctx, "id", port.Get("device_id").Str())
		if err != nil {
			return nil, err
		}
		for _, ip := range port.Get("fixed_ips").Items() {
			subnet := ip.Get("subnet_id").Str()
			gateways[subnet] = cmp.Or(gateways[subnet], value.List(routers...).Index(0).Get(gateway).Get("network_id").Str())
		}
	}
	return gateways, nil
}

// ExternalNetworks returns the networks that routers and floating IPs can use as their way out.
func (c *Client) ExternalNetworks(ctx context.Context) ([]value.Value, error) {
	listed, err := c.Networks.List(ctx, url.Values{isExternal: {"true"}})
	return slices.DeleteFunc(listed, func(network value.Value) bool { return !network.Get(isExternal).Bool() }), err
}

func (c *Client) externalFacts(ctx context.Context, _ string) (found []template.Network, err error) {
	listed, err := c.ExternalNetworks(ctx)
	for _, network := range oldestFirst(listed) {
		if network.Get("subnets").Len() > 0 {
			found = append(found, networkFact(network))
		}
	}
	return found, err
}

func (c *Client) publicAddresses(ctx context.Context, addressOrID string) (found []template.PublicAddress, err error) {
	matches, err := c.FloatingIPs.Named(ctx, addressOrID)
	for _, address := range matches {
		if c.owns(address) {
			found = append(found, template.PublicAddress{
				ID: address.Get("id").Str(), Address: address.Get("floating_ip_address").Str(), Holder: address.Get("port_id").Str(),
			})
		}
	}
	return found, err
}
