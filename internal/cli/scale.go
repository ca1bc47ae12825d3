package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"anneal/internal/cli/view"
	"anneal/internal/engine"
	"anneal/internal/resource"
	"anneal/internal/template/cluster"
)

func (a *app) scaleCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "scale NAME GROUP [SIZE] [--remove MEMBER]...",
		Short: "Resize a pool or a group, or remove some of its members",
		Long: `Show the plan, ask, and give a cluster's pool or a template's group a new size.
That size stands until the one in the file changes. Other members are not touched.

With --remove, the size falls by the number removed; with SIZE as well, new members
make up the count. With neither, the members are listed, which needs no cloud.

After a stop, a failure or a crash, run the same command again, or up.`,
		Example: `  anneal scale demo workers               # list the members
  anneal scale demo workers 5
  anneal scale demo workers --remove 1    # 4 are left
  anneal scale demo workers 4 --remove 2  # a new one takes its place`,
	}
	op := a.newOperation(cmd)
	cmd.Args, op.definition.cmd = takes(1, 3), cmd
	cmd.ValidArgsFunction = a.completeGroup
	remove := cmd.Flags().StringArray("remove", nil, "a `member` to remove: 1, GROUP-1, GROUP/1, a machine's name, or its or its server's id; repeat it")
	op.registerLimits(cmd)
	rollback := op.registerApplying(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		scaling, err := parseScaling(args[0], args[1:], *remove)
		if err != nil {
			return err
		}
		if scaling.Size == nil && scaling.Remove == nil {
			return adviseOnScaling(a.listMembers(cmd.Context(), args[0], scaling.Group))
		}
		err = op.up(cmd.Context(), args[0], *rollback, scaling)
		if isAbsent(err) {
			err = op.whyAbsent(cmd.Context(), args[0])
		}
		return adviseOnScaling(err)
	}
	return cmd
}

func parseScaling(stack string, args, remove []string) (*engine.Scaling, error) {
	scaling := &engine.Scaling{}
	if len(args) > 0 {
		scaling.Group = strings.Trim(strings.TrimSpace(args[0]), resource.Separator)
	}
	if len(args) > 1 {
		size, err := strconv.ParseUint(strings.TrimSpace(args[1]), 10, 31) // unlike Atoi, it refuses +2
		if err != nil {
			return nil, fmt.Errorf("%q is not a size: give how many members there should be in all, such as 3", args[1])
		}
		scaling.Size = new(int(size))
	}
	for _, members := range remove {
		for member := range strings.SplitSeq(members, ",") {
			member = strings.TrimSpace(member)
			if number, isMachine := strings.CutPrefix(member, cluster.Name(stack)+"-"+scaling.Group+"-"); isMachine {
				member = scaling.Group + "-" + number
			}
			scaling.Remove = append(scaling.Remove, member)
		}
	}
	return scaling, nil
}

func adviseOnScaling(err error) error {
	if refusal, ok := errors.AsType[*engine.NotScalableError](err); ok && refusal.Type == "AWS::AutoScaling::AutoScalingGroup" {
		refusal.Advice = "AWS chooses its members, so change its DesiredCapacity in the template or with -p, and run up"
	}
	return err
}

func (a *app) listMembers(ctx context.Context, name, groupName string) error {
	store, stack, err := a.findStack(ctx, name)
	if err != nil {
		return err
	}
	objects, err := store.Objects(ctx, stack)
	if err != nil {
		return err
	}
	group, err := engine.FindGroup(offline(stack.Scope.Provider).catalog(), objects, groupName)
	if err != nil {
		return err
	}
	report := view.NewGroupReport(stack, objects, group)
	return a.report(report, func(w io.Writer) { view.Group(w, report) })
}
