package nova

import (
	"context"
	"slices"

	"anneal/internal/provider/openstack/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

// Audit takes one list of servers, one of their ports and one of their floating IPs.
func (s *server) Audit(ctx context.Context, objs, stack []resource.Object) (map[string][]resource.Drift, error) {
	servers, err := s.collection(objs...).GetAll(ctx, plain.IDs(objs))
	if err != nil {
		return nil, err
	}
	links, err := s.readLinks(ctx, objs...)
	if err != nil {
		return nil, err
	}
	return plain.AuditAll(ctx, objs, stack, servers, func(ctx context.Context, a *plain.Audit) error {
		if a.Adopted && a.Inputs.Get("name").IsZero() {
			a.CompareInheritedName(a.Current.Get("name"), longestName)
		} else {
			a.Compare("name", nameOf(a.Object), a.Current.Get("name"))
		}
		a.CompareTags(a.Current.Get("tags"))
		a.CompareMetadata("metadata", a.Current.Get("metadata"))
		probeVolumes(a)
		for _, probe := range []plain.Probe{s.probeFlavor, s.probeImage, links.probe} {
			if err := probe(ctx, a); err != nil {
				return err
			}
		}
		if s.failed(a.Current) {
			a.GiveUp("the server is in state ERROR, in which it takes no change")
		}
		return nil
	})
}

func (*server) Unaudited() []string {
	return []string{"admin_pass", "availability_zone", "key_name", "personality", "scheduler_hints", "user_data"}
}

func (s *server) probeFlavor(ctx context.Context, a *plain.Audit) error {
	if uses(a.Current, a.Object, "flavor") {
		return nil
	}
	drift := resource.Drift{Property: "flavor", Found: a.Current.Get("flavor").Get("id")}
	wanted, err := s.flavors.Observe(ctx, a.Inputs.Get("flavor").Str())
	if err != nil {
		return err
	}
	held, err := s.flavors.Observe(ctx, drift.Found.Str())
	switch {
	case s.servers.Status(a.Current) == verifyResize: // it can still be reverted
	case wanted.IsNull():
		drift.Irreparable = "the flavor that it had is gone; name another in the template"
	case a.Inputs.Get("flavor_update_policy").Str() == "RESIZE" && shrinkingDisk(a.Inputs, held, wanted) != "":
		drift.Irreparable = "its disk has grown, and Nova shrinks none; name the new flavor in the template"
	}
	a.Note(drift)
	return err
}

// probeImage finds a rebuild. Putting that back is another, so the plan says that data is lost.
func (s *server) probeImage(ctx context.Context, a *plain.Audit) error {
	wanted, held := a.Inputs.Get("image"), a.Current.Get("image").Get("id")
	if wanted.IsZero() || held.IsZero() || value.Equal(wanted, held) {
		return nil
	}
	a.Note(resource.Drift{Property: "image", Found: held})
	image, err := s.images.Observe(ctx, wanted.Str())
	if image.IsNull() {
		a.GiveUp("the image that it had is gone; name another in the template, and run up --repair", "image")
	}
	return err
}

// probeVolumes finds the named volumes that were detached.
func probeVolumes(a *plain.Audit) {
	attached := idsOf(a.Current.Get("os-extended-volumes:volumes_attached").Items())
	for _, property := range []string{mappingV1, mappingV2} {
		disks := a.Inputs.Get(property)
		left := slices.DeleteFunc(disks.Items(), func(d value.Value) bool {
			return !d.Get("volume_id").IsZero() && !slices.Contains(attached, d.Get("volume_id").Str())
		})
		if len(left) < disks.Len() {
			a.Note(resource.Drift{Property: property, Found: value.List(left...),
				Irreparable: "only a new server takes a mapping; attach the volume with `openstack server add volume`"})
		}
	}
}
