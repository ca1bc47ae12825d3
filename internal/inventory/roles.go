package inventory

import "anneal/internal/value"

func plainRoles() layout {
	return layout{
		endpoint: rolesEndpoint,
		derive:   deriveRoles,
		check:    func(c Cluster) []Problem { return c.needsKind(rolesNames, value.KindList) },
	}
}

const rolesNames = "api_certificate_names"

func rolesEndpoint(c Cluster) value.Value {
	e := c.Endpoint
	switch {
	case e.Kind != NoEndpoint:
		return vars("api_port", e.Port).With("api_endpoint", value.String(e.Address)).With("api_public_endpoint", value.String(e.public()))
	case len(c.with(Master)) > 0:
		return vars("api_port", e.Port, "api_public_endpoint", e.public())
	}
	return value.Null
}

func deriveRoles(c Cluster, inv *Inventory) {
	inv.extend(rolesNames, c.certificateNames())
	for i, host := range c.Hosts {
		c.offer(inv, i, vars("private_ip", host.IP, "public_ip", host.PublicIP))
	}
}
