package heat

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/google/uuid"

	"anneal/internal/engine"
	"anneal/internal/state"
	"anneal/internal/template"
)

// proposal is a submission that has been planned.
type proposal struct {
	name       string
	definition *template.Definition
	settings   state.Settings
	plan       *engine.Plan
}

// configure changes what a request can set, and leaves what may have changed since the request was read.
func (p *proposal) configure(s *state.Settings) {
	s.Tags, s.Timeout, s.Rollback, s.Trust = p.settings.Tags, p.settings.Timeout, p.settings.Rollback, p.settings.Trust
}

// propose lays a submission over a definition and plans it, so that its mistakes come back at once.
func (c *call) propose(s submission, p *proposal, ignoreQuota bool) (err error) {
	if p.settings, err = s.settings(p.settings); err != nil {
		return err
	}
	if err := s.layOver(p.definition); err != nil {
		return err
	}
	e, err := c.Gate.EngineFor(c.ctx, c.caller)
	if err != nil {
		return err
	}
	request := wanting(p.name, p.definition)
	request.IgnoreQuota, request.Rollback, request.Unseen = ignoreQuota, p.settings.Rollback, true
	if p.plan, err = e.Plan(c.ctx, request); err == nil && len(p.plan.Refusals) > 0 {
		err = p.plan.Refusals
	}
	return invalid(p.definition, err)
}

func exists(name string) error {
	return &fault{http.StatusConflict, "StackExists", fmt.Sprintf("there is a stack %s already", name)}
}

func (c *call) proposeNew() (*proposal, error) {
	s, err := c.submission()
	if err != nil {
		return nil, err
	}
	p := &proposal{name: s.Get("stack_name").Str(), definition: blank(c.PublicURL), settings: state.Settings{Owner: c.caller.UserName}}
	if err := engine.CheckName(p.name); err != nil {
		return nil, badRequest("stack_name: %v", err)
	}
	if taken, err := c.Store.Find(c.ctx, c.caller.Scope, p.name); err != nil {
		return nil, err
	} else if taken != nil {
		return nil, exists(p.name)
	}
	return p, c.propose(s, p, false)
}

func (c *call) operation(action state.Action, p *proposal) (op *state.Operation, err error) {
	op = &state.Operation{Action: action, Rollback: p.settings.Rollback}
	if p.settings.Trust, err = c.Gate.Delegate(c.ctx, c.caller); err == nil {
		op.Definition, err = json.Marshal(p.definition)
	}
	return op, err
}

func (c *call) createStack() error {
	p, err := c.proposeNew()
	if err != nil {
		return err
	}
	op, err := c.operation(state.Create, p)
	if err != nil {
		return err
	}
	top := &state.Stack{
		ID: uuid.NewString(), Scope: c.caller.Scope, Name: p.name, Settings: p.settings,
		Description: p.plan.Outline.Template().Description, Parameters: p.plan.Outline.Parameters(),
	}
	if err := c.Store.AddStack(c.ctx, top, op); errors.Is(err, state.ErrExists) {
		return exists(p.name)
	} else if err != nil {
		return err
	}
	c.Wake(c.ctx, top)
	c.w.Header().Set("Location", c.stackURL(topOf(top)))
	return c.reply(http.StatusCreated, object{"stack": object{"id": top.ID, "links": []object{link("self", c.stackURL(topOf(top)))}}})
}

// proposeUpdate also returns the text of the definition that a PATCH was laid over.
func (c *call) proposeUpdate(top *state.Stack) (p *proposal, base []byte, err error) {
	s, err := c.submission()
	if err != nil {
		return nil, nil, err
	}
	p = &proposal{name: top.Name, settings: top.Settings}
	if base, err = c.latestDefinition(c.Store, top); err == nil {
		err = json.Unmarshal(base, &p.definition)
	}
	if err != nil {
		return nil, nil, err
	}
	if c.r.Method == http.MethodPut {
		// The stack keeps its public URL: another may alter boot data, and so replace servers.
		p.definition, p.settings.Tags, base = blank(p.definition.PublicURL), nil, nil
	}
	return p, base, c.propose(s, p, top.Outcome == state.InProgress)
}

// enqueue adds an operation if admit agrees, with the caller's trust.
func (c *call) enqueue(top *state.Stack, op *state.Operation, settings func(*state.Settings), admit func(*state.Inbox) error) error {
	err := c.Store.Amend(c.ctx, top, func(in *state.Inbox) error {
		if in.Stack.Outcome == state.InProgress && len(in.Operations) == 0 { // a command line is at work
			return busy(in.Stack)
		}
		if err := admit(in); err != nil {
			return err
		}
		settings(&in.Stack.Settings)
		if err := in.Configure(c.ctx, in.Stack.Settings); err != nil {
			return err
		}
		return in.Add(c.ctx, op)
	})
	if err == nil {
		c.Wake(c.ctx, top)
	}
	return err
}

func applies(op *state.Operation) bool { return op.Action == state.Create || op.Action == state.Update }

func suspended(top *state.Stack) error {
	return notSupported("stack %s is suspended; resume it first", top.Name)
}

func (c *call) updateStack() error {
	top, err := c.topStack()
	if err != nil {
		return err
	}
	p, base, err := c.proposeUpdate(top)
	if err != nil {
		return err
	}
	op, err := c.operation(state.Update, p)
	if err != nil {
		return err
	}
	err = c.enqueue(top, op, p.configure, func(in *state.Inbox) error {
		latest, err := c.latestDefinition(in.Store, in.Stack)
		switch {
		case err != nil:
			return err
		case in.Stack.Suspended():
			return suspended(top)
		case base != nil && !bytes.Equal(base, latest), slices.ContainsFunc(in.Operations, func(op *state.Operation) bool { return !applies(op) }):
			return busy(in.Stack)
		default:
			return nil
		}
	})
	if err != nil {
		return err
	}
	return c.reply(http.StatusAccepted, nil)
}

// enqueuePlain is enqueue for an action that brings no definition.
func (c *call) enqueuePlain(top *state.Stack, action state.Action, admit func(*state.Inbox) error) error {
	trust, err := c.Gate.Delegate(c.ctx, c.caller)
	if err != nil {
		return err
	}
	return c.enqueue(top, &state.Operation{Action: action}, func(settings *state.Settings) { settings.Trust = trust }, admit)
}

var errAskedAlready = errors.New("it has been asked for already")

func (c *call) deleteStack() error {
	top, err := c.topStack()
	if err != nil {
		return err
	}
	err = c.enqueuePlain(top, state.Delete, func(in *state.Inbox) error {
		if in.Stack.Action == state.Delete && in.Stack.Outcome == state.InProgress {
			return errAskedAlready
		}
		return forProtection(engine.CheckDeletable(in.Stack))
	})
	if err != nil && !errors.Is(err, errAskedAlready) {
		return err
	}
	return c.reply(http.StatusNoContent, nil)
}
