package openstack

import (
	"context"

	"anneal/internal/provider/openstack/nova"
	"anneal/internal/value"
)

// Running is a server that an alarm may watch.
type Running struct {
	ID, Name  string
	Addresses []string
	Cores     int64
	Metadata  value.Value
}

// RunningServers returns the project's active servers.
func (c *Cloud) RunningServers(ctx context.Context) (running []Running, err error) {
	servers := nova.Servers(c.session)
	servers.Microversion = "2.47" // a server shows its own cores, even if its flavor is gone
	all, err := servers.Own(ctx)
	for _, server := range all {
		if servers.Status(server) != "ACTIVE" {
			continue
		}
		r := Running{ID: servers.ID(server), Name: server.Get("name").Str(), Cores: server.Get("flavor").Get("vcpus").Int(), Metadata: server.Get("metadata")}
		for _, addresses := range server.Get("addresses").All() {
			r.Addresses = append(r.Addresses, fields(addresses.Items(), "addr")...)
		}
		running = append(running, r)
	}
	return running, err
}
