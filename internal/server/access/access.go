// Package access decides who may do what, and with which credentials the server then acts.
package access

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"sync"
	"time"

	"anneal/internal/engine"
	"anneal/internal/provider/openstack"
	"anneal/internal/provider/openstack/api"
	"anneal/internal/state"
)

// verdictLife is how long a token that was revoked may still be let in.
const verdictLife = 30 * time.Second

// The refusals. Any other error of a Gate is Keystone's, and may pass.
var (
	ErrUnauthorized = errors.New("the request needs a valid Keystone token")
	ErrForbidden    = errors.New("not allowed")
)

// Gate is the server's own login, and what it may use that for.
type Gate struct {
	Cloud *openstack.Cloud
	Scope state.Scope // of that login

	Trusts      bool // every project is served, each by its users' trusts
	WriterRoles []string

	// NewEngine returns one for a scope. With a nil cloud it knows only the types' schemas.
	NewEngine func(state.Scope, *openstack.Cloud) *engine.Engine

	mu       sync.Mutex
	verdicts map[[sha256.Size]byte]api.Holder // each Expires no later than it is to be asked again
	swept    time.Time
	trusted  sync.Map // a *openstack.Cloud for each trust
}

// Caller is the holder of a valid token, who may at least read the stacks of Scope.
type Caller struct {
	api.Holder
	Scope  state.Scope
	Writer bool

	token string
}

var tokenForm = regexp.MustCompile(`^[!-~]+$`)

// Admit has Keystone validate a token.
func (g *Gate) Admit(ctx context.Context, token string) (*Caller, error) {
	if !tokenForm.MatchString(token) {
		return nil, ErrUnauthorized
	}
	holder, err := g.validate(ctx, token)
	if errors.Is(err, api.ErrBadToken) || err == nil && !time.Now().Before(holder.Expires) {
		return nil, ErrUnauthorized
	} else if err != nil {
		return nil, err
	}
	c := &Caller{Holder: holder, Scope: g.Scope, token: token}
	c.Scope.Project = holder.Project
	c.Writer = slices.ContainsFunc(holder.Roles, func(role string) bool { return slices.Contains(g.WriterRoles, role) })
	switch {
	case holder.Project == "":
		return nil, fmt.Errorf("%w: the token is not scoped to a project", ErrForbidden)
	case !g.Serves(c.Scope):
		return nil, fmt.Errorf("%w: this server works for one project, and the token is for another", ErrForbidden)
	case !c.Writer && !slices.Contains(holder.Roles, "reader"):
		return nil, fmt.Errorf("%w: the token has neither the role reader nor one of %v", ErrForbidden, g.WriterRoles)
	default:
		return c, nil
	}
}

func (g *Gate) validate(ctx context.Context, token string) (api.Holder, error) {
	key := sha256.Sum256([]byte(token))
	g.mu.Lock()
	holder := g.verdicts[key]
	g.mu.Unlock()
	now := time.Now()
	if now.Before(holder.Expires) {
		return holder, nil
	}
	holder, err := g.Cloud.Validate(ctx, token)
	if err != nil {
		return holder, err
	}
	kept := holder
	if soon := now.Add(verdictLife); soon.Before(kept.Expires) {
		kept.Expires = soon
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.verdicts == nil {
		g.verdicts = map[[sha256.Size]byte]api.Holder{}
	}
	if now.Sub(g.swept) > verdictLife {
		maps.DeleteFunc(g.verdicts, func(_ [sha256.Size]byte, h api.Holder) bool { return now.After(h.Expires) })
		g.swept = now
	}
	g.verdicts[key] = kept
	return holder, nil
}

// Serves reports whether a scope's stacks are this server's to show and to work on.
func (g *Gate) Serves(scope state.Scope) bool {
	return scope == g.Scope || g.Trusts && scope.Provider == g.Scope.Provider && scope.Region == g.Scope.Region
}

// EngineFor returns an engine that may read the cloud while the caller waits.
func (g *Gate) EngineFor(ctx context.Context, c *Caller) (*engine.Engine, error) {
	if !g.Trusts {
		return g.NewEngine(c.Scope, g.Cloud.Fresh()), nil
	}
	cloud, err := g.Cloud.WithToken(ctx, c.token)
	return g.NewEngine(c.Scope, cloud), err
}

// Delegate returns the trust by which to go on once the caller has left, or "" if none is needed.
func (g *Gate) Delegate(ctx context.Context, c *Caller) (string, error) {
	if !g.Trusts {
		return "", nil
	}
	trust, err := g.Cloud.Entrust(ctx, c.token, c.Holder)
	if api.Is(err, api.Refused) {
		return "", fmt.Errorf("%w: Keystone makes no trust with this token, as with one from a trust or an application credential (%w)", ErrForbidden, err)
	}
	return trust, err
}

// Hindrance says why the server has no credentials for a stack, or gives "".
func (g *Gate) Hindrance(stack *state.Stack) string {
	switch {
	case !g.Serves(stack.Scope):
		return "this server does not work for the stack's project and region"
	case stack.Scope != g.Scope && stack.Settings.Trust == "":
		return "the server has no trust for this stack; update it once through the API"
	default:
		return ""
	}
}

// CloudOf returns the login with which to work on a stack unattended.
func (g *Gate) CloudOf(ctx context.Context, stack *state.Stack) (*openstack.Cloud, error) {
	trust := stack.Settings.Trust
	if why := g.Hindrance(stack); why != "" {
		return nil, errors.New(why)
	} else if !g.Trusts || trust == "" {
		return g.Cloud.Fresh(), nil
	}
	if cloud, known := g.trusted.Load(trust); known {
		return cloud.(*openstack.Cloud).Fresh(), nil
	}
	cloud, err := g.Cloud.WithTrust(ctx, trust)
	if err != nil {
		return nil, fmt.Errorf("cannot use the stack's trust; if its user is gone, have another update or delete the stack: %w", err)
	}
	g.trusted.Store(trust, cloud)
	return cloud.Fresh(), nil
}
