package nova

import (
	"context"
	"fmt"

	"anneal/internal/provider/openstack/api"
	"anneal/internal/resource"
)

// lookUpHost takes part of a hypervisor's name, as Nova's search does. Only administrators may ask.
func lookUpHost(session *api.Session) resource.Lookup {
	return func(ctx context.Context, name string) (string, error) {
		_, err := session.Fetch(ctx, api.Nova, "hypervisors", "os-hypervisors", name, "search")
		if api.Is(err, api.Gone) {
			err = fmt.Errorf("host %q %w", name, resource.ErrNoSuchName)
		}
		return name, err
	}
}

var keystone = &api.Service{Name: "Keystone", Type: "identity", Version: "v3", FiltersByName: true, Probe: "projects"}

// lookUpProject knows the session's own project without asking, which a member may not do by name.
func lookUpProject(session *api.Session) resource.Lookup {
	projects := api.Collection{Session: session, Service: keystone, Noun: "project", Path: "projects", One: "project", Many: "projects"}
	return func(ctx context.Context, nameOrID string) (string, error) {
		if nameOrID == session.ProjectID || nameOrID == session.ProjectName {
			return session.ProjectID, nil
		}
		return projects.Lookup(ctx, nameOrID)
	}
}
