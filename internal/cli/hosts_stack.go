package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"anneal/internal/inventory"
	"anneal/internal/inventory/servers"
	"anneal/internal/provider/aws/ec2"
	"anneal/internal/resource"
	"anneal/internal/state"
	"anneal/internal/template"
	"anneal/internal/template/cluster"
)

func (f *hostFlags) ofStack(ctx context.Context, name string) (hosts, error) {
	store, stack, err := f.findStack(ctx, name)
	if err != nil {
		return hosts{}, err
	}
	c, err := f.clusterOf(ctx, store, stack)
	return hosts{cluster: c, simulated: inSandbox(stack)}, err
}

func (f *hostFlags) clusterOf(ctx context.Context, store *state.Store, stack *state.Stack) (inventory.Cluster, error) {
	definition, err := lastDefinition(ctx, store, stack)
	if err != nil {
		return inventory.Cluster{}, err
	}
	if _, isCluster := cluster.Recognize(definition.Files, definition.Root); !isCluster {
		return f.ofServers(ctx, store, stack)
	}
	switch status := state.Status(stack.Action, stack.Outcome); {
	case stack.GoodRevision == 0:
		return inventory.Cluster{}, fmt.Errorf("cluster %s has no inventory until a run completes; it is %s", stack.Name, status)
	case stack.Outcome != state.Complete:
		f.warn("cluster %s is %s; this is the inventory of its last run that completed", stack.Name, status)
	}
	c, diagnostics := cluster.Hosts(definition, stack.Outputs)
	return c, f.heed(diagnostics)
}

// lastDefinition returns the last one that was applied in full or, with none, the last one tried.
func lastDefinition(ctx context.Context, store *state.Store, stack *state.Stack) (definition *template.Definition, err error) {
	if err := store.RequireKey(); err != nil {
		return nil, err
	}
	text, err := store.Definition(ctx, stack, cmp.Or(stack.GoodRevision, stack.Revision))
	if err == nil {
		err = json.Unmarshal(text, &definition)
	}
	if err != nil {
		return nil, fmt.Errorf("read the stored definition of %s: %w", stack.Name, err)
	}
	return definition, nil
}

// ofServers reads the servers of a Heat or CloudFormation stack from its cloud.
func (f *hostFlags) ofServers(ctx context.Context, store *state.Store, stack *state.Stack) (c inventory.Cluster, err error) {
	objects, err := store.Objects(ctx, stack)
	if err != nil {
		return c, err
	}
	resources := serverResources(objects, offline(stack.Scope.Provider).catalog())
	if len(resources) == 0 {
		return c, fmt.Errorf("stack %s has no servers", stack.Name)
	}
	cloud, err := f.connectTo(ctx, stack)
	if err != nil {
		return c, err
	}
	var ids []string
	for _, r := range resources {
		ids = append(ids, r.ID)
	}
	found, err := cloud.serverReader()(ctx, ids)
	if err != nil {
		return c, err
	}
	if stack.Outcome != state.Complete {
		f.warn("stack %s is %s; these are the servers that it has now", stack.Name, state.Status(stack.Action, stack.Outcome))
	}
	c, warnings := servers.Cluster(stack.Name, inventory.Layout(cmp.Or(f.layout, string(inventory.Roles))), resources, found)
	for _, warning := range warnings {
		f.warn("%s", warning)
	}
	if len(c.Hosts) == 0 {
		return c, fmt.Errorf("stack %s has no server to list", stack.Name)
	}
	return c, nil
}

func (c *connection) serverReader() servers.Read {
	if c.scope.Provider == awsProvider {
		return ec2.ServerReader(c.aws)
	}
	return c.openstack.ReadServers
}

// serverResources picks out the servers and scaling groups. Where one is replacing another, the newer counts.
func serverResources(objects []state.Object, catalog *resource.Catalog) []servers.Resource {
	scales := map[string]bool{"OS::Nova::Server": false, "AWS::EC2::Instance": false, "AWS::AutoScaling::AutoScalingGroup": true}
	groups := map[resource.Address]bool{}
	for _, o := range objects {
		groups[o.Address] = o.Form == state.Group
	}
	newest := map[resource.Address]servers.Resource{}
	for _, o := range objects {
		typ := catalog.Type(o.Type)
		if typ == nil || o.Form != state.Plain || o.Phase != state.Ready {
			continue
		}
		if scales, isServer := scales[typ.Schema().Name]; isServer {
			r := servers.Resource{Address: o.Address, ID: o.ID, Scales: scales}
			for at := o.Address; at != ""; at = at.Parent() {
				if !groups[at.Parent()] {
					r.Names = append(r.Names, at.Name())
				}
			}
			newest[o.Address] = r
		}
	}
	return slices.Collect(maps.Values(newest))
}
