// Package resource is the contract between the engine and resource types: what
// a type declares, the life cycle that it carries out, and the marker that
// proves an object ours.
package resource

import (
	"context"
	"errors"
	"time"

	"anneal/internal/value"
)

// Type is a resource type. Every Type is also a Driver, a Local, a Group or a Wrapper.
// Its methods are called from many goroutines.
type Type interface {
	Schema() *Schema
}

// Object is one physical object, as its type sees it.
type Object struct {
	ID     string // "" until the cloud has given one; never secret
	Name   string // generated, for when the template gives none; unique, of any length
	Label  string // what its template calls the resource
	Type   string // as its template wrote it
	Marker Marker
	Zone   string // that anneal chose, if it did
	Stack  Stack

	CreatedAt time.Time // when the intent to make it was stored

	// Adopted is set if anneal did not make the object, which then need not bear the Marker.
	// Parts are the ids of the helpers that it had at the time, such as a server's ports.
	// Inherited are its attributes, if it lived only in the orchestrator that made it.
	Adopted   bool
	Parts     []string
	Inherited value.Value

	// Importing is set for the Audit of an import, in which even what cannot change may differ from the inputs.
	Importing bool

	// Inputs are the properties: checked, coerced, with defaults filled in, old
	// names translated and names resolved to ids. One that is unset and has no
	// default is absent. With no key at hand, as in a delete, secrets are unknown.
	Inputs value.Value

	// Metadata is the resource's own, outside its properties. It is not stored, so
	// only Create and Update can count on it.
	Metadata value.Value

	// Private is whatever Prepare chose to store with the object.
	Private value.Value
}

// Stack is the top stack that an object belongs to.
type Stack struct {
	ID, Name string
	Adopted  map[string]bool // the ids of those of its objects that need not bear a marker
}

// Observation is what the cloud says of an object.
type Observation struct {
	Attributes value.Value // a map; the marker is taken out
	Broken     string      // why the object is in a state that only replacing it cures
	Leaving    bool        // the cloud is deleting it
	Zone       string      // where it stands, for a Placer
	Lacking    []string    // properties of which some part was deleted outside anneal; an Update restores them
}

// Change is what an update has to bring about.
type Change struct {
	// Properties names what has changed, or was being changed when an earlier run
	// stopped. One that is absent from the inputs returns to the cloud's default.
	Properties []string

	// Before holds the inputs of the last create or update that finished. The
	// cloud may have moved on from them, in any of Properties.
	Before value.Value

	// Repairs are those of Properties that have drifted, and that the template has not changed.
	Repairs []string
}

// ErrOutcomeUnknown marks a Create whose request may have been carried out, or
// may yet be: a time-out, a dropped connection, a 5xx.
var ErrOutcomeUnknown = errors.New("the outcome is unknown")

// Driver is a type whose objects live in a cloud.
//
// The process may die at any point, so every method but Create can be repeated
// and picks up from what the cloud holds. A method rides out busy and throttled
// replies itself, and waits until its context ends. When that happens it sees a
// write already sent through to its reply, and sends no other.
type Driver interface {
	Type

	// Create sends the one request that makes the object, with the marker in it,
	// and returns the id without waiting. The intent is already stored. Unless the
	// error is ErrOutcomeUnknown, the object was not made. Helpers that the object
	// needs first, such as a server's ports, carry the same marker.
	Create(ctx context.Context, obj Object) (id string, err error)

	// Find returns the id of the object that Create made for this marker, or "".
	Find(ctx context.Context, obj Object) (id string, err error)

	// Finish waits for a created object to be ready, makes any follow-up calls
	// and returns its attributes.
	Finish(ctx context.Context, obj Object) (attributes value.Value, err error)

	// Update changes the object in place, waits, and returns its attributes.
	Update(ctx context.Context, obj Object, change Change) (attributes value.Value, err error)

	// Read observes many objects with few requests, and writes nothing. An id is
	// missing from the result only if the object is surely gone.
	Read(ctx context.Context, objs []Object) (map[string]Observation, error)

	// Delete removes the object and its helpers, and waits until they are gone.
	// Being gone already is success. With no ID it removes only the helpers.
	Delete(ctx context.Context, obj Object) error
}

