// Package plain is the life cycle that AWS types share. A type declares its
// properties and the few calls that are its own; waiting, lagging reads, lost
// replies, names, tags and ownership are handled here.
package plain

import (
	"context"
	"slices"
	"sync"

	"anneal/internal/provider/aws/api"
	"anneal/internal/resource"
	"anneal/internal/value"
)

// Type declares a type. T is what a read tells of one object.
//
// Its functions get inputs that hold the object's name, given or generated. All
// but Create may be called again at any point, and then start from a fresh read.
type Type[T any] struct {
	// A property that a step or the tagging covers is updated in place, and any
	// other replaces the object. Effect can say otherwise.
	resource.Schema

	Name Name
	Tags *Tagging[T]

	// Create makes one write, with Tags(obj) in it if the call takes tags.
	Create func(ctx context.Context, obj resource.Object) (id string, err error)

	// Find returns the id of the object that bears obj's marker, or "". If it is
	// nil, the Occupant counts, unless Owns says that it is a stranger's.
	Find func(ctx context.Context, obj resource.Object) (id string, err error)

	// Occupant returns the id of whatever has the name or the place that obj would
	// take, or "". While there is one, obj is not created.
	Occupant func(ctx context.Context, obj resource.Object) (id string, err error)

	// Owns tells an object from a stranger's that has since taken its name. A type
	// whose ids are names needs it; see Marked.
	Owns func(obj resource.Object, current T) bool

	// Read returns those of the objects that exist, by id. It is given at most 100.
	Read func(ctx context.Context, objs []resource.Object) (map[string]T, error)

	// State says where an object is in its life, and in AWS's words why. Nil means Ready.
	State func(current T) (Phase, string)

	// Describe returns the attributes, as api.ValueOf takes them.
	Describe func(obj resource.Object, current T) map[string]any

	// Found returns what an object has, as its properties would say it. A property or
	// field that it leaves out is not compared, and null is one that is unset. Tags
	// need no mention. Where it is nil, an object has no more to it than its place.
	Found   func(ctx context.Context, s Subject[T]) (value.Value, error)
	Compare Comparison

	// Identify turns the id that an import is given, such as CloudFormation's, into ours. Nil takes it as it is.
	Identify func(ctx context.Context, obj resource.Object) (id string, err error)

	// Additions names what an imported object has that its template does not list. It may be nil.
	Additions func(ctx context.Context, s Subject[T]) ([]string, error)

	Steps []Step[T] // in the order to take them

	// Delete takes away what would block the delete, and asks for it. It need not wait.
	Delete func(ctx context.Context, e Edit[T]) error

	// Survey lists the objects whose marker names a stack. It may be nil.
	Survey func(ctx context.Context, stack string) (ids []string, err error)
}

// Phase is where an object is in its life.
type Phase uint8

// The phases.
const (
	Ready   Phase = iota
	Pending       // it will be ready without our help
	Broken        // it never will
	Leaving
	Gone // it is listed, but only as a memory
)

// Step brings some properties about on an object that exists.
type Step[T any] struct {
	Properties []string

	// AfterCreate is set if Create cannot carry the properties. The step then also
	// follows a create in which any of them is given and is not its default.
	AfterCreate bool

	// Apply returns a property that is absent to AWS's default.
	Apply func(ctx context.Context, e Edit[T]) error
}

// Driver is a declared type at work. Embed it to add an optional interface.
type Driver[T any] struct {
	declared Type[T]
	cloud    *api.Cloud
	watcher  watcher[T]
	made     sync.Map // by id: when Create returned, which can be minutes after the intent was stored
}

// New returns the driver of a declared type.
func New[T any](cloud *api.Cloud, t Type[T]) *Driver[T] {
	t.Partial, t.Tagged, t.Unmarked = true, t.Tags != nil, t.Find == nil
	if t.Tags != nil {
		t.Steps = append(slices.Clip(t.Steps), t.Tags.step())
	}
	t.Properties = slices.Clone(t.Properties)
	for _, step := range t.Steps {
		for _, name := range step.Properties {
			if property := t.Property(name); property != nil {
				property.OnChange = resource.Update
			}
		}
	}
	t.Claims = t.Name.claiming(t.Schema.Name, t.Claims)
	d := &Driver[T]{declared: t, cloud: cloud}
	d.watcher.read = d.list
	return d
}

// Schema implements resource.Type.
func (d *Driver[T]) Schema() *resource.Schema { return &d.declared.Schema }
