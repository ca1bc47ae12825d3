package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"anneal/internal/cli/view"
	"anneal/internal/inventory"
	"anneal/internal/inventory/installer"
	"anneal/internal/source"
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
