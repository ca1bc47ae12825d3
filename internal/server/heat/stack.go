package heat

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"time"

	"anneal/internal/engine"
	"anneal/internal/resource"
	"anneal/internal/state"
	"anneal/internal/template"
)

// stack is what Heat calls one: a top stack, or a nested stack or a group within it.
type stack struct {
	top      *state.Stack
	address  resource.Address // "" for the top
	id, name string
}

func topOf(top *state.Stack) stack { return stack{top: top, id: top.ID, name: top.Name} }

func nestedIn(top *state.Stack, o *state.Object) stack { return stack{top, o.Address, o.ID, o.Name} }

func (s stack) nested() bool { return s.address != "" }

// below returns how many stacks lie between s and a resource, or -1 if it is not within s.
func (s stack) below(address resource.Address) int {
	if address == s.address || !s.address.Holds(address) {
		return -1
	}
	inner := strings.TrimPrefix(strings.TrimPrefix(string(address), string(s.address)), resource.Separator)
	return strings.Count(inner, resource.Separator)
}

func (c *call) stackURL(s stack, more ...string) string {
	return c.url(append([]string{"stacks", s.name, s.id}, more...)...)
}

// lookUp finds a stack of the caller's project by its id, or a top one by its name.
func (c *call) lookUp(identity string) (stack, error) {
	top, err := c.Store.Find(c.ctx, c.caller.Scope, identity)
	if top != nil {
		return topOf(top), nil
	}
	if err == nil {
		top, err = c.Store.WithID(c.ctx, identity)
	}
	var container *state.Object
	if top != nil && top.Scope == c.caller.Scope {
		container, err = c.Store.ObjectOf(c.ctx, top, identity)
	}
	if container == nil {
		return stack{}, cmp.Or(err, notFound("there is no stack %s", identity))
	}
	return nestedIn(top, container), nil
}

// stack returns the one that the path names.
func (c *call) stack() (stack, error) {
	s, err := c.lookUp(c.r.PathValue("id"))
	if err == nil && (s.id != c.r.PathValue("id") || s.name != c.r.PathValue("name")) {
		err = notFound("there is no stack %s with the id %s", c.r.PathValue("name"), c.r.PathValue("id"))
	}
	return s, err
}

// topStack is stack for what can be done only to a whole one.
func (c *call) topStack() (*state.Stack, error) {
	s, err := c.stack()
	if err == nil && s.nested() {
		err = notSupported("%s is part of stack %s, and changes only with it", s.name, s.top.Name)
	}
	return s.top, err
}

func (c *call) redirect(path string) error {
	s, err := c.lookUp(c.r.PathValue("name"))
	if err != nil {
		return err
	}
	c.w.Header().Set("Location", strings.TrimSuffix(c.stackURL(s)+path+"?"+c.r.URL.RawQuery, "?"))
	return c.reply(http.StatusFound, nil)
}

// latestDefinition returns the text of the one last asked for, even if its run has yet to begin.
func (c *call) latestDefinition(store *state.Store, top *state.Stack) ([]byte, error) {
	due, err := store.Operations(c.ctx, top)
	for _, op := range slices.Backward(due) {
		if text, err := store.DefinitionOf(c.ctx, op); err != nil || text != nil {
			return text, err
		}
	}
	if err == nil {
		top, err = store.Stack(c.ctx, top.Scope, top.Name) // that run may have begun since
	}
	if top == nil || top.Revision == 0 {
		return nil, cmp.Or(err, state.ErrGone)
	}
	return store.Definition(c.ctx, top, top.Revision)
}

func (c *call) definition(top *state.Stack) (definition *template.Definition, err error) {
	text, err := c.latestDefinition(c.Store, top)
	if err == nil {
		err = json.Unmarshal(text, &definition)
	}
	return definition, err
}

// planTime bounds what a caller waits for.
const planTime = 2 * time.Minute

func wanting(name string, definition *template.Definition) engine.Request {
	return engine.Request{Stack: name, Timeout: planTime, Define: func(*template.Definition) (*template.Definition, error) { return definition, nil }}
}

// inspect evaluates a stack against the cloud. It is nil for a nested one that the definition no longer has.
func (c *call) inspect(s stack) (*engine.Outline, error) {
	definition, err := c.definition(s.top)
	if err != nil {
		return nil, err
	}
	e, err := c.Gate.EngineFor(c.ctx, c.caller)
	if err != nil {
		return nil, err
	}
	outline, err := e.Inspect(c.ctx, wanting(s.top.Name, definition))
	if err != nil {
		return nil, err
	}
	return outline.Within(s.address), nil
}
