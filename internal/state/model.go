package state

import (
	"strings"
	"time"

	"anneal/internal/resource"
	"anneal/internal/template"
	"anneal/internal/value"
)

// Scope is where a stack's name is unique. It never depends on a URL or a user.
type Scope struct {
	Provider string `json:"provider"`
	Project  string `json:"project"`
	Region   string `json:"region"`
}

// Action is something done to a stack or a resource.
type Action string

// The actions. Replace is done to resources only, and Rollback to stacks only.
const (
	Create   Action = "create"
	Update   Action = "update"
	Replace  Action = "replace"
	Delete   Action = "delete"
	Rollback Action = "rollback"
)

// Outcome is how far an action has come.
type Outcome string

// The outcomes. Waiting is reported as it happens and is never stored.
const (
	InProgress  Outcome = "in_progress"
	Waiting     Outcome = "waiting"
	Complete    Outcome = "complete"
	Failed      Outcome = "failed"
	Interrupted Outcome = "interrupted"
)

// Status joins an action and its outcome as Heat does: "CREATE_COMPLETE".
func Status(action Action, outcome Outcome) string {
	return strings.ToUpper(string(action) + "_" + string(outcome))
}

// Stack is one stored stack.
type Stack struct {
	ID    string
	Scope Scope
	Name  string

	Action  Action
	Outcome Outcome
	Reason  string // why it failed, or why an output is null

	// Revision is the definition last tried, and GoodRevision the last one
	// applied in full. They count from 1; 0 is none.
	Revision, GoodRevision int

	// Parameters maps each name to {"value": ..., "given": bool}, as last tried.
	Parameters value.Value
	Outputs    value.Value
	Links

	CreatedAt, UpdatedAt time.Time

	key int64
}

// Deleted reports whether only the stack's Lost objects are left of it.
func (s *Stack) Deleted() bool { return s.Action == Delete && s.Outcome == Complete }

// Form tells what holds other objects from what does not.
type Form string

// The forms.
const (
	Plain  Form = "plain"
	Nested Form = "stack"
	Group  Form = "group"
)

// Phase is where an object is in its life.
type Phase string

// The phases.
const (
	Creating Phase = "creating" // with no ID, only the intent is certain
	Ready    Phase = "ready"
	Deleting Phase = "deleting"
	Lost     Phase = "lost" // a create that was given up, whose request may yet land
)

// Object is one physical object. An address has several while one replaces another.
type Object struct {
	resource.Object

	Key     int64 // unique within the stack, and rising
	Address resource.Address
	Form    Form

	Phase Phase
	Fault string // why the last step on it failed

	// Unsettled names the properties that an unfinished update or a release may
	// have changed in the cloud.
	Unsettled []string

	Properties value.Value // coerced, but with no defaults and with names unresolved
	Reference  value.Value
	OnDelete   template.Policy

	// CopyMarker marks the snapshot that is being made before the object is deleted.
	CopyMarker resource.Marker

	// DependsOn holds the keys of the objects that must outlive this one. A stack
	// or group stands for all that is in it.
	DependsOn []int64
}

// Progress says what last happened to the object.
func (o *Object) Progress() (Action, Outcome) {
	action, outcome := Create, Complete
	switch {
	case o.Phase == Deleting:
		action, outcome = Delete, InProgress
	case o.Phase != Ready:
		outcome = InProgress
	case len(o.Unsettled) > 0:
		action, outcome = Update, InProgress
	case o.Fault != "":
		action = Delete
	}
	if o.Fault != "" {
		outcome = Failed
	}
	return action, outcome
}

// Event is one thing that happened. With no address it is about the stack itself.
type Event struct {
	Time    time.Time        `json:"time"`
	Address resource.Address `json:"address"`
	Type    string           `json:"type,omitempty"`
	ID      string           `json:"id,omitempty"`
	Action  Action           `json:"action"`
	Outcome Outcome          `json:"outcome"`
	Message string           `json:"message,omitempty"`
}
