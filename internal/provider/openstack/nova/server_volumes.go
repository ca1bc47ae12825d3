package nova

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"anneal/internal/provider/openstack/api"
	"anneal/internal/provider/openstack/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

// releasePatience bounds the wait for the volumes of a server that is gone.
const releasePatience = 10 * time.Minute

// canSetTermination reports whether delete_on_termination can be changed once a server exists.
func (s *server) canSetTermination(ctx context.Context) (bool, error) {
	err := s.Session.Require(ctx, api.Nova, withTerminationUpdates)
	if _, lacking := errors.AsType[*api.LackError](err); lacking {
		return false, nil
	}
	return err == nil, err
}

// bootDisks returns the block device mapping of the creating request, under its key.
//
// Nova deletes the volumes of a server that fails to build as it would any other's.
// So a named volume is given delete_on_termination only when its server stands.
func (s *server) bootDisks(ctx context.Context, obj resource.Object) (api.Fields, error) {
	disks := disksOf(obj.Inputs)
	if len(disks) == 0 {
		return nil, nil
	}
	var requests []value.Value
	if image := obj.Inputs.Get("image"); !image.IsZero() && disks[0].property == mappingV2 { // which has to list the root disk too
		requests = append(requests, value.Of(api.Fields{"uuid": image, "source_type": "image", "destination_type": "local", "boot_index": 0, onTermination: true}))
	}
	for _, d := range disks {
		request := d.request()
		if d.named() {
			if err := s.awaitVolume(ctx, d.Get("volume_id").Str()); err != nil {
				return nil, err
			}
		}
		if d.named() && d.perishes() {
			later, err := s.canSetTermination(ctx)
			if err != nil {
				return nil, err
			}
			request = request.With(onTermination, value.Bool(!later))
		}
		requests = append(requests, request)
	}
	return api.Fields{disks[0].property: value.List(requests...)}, nil
}

// bindVolumes sets the delete_on_termination that bootDisks put off.
func (s *server) bindVolumes(ctx context.Context, obj resource.Object) error {
	for _, d := range disksOf(obj.Inputs) {
		if d.named() && d.perishes() {
			if err := s.setTermination(ctx, obj, d.Get("volume_id").Str(), true); err != nil {
				return err
			}
		}
	}
	return nil
}

// setTermination does nothing on a cloud where the flag cannot be changed.
func (s *server) setTermination(ctx context.Context, obj resource.Object, volume string, deletes bool) error {
	if can, err := s.canSetTermination(ctx); !can {
		return err
	}
	request := api.Request{Path: []string{obj.ID, "os-volume_attachments", volume}, Microversion: withTerminationUpdates}
	held, err := s.servers.Do(ctx, request)
	if err != nil || value.Equal(held.Get("volumeAttachment").Get(onTermination), value.Bool(deletes)) {
		return err
	}
	request.Method, request.Body = http.MethodPut, value.Of(api.Fields{"volumeAttachment": api.Fields{"volumeId": volume, onTermination: deletes}})
	_, err = s.servers.Do(ctx, request)
	return err
}

func claimsVolume(claim resource.Claim) bool {
	return claim.Property == mappingV1 || claim.Property == mappingV2
}

// CanBequeath refuses to give up a volume that Nova would delete with the server.
func (s *server) CanBequeath(ctx context.Context, _ resource.Object, claim resource.Claim) error {
	if claim.Perishes == "" {
		return nil
	}
	if can, err := s.canSetTermination(ctx); can || err != nil {
		return err
	}
	return fmt.Errorf("it would take volume %s and its data along, since %s is set and clearing it needs microversion %s of Nova, which this endpoint does not offer: "+
		"keep the server, or copy the volume and delete the server by hand", claim.Key.Index(1), onTermination, withTerminationUpdates)
}

// Bequeath clears delete_on_termination, whoever set it.
func (s *server) Bequeath(ctx context.Context, obj resource.Object, claim resource.Claim) error {
	if !claimsVolume(claim) {
		return nil
	}
	if err := s.CanBequeath(ctx, obj, claim); err != nil {
		return err
	}
	_, volume := plain.Claimed(claim)
	err := s.setTermination(ctx, obj, volume, false)
	if api.Is(err, api.Gone) { // the server, or its hold on the volume
		return nil
	}
	return err
}

// passingVolumeStates are those that a volume leaves by itself, and in which no server can take it.
var passingVolumeStates = []string{"creating", "downloading", "detaching", "deleting", "extending", "retyping", "backing-up", "restoring-backup", "uploading"}

func (s *server) awaitVolume(ctx context.Context, id string) error {
	_, err := s.storage.Volumes.Await(ctx, id, func(volume value.Value) string {
		if status := volume.Get("status").Str(); slices.Contains(passingVolumeStates, status) {
			return "volume " + id + " to finish " + status
		}
		return ""
	})
	return err
}

// heldVolumes returns the volumes that a server with a mapping names or has.
func (s *server) heldVolumes(ctx context.Context, obj resource.Object) (ids []string, err error) {
	disks := disksOf(obj.Inputs)
	for _, d := range disks {
		if id := d.Get("volume_id").Str(); id != "" {
			ids = append(ids, id)
		}
	}
	if !slices.ContainsFunc(disks, disk.made) {
		return ids, nil
	}
	current, err := s.servers.Observe(ctx, obj.ID)
	for _, volume := range current.Get("os-extended-volumes:volumes_attached").Items() {
		ids = append(ids, idOf(volume))
	}
	return slices.Compact(slices.Sorted(slices.Values(ids))), err
}

// awaitRelease waits until a volume of a deleted server is free, or gone.
func (s *server) awaitRelease(ctx context.Context, obj resource.Object, id string) error {
	attached := func(volume value.Value) bool {
		return slices.ContainsFunc(volume.Get("attachments").Items(), func(a value.Value) bool { return a.Get("server_id").Str() == obj.ID })
	}
	volume, err := s.storage.Volumes.Observe(ctx, id)
	if err != nil {
		return err
	}
	if attached(volume) { // a cloud that keeps deleted servers for a while keeps their volumes too
		if err := s.act(ctx, obj, "forceDelete", nil, ""); err != nil && !api.Is(err, api.Gone) && !api.Is(err, api.Conflict) {
			return err
		}
	}
	ctx, cancel := context.WithTimeoutCause(ctx, releasePatience,
		fmt.Errorf("the server is gone, but volume %s is neither free nor deleted after %s: see `openstack volume show %[1]s`", id, releasePatience))
	defer cancel()
	_, err = s.storage.Volumes.Await(ctx, id, func(volume value.Value) string {
		if status := volume.Get("status").Str(); attached(volume) || status == "detaching" || status == "deleting" {
			return "volume " + id + " to leave the server"
		}
		return ""
	})
	return err
}
