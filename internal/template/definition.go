package template

import (
	"encoding/json"

	"anneal/internal/source"
)

// Definition is everything that a user gives for a stack. It is stored with the
// stack, sealed, so that the stack can be planned again without the files.
type Definition struct {
	Root         string            `json:"root"` // path of the top template
	Environments []string          `json:"environments,omitempty"`
	Parameters   map[string]string `json:"parameters,omitempty"` // as typed; they beat the environments
	PublicURL    string            `json:"public_url"`           // where signal URLs point
	Tags         map[string]string `json:"tags,omitempty"`       // for every object that takes tags
	Files        *source.Files     `json:"files"`

	// Uploaded is set if the files came through the API, which knows each by the name that is
	// written for it, wherever that is. Values are the parameters that came with them. They lie
	// between the environments and Parameters, and a null one takes an environment's away.
	Uploaded bool                       `json:"uploaded,omitempty"`
	Values   map[string]json.RawMessage `json:"values,omitempty"`

	// Feeds gives parameters the outputs of other stacks, as STACK.OUTPUT or
	// STACK.OUTPUT[N]. From names stacks whose outputs fill the parameters of the
	// same name that are not given otherwise. The engine reads both, and leaves
	// what they came to in Fed, so that a rollback has the values that worked.
	Feeds map[string]string `json:"feeds,omitempty"`
	From  []string          `json:"from,omitempty"`
	Fed   map[string]Fed    `json:"fed,omitempty"`

	// Scales holds what scaling has asked of groups, by their ids. The engine
	// carries it from each definition into the next.
	Scales map[string]Scale `json:"scales,omitempty"`
}

// Scale is a group's size and membership, where they depart from its template.
type Scale struct {
	Serial   int `json:"serial"` // counts the group's scalings, from 1
	Size     int `json:"size"`
	Declared int `json:"declared"` // the template's own size at the time, or 0

	// Removed names the members that are never to return, and RemovedIDs has the ids
	// that any were asked for by, so that the request can be repeated once they are gone.
	Removed    []string `json:"removed,omitempty"`
	RemovedIDs []string `json:"removed_ids,omitempty"`
}

// Fed is a parameter's value that came from another stack.
type Fed struct {
	Stack  string          `json:"stack"`
	Feed   string          `json:"feed,omitempty"` // as in Feeds; "" if it came by From
	Value  json.RawMessage `json:"value"`
	Secret bool            `json:"secret,omitempty"`
}

// Compiler is a front end. It reports every mistake that it can find. Even then
// it returns as much of the template as makes sense, with unknown values for
// the broken parts, so that the engine can find more; nil means nothing does.
type Compiler func(*Definition) (*Template, source.Diagnostics)
