package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"anneal/internal/check"
	"anneal/internal/cli/view"
	"anneal/internal/engine"
	"anneal/internal/provider/aws/ec2"
	"anneal/internal/source"
	"anneal/internal/state"
)

// registerRules adds the flags that choose Kubernetes' rules.
func registerRules(cmd *cobra.Command, options *check.Options) {
	flags := cmd.Flags()
	flags.Var(&options.Controller, "controller",
		fmt.Sprintf("what makes Kubernetes' load balancers: %s (the default on AWS) or %s", check.CloudProviderAWS, check.LoadBalancerController))
	flags.Var(&options.Version, "kubernetes-version", "the version whose rules apply, such as 1.20 (default today's)")
	flags.Var(&options.ClusterName, "cluster-name", "the cluster's id, if the controller is given it (default from the instances' tags)")
	flags.BoolVar(&options.InternalOnly, "internal-only", false, "the cluster needs no internet-facing load balancer")
	completeFrom(cmd, "controller", check.Controllers)
}

func (c *connection) checker(options check.Options) (*check.Checker, error) {
	if c.scope.Provider == awsProvider {
		return check.OnAWS(ec2.Reader(c.aws), options)
	}
	return check.OnOpenStack(c.openstack.ReadNetworks, options)
}

func (a *app) checkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check NAME... | --vpc ID",
		Short: "Tell whether Kubernetes will get its load balancer",
		Long: `Apply the rules by which Kubernetes places a load balancer to what the cloud holds
now, in the VPCs or networks that the stacks are in, whoever made it. Nothing is
written. It exits with 2 if something will fail, and says how to fix that.`,
		Example: `  anneal check network masters workers
  anneal check --vpc vpc-0123456789abcdef0   # needs no state
  anneal check masters --controller aws-load-balancer-controller --cluster-name prod`,
		ValidArgsFunction: a.completeStacks,
	}
	var options check.Options
	vpc := cmd.Flags().String("vpc", "", "check the VPC with this `id`, in place of stacks")
	var timeout time.Duration
	registerTimeout(cmd, &timeout)
	registerRules(cmd, &options)
	cmd.Args = func(cmd *cobra.Command, names []string) error {
		switch byID := cmd.Flags().Changed("vpc"); {
		case byID == (len(names) > 0):
			return fmt.Errorf("give either the names of stacks or a VPC: anneal %s", cmd.Use)
		case byID && check.KindOf(*vpc) != "vpc":
			return fmt.Errorf("--vpc takes an id such as vpc-0123456789abcdef0, not %q", *vpc)
		case byID && (a.sandbox || a.cloudName != ""):
			return errors.New("--vpc is for AWS; on OpenStack, give the names of stacks")
		case !byID && check.KindOf(names[0]) == "vpc":
			view.Note(a.stderr, "Taking "+names[0]+" for a stack's name. A VPC's id goes after --vpc.")
		}
		return nil
	}
	cmd.RunE = func(cmd *cobra.Command, names []string) (err error) {
		ctx, cancel := within(cmd.Context(), timeout)
		defer cancel()
		var report check.Report
		if len(names) > 0 {
			report, err = a.checkStacks(ctx, names, options)
		} else {
			report, err = a.checkVPC(ctx, *vpc, options)
		}
		if err != nil {
			return err
		}
		if err := a.report(report, func(w io.Writer) { view.Check(w, report) }); err != nil || len(report.Findings) == 0 {
			return err
		}
		return exitCode(2)
	}
	return cmd
}

func (a *app) checkStacks(ctx context.Context, names []string, options check.Options) (report check.Report, err error) {
	var first *state.Stack
	for _, name := range names {
		store, stack, err := a.findStack(ctx, name)
		if err == nil {
			err = store.RequireKey() // it tells what to mask
		}
		if err != nil {
			return report, err
		}
		if first = cmp.Or(first, stack); stack.Scope != first.Scope {
			return report, fmt.Errorf("%s is in %s, but %s is in %s; check them apart", first.Name, view.Scope(first.Scope), name, view.Scope(stack.Scope))
		}
	}
	cloud, err := a.connectTo(ctx, first)
	if err != nil {
		return report, err
	}
	checker, err := cloud.checker(options)
	if err != nil {
		return report, err
	}
	stacks, err := a.storedFor(ctx, cloud)
	if err != nil {
		return report, err
	}
	if report, err = checker.Stacks(ctx, names, stacks); err == nil && len(report.Checked) == 0 {
		report.Checked = []string{"There is no cluster to judge, since nothing in " + strings.Join(names, ", ") + " is in a network or refers to one."}
	}
	return report, err
}

func (a *app) checkVPC(ctx context.Context, id string, options check.Options) (report check.Report, err error) {
	cloud, err := a.connect(ctx, awsProvider)
	if err != nil {
		return report, err
	}
	checker, err := cloud.checker(options)
	if err != nil {
		return report, err
	}
	stacks, _ := a.storedFor(ctx, cloud) // a state is not needed, but one that is at hand names objects and secrets
	if report, err = checker.Networks(ctx, []string{id}, stacks); err == nil && len(report.Checked) == 0 {
		err = fmt.Errorf("there is no VPC %s in %s", id, view.Scope(cloud.scope))
	}
	return report, err
}

// storedFor returns the stacks of a login's scope, with their objects.
func (a *app) storedFor(ctx context.Context, cloud *connection) (found []check.Stack, err error) {
	store, stacks, err := a.stacks(ctx)
	if err != nil {
		return nil, err
	}
	catalog := offline(cloud.scope.Provider).catalog()
	for _, stack := range stacks {
		if stack.Scope != cloud.scope {
			continue
		}
		objects, err := store.Objects(ctx, stack)
		if err != nil {
			return nil, err
		}
		stored := check.Stack{Name: stack.Name, Parameters: stack.Parameters}
		for _, o := range objects {
			if typ := catalog.Type(o.Type); typ != nil && o.Form == state.Plain {
				stored.Objects = append(stored.Objects, check.Object{Address: o.Address, Type: typ.Schema().Name, ID: o.ID, Inputs: o.Inputs})
			}
		}
		found = append(found, stored)
	}
	return found, nil
}

// foresee adds to a plan's warnings what a check would find once it is carried out.
func (op *operation) foresee(ctx context.Context, plan *engine.Plan) error {
	if plan.Action == state.Delete {
		return nil
	}
	checker, err := op.cloud.checker(op.rules)
	if err != nil {
		return err
	}
	op.watch = checker.Watch(func(ctx context.Context) ([]check.Stack, error) { return op.storedFor(ctx, op.cloud) })
	plan.Warnings = append(plan.Warnings, op.watch.Foresee(ctx, plan)...)
	return context.Cause(ctx)
}

// review warns of what could be known only after the run, and returns all of the run's warnings.
func (op *operation) review(ctx context.Context) source.Diagnostics {
	warnings := op.watch.Review(ctx)
	view.Diagnostics(op.stderr, warnings)
	return append(op.plan.Warnings, warnings...)
}
