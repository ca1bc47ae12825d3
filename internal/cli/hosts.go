package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"anneal/internal/cli/view"
	"anneal/internal/inventory"
	"anneal/internal/inventory/installer"
	"anneal/internal/inventory/servers"
	"anneal/internal/provider/aws/ec2"
	"anneal/internal/resource"
	"anneal/internal/source"
	"anneal/internal/state"
	"anneal/internal/template"
	"anneal/internal/template/cfn"
	"anneal/internal/template/cluster"
	"anneal/internal/value"
)

// hostFlags are the flags by which inventory and play find their hosts.
type hostFlags struct {
	*app
	file                  string
	layout, user, keyFile string
	timeout               time.Duration
}

// hosts is a cluster, with its inventory if that does not follow from it.
type hosts struct {
	cluster   inventory.Cluster
	fixed     *inventory.Inventory
	simulated bool
}

func (a *app) registerHosts(cmd *cobra.Command) *hostFlags {
	f := &hostFlags{app: a}
	flags := cmd.Flags()
	flags.StringVarP(&f.file, "template", "t", "", "in place of a stack: an installer.cfg.yml, or a cluster `file` of existing hosts")
	flags.StringVar(&f.layout, "layout", "", "kubespray, k3s, openshift3 or roles (default the cluster file's, or roles)")
	flags.StringVar(&f.user, "user", "", "the `name` to log in as (default the cluster file's, or Ansible's own)")
	flags.StringVar(&f.keyFile, "private-key", "", "the `file` of your key to log in with")
	registerTimeout(cmd, &f.timeout)
	cobra.CheckErr(cmd.MarkFlagFilename("template", "yaml", "yml", "json"))
	completeFrom(cmd, "layout", inventory.Layouts)
	return f
}

// find returns the hosts of the file or, with none, of the stack.
func (f *hostFlags) find(ctx context.Context, stack string) (found hosts, err error) {
	if err := choice("layout", f.layout, inventory.Layouts); err != nil && f.layout != "" {
		return found, err
	}
	ctx, cancel := within(ctx, f.timeout)
	defer cancel()
	if f.file != "" {
		found, err = f.ofFile(ctx)
	} else {
		found, err = f.ofStack(ctx, stack)
	}
	if err != nil || found.fixed != nil {
		return found, err
	}
	c := &found.cluster
	c.Layout, c.User, c.KeyFile = cmp.Or(inventory.Layout(f.layout), c.Layout), cmp.Or(f.user, c.User), cmp.Or(f.keyFile, c.KeyFile)
	for i, host := range c.Hosts {
		if host.Built && f.user != "" {
			c.Hosts[i].User = "" // a default, which would beat the flag
		}
	}
	return found, nil
}

func (f *hostFlags) ofFile(ctx context.Context) (hosts, error) {
	files := source.FromDisk().Fetching(source.Web(ctx, source.FetchTimeLimit))
	if installer.Recognize(files, f.file) {
		if f.layout != "" || f.user != "" || f.keyFile != "" {
			return hosts{}, errors.New("an installer's file is read as it is; leave out --layout, --user and --private-key")
		}
		fixed, c, diagnostics := installer.Read(files, f.file)
		return hosts{cluster: c, fixed: &fixed}, f.heed(diagnostics)
	}
	if _, isCluster := cluster.Recognize(files, f.file); isCluster {
		c, diagnostics := cluster.Hosts(&template.Definition{Root: f.file, Files: files}, value.Null)
		return hosts{cluster: c}, f.heed(diagnostics)
	}
	path, err := files.Locate("", f.file)
	var data []byte
	if err == nil {
		data, err = files.Read(path)
	}
	if err != nil {
		return hosts{}, fmt.Errorf("cannot read %s: %w", source.Shown(f.file), err)
	}
	switch top, diagnostics := source.Parse(path, data); {
	case top == nil && diagnostics.HasErrors() && !cfn.Recognize(files, f.file):
		return hosts{}, diagnostics
	case !diagnostics.HasErrors() && top.Value().IsNull():
		return hosts{}, fmt.Errorf("%s is empty; a cluster file starts with `anneal_cluster_version: 1`", source.Shown(f.file))
	}
	return hosts{}, fmt.Errorf("%s is neither a cluster file nor an installer.cfg.yml; "+
		"for the servers of a Heat or CloudFormation template, give the name of its stack in place of -t", source.Shown(f.file))
}

// heed shows warnings, and returns errors.
func (f *hostFlags) heed(diagnostics source.Diagnostics) error {
	if diagnostics.HasErrors() {
		return diagnostics
	}
	view.Diagnostics(f.stderr, diagnostics)
	return nil
}

func (f *hostFlags) warn(format string, args ...any) {
	view.Diagnostics(f.stderr, source.Diagnostics{source.Warnf(source.Pos{}, format, args...)})
}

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
