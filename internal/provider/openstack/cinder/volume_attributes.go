package cinder

import (
	"cmp"
	"context"

	"anneal/internal/resource"
	"anneal/internal/value"
)

// attribute gives most fields as Python prints them, as Heat does.
func attribute(volume value.Value, name string) value.Value {
	if name == resource.Show {
		return volume
	}
	if name == "metadata" {
		return value.String(value.PythonJSON(volume.Get(name), false))
	}
	raw := map[string]string{"display_name": "name", "display_description": "description", "metadata_values": "metadata", "attachments_list": "attachments"}
	field := volume.Get(cmp.Or(raw[name], name))
	if raw[name] != "" {
		return field
	}
	return value.String(value.Text(field))
}

func attributesOf(volume value.Value) (attributes value.Value) {
	volume = marking{}.Strip(volume)
	for _, declared := range volumeSchema.Attributes {
		if !declared.OnDemand {
			attributes = attributes.With(declared.Name, attribute(volume, declared.Name))
		}
	}
	return attributes
}

// Fetch gives the attributes that change when the volume is attached.
func (v volume) Fetch(ctx context.Context, obj resource.Object, path []value.Value) (value.Value, error) {
	current, err := v.Volumes.Observe(ctx, obj.ID)
	if err == nil && current.IsNull() {
		err = v.Volumes.Vanished(obj.ID)
	}
	return attribute(current, path[0].Str()).At(path[1:]...), err
}
