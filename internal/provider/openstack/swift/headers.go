package swift

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"strings"
	"unicode"

	"anneal/internal/resource"
	"anneal/internal/value"
)

// headers holds texts by header name, in lower case. Swift takes an empty one for none.
type headers map[string]string

// metadata returns the headers for one of the two properties that are maps.
func metadata(inputs value.Value, property string) headers {
	found := headers{}
	for key, item := range inputs.Get(property).All() {
		found[headerName(property+"-"+key)] = headerText(item)
	}
	return found
}

// containerHeaders returns those that the inputs set on the container itself.
func containerHeaders(inputs value.Value) headers {
	found := metadata(inputs, containerMeta)
	for _, acl := range []string{readACL, writeACL} {
		if inputs.Has(acl) {
			found[headerName(acl)] = headerText(inputs.Get(acl))
		}
	}
	return found
}

// headerName spells a name as Swift stores it.
func headerName(name string) string { return strings.ReplaceAll(strings.ToLower(name), "_", "-") }

func headerText(v value.Value) string {
	if v.IsNull() {
		return ""
	}
	return strings.Trim(value.Text(v), " ")
}

// notIn returns the headers that an object does not hold already.
func (h headers) notIn(current value.Value) headers {
	h = maps.Clone(h)
	maps.DeleteFunc(h, func(name, text string) bool { return current.Get(name).Str() == text })
	return h
}

// spelled asks for each removal outright, since proxies drop empty headers.
func (h headers) spelled() map[string]string {
	sent := map[string]string{}
	for name, text := range h {
		if text == "" {
			name, text = "x-remove-"+strings.TrimPrefix(name, "x-"), "true"
		}
		sent[name] = text
	}
	return sent
}

// markerHeader has the token in its name. A PUT that lands late, on the container
// of a later attempt, then adds its marker and leaves the other in place.
func markerHeader(marker resource.Marker) string {
	return "x-container-meta-anneal-" + string(marker[strings.LastIndex(string(marker), ":")+1:])
}

// markers returns those in a container's headers.
func markers(current value.Value) (found []resource.Marker) {
	for name, text := range current.All() {
		if marker := resource.MarkerIn(text.Str()); marker != "" && name == markerHeader(marker) {
			found = append(found, marker)
		}
	}
	return found
}

// lasting drops the markers, and the headers that describe one reply and not the container.
func lasting(current value.Value) value.Value {
	for _, marker := range markers(current) {
		current = current.Without(markerHeader(marker))
	}
	return current.Without("date", "x-trans-id", "x-openstack-request-id",
		"connection", "keep-alive", "content-length", "content-type", "content-encoding", "vary")
}

func checkHeaderText(v value.Value) error {
	if strings.ContainsFunc(headerText(v), unicode.IsControl) {
		return errors.New("a header cannot hold a line break or another control character")
	}
	return nil
}

var headerToken = regexp.MustCompile("^[\\w!#$%&'*+.^`|~-]+$")

func checkMetadata(v value.Value) error {
	spelling := map[string]string{}
	for key, item := range v.All() {
		switch other, taken := spelling[headerName(key)]; {
		case !headerToken.MatchString(key):
			return fmt.Errorf("%q cannot be part of a header's name; use letters, digits and dashes", key)
		case taken:
			return fmt.Errorf("%q and %q are the same key to Swift", other, key)
		case item.Kind() == value.KindList || item.Kind() == value.KindMap:
			return fmt.Errorf("%q must be text, not a %s", key, item.Kind())
		}
		if err := checkHeaderText(item); err != nil {
			return fmt.Errorf("%q: %w", key, err)
		}
		spelling[headerName(key)] = key
	}
	return nil
}
