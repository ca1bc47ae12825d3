package resource

import (
	"fmt"
	"slices"

	"anneal/internal/source"
	"anneal/internal/template"
	"anneal/internal/value"
)

// Schema declares a type. Validation, plans and the type reference all come
// from it. Its functions are pure, may be nil, and must expect unknown values.
type Schema struct {
	Name    string
	Aliases []string // other names of the same type
	Doc     string

	Properties []Property
	Attributes []Attribute

	// Kind is the Lookup by which other types name objects of this one.
	Kind string

	// HoldsData reports whether deleting an object loses what no template can bring back.
	HoldsData func(inputs value.Value) bool

	// Caveat is a warning for each plan that creates or changes such an object.
	Caveat string

	// Warn is Caveat for what depends on the inputs.
	Warn func(inputs value.Value) []Problem

	// AliasCaveat takes the place of Caveat where a template uses one of the aliases.
	AliasCaveat string

	// Unbuildable says why anneal cannot build such an object, or gives "". The
	// template still validates and plans, but is refused before any change.
	Unbuildable func(inputs value.Value) string

	// Content names the attribute that stands in for an object's id where another
	// type embeds it: a boot configuration's text.
	Content string

	// Embed returns the inputs with content in the place of ids. The function it is
	// given returns any value that is not such an id as it is.
	Embed func(inputs value.Value, content func(id value.Value) value.Value) value.Value

	// Signalled reports whether an object holds URLs that point at anneal. The stack's
	// public URL is then an input, named PublicURL, so that plans show a new one.
	Signalled func(properties value.Value) bool

	// Tagged is set if objects take the stack's tags. Any that it has are then an
	// input, a map named StackTags.
	Tagged bool

	// Open is set if the type takes properties of any name besides those declared.
	// Changing one is an update.
	Open bool

	// Partial is set if the cloud's own type has more properties than are declared here.
	Partial bool

	// Remembers is set if the cloud gives the attributes only once, in reply to a
	// create or update. The engine keeps them in Private, under Remembered. An update
	// that changes the Reference has made a new object, and the old one is cleaned up.
	Remembers bool

	// Placeholder is set if the type takes any properties and ignores them, and
	// has every attribute, as null.
	Placeholder bool

	// AnyAttribute is set if it has attributes of any name besides those declared.
	AnyAttribute bool

	// Validate finds mistakes that involve more than one property. The inputs
	// have their defaults, but names are not resolved.
	Validate func(inputs value.Value) []Problem

	// Effect overrides a property's OnChange where that depends on values.
	Effect func(property Property, before, after value.Value) Effect

	// Reference is what a reference to the object gives, if that is not its id.
	// While planning a new object, the attributes are unknown.
	Reference func(inputs, attributes value.Value) value.Value

	// Claims lists what an object holds that no second object can.
	Claims func(inputs value.Value) []Claim

	// Alters names other objects, and the attributes of theirs that making or changing
	// this one may change. What waits for this one then sees the new values.
	Alters func(inputs value.Value) (ids []value.Value, attributes []string)

	// HeldByUsers is set if an object cannot be deleted while another names it. One whose
	// users stay then cannot make way for a successor with the same claim.
	HeldByUsers bool

	// Unmarked is set if Find knows an object only by what it claims. It is then not
	// looked for while another object of the stack has one of those claims.
	Unmarked bool

	// Dependent is set if an id alone does not find an object, so none can be external.
	Dependent bool

	// After lists the orderings that the cloud needs and templates omit.
	After []Ordering
}

// Always is the HoldsData, or the Signalled, of a type for whose every object that holds.
func Always(value.Value) bool { return true }

// What the engine adds to an object's inputs, and to its Private.
const (
	PublicURL  = "public_url"
	StackTags  = "stack_tags"
	ReplaceOn  = "replace_on"
	Remembered = "remembered"
)

// DataType is the type of a property.
type DataType string

// The data types.
const (
	String  DataType = "string"
	Integer DataType = "integer"
	Number  DataType = "number"
	Boolean DataType = "boolean"
	List    DataType = "list"
	Map     DataType = "map"
	Any     DataType = "any"
)

