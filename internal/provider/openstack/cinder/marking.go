package cinder

import (
	"net/url"

	"anneal/internal/resource"
	"anneal/internal/value"
)

const markerKey = "anneal_marker"

// marking puts a volume's marker in its metadata. A restore overwrites that with
// the backup's, so a volume made from one has the marker as its description
// until it is finished.
type marking struct{}

func (marking) Put(fields value.Value, marker resource.Marker) value.Value {
	if marker == "" {
		return fields
	}
	if fields.Has("backup_id") {
		fields = fields.With("description", value.String(string(marker)))
	}
	return fields.With("metadata", fields.Get("metadata").With(markerKey, value.String(string(marker))))
}

func (marking) Of(volume value.Value) resource.Marker {
	if marker := unfinished(volume); marker != "" {
		return marker
	}
	return resource.MarkerIn(volume.Get("metadata").Get(markerKey).Str())
}

func (marking) Strip(volume value.Value) value.Value {
	if unfinished(volume) != "" {
		volume = volume.With("description", value.Null)
	}
	return volume.With("metadata", volume.Get("metadata").Without(markerKey))
}

// Query is empty: which filters a member may use is the operator's choice.
func (marking) Query(resource.Object, string) url.Values { return nil }

// unfinished returns the marker that is all of a volume's description, or "".
func unfinished(volume value.Value) resource.Marker {
	description := volume.Get("description").Str()
	if marker := resource.MarkerIn(description); string(marker) == description {
		return marker
	}
	return ""
}
