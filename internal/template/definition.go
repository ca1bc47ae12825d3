package template

import "anneal/internal/source"

// Definition is everything that a user gives for a stack. It is stored with the
// stack, sealed, so that the stack can be planned again without the files.
type Definition struct {
	Root         string            `json:"root"` // path of the top template
	Environments []string          `json:"environments,omitempty"`
	Parameters   map[string]string `json:"parameters,omitempty"` // as typed; they beat the environments
	PublicURL    string            `json:"public_url"`           // where signal URLs point
	Files        *source.Files     `json:"files"`
}

// Compiler is a front end. It reports every mistake that it can find. Even then
// it returns as much of the template as makes sense, with unknown values for
// the broken parts, so that the engine can find more; nil means nothing does.
type Compiler func(*Definition) (*Template, source.Diagnostics)
