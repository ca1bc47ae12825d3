package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/adrg/xdg"

	"anneal/internal/engine"
	"anneal/internal/provider/builtin"
	"anneal/internal/provider/openstack"
	"anneal/internal/resource"
	"anneal/internal/state"
	"anneal/internal/template/hot"
)

// The providers that scopes name.
const (
	openstackProvider = "openstack"
	sandboxProvider   = "sandbox"
)

func (a *app) stateFile() (string, error) {
	path := cmp.Or(a.statePath, os.Getenv("ANNEAL_STATE"), filepath.Join(xdg.StateHome, "anneal", "state.db"))
	if strings.Contains(path, "://") {
		return "", errors.New("the state must be the path of a SQLite file; database URLs are not supported")
	}
	return path, nil
}

func (a *app) openState(ctx context.Context) (*state.Store, error) {
	path, err := a.stateFile()
	if err != nil {
		return nil, err
	}
	store, err := state.Open(ctx, state.Config{Path: path, KeyFile: os.Getenv("ANNEAL_KEY_FILE"), Lazy: true})
	if err == nil {
		a.closers = append(a.closers, store.Close)
	}
	return store, err
}

// connect logs in to the cloud that the flags and the environment choose.
func (a *app) connect(ctx context.Context) (*openstack.Cloud, state.Scope, error) {
	provider, load := openstackProvider, func() (openstack.Credentials, error) { return openstack.LoadCredentials(a.cloudName) }
	if a.sandbox {
		provider, load = sandboxProvider, func() (openstack.Credentials, error) { return a.privateSandbox(ctx) }
	}
	credentials, err := load()
	if err != nil {
		return nil, state.Scope{}, err
	}
	cloud, err := openstack.Connect(ctx, credentials)
	if err != nil {
		return nil, state.Scope{}, err
	}
	return cloud, state.Scope{Provider: provider, Project: cloud.ProjectID(), Region: cloud.Region()}, nil
}

// newCatalog returns every type. With no cloud they serve for their schemas alone.
func newCatalog(cloud *openstack.Cloud) *resource.Catalog {
	catalog := resource.NewCatalog()
	builtin.Register(catalog)
	openstack.Register(catalog, cloud)
	return catalog
}

func (a *app) newEngine(ctx context.Context) (*engine.Engine, error) {
	cloud, scope, err := a.connect(ctx)
	if err != nil {
		return nil, err
	}
	store, err := a.openState(ctx)
	if err != nil {
		return nil, err
	}
	return &engine.Engine{Store: store, Scope: scope, Catalog: newCatalog(cloud), Compile: hot.Compile}, nil
}
