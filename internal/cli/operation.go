package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"anneal/internal/check"
	"anneal/internal/cli/view"
	"anneal/internal/engine"
	"anneal/internal/state"
)

// operation is what plan, up, scale and down have in common.
type operation struct {
	*app
	definition  definitionFlags
	timeout     time.Duration
	yes         bool
	ignoreQuota bool
	repair      bool
	rules       check.Options
	listening   listenFlags

	cloud    *connection
	plan     *engine.Plan
	progress view.Progress
	watch    *check.Watch
}

func (a *app) newOperation(cmd *cobra.Command) *operation {
	op := &operation{app: a}
	cmd.Args, cmd.ValidArgsFunction = takes(1, 1), a.completeStack
	registerTimeout(cmd, &op.timeout)
	return op
}

// registerPlanning adds the flags that plan and up share.
func (op *operation) registerPlanning(cmd *cobra.Command) {
	op.definition.register(cmd)
	cmd.Flags().BoolVar(&op.repair, "repair", false, "also put back what was changed outside anneal")
	op.registerLimits(cmd)
}

// registerLimits adds the flags that say what a plan is held against.
func (op *operation) registerLimits(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&op.ignoreQuota, "ignore-quota", false, "only warn if the run would exceed a quota")
	registerRules(cmd, &op.rules)
}

// registerApplying adds the flags that up and scale share.
func (op *operation) registerApplying(cmd *cobra.Command) (rollback *bool) {
	registerYes(cmd, &op.yes)
	op.registerResponseBucket(cmd)
	op.listening.register(cmd, "", "hear guests' signals at this `address` during the run, such as :8004")
	return cmd.Flags().Bool("rollback", false, "if the run fails, return to the last good definition")
}

func (op *operation) registerResponseBucket(cmd *cobra.Command) {
	cmd.Flags().StringVar(&op.aws.ResponseBucket, "response-bucket", "",
		"the S3 `bucket` where custom resources answer (default $ANNEAL_RESPONSE_BUCKET, or one that anneal makes and removes)")
}

// start checks the flags and connects.
func (op *operation) start(ctx context.Context, name string) (*engine.Engine, engine.Request, error) {
	request := engine.Request{
		Stack: name, Define: op.definition.define, Timeout: op.timeout, IgnoreQuota: op.ignoreQuota, Repair: op.repair, Observe: op.observe,
	}
	request.Approve = func(plan *engine.Plan) error { return op.approve(ctx, plan) }
	if err := op.definition.check(); err != nil {
		return nil, request, err
	}
	if op.definition.isInstallers() {
		return nil, request, errInstallerFile
	}
	if empty := op.definition.checkNotEmpty(); empty != nil {
		return nil, request, empty
	}
	provider, err := op.provider(ctx, name)
	if err != nil {
		return nil, request, err
	}
	login, cancel := within(ctx, op.timeout)
	defer cancel()
	if op.cloud, err = op.connect(login, provider); err == nil {
		op.definition.cloud = op.cloud
		e, err := op.newEngine(ctx, op.cloud)
		return e, request, err
	}
	if op.definition.template != "" { // with no cloud there are still mistakes to find
		if diagnostics := validate(ctx, &op.definition, provider); diagnostics.HasErrors() {
			view.Diagnostics(op.stderr, diagnostics)
		}
	}
	return nil, request, err
}

// provider returns where the operation is to run: where its template or its stored stack belongs.
func (op *operation) provider(ctx context.Context, name string) (provider string, err error) {
	chosen := op.chosenProvider()
	switch provider = op.definition.provider(chosen); {
	case provider == "":
		if provider, err = op.providerOf(ctx, name); provider == "" {
			return "", cmp.Or(err, errNoTemplate)
		}
	case op.definition.isCluster:
		return op.clusterProvider(ctx, name, provider)
	case provider == awsProvider && chosen == sandboxProvider:
		return "", errors.New("this is a CloudFormation template, and the sandbox simulates only OpenStack; point AWS_ENDPOINT_URL at a simulator such as moto")
	case provider == awsProvider && chosen == openstackProvider:
		return "", errors.New("this is a CloudFormation template, which runs on AWS; leave out --os-cloud")
	case provider != awsProvider && chosen == awsProvider:
		if diagnostics := validate(ctx, &op.definition, provider); diagnostics.HasErrors() {
			return "", diagnostics // it may be missing, or too broken to recognize
		}
		return "", errors.New("this is a Heat template, and --region and --profile are for AWS; use --os-cloud or OS_REGION_NAME")
	}
	provider = cmp.Or(chosen, provider)
	return provider, op.definition.suits(provider)
}

// scope is where the operation has logged in, or zero.
func (op *operation) scope() state.Scope {
	if op.cloud == nil {
		return state.Scope{}
	}
	return op.cloud.scope
}

func isAbsent(err error) bool {
	return errors.Is(err, engine.ErrNoSuchStack) || errors.Is(err, errNoTemplate)
}

// whyAbsent says why the operation has found no stack: there is none, or it is for other credentials.
func (op *operation) whyAbsent(ctx context.Context, name string) error {
	stacks, err := op.store.Stacks(ctx)
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(stacks, func(s *state.Stack) bool { return s.Name == name }); i >= 0 {
		return otherCredentials(stacks[i], op.scope())
	}
	return noSuchStack(name, stacks)
}

// finish ends the progress view, and says how to go on from a run that did not complete.
func (op *operation) finish(err error, command, name string) error {
	if op.progress != nil {
		op.interrupts.progress.Store(nil)
		op.progress.Close()
	}
	failure, ran := errors.AsType[*engine.RunError](err)
	if !ran {
		return err
	}
	target, again := name+op.sameTarget(), ""
	if op.repair {
		again = " --repair"
	}
	advice := fmt.Sprintf("Run `anneal %s %s%s` to go on.", command, target, again)
	switch {
	case failure.RolledBack:
		advice = "The run was rolled back."
	case command == "up" && !failure.Interrupted:
		advice = fmt.Sprintf("What was built is kept. Fix the cause and run up%s again, or remove it all with `anneal down %s`.", again, target)
	}
	if !failure.Interrupted {
		view.Error(op.stderr, failure)
	}
	view.Note(op.stderr, advice)
	return exitCode(1)
}

// sameTarget returns the flags that a later command needs to reach the same stack.
func (a *app) sameTarget() (flags string) {
	if a.sandbox {
		flags += " --sandbox"
	}
	for _, flag := range [][2]string{
		{"os-cloud", a.cloudName}, {"region", a.aws.Region}, {"profile", a.aws.Profile}, {"response-bucket", a.aws.ResponseBucket}, {"state", a.statePath},
	} {
		if state.IsURL(flag[1]) { // it may hold a password
			flags += " --state URL"
		} else if flag[1] != "" {
			flags += " --" + flag[0] + " " + shellescape.Quote(flag[1])
		}
	}
	return flags
}

// registerPlanningWithoutFiles is registerPlanning less -t and -e.
func (op *operation) registerPlanningWithoutFiles(cmd *cobra.Command) {
	all := &cobra.Command{}
	op.registerPlanning(all)
	op.definition.cmd = cmd
	all.Flags().VisitAll(func(flag *pflag.Flag) {
		if flag.Name != "template" && flag.Name != "environment" {
			cmd.Flags().AddFlag(flag)
		}
	})
}
