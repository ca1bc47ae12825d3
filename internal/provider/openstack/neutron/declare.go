package neutron

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"anneal/internal/provider/openstack/api"
	"anneal/internal/provider/openstack/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

// Marking is where Neutron's objects carry the marker.
var Marking plain.InDescription

// declare adds what all of Neutron's plain types have in common.
func declare(t plain.Type) *plain.Type {
	t.Marking, t.Features = Marking, append([]plain.Feature{described}, t.Features...)
	t.Declared.Attributes = append(t.Declared.Attributes, plain.Show)
	if t.Declared.Property("tags") != nil { // no creating request takes them
		t.Unsent, t.Features = append(t.Unsent, "tags"), append(t.Features, tagged)
		followUps := map[string]plain.FollowUp{"tags": setTags(t.Collection)}
		maps.Copy(followUps, t.FollowUps)
		t.FollowUps = followUps
	}
	if specs := t.Declared.Property(plain.ValueSpecs); specs != nil {
		specs.Check = checkValueSpecs(t.Declared.Properties)
	}
	return plain.Declare(t)
}

func setTags(c api.Collection) plain.FollowUp {
	return func(ctx context.Context, obj resource.Object, current value.Value) (bool, error) {
		tags := plain.TagSet(obj.Inputs.Get("tags"))
		if plain.SameTags(tags, current.Get("tags")) {
			return false, nil
		}
		_, err := c.Do(ctx, api.Request{Method: http.MethodPut, Path: []string{obj.ID, "tags"}, Body: value.Null.With("tags", tags)})
		return true, err
	}
}

func checkValueSpecs(properties []resource.Property) func(value.Value) error {
	return func(specs value.Value) error {
		for _, key := range specs.Keys() {
			if slices.ContainsFunc(properties, func(p resource.Property) bool { return p.Name == key }) {
				return fmt.Errorf("%q is a property of its own, so set it there", key)
			}
			if key == "shared" || key == "tenant_id" {
				return fmt.Errorf("%q may not be set this way", key)
			}
		}
		return plain.CheckDescription(specs.Get("description"))
	}
}

func checkDomain(v value.Value) error {
	if !strings.HasSuffix(v.Str(), ".") {
		return errors.New("a domain ends in a dot, as example.org. does")
	}
	return nil
}

var (
	tags       = plain.Tags(plain.AtMost(255))
	valueSpecs = resource.Property{Name: plain.ValueSpecs, Type: resource.Map, Default: api.Fields{}, OnChange: resource.Update,
		Check: checkValueSpecs(nil),
		Doc:   "More fields for the request. Removing a key leaves its value in the cloud, except for description."}
	qosPolicy = resource.Property{Name: "qos_policy", Type: resource.String, Lookup: "neutron.qos_policy", OnChange: resource.Update,
		Doc: "The QoS policy to apply."}
	description = resource.Property{Name: "description", Type: resource.String, OnChange: resource.Update, Check: plain.CheckDescription, Doc: "What it is for."}
	zoneHints   = resource.Property{Name: "availability_zone_hints", Type: resource.List, Items: &resource.Property{Type: resource.String},
		Doc: "The network zones that may host it."}

	bySpecs = []string{plain.ValueSpecs}
)

const noAgents = "anneal does not place objects on agents; remove it, and let Neutron's scheduler choose"
