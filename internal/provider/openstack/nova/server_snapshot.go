package nova

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"time"

	"anneal/internal/provider/openstack/api"
	"anneal/internal/provider/openstack/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

const (
	// snapshotKey is not markerKey, as the image is meant to outlive its stack.
	snapshotKey = "anneal_snapshot"

	// uploadPatience is for an image that has no data although Nova is done with its server.
	uploadPatience = time.Minute
)

// Snapshot makes an image of the server. That of a server which boots from a
// volume holds no data itself, but names a snapshot of each of its volumes.
func (s *server) Snapshot(ctx context.Context, obj resource.Object) error {
	var image value.Value
	err := api.Insist(ctx, func() error {
		current, err := s.servers.Await(ctx, obj.ID, s.pending)
		if err != nil || current.IsNull() {
			return err
		}
		if image, err = s.snapshotOf(ctx, obj); err != nil || !image.IsNull() {
			return err
		}
		arguments := api.Fields{"name": plain.Shorten(obj.Name, longestImageName), "metadata": api.Fields{snapshotKey: string(obj.Marker)}}
		if err := s.act(ctx, obj, "createImage", arguments, ""); err != nil {
			return err
		}
		if _, err := s.servers.Await(ctx, obj.ID, s.pending); err != nil {
			return err
		}
		if image, err = s.snapshotOf(ctx, obj); err == nil && image.IsNull() { // Nova deletes an image that it could not fill
			return fmt.Errorf("no image came of it: see `openstack server event list %s`", obj.ID)
		}
		return err
	})
	if err != nil || image.IsNull() {
		return err
	}
	return s.awaitImage(ctx, idOf(image))
}

// longestImageName leaves room for the words that Nova puts before it in the name of a volume's snapshot.
const longestImageName = 240

func (s *server) snapshotOf(ctx context.Context, obj resource.Object) (value.Value, error) {
	images, err := s.images.List(ctx, url.Values{snapshotKey: {string(obj.Marker)}})
	for _, image := range images {
		if image.Get(snapshotKey).Str() == string(obj.Marker) {
			return image, nil
		}
	}
	return value.Null, err
}

func (s *server) awaitImage(ctx context.Context, id string) error {
	start := time.Now()
	image, err := s.images.Await(ctx, id, func(image value.Value) string {
		status := s.images.Status(image)
		if status == "saving" || status == "uploading" || status == "importing" || status == "queued" && time.Since(start) < uploadPatience {
			return "image " + id + " to get its data"
		}
		return ""
	})
	switch {
	case err != nil:
		return err
	case image.IsNull():
		return s.images.Vanished(id)
	case s.images.Status(image) != "active": // it must not pass for a copy
		return errors.Join(fmt.Errorf("image %s never got its data", id), s.images.Delete(ctx, id))
	}
	disks, _ := value.ParseJSON([]byte(image.Get("block_device_mapping").Str())) // the image of a local disk has none
	for _, disk := range disks.Items() {
		if snapshot := disk.Get("snapshot_id").Str(); snapshot != "" {
			if err := s.awaitVolumeSnapshot(ctx, snapshot); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *server) awaitVolumeSnapshot(ctx context.Context, id string) error {
	snapshots := s.storage.Snapshots
	snapshot, err := snapshots.Await(ctx, id, func(snapshot value.Value) string {
		if snapshots.Status(snapshot) == "creating" {
			return "volume snapshot " + id + " to be taken"
		}
		return ""
	})
	if err == nil && snapshots.Status(snapshot) != "available" {
		return fmt.Errorf("volume snapshot %s is not available: see `openstack volume snapshot show %[1]s`", id)
	}
	return err
}
