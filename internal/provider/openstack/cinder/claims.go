package cinder

import (
	"anneal/internal/provider/openstack/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

// Claim is the hold that a server or an attachment has on a volume.
func Claim(property string, volume value.Value) []resource.Claim {
	return plain.Claim(property, "volume", volume)
}
