package cinder

import (
	"fmt"
	"regexp"
	"slices"

	"anneal/internal/provider/openstack/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

var volumeSchema = resource.Schema{
	Name: "OS::Cinder::Volume", Kind: "cinder.volume", Doc: "A disk that outlives the servers it is attached to.",
	Properties: []resource.Property{
		plain.Name,
		{Name: "description", Type: resource.String, OnChange: resource.Update, Check: plain.AtMost(255), Doc: "What it is for."},
		{Name: "size", Type: resource.Integer, OnChange: resource.Update, Check: resource.AtLeast(1),
			Doc: "Its size in GiB; by default that of the snapshot, volume or backup it is made from. It can grow, also while attached, but not shrink."},
		{Name: "availability_zone", Type: resource.String, Doc: "The storage zone to make it in."},
		{Name: "volume_type", Type: resource.String, OnChange: resource.Update, Lookup: "cinder.vtype",
			Doc: "Its kind of storage. A change that would move the data to another back end fails."},
		{Name: "image", OldNames: []string{"imageRef"}, Type: resource.String, Lookup: "glance.image", Doc: "The image to fill it from."},
		{Name: "snapshot_id", Type: resource.String, Lookup: "cinder.snapshot", Doc: "The snapshot to fill it from."},
		{Name: "source_volid", Type: resource.String, Lookup: "cinder.volume", Doc: "The volume to make it a copy of."},
		{Name: "backup_id", Type: resource.String, OnChange: resource.Wipe, Lookup: "cinder.backup",
			Doc: "The backup to fill it from, in place of any other source. Another one is restored over its data, which it must be detached for."},
		{Name: "metadata", Type: resource.Map, Default: map[string]any{}, OnChange: resource.Update, Check: checkMetadata, Doc: "Keys and values to store with it."},
		{Name: "read_only", Type: resource.Boolean, OnChange: resource.Update, Doc: "True keeps servers from writing to it. It must be detached for a change."},
		{Name: "scheduler_hints", Type: resource.Map, Doc: "Hints on where to place it, such as same_host."},
		{Name: "multiattach", Type: resource.Boolean, Default: false, Doc: "Whether several servers may attach it.",
			Refused: "Cinder no longer takes it; choose a volume_type that allows several attachments"},
	},
	Attributes: []resource.Attribute{
		{Name: "display_name", ChangesWith: []string{"name"}, Doc: "Its name."},
		{Name: "display_description", ChangesWith: []string{"description"}, Doc: "Its description."},
		{Name: "size", Doc: "Its size in GiB, as text."},
		{Name: "availability_zone", Doc: "Its storage zone."},
		{Name: "volume_type", Doc: "The name of its type."},
		{Name: "snapshot_id", Doc: `The snapshot it was made from, or "None".`},
		{Name: "source_volid", Doc: `The volume it is a copy of, or "None".`},
		{Name: "created_at", Doc: "When it was made."},
		{Name: "bootable", ChangesWith: []string{"backup_id"}, Doc: `"true" or "false".`},
		{Name: "encrypted", ChangesWith: []string{"volume_type"}, Doc: `"True" or "False".`},
		{Name: "multiattach", ChangesWith: []string{"volume_type"}, Doc: `"True" if several servers may attach it, or "False".`},
		{Name: "metadata", ChangesWith: []string{"read_only", "backup_id"}, Doc: "Its metadata, as JSON text."},
		{Name: "metadata_values", ChangesWith: []string{"metadata", "read_only", "backup_id"}, Doc: "Its metadata, as a map."},
		{Name: "status", OnDemand: true, Doc: "Its state, such as available or in-use."},
		{Name: "attachments", OnDemand: true, Doc: "Its attachments, as text."},
		{Name: "attachments_list", OnDemand: true, Doc: "Its attachments, as a list."},
		plain.Show,
	},
	HoldsData: resource.Always,
	Validate:  validateSources,
	Effect: func(p resource.Property, _, after value.Value) resource.Effect {
		if backup := after.Get("backup_id"); p.Name == "backup_id" && !backup.IsUnknown() && backup.IsZero() {
			return resource.Update // there is nothing to restore
		}
		return p.OnChange
	},
}

func validateSources(in value.Value) []resource.Problem {
	if !in.Get("backup_id").IsZero() {
		return nil
	}
	return slices.Concat(
		plain.OneOf(in, "size", "snapshot_id", "source_volid", "backup_id"),
		plain.NotBoth(in, "image", "snapshot_id"), plain.NotBoth(in, "image", "source_volid"), plain.NotBoth(in, "snapshot_id", "source_volid"))
}

var metadataKey = regexp.MustCompile(`^[a-zA-Z0-9_:. /-]{1,255}$`)

func checkMetadata(metadata value.Value) error {
	for key, item := range metadata.All() {
		switch err := plain.AtMost(255)(plain.MetadataText(item)); {
		case key == markerKey:
			return fmt.Errorf("%s is where anneal marks its volumes", markerKey)
		case !metadataKey.MatchString(key):
			return fmt.Errorf("%q is not a key that Cinder takes: use up to 255 letters, digits, spaces and _:./-", key)
		case err != nil:
			return fmt.Errorf("the value of %q is too long: %w", key, err)
		}
	}
	return nil
}