// Effect is what changing a property does to an object.
type Effect uint8

// The effects. The zero value is the cautious one.
const (
	Replace Effect = iota
	Update
	Wipe   // an update that loses the object's data
	Ignore // the template asks that the change be left out
)

// Property declares a property, or a part of one.
type Property struct {
	Name     string
	OldNames []string
	Doc      string
	Type     DataType
	Required bool
	Default  any    // as value.Of takes it
	OnChange Effect // of a top-level property
	Secret   bool

	Items  *Property  // of a list; nil allows anything
	Fields []Property // of a map; nil allows any keys
	Values *Property  // of a map with any keys; nil allows anything

	Allowed []any
	Check   func(value.Value) error // of a known value; not called for ""

	// Lookup is the kind of object that a string names, by name or id. Drivers
	// get the id, except that "" stays "".
	Lookup string

	// LookupBy gives a field's Lookup where the map around it decides that.
	LookupBy func(fields value.Value) string

	// Refused, if set, is why anneal cannot give the property its effect. Any
	// value but the default or an empty one is then an error.
	Refused string
}

// Attribute declares an attribute.
type Attribute struct {
	Name string
	Doc  string

	// ChangesWith names the properties whose update may change the attribute,
	// besides one of its own name; "*" is any. Plans rely on the rest staying.
	ChangesWith []string

	// OnDemand is set if the attribute is not stored but fetched for each use.
	OnDemand bool

	// IsID is set if the attribute is the object's id, so that a plan can tell which new object it names.
	IsID bool
}

// Show is the attribute that holds an object's whole description. It is left
// out when all attributes are asked for.
const Show = "show"

// Problem is a mistake in a resource's properties. It never holds a secret.
type Problem struct {
	Path          []string // as written, under the properties
	Message, Hint string
}

// Claim is something that cannot exist twice, such as an address or a unique
// name. An object on its way out gives up its claim before another takes it.
type Claim struct {
	Key      value.Value // equal keys collide, across types: ["listener port", balancer, 80]
	Property string      // which property holds it
	Perishes string      // the id of any object that is deleted with the holder, unless bequeathed
}

// Ordering makes an object wait for others of some type, anywhere in the stack's
// tree, and go before them when deleted. It yields where it would make a cycle.
type Ordering struct {
	Type string
	When func(own, other value.Value) bool // of the two inputs; nil is always. See value.MayEqual.
}

// Property returns the top-level property with the name, or nil.
func (s *Schema) Property(name string) *Property {
	if i := slices.IndexFunc(s.Properties, func(p Property) bool { return p.Name == name }); i >= 0 {
		return &s.Properties[i]
	}
	return nil
}

// Attribute returns the attribute with the name, or nil.
func (s *Schema) Attribute(name string) *Attribute {
	if i := slices.IndexFunc(s.Attributes, func(a Attribute) bool { return a.Name == name }); i >= 0 {
		return &s.Attributes[i]
	}
	if s.AnyAttribute {
		return &Attribute{Name: name}
	}
	return nil
}

// NoSuchAttribute is the mistake of asking for an attribute that the type lacks.
func (s *Schema) NoSuchAttribute(name value.Value) error {
	names := make([]string, len(s.Attributes))
	for i, attribute := range s.Attributes {
		names[i] = attribute.Name
	}
	return &template.Mistake{Message: fmt.Sprintf("%s has no attribute %s", s.Name, name), Hint: source.Suggest(value.Text(name), names)}
}

// EffectOf says what a change to the named property does, given both inputs.
func (s *Schema) EffectOf(name string, before, after value.Value) Effect {
	property := s.Property(name)
	switch {
	case name == ReplaceOn && !s.Open:
		return Replace
	case property == nil: // the engine's own, or one of an Open type
		return Update
	case s.Effect != nil:
		return s.Effect(*property, before, after)
	default:
		return property.OnChange
	}
}

// ChangedBy reports whether updating these properties may change the attribute.
func (a *Attribute) ChangedBy(properties []string) bool {
	return slices.ContainsFunc(properties, func(name string) bool {
		return name == a.Name || slices.Contains(a.ChangesWith, name) || slices.Contains(a.ChangesWith, "*")
	})
}
