package glance

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"anneal/internal/provider/openstack/api"
	"anneal/internal/provider/openstack/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

const webDownload = "web-download"

// webImage is an empty record first, which is plain. Finish has it filled.
type webImage struct{ *plain.Type }

// inTags is plain.InTags under Glance's name for the filter.
type inTags struct{ plain.InTags }

func (inTags) Query(obj resource.Object, _ string) url.Values {
	return url.Values{"tag": {string(obj.Marker)}}
}

var marking inTags

func newWebImage(images api.Collection) webImage {
	return webImage{&plain.Type{
		Declared: webImageSchema, Collection: images, Marking: marking,
		Features: []plain.Feature{{Need: api.Need{Service: api.Glance, ImportMethod: webDownload}}},
		// Protection comes last, so that an image whose download fails can be deleted.
		Unsent: []string{"location", "active", "members", "extra_properties", "protected"},
		Shape: func(in, fields value.Value) value.Value {
			if in.Get("name").IsZero() {
				fields = fields.Without("name")
			}
			return fields.With("tags", plain.TagSet(fields.Get("tags")))
		},
	}}
}

func (w webImage) Finish(ctx context.Context, obj resource.Object) (value.Value, error) {
	if err := api.Insist(ctx, func() error { return w.startDownload(ctx, obj) }); err != nil {
		return value.Null, err
	}
	return w.Update(ctx, obj, resource.Change{Properties: obj.Inputs.Keys()})
}

// What Glance notes on an image about its import.
const (
	importLock     = "os_glance_import_task"   // is there while one runs
	importFailures = "os_glance_failed_import" // is there, perhaps empty, once one has begun
)

func isEmpty(image value.Value) bool {
	return image.Get("status").Str() == "queued" && !image.Has(importLock)
}

func failure(image value.Value) string {
	if isEmpty(image) && image.Has(importFailures) || image.Get("status").Str() == "killed" {
		return "Glance could not download the image"
	}
	return ""
}

func (w webImage) startDownload(ctx context.Context, obj resource.Object) error {
	image, err := w.Collection.Need(ctx, obj.ID)
	if err != nil || !isEmpty(image) || failure(image) != "" {
		return err
	}
	_, err = w.Collection.Do(ctx, api.Request{
		Method: http.MethodPost, Path: []string{obj.ID, "import"}, Once: true,
		Body: value.Of(api.Fields{"method": api.Fields{"name": webDownload, "uri": obj.Inputs.Get("location")}}),
	})
	return err
}

// ready also waits for the lock to go: until then the import may save the image over our changes.
func (w webImage) ready(ctx context.Context, id string) (value.Value, error) {
	image, err := w.Collection.Await(ctx, id, func(image value.Value) string {
		filled := slices.Contains([]string{"active", "deactivated"}, image.Get("status").Str())
		if image.IsNull() || failure(image) != "" || filled && !image.Has(importLock) {
			return ""
		}
		return "Glance to download the image"
	})
	switch {
	case err != nil:
		return value.Null, err
	case image.IsNull():
		return value.Null, w.Collection.Vanished(id)
	case failure(image) != "":
		return value.Null, fmt.Errorf("%s: check that the cloud can reach its location, and run again", failure(image))
	default:
		return image, nil
	}
}

func attributes(image value.Value) value.Value {
	return value.Of(api.Fields{resource.Show: marking.Strip(image)})
}

func (w webImage) Read(ctx context.Context, objs []resource.Object) (map[string]resource.Observation, error) {
	found, err := w.Collection.GetAll(ctx, plain.IDs(objs))
	if err != nil {
		return nil, err
	}
	return plain.ObserveAll(objs, found, func(_ resource.Object, image value.Value) (resource.Observation, error) {
		return resource.Observation{Attributes: attributes(image), Broken: failure(image)}, nil
	})
}

func (w webImage) Delete(ctx context.Context, obj resource.Object) error {
	err := w.Type.Delete(ctx, obj)
	if api.Is(err, api.Refused) {
		if image, _ := w.Collection.Get(ctx, obj.ID); image.Get("protected").Bool() {
			return fmt.Errorf("the image is protected; to delete it, apply protected: false first: %w", err)
		}
	}
	return err
}
