package plain

import (
	"regexp"
	"slices"
	"strings"

	"anneal/internal/resource"
	"anneal/internal/value"
)

// Name is the property that names an object, uniquely. If a template leaves it out, one is generated.
type Name struct {
	Property string
	Longest  int
	Lower    bool     // it may have no capitals
	Reserved []string // what it may not start with, in lower case
}

var unsafeInName = regexp.MustCompile(`[^A-Za-z0-9]+`)

// fill returns the object with its name among its inputs.
func (n Name) fill(obj resource.Object) resource.Object {
	if n.Property == "" || !obj.Inputs.Get(n.Property).IsZero() {
		return obj
	}
	name := unsafeInName.ReplaceAllString(obj.Name, "-")
	if slices.ContainsFunc(n.Reserved, func(prefix string) bool { return strings.HasPrefix(strings.ToLower(name), prefix) }) {
		name = "stack-" + name
	}
	if len(name) > n.Longest {
		token := name[strings.LastIndex(name, "-"):] // it is what makes the name unique
		name = strings.TrimRight(name[:n.Longest-len(token)], "-") + token
	}
	if n.Lower {
		name = strings.ToLower(name)
	}
	obj.Inputs = obj.Inputs.With(n.Property, value.String(name))
	return obj
}

// claiming adds a name that the template gives to a type's other claims.
func (n Name) claiming(typeName string, others func(value.Value) []resource.Claim) func(value.Value) []resource.Claim {
	if n.Property == "" {
		return others
	}
	return func(inputs value.Value) (claims []resource.Claim) {
		if others != nil {
			claims = others(inputs)
		}
		if name := inputs.Get(n.Property); !name.IsZero() {
			claims = append(claims, resource.Claim{Key: value.List(value.String(typeName), name), Property: n.Property})
		}
		return claims
	}
}

// Unique returns the Claims of a type of which no two objects can agree in all of
// the properties. The last of them is the one that plans name.
func Unique(what string, properties ...string) func(value.Value) []resource.Claim {
	return func(inputs value.Value) []resource.Claim {
		key := []value.Value{value.String(what)}
		for _, name := range properties {
			key = append(key, inputs.Get(name))
		}
		return []resource.Claim{{Key: value.List(key...), Property: properties[len(properties)-1]}}
	}
}

// Same is an Ordering's When: one of our properties may equal one of the other object's.
func Same(own, others string) func(own, other value.Value) bool {
	return func(a, b value.Value) bool { return !a.Get(own).IsNull() && value.MayEqual(a.Get(own), b.Get(others)) }
}
