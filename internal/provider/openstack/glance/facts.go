package glance

import (
	"cmp"
	"context"
	"slices"

	"anneal/internal/provider/openstack/api"
	"anneal/internal/template"
	"anneal/internal/value"
)

// architectures holds Glance's names that are not template.Image's.
var architectures = map[string]string{"x86_64": "amd64", "aarch64": "arm64", "ppc64le": "ppc64el"}

// bootable returns the images with a name or id that a server can start from, newest first.
func bootable(ctx context.Context, images api.Collection, nameOrID string) (found []template.Image, err error) {
	matches, err := images.Named(ctx, nameOrID)
	slices.SortStableFunc(matches, func(a, b value.Value) int { return cmp.Compare(b.Get("created_at").Str(), a.Get("created_at").Str()) })
	for _, image := range matches {
		// An administrator sees every project's images, and means one of them only by its id.
		isStrangers := image.Get("visibility").Str() == "private" && image.Get("owner").Str() != images.Session.ProjectID
		isPart := slices.Contains([]string{"aki", "ari"}, image.Get("disk_format").Str()) // a kernel or a ramdisk
		if images.Status(image) != "active" || isPart || isStrangers && images.ID(image) != nameOrID {
			continue
		}
		const gib = 1 << 30
		bytes := max(image.Get("size").Int(), image.Get("virtual_size").Int())
		architecture := cmp.Or(image.Get("hw_architecture").Str(), image.Get("architecture").Str())
		found = append(found, template.Image{
			ID: images.ID(image), Name: image.Get("name").Str(), Architecture: cmp.Or(architectures[architecture], architecture),
			MinMemoryMiB: image.Get("min_ram").Int(), MinDiskGiB: max(image.Get("min_disk").Int(), (bytes+gib-1)/gib),
		})
	}
	return found, err
}
