package plain

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"anneal/internal/resource"
	"anneal/internal/value"
)

// Marking is where a service's objects carry the marker.
type Marking interface {
	// Put adds the marker to the fields of a request.
	Put(fields value.Value, marker resource.Marker) value.Value
	// Of returns an object's marker, or "".
	Of(object value.Value) resource.Marker
	// Strip returns an object as it would be with no marker.
	Strip(object value.Value) value.Value
	// Query narrows a list to one that still holds the object.
	Query(obj resource.Object, project string) url.Values
}

// SameStack reports whether two markers were made for a stack of the same name.
func SameStack(a, b resource.Marker) bool {
	parts := strings.Split(string(a), ":")
	return len(parts) == 3 && b.Names(parts[1])
}

// InDescription puts the marker after the user's description.
type InDescription struct{}

// Put appends the marker to the description.
func (InDescription) Put(fields value.Value, marker resource.Marker) value.Value {
	description := fields.Get("description")
	text := string(marker)
	if !description.IsZero() {
		text = strings.TrimSuffix(value.Text(description)+" "+text, " ")
	}
	return fields.With("description", value.String(text).SecretIf(description.IsSecret()))
}

// Of returns the last marker in the description: the user's text may quote others.
func (InDescription) Of(object value.Value) resource.Marker {
	for _, word := range slices.Backward(strings.Fields(object.Get("description").Str())) {
		if marker := resource.MarkerIn(word); marker != "" {
			return marker
		}
	}
	return ""
}

// Strip also reaches the objects within, such as a security group's rules.
func (d InDescription) Strip(object value.Value) value.Value {
	if marker := string(d.Of(object)); marker != "" {
		text := strings.NewReplacer(" "+marker, "", marker, "").Replace(object.Get("description").Str())
		object = object.With("description", value.String(text))
	}
	return object.Transform(d.Strip)
}

// Query asks for the exact description when that is the marker alone.
func (InDescription) Query(obj resource.Object, project string) url.Values {
	if obj.Inputs.Get("description").IsZero() && obj.Inputs.Get(ValueSpecs).Get("description").IsZero() {
		return url.Values{"description": {string(obj.Marker)}}
	}
	return url.Values{"project_id": {cmp.Or(obj.Inputs.Get("tenant_id").Str(), project)}}
}

// CheckDescription is the Check of a description that has to share its 255
// characters with the marker.
func CheckDescription(v value.Value) error { return DescriptionWithin(255)(v) }

// DescriptionWithin is CheckDescription for a service with another limit.
func DescriptionWithin(characters int) func(value.Value) error {
	most := characters - 60 - 1
	return func(v value.Value) error {
		if utf8.RuneCountInString(v.Str()) > most {
			return fmt.Errorf("a description may have %d characters, which leaves room for anneal's marker", most)
		}
		return nil
	}
}

// InTags puts the marker among the user's tags.
type InTags struct{}

// Put adds the marker to the tags.
func (InTags) Put(fields value.Value, marker resource.Marker) value.Value {
	tags := fields.Get("tags").Items()
	if marker != "" {
		tags = append(tags, value.Of(string(marker)))
	}
	return fields.With("tags", value.List(tags...))
}

// Of returns the first tag that is a marker.
func (InTags) Of(object value.Value) resource.Marker {
	return resource.MarkerIn(strings.Join(object.Get("tags").Strings(), " "))
}

// Strip drops the tags that are markers.
func (InTags) Strip(object value.Value) value.Value {
	tags := slices.DeleteFunc(object.Get("tags").Strings(), func(tag string) bool { return resource.MarkerIn(tag) != "" })
	return object.With("tags", value.Of(tags))
}

// Query asks for the tag.
func (InTags) Query(obj resource.Object, _ string) url.Values {
	return url.Values{"tags": {string(obj.Marker)}}
}
