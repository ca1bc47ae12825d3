// Package glance holds the image that Glance downloads by itself, and the lookup
// of images.
//
// The marker is a tag: a property would pass to every snapshot of a server that
// booted from the image.
package glance

import (
	"context"
	"strings"

	"anneal/internal/provider/openstack/api"
	"anneal/internal/resource"
	"anneal/internal/template"
)

// Register adds the type, the lookup and the fact to a catalog.
func Register(catalog *resource.Catalog, session *api.Session) {
	images := api.Collection{Session: session, Service: api.Glance, Noun: "image", Path: "images", Many: "images"}
	catalog.Add(newWebImage(images))
	catalog.Lookups["glance.image"] = func(ctx context.Context, nameOrID string) (string, error) {
		return searchedFor(images, nameOrID).Lookup(ctx, nameOrID)
	}
	catalog.Facts[template.Images] = resource.Listing(func(ctx context.Context, nameOrID string) ([]template.Image, error) {
		return bootable(ctx, searchedFor(images, nameOrID), nameOrID)
	})
}

// searchedFor has a name such as "ubuntu:24.04" looked for in the whole list,
// since Glance's filter takes what stands before a colon for an operator.
func searchedFor(images api.Collection, name string) api.Collection {
	if strings.Contains(name, ":") {
		images.NameField = "name" // by which no list is filtered
	}
	return images
}
