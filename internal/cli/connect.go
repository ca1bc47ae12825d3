package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/adrg/xdg"

	"anneal/internal/cli/view"
	"anneal/internal/engine"
	"anneal/internal/provider/aws"
	"anneal/internal/provider/aws/api"
	"anneal/internal/provider/builtin"
	"anneal/internal/provider/openstack"
	"anneal/internal/provider/own"
	"anneal/internal/resource"
	"anneal/internal/source"
	"anneal/internal/state"
	"anneal/internal/template"
	"anneal/internal/template/cfn"
	"anneal/internal/template/cluster"
	"anneal/internal/template/hot"
)

// The providers that scopes name.
const (
	openstackProvider = "openstack"
	sandboxProvider   = "sandbox"
	awsProvider       = "aws"
	noProvider        = "none" // of a cluster whose hosts all exist already
)

func defaultState() string { return filepath.Join(xdg.StateHome, "anneal", "state.db") }

// stateLocation is a path or a URL, which may hold a password.
func (a *app) stateLocation() string {
	return cmp.Or(a.statePath, os.Getenv("ANNEAL_STATE"), defaultState())
}

// openState leaves a file that does not exist unmade, until something is to be stored.
func (a *app) openState(ctx context.Context) (*state.Store, error) { return a.open(ctx, true) }

// openSharedState is for a command that serves requests. It must come before any openState.
func (a *app) openSharedState(ctx context.Context) (*state.Store, error) {
	store, err := a.open(ctx, false)
	if err != nil {
		return nil, err
	}
	return store, store.RequireKey()
}

func (a *app) open(ctx context.Context, lazy bool) (_ *state.Store, err error) {
	if a.store != nil {
		return a.store, nil
	}
	if a.store, err = state.Open(ctx, state.Config{Path: a.stateLocation(), KeyFile: os.Getenv("ANNEAL_KEY_FILE"), Lazy: lazy}); err == nil {
		a.closers = append(a.closers, a.store.Close)
	}
	return a.store, err
}

// chosenProvider returns the provider that the flags name, or "".
func (a *app) chosenProvider() string {
	switch {
	case a.sandbox:
		return sandboxProvider
	case a.cloudName != "":
		return openstackProvider
	case a.aws.Region != "" || a.aws.Profile != "":
		return awsProvider
	default:
		return ""
	}
}

// ambientProvider returns the one provider that the environment has settings for, or "".
func ambientProvider() string {
	anySet := func(names ...string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return os.Getenv(name) != "" })
	}
	switch onOpenStack, onAWS := anySet("OS_CLOUD", "OS_AUTH_URL"), anySet("AWS_PROFILE", "AWS_ACCESS_KEY_ID", "AWS_REGION", "AWS_DEFAULT_REGION"); {
	case onOpenStack == onAWS:
		return ""
	case onAWS:
		return awsProvider
	default:
		return openstackProvider
	}
}

// providerOf returns where to look for a stored stack, or "" if no real cloud has one of the name.
func (a *app) providerOf(ctx context.Context, name string) (string, error) {
	if chosen := a.chosenProvider(); chosen != "" {
		return chosen, nil
	}
	store, err := a.openState(ctx)
	if err != nil {
		return "", err
	}
	providers, err := store.Providers(ctx, name)
	if providers = slices.DeleteFunc(providers, func(p string) bool { return p == sandboxProvider }); len(providers) < 2 {
		return cmp.Or(providers...), err
	}
	if ambient := ambientProvider(); ambient != "" {
		return ambient, nil
	}
	return "", fmt.Errorf("there is a stack %s on AWS and one on OpenStack; choose with --region or --os-cloud", name)
}

// connection is a login to one cloud. With none, it serves for the provider's schemas alone.
type connection struct {
	scope     state.Scope
	openstack *openstack.Cloud
	aws       *api.Cloud
	store     *state.Store
}

func offline(provider string) *connection { return &connection{scope: state.Scope{Provider: provider}} }

// connect logs in with what the flags and the environment give for a provider.
func (a *app) connect(ctx context.Context, provider string) (*connection, error) {
	if provider == noProvider {
		return offline(provider), nil
	}
	if provider == awsProvider {
		options := a.aws
		options.ResponseBucket = cmp.Or(options.ResponseBucket, os.Getenv("ANNEAL_RESPONSE_BUCKET"))
		cloud, err := api.Connect(ctx, options)
		if err != nil {
			return nil, err
		}
		return &connection{scope: state.Scope{Provider: provider, Project: cloud.Account, Region: cloud.Region}, aws: cloud}, nil
	}
	load := func() (openstack.Credentials, error) { return openstack.LoadCredentials(a.cloudName) }
	if provider == sandboxProvider {
		load = func() (openstack.Credentials, error) { return a.privateSandbox(ctx) }
	}
	credentials, err := load()
	if err != nil {
		return nil, err
	}
	cloud, err := openstack.Connect(ctx, credentials)
	if err != nil {
		return nil, err
	}
	return &connection{scope: state.Scope{Provider: provider, Project: cloud.ProjectID(), Region: cloud.Region()}, openstack: cloud}, nil
}

func (c *connection) catalog() *resource.Catalog {
	catalog := c.templateTypes()
	own.Register(catalog)
	return catalog
}

// templateTypes are the types that users write.
func (c *connection) templateTypes() *resource.Catalog {
	if c.scope.Provider == awsProvider {
		return aws.NewCatalog(c.aws)
	}
	catalog := resource.NewCatalog()
	if c.scope.Provider != noProvider {
		builtin.Register(catalog, c.store, c.scope)
		openstack.Register(catalog, c.openstack)
	}
	return catalog
}

// compile is a template.Compiler for whichever kind of file the provider can run.
func (c *connection) compile(definition *template.Definition) (*template.Template, source.Diagnostics) {
	switch _, isCluster := cluster.Recognize(definition.Files, definition.Root); {
	case isCluster && !definition.Uploaded:
		return cluster.Compile(definition)
	case c.scope.Provider == awsProvider:
		return cfn.Compile(definition)
	default:
		return hot.Compile(definition)
	}
}

func (a *app) newEngine(ctx context.Context, c *connection) (*engine.Engine, error) {
	store, err := a.openState(ctx)
	return c.engine(store), err
}

func (c *connection) engine(store *state.Store) *engine.Engine {
	c.store = store
	return &engine.Engine{Store: store, Scope: c.scope, Catalog: c.catalog(), Compile: c.compile}
}

// connectTo logs in to where a stored stack is.
func (a *app) connectTo(ctx context.Context, stack *state.Stack) (*connection, error) {
	cloud, err := a.connect(ctx, stack.Scope.Provider)
	if err == nil && cloud.scope != stack.Scope {
		return nil, otherCredentials(stack, cloud.scope)
	}
	return cloud, err
}

// otherCredentials is the error for a stack that a login does not reach. With no login, the scope is zero.
func otherCredentials(stack *state.Stack, login state.Scope) error {
	if login.Provider == "" {
		return fmt.Errorf("the only stack named %s is in the sandbox; add --sandbox", stack.Name)
	}
	return fmt.Errorf("%s is in %s, but the credentials are for %s", stack.Name, view.Scope(stack.Scope), view.Scope(login))
}
