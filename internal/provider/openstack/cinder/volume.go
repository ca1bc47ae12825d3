package cinder

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"anneal/internal/provider/openstack/api"
	"anneal/internal/provider/openstack/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

// volume takes from the plain life cycle how objects are found and vetted.
// Cinder has states and actions of its own for the rest.
type volume struct {
	*plain.Type
	Client
}

func (c Client) volume() volume {
	return volume{Client: c, Type: &plain.Type{
		Declared: volumeSchema, Collection: c.Volumes, Marking: marking{}, Auditing: c.volumeAuditing(),
		Features:  []plain.Feature{{Property: []string{"backup_id"}, Need: api.Need{Service: api.Cinder, Microversion: withBackupSource}}},
		AlsoTakes: func(in value.Value) resource.Amounts { return resource.Amounts{Gigabytes: in.Get("size").Int()} },
	}}
}

// settings are the fields that a volume can be given at any time.
func settings(obj resource.Object) value.Value {
	const longestName = 255
	name := obj.Inputs.Get("name")
	if name.IsZero() {
		name = value.String(plain.Shorten(obj.Name, longestName))
	}
	return value.Of(api.Fields{
		"name": name, "description": obj.Inputs.Get("description"), "metadata": obj.Inputs.Get("metadata").Transform(plain.MetadataText),
	})
}

func (v volume) Create(ctx context.Context, obj resource.Object) (string, error) {
	volumes, fields := v.Volumes, settings(obj)
	sent := map[string]string{"size": "size", "availability_zone": "availability_zone", "volume_type": "volume_type"}
	if backup := obj.Inputs.Get("backup_id").Str(); backup != "" {
		if _, err := present(ctx, v.backups, backup); err != nil {
			return "", err
		}
		volumes.Microversion, sent["backup_id"] = withBackupSource, "backup_id"
	} else {
		sent["imageRef"], sent["snapshot_id"], sent["source_volid"] = "image", "snapshot_id", "source_volid"
	}
	for field, property := range sent {
		if given := obj.Inputs.Get(property); !given.IsZero() {
			fields = fields.With(field, given)
		}
	}
	body := volumes.Wrap(v.Marking.Put(fields, obj.Marker))
	if hints := obj.Inputs.Get("scheduler_hints"); !hints.IsZero() {
		body = body.With("OS-SCH-HNT:scheduler_hints", hints)
	}
	return volumes.Create(ctx, body)
}

func (v volume) Finish(ctx context.Context, obj resource.Object) (value.Value, error) {
	current, err := present(ctx, v.Volumes, obj.ID)
	if err != nil {
		return value.Null, err
	}
	if failed(current) {
		return value.Null, v.failure(ctx, "made", current)
	}
	followUps := resource.Change{Properties: []string{"description", "metadata", "read_only"}}
	return v.carryOut(ctx, plain.Edit{Object: obj, Change: followUps, Current: current}, v.describe, v.protect)
}

func (v volume) Read(ctx context.Context, objs []resource.Object) (map[string]resource.Observation, error) {
	found, err := v.Volumes.GetAll(ctx, plain.IDs(objs))
	observations := map[string]resource.Observation{}
	for id, current := range found {
		observation := resource.Observation{Attributes: attributesOf(current), Leaving: v.Volumes.Status(current) == "deleting"}
		if v.Volumes.Status(current) == "error" { // after a failed extend or restore there may still be data
			observation.Broken = "Cinder has the volume in state error"
		}
		observations[id] = observation
	}
	return observations, err
}

var errAttached = errors.New("anneal detaches only what it attached")

// Delete never cascades: snapshots and attachments are named, and left.
func (v volume) Delete(ctx context.Context, obj resource.Object) error {
	if obj.ID == "" {
		return nil
	}
	current, err := settled(ctx, v.Volumes, obj.ID)
	if err != nil || current.IsNull() {
		return err
	}
	if servers := serversOf(current); len(servers) > 0 {
		return fmt.Errorf("volume %s is still attached to server %s, and %w: detach it and run again", obj.ID, strings.Join(servers, ", "), errAttached)
	}
	if v.Volumes.Status(current) == "reserved" {
		return fmt.Errorf("volume %s is reserved for a server that has not attached it: `openstack volume attachment list` shows which", obj.ID)
	}
	refusal := v.Volumes.Delete(ctx, obj.ID)
	// A repeat after a lost reply is refused too, so only a look tells.
	switch current, err = settled(ctx, v.Volumes, obj.ID); {
	case err != nil || current.IsNull():
		return err
	case refusal != nil:
		return plain.Blocked(refusal, v.Volumes.Noun, v.snapshotsOf(ctx, obj.ID))
	default:
		return v.failure(ctx, "deleted", current)
	}
}

// snapshotsOf only adds to an error, so it names none if it cannot list them.
func (v volume) snapshotsOf(ctx context.Context, id string) (names []string) {
	snapshots, _ := v.Snapshots.List(ctx, url.Values{"volume_id": {id}})
	for _, snapshot := range snapshots {
		if snapshot.Get("volume_id").Str() != id {
			continue
		}
		name := "snapshot " + v.Snapshots.ID(snapshot)
		if image, ofServer := strings.CutPrefix(snapshot.Get("name").Str(), "snapshot for "); ofServer { // as Nova names them
			name += fmt.Sprintf(" (the data of the image %q; to keep that, give the volume the deletion_policy Retain)", image)
		}
		names = append(names, name)
	}
	return names
}