// Preparer is a Driver or Local with work to do before the intent is stored:
// generating a secret, or seeing that a unique name is free. It writes nothing.
type Preparer interface {
	Prepare(ctx context.Context, obj Object) (private value.Value, err error)
}

// Reserver is a Driver whose updates add parts with no room for a marker, such as
// a router's routes. After a crash, only the state can tell that they are ours.
type Reserver interface {
	// Reserve sees that what an update would add is free, and writes nothing. Its
	// result is stored as Private before the update, and is null once one finishes.
	Reserve(ctx context.Context, obj Object, change Change) (private value.Value, err error)
}

// Releaser is a Driver whose objects can give up a Claim and live on until their
// successor is ready. Any other holder is deleted to free its claim. If the
// object is wanted after all, it gets an Update of the claim's property.
type Releaser interface {
	// CanRelease is pure, so that a plan can say what is deleted first.
	CanRelease(claim Claim, seen Observation) bool

	// Release never deletes the object, which may be retained.
	Release(ctx context.Context, obj Object, claim Claim) error
}

// Bequeather is a Driver whose objects can take down with them what they claim,
// as a server does its boot volume. It is asked about each claim that has to
// outlive its holder.
type Bequeather interface {
	// CanBequeath writes nothing. Its error refuses the plan.
	CanBequeath(ctx context.Context, obj Object, claim Claim) error

	// Bequeath makes what is claimed outlive the object, which is deleted next.
	Bequeath(ctx context.Context, obj Object, claim Claim) error
}

// Snapshotter is a Driver that can copy an object's data before it is deleted.
type Snapshotter interface {
	// Snapshot waits until the copy is whole. obj.Marker is for the copy to carry,
	// so that a repeat makes no second one. An object that is gone needs none.
	Snapshot(ctx context.Context, obj Object) error
}

// Suspender is a Driver whose objects can be put to sleep with their stack. Both calls wait, and can be repeated.
type Suspender interface {
	Suspend(ctx context.Context, obj Object) error
	Resume(ctx context.Context, obj Object) error
}

// Fetcher is a Driver with OnDemand attributes. path[0] names the attribute.
type Fetcher interface {
	Fetch(ctx context.Context, obj Object, path []value.Value) (value.Value, error)
}

// Surveyor is a Driver that can list its objects whose marker names a stack.
type Surveyor interface {
	Survey(ctx context.Context, stack string) (ids []string, err error)
}

// Local is a type whose objects live in anneal's state alone.
type Local interface {
	Type

	// Attributes computes the attributes. While planning, the inputs may hold
	// unknowns, and a new object has no ID and an unknown Private.
	Attributes(obj Object, at Place) value.Value
}

// Place is where a resource stands.
type Place struct {
	Project, StackName, StackID string // of the stack, top or nested, that declares it
	Resource                    string
}

type progressKey struct{}

// WithProgress returns a context under which Waiting calls report.
func WithProgress(ctx context.Context, report func(what string)) context.Context {
	return context.WithValue(ctx, progressKey{}, report)
}

// Waiting tells the user what a driver is waiting for: "the server to leave BUILD".
func Waiting(ctx context.Context, what string) {
	if report, ok := ctx.Value(progressKey{}).(func(string)); ok {
		report(what)
	}
}

type remarkKey struct{}

// WithRemarks returns a context under which Remark calls report.
func WithRemarks(ctx context.Context, report func(text string)) context.Context {
	return context.WithValue(ctx, remarkKey{}, report)
}

// Remark tells the user what they should know of a step that succeeds all the same.
func Remark(ctx context.Context, text string) {
	if report, ok := ctx.Value(remarkKey{}).(func(string)); ok {
		report(text)
	}
}
