package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"time"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/cobra"

	"anneal/internal/cli/view"
	"anneal/internal/provider/openstack"
	"anneal/internal/sandbox"
	"anneal/internal/state"
)

// sandboxDelay is long enough to see a server build, and no longer.
const sandboxDelay = 100 * time.Millisecond

func (a *app) sandboxFile() string {
	if state.IsURL(a.stateLocation()) {
		return defaultState() + ".sandbox"
	}
	return a.stateLocation() + ".sandbox"
}

// serveSandbox serves the sandbox that is kept beside the state until the
// program ends, and returns the URL to log in at.
func (a *app) serveSandbox(ctx context.Context, address string, delay time.Duration) (string, error) {
	if err := os.MkdirAll(filepath.Dir(a.sandboxFile()), 0o700); err != nil {
		return "", err
	}
	cloud, err := sandbox.New(sandbox.Options{Path: a.sandboxFile(), Delay: delay})
	if err != nil {
		return "", err
	}
	a.closers = append(a.closers, cloud.Close)

	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return "", err
	}
	server := &http.Server{Handler: cloud, ReadHeaderTimeout: time.Minute}
	served := make(chan error, 1)
	go func() { served <- server.Serve(listener) }()
	a.closers = append(a.closers, func() error {
		closed := server.Close()
		if err := <-served; !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return closed
	})
	return "http://" + listener.Addr().String() + sandbox.IdentityPath, nil
}

// privateSandbox serves the sandbox for this run, which reaches it with the same client as a real cloud.
func (a *app) privateSandbox(ctx context.Context) (openstack.Credentials, error) {
	authURL, err := a.serveSandbox(ctx, "127.0.0.1:0", sandboxDelay)
	return openstack.PasswordCredentials(authURL, sandbox.Username, sandbox.Password, sandbox.Project, sandbox.Domain, sandbox.Region), err
}

func (a *app) sandboxCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "sandbox",
		Short: "Serve the simulated OpenStack to other clients",
		Long: `Serve the cloud that --sandbox uses, until Ctrl-C, and print the variables that
point an OpenStack client at it. Its password is public: keep it on loopback.`,
		Example: `  anneal sandbox > sandbox.rc
  . ./sandbox.rc && openstack server list  # in another shell`,
		Args: takes(0, 0),
	}
	address := cmd.Flags().String("listen", "127.0.0.1:5000", "the `address` to listen on")
	delay := cmd.Flags().Duration("delay", sandboxDelay, "how long servers and load balancers take to change")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		authURL, err := a.serveSandbox(cmd.Context(), *address, *delay)
		if err != nil {
			return err
		}
		variables := map[string]string{
			"OS_AUTH_URL": authURL, "OS_USERNAME": sandbox.Username, "OS_PASSWORD": sandbox.Password,
			"OS_PROJECT_NAME": sandbox.Project, "OS_REGION_NAME": sandbox.Region, "OS_IDENTITY_API_VERSION": "3",
			"OS_USER_DOMAIN_NAME": sandbox.Domain, "OS_PROJECT_DOMAIN_NAME": sandbox.Domain,
		}
		err = a.report(variables, func(w io.Writer) {
			fmt.Fprintln(w, "unset OS_CLOUD")
			for _, name := range slices.Sorted(maps.Keys(variables)) {
				fmt.Fprintf(w, "export %s=%s\n", name, shellescape.Quote(variables[name]))
			}
		})
		if err != nil {
			return err
		}
		view.Note(a.stderr, "Serving the sandbox at "+authURL+". Ctrl-C stops it.")
		<-cmd.Context().Done()
		return nil
	}
	return cmd
}
