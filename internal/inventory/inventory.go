package inventory

import "anneal/internal/value"

// Inventory is what Ansible reads. Each Vars is a map or null, and its values are
// data: they must reach a play as they are here, and never as templates.
type Inventory struct {
	Vars   value.Value // of every host
	Hosts  []Entry     // each once
	Groups []Group
}

// Entry is a host with its own variables.
type Entry struct {
	Name string
	Vars value.Value
}

// Group is a named set of hosts. It may be empty.
type Group struct {
	Name     string
	Hosts    []string // in order
	Children []string
	Vars     value.Value
}
