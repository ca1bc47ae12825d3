package nova

import (
	"context"

	"anneal/internal/provider/openstack/api"
	"anneal/internal/provider/openstack/cinder"
	"anneal/internal/resource"
	"anneal/internal/value"
)

func readLimits(ctx context.Context, session *api.Session) (value.Value, error) {
	limits, err := session.Fetch(ctx, api.Nova, "limits", "limits")
	return limits.Get("absolute"), err
}

var (
	cores  = resource.Meter{Service: api.Nova.Name, Unit: "vCPUs"}
	memory = resource.Meter{Service: api.Nova.Name, Unit: "MiB of memory"}
)

// Usage counts a port for each interface that is surely not given one, whether we make it or Nova does.
func (s *server) Usage(ctx context.Context, inputs value.Value) (resource.Amounts, error) {
	amounts, entries := resource.Amounts{s.servers.Meter(): 1}, inputs.Get("networks")
	if entries.IsZero() {
		amounts[s.network.Ports.Meter()] = 1
	}
	for _, entry := range entries.Items() {
		if mode := entry.Get("allocate_network"); entry.Get("port").IsZero() && !mode.IsUnknown() && mode.Str() != "none" {
			amounts[s.network.Ports.Meter()]++
		}
	}
	if err := s.addVolumeUsage(ctx, inputs, amounts); err != nil {
		return amounts, err
	}
	id := inputs.Get("flavor").Str()
	if id == "" {
		return amounts, nil
	}
	flavor, err := api.Recall(ctx, s.Session, "flavor "+id, func(ctx context.Context) (value.Value, error) { return s.flavors.Get(ctx, id) })
	if !flavor.IsNull() { // a server outlives its flavor
		amounts[cores], amounts[memory] = flavor.Get("vcpus").Int(), flavor.Get("ram").Int()
	}
	return amounts, err
}

// addVolumeUsage counts the volumes that Nova makes.
func (s *server) addVolumeUsage(ctx context.Context, inputs value.Value, amounts resource.Amounts) error {
	for _, d := range disksOf(inputs) {
		if !d.made() || d.named() {
			continue
		}
		size := d.Get("volume_size")
		if id := d.Get("snapshot_id").Str(); id != "" && size.IsZero() {
			snapshot, err := api.Recall(ctx, s.Session, "snapshot "+id, func(ctx context.Context) (value.Value, error) { return s.storage.Snapshots.Get(ctx, id) })
			if err != nil {
				return err
			}
			size = snapshot.Get("size")
		}
		amounts[s.storage.Volumes.Meter()]++
		amounts[cinder.Gigabytes] += size.Int()
	}
	return nil
}

func (k keyPair) Usage(context.Context, value.Value) (resource.Amounts, error) {
	return resource.Amounts{k.keys.Meter(): 1}, nil
}

// readQuotas counts key pairs itself: their quota is per user, and Nova tells no usage of it.
func readQuotas(ctx context.Context, servers, keys, groups api.Collection) (map[string]resource.Quota, error) {
	figures, err := readLimits(ctx, servers.Session)
	if err != nil {
		return nil, err
	}
	quotas := map[string]resource.Quota{}
	for meter, fields := range map[resource.Meter]struct{ limit, used string }{
		servers.Meter(): {"maxTotalInstances", "totalInstancesUsed"},
		cores:           {"maxTotalCores", "totalCoresUsed"},
		memory:          {"maxTotalRAMSize", "totalRAMUsed"},
		groups.Meter():  {"maxServerGroups", "totalServerGroupsUsed"},
		keys.Meter():    {limit: "maxTotalKeypairs"},
	} {
		if limit := figures.Get(fields.limit); limit.IsNumber() {
			quotas[meter.Unit] = resource.Quota{Limit: limit.Int(), Used: figures.Get(fields.used).Int()}
		}
	}
	if quota, known := quotas[keys.Meter().Unit]; known && quota.Limit >= 0 {
		held, err := keys.Own(ctx)
		if err != nil {
			return nil, err
		}
		quotas[keys.Meter().Unit] = resource.Quota{Limit: quota.Limit, Used: int64(len(held))}
	}
	return quotas, nil
}
