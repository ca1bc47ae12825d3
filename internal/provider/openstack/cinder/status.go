package cinder

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"anneal/internal/provider/openstack/api"
	"anneal/internal/value"
)

// passing lists the states of volumes and backups that end by themselves.
var passing = []string{
	"creating", "downloading", "uploading", "extending", "retyping", "attaching", "detaching",
	"backing-up", "restoring-backup", "restoring", "deleting",
}

// reservedPatience bounds the wait for a reserved volume. That state most often
// passes, but lasts if Nova refused or could not place the server that asked for it.
const reservedPatience = 20 * time.Second

// settled waits until a volume or backup is at rest, or null.
func settled(ctx context.Context, c api.Collection, id string) (value.Value, error) {
	start := time.Now()
	return c.Await(ctx, id, func(object value.Value) string {
		if status := c.Status(object); slices.Contains(passing, status) || status == "reserved" && time.Since(start) < reservedPatience {
			return fmt.Sprintf("the %s to leave %s", c.Noun, c.Status(object))
		}
		return ""
	})
}

// present is settled for an object that has to exist.
func present(ctx context.Context, c api.Collection, id string) (value.Value, error) {
	object, err := settled(ctx, c, id)
	if err == nil && object.IsNull() {
		err = c.Vanished(id)
	}
	return object, err
}

func failed(object value.Value) bool { return strings.HasPrefix(object.Get("status").Str(), "error") }

// serversOf returns the ids of the servers that a volume is attached to.
func serversOf(volume value.Value) []string {
	return volume.Get("attachments").Transform(func(a value.Value) value.Value { return a.Get("server_id") }).Strings()
}

// failure is the error for work on a volume that Cinder accepted and did not do.
func (c Client) failure(ctx context.Context, verb string, volume value.Value) error {
	id := c.Volumes.ID(volume)
	err := fmt.Errorf("volume %s could not be %s, and is in state %s", id, verb, c.Volumes.Status(volume))
	// The reason is kept apart from the volume, and not by every cloud.
	page, _ := api.Briefly(ctx, func(ctx context.Context) (value.Value, error) {
		return c.Volumes.Session.Do(ctx, api.Request{Service: api.Cinder, Path: []string{"messages"}, Microversion: withMessages,
			Query: url.Values{"resource_uuid": {id}, "sort": {"created_at:desc"}, "limit": {"1"}}})
	})
	if last := page.Get("messages").Index(0); last.Get("resource_uuid").Str() == id {
		return fmt.Errorf("%w; Cinder's last message on it: %s", err, last.Get("user_message").Str())
	}
	return err
}
