package cinder

import (
	"context"

	"anneal/internal/provider/openstack/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

// volumeAuditing leaves only the name and the description to the plain audit.
func (c Client) volumeAuditing() plain.Auditing {
	return plain.Auditing{Unread: []string{"backup_id"}, Probes: map[string]plain.Probe{
		"size": func(_ context.Context, a *plain.Audit) error {
			if a.CompareGiven("size", a.Current.Get("size")); a.Current.Get("size").Int() > a.Inputs.Get("size").Int() {
				a.GiveUp("a volume cannot shrink; give the template its new size", "size")
			}
			return nil
		},
		"metadata": func(_ context.Context, a *plain.Audit) error {
			a.CompareMetadata("metadata", a.Current.Get("metadata"))
			return nil
		},
		"read_only": func(_ context.Context, a *plain.Audit) error {
			if a.CompareGiven("read_only", value.Bool(a.Current.Get("metadata").Get(readOnlyKey).Str() == "True")); len(serversOf(a.Current)) > 0 {
				a.GiveUp("Cinder changes it only while the volume is detached", "read_only")
			}
			return nil
		},
		"volume_type": c.probeType,
	}}
}

// probeType compares names, since that is what Cinder shows of a volume's type.
func (c Client) probeType(ctx context.Context, a *plain.Audit) error {
	id, held := a.Inputs.Get("volume_type"), a.Current.Get("volume_type")
	if id.IsZero() || value.Equal(id, held) {
		return nil
	}
	wanted, err := c.types.Observe(ctx, id.Str())
	if wanted.IsNull() { // one that is in use cannot be deleted, but it can be made private
		return err
	}
	a.Compare("volume_type", wanted.Get("name"), held)
	return nil
}

func (v volume) Audit(ctx context.Context, objs, stack []resource.Object) (map[string][]resource.Drift, error) {
	found, err := v.Volumes.GetAll(ctx, plain.IDs(objs))
	if err != nil {
		return nil, err
	}
	return plain.AuditAll(ctx, objs, stack, found, func(ctx context.Context, a *plain.Audit) error {
		a.Inputs = a.Inputs.Without("backup_id") // which would put the marker in the description
		err := v.Compare(ctx, a)
		if failed(a.Current) {
			a.GiveUp("Cinder has the volume in state " + v.Volumes.Status(a.Current))
		}
		return err
	})
}
