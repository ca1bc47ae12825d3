package nova

import (
	"context"
	"slices"
	"strings"

	"anneal/internal/provider/openstack/neutron"
	"anneal/internal/provider/openstack/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

// CanRelease is false of a port on a server in ERROR, from which Nova detaches
// nothing, and of a volume, which a running guest may be writing to.
func (*server) CanRelease(claim resource.Claim, seen resource.Observation) bool {
	what, _ := plain.Claimed(claim)
	return seen.Broken == "" && !claimsVolume(claim) || what == neutron.FloatingUse || what == neutron.FloatingPort
}

// Release hands over a port, an address or a floating IP, and keeps the server.
func (s *server) Release(ctx context.Context, obj resource.Object, claim resource.Claim) error {
	what, held := plain.Claimed(claim)
	switch what {
	case neutron.FloatingUse:
		return s.freeFloatingIPs(ctx, obj, []string{held})
	case neutron.FloatingPort:
		return s.freePort(ctx, obj, held)
	}
	current, err := s.servers.Await(ctx, obj.ID, s.pending)
	if err != nil {
		return err
	}
	if current.IsNull() {
		return s.deleteOwnPorts(ctx, obj)
	}
	attached, err := s.attachedPorts(ctx, obj)
	if err != nil {
		return err
	}
	own, err := s.ownPorts(ctx, obj) // an earlier attempt may have stopped between detaching one and deleting it
	if err != nil {
		return err
	}
	ports, scope := slices.Concat(attached, own), claim.Key.Index(1).Str()
	at := slices.IndexFunc(ports, func(port value.Value) bool {
		inScope := port.Get("network_id").Str() == scope || neutron.OnSubnet(port, scope)
		switch what {
		case neutron.FixedIP:
			return inScope && neutron.HasAddress(port, held)
		case neutron.MACAddress:
			return inScope && strings.EqualFold(port.Get("mac_address").Str(), held)
		default:
			return idOf(port) == held
		}
	})
	if at < 0 {
		return nil
	}
	return s.unplug(ctx, obj, ports[at])
}
