package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"time"

	"github.com/spf13/cobra"

	"anneal/internal/engine"
	"anneal/internal/provider/openstack"
	"anneal/internal/server"
	"anneal/internal/server/access"
	"anneal/internal/state"
)

type serveFlags struct {
	listenFlags
	publicURL, prometheus, logLevel string

	trusts      bool
	writerRoles []string
	alarmEvery  time.Duration
	requestMiB  int64
}

func (a *app) serveCommand() *cobra.Command {
	var f serveFlags
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve Heat's API, signals, alarms and a web page",
		Long: `Serve Heat's API for the stacks in the state, until SIGTERM or Ctrl-C. Keystone
validates every token. The server works for the project of its own credentials,
or with --trusts for every project, as the users who ask.

It also hears signals, scales groups, evaluates alarms, and shows stacks at /ui/.
With a state in PostgreSQL, any number of replicas share the work.`,
		Example: `  anneal serve --os-cloud mycloud
  anneal serve --listen :8004 --public-url https://heat.example:8004 \
    --tls-cert cert.pem --tls-key key.pem --prometheus http://127.0.0.1:9090`,
		Args: takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error { return a.serve(cmd.Context(), f) },
	}
	f.register(cmd, "127.0.0.1:8004", "the `address` to listen on")
	flags := cmd.Flags()
	flags.StringVar(&f.publicURL, "public-url", "", "the `URL` at which guests and alarms reach the server (default the address that it listens on)")
	flags.BoolVar(&f.trusts, "trusts", false, "serve every project, by trusts that its users give to the server's own user")
	flags.StringSliceVar(&f.writerRoles, "writer-role", []string{"member", "_member_", "admin", "heat_stack_owner"}, "the `roles` that may change stacks")
	flags.StringVar(&f.prometheus, "prometheus", "", "the `URL` of the Prometheus to evaluate alarms from (default $ANNEAL_PROMETHEUS)")
	flags.DurationVar(&f.alarmEvery, "alarm-interval", 30*time.Second, "how often to evaluate each alarm")
	flags.IntVar(&f.limits.PerSecond, "rate-limit", f.limits.PerSecond, "`requests` a second from one address; 0 is any number")
	flags.Int64Var(&f.requestMiB, "max-request", f.limits.RequestBytes>>20, "the size of the largest request, in `MiB`")
	flags.StringVar(&f.logLevel, "log-level", "info", "debug, info, warn or error")
	return cmd
}

// config checks the flags, before anything is opened.
func (f serveFlags) config(json bool) (c server.Config, err error) {
	var level slog.Level
	switch {
	case level.UnmarshalText([]byte(f.logLevel)) != nil:
		return c, fmt.Errorf("--log-level must be debug, info, warn or error, not %q", f.logLevel)
	case f.alarmEvery < time.Second:
		return c, errors.New("--alarm-interval must be a second or more")
	case f.limits.PerSecond < 0 || f.requestMiB < 1 || f.requestMiB > 1024:
		return c, errors.New("--rate-limit cannot be below 0, and --max-request must be from 1 to 1024")
	}
	if text := cmp.Or(f.prometheus, os.Getenv("ANNEAL_PROMETHEUS")); text != "" {
		if c.Prometheus, err = url.Parse(text); err != nil || c.Prometheus.Scheme != "http" && c.Prometheus.Scheme != "https" || c.Prometheus.Host == "" {
			return c, errors.New("--prometheus must be like http://HOST:9090")
		}
	}
	options := &slog.HandlerOptions{Level: level}
	c.Log = slog.New(slog.NewJSONHandler(os.Stderr, options))
	if isTerminal(os.Stderr) && !json {
		c.Log = slog.New(slog.NewTextHandler(os.Stderr, options))
	}
	c.Limits, c.AlarmEvery = server.Limits{RequestBytes: f.requestMiB << 20, PerSecond: f.limits.PerSecond}, f.alarmEvery
	return c, checkPublicURL(f.publicURL)
}

func (a *app) serve(ctx context.Context, f serveFlags) error {
	outliveReaders()
	c, err := f.config(a.json)
	if err != nil {
		return err
	}
	if c.Listener, c.TLS, err = f.open(ctx); err != nil {
		return err
	}
	defer c.Listener.Close()
	if c.PublicURL, err = f.reachedAt(f.publicURL, c.Listener); err != nil {
		return err
	}
	if c.Gate, err = a.openGate(ctx, f); err != nil {
		return err
	}
	c.Store = a.store

	c.Log.Info("serving", "listen", c.Listener.Addr().String(), "public_url", c.PublicURL, "page", c.PublicURL+"/ui/",
		"keystone", c.Gate.Cloud.AuthURL(), "project", c.Gate.Scope.Project, "region", c.Gate.Scope.Region, "trusts", f.trusts)
	if c.TLS == nil && !onLoopback(c.Listener) {
		c.Log.Warn("tokens and secrets cross the network in the clear; give --tls-cert and --tls-key, or put a TLS proxy in front")
	}
	if !f.trusts && c.Gate.Cloud.HasRole("admin") {
		c.Log.Warn("the server's own credentials are an administrator's, and every member of the project can now act with them; use a member's, or --trusts")
	}
	if err := server.Run(ctx, c); err != nil && ctx.Err() == nil {
		return err
	}
	c.Log.Info("stopped")
	return nil
}

func (a *app) openGate(ctx context.Context, f serveFlags) (*access.Gate, error) {
	provider := cmp.Or(a.chosenProvider(), openstackProvider)
	if provider == awsProvider {
		return nil, errors.New("the server works on OpenStack; leave out --region and --profile, and use --os-cloud or OS_REGION_NAME")
	}
	own, err := a.connect(ctx, provider)
	if err != nil {
		return nil, err
	}
	if f.trusts && (a.sandbox || !own.openstack.CanUseTrusts()) {
		return nil, errors.New("--trusts needs a user with a password, on a real cloud; Keystone gives no trust to an application credential or a token")
	}
	store, err := a.openSharedState(ctx)
	if err != nil {
		return nil, err
	}
	return &access.Gate{
		Cloud: own.openstack, Scope: own.scope, Trusts: f.trusts, WriterRoles: f.writerRoles,
		NewEngine: func(scope state.Scope, cloud *openstack.Cloud) *engine.Engine {
			return (&connection{scope: scope, openstack: cloud}).engine(store)
		},
	}, nil
}
