package cinder

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"

	"anneal/internal/provider/openstack/api"
	"anneal/internal/provider/openstack/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

// Snapshot makes a backup, as Heat does: one of Cinder's snapshots would not outlive the volume.
func (v volume) Snapshot(ctx context.Context, obj resource.Object) error {
	return api.Insist(ctx, func() error {
		current, err := settled(ctx, v.Volumes, obj.ID)
		if err != nil || current.IsNull() {
			return err
		}
		id, err := v.findBackup(ctx, obj)
		if err == nil && id == "" {
			fields := value.Of(api.Fields{"volume_id": obj.ID, "name": current.Get("name").Str(), "force": true})
			id, err = v.backups.Create(ctx, v.backups.Wrap(plain.InDescription{}.Put(fields, obj.Marker)))
		}
		if err != nil {
			return err
		}
		backup, err := present(ctx, v.backups, id)
		if err == nil && v.backups.Status(backup) != "available" {
			err = fmt.Errorf("backup %s is in state %s: %s", id, v.backups.Status(backup), cmp.Or(backup.Get("fail_reason").Str(), "Cinder gives no reason"))
		}
		return err
	})
}

// findBackup returns the backup with the marker, or "". It deletes an attempt that failed.
func (v volume) findBackup(ctx context.Context, obj resource.Object) (string, error) {
	backups, err := v.backups.List(ctx, url.Values{"volume_id": {obj.ID}})
	for _, backup := range backups {
		switch {
		case backup.Get("volume_id").Str() != obj.ID || (plain.InDescription{}).Of(backup) != obj.Marker:
		case v.backups.Status(backup) == "error":
			if err := v.backups.Delete(ctx, v.backups.ID(backup)); err != nil {
				return "", err
			}
		case v.backups.Status(backup) != "deleting":
			return v.backups.ID(backup), nil
		}
	}
	return "", err
}

// restore writes a backup over the volume, and its metadata too.
func (v volume) restore(ctx context.Context, e plain.Edit) (value.Value, error) {
	if !restores(e) {
		return e.Current, nil
	}
	backup := e.Inputs.Get("backup_id").Str()
	if _, err := present(ctx, v.backups, backup); err != nil {
		return value.Null, err
	}
	_, err := v.backups.Do(ctx, api.Request{Method: http.MethodPost, Path: []string{backup, "restore"}, Once: true,
		Body: value.Of(api.Fields{"restore": api.Fields{"volume_id": e.ID}})})
	if err != nil {
		return value.Null, err
	}
	current, err := present(ctx, v.Volumes, e.ID)
	if err == nil && failed(current) {
		err = v.failure(ctx, "restored", current)
	}
	return current, err
}
