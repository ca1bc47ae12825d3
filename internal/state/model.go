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

// The actions. Replace is done to resources only, and Rollback and Adopt to stacks only.
// The last three change nothing: a resource is planned, is signalled, or pauses at a hook.
const (
	Create   Action = "create"
	Update   Action = "update"
	Replace  Action = "replace"
	Delete   Action = "delete"
	Rollback Action = "rollback"
	Adopt    Action = "adopt"
	Check    Action = "check"
	Suspend  Action = "suspend"
	Resume   Action = "resume"

	Init   Action = "init"
	Signal Action = "signal"
	Hook   Action = "hook"
)

// The actions that change the state alone, outside any run.
const (
	Move      Action = "move"
	Forget    Action = "forget"
	Protect   Action = "protect"
	Unprotect Action = "unprotect"
)

// IsEdit reports whether the action is one of those.
func (a Action) IsEdit() bool { return a == Move || a == Forget || a == Protect || a == Unprotect }

// Outcome is how far an action has come.
type Outcome string

// The outcomes. Waiting is no part of the history, and shows only in a Standing.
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

	Description string
	Settings    Settings

	CreatedAt, UpdatedAt time.Time

	key, epoch int64
	queued     Action // of the newest operation that has not begun
	served     bool   // it has an operation
}

// Settings are what a stack was given beside its definition, mostly through the API.
type Settings struct {
	Tags     []string      `json:"tags,omitempty"`
	Timeout  time.Duration `json:"timeout,omitempty"`
	Rollback bool          `json:"rollback,omitempty"`
	Owner    string        `json:"owner,omitempty"` // the name of the user who made it
	Trust    string        `json:"trust,omitempty"` // by which a server acts for the last user who changed it

	// HeldBy names the orchestrator that the stack was adopted from, until that has let go of it.
	// HeldAsOf is when that had last changed the stack by then, on its own clock.
	HeldBy   string    `json:"held_by,omitempty"`
	HeldAsOf time.Time `json:"held_as_of,omitzero"`

	// Only the holder of the stack's lock changes these.
	Protected  Protections `json:"protected,omitempty"`
	Departures []Departure `json:"departures,omitempty"`

	// Origins holds, by their ids, where moved objects stood when they gave their signal URLs out.
	Origins map[string]resource.Place `json:"origins,omitempty"`
}

// Settled reports whether the stack stands as its definition says, as far as its last run knew.
func (s *Stack) Settled() bool {
	return s.GoodRevision > 0 && s.Revision == s.GoodRevision && !s.Suspended() && (s.Outcome == Complete || s.Action == Check && s.Outcome == Failed)
}

// Suspended reports whether the stack is to be resumed before it is changed.
func (s *Stack) Suspended() bool { return s.Action == Suspend && s.Outcome == Complete }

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

	Unhealthy string   // why a user wants it replaced
	Hooks     []string // at which its delete pauses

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
	case o.Unhealthy != "":
		action, outcome = Check, Failed
	}
	if o.Fault != "" {
		outcome = Failed
	}
	return action, outcome
}

// Event is one thing that happened. With no address it is about the stack itself.
type Event struct {
	Key int64 `json:"-"` // rises with each one stored

	// Bygone is set if it is about an object that another stands in for. It is not stored.
	Bygone bool `json:"-"`

	Time    time.Time        `json:"time"`
	Address resource.Address `json:"address"`
	Type    string           `json:"type,omitempty"`
	ID      string           `json:"id,omitempty"`
	Action  Action           `json:"action"`
	Outcome Outcome          `json:"outcome"`
	Message string           `json:"message,omitempty"`
}
