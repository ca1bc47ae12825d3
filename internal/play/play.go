// Package play runs a playbook on a cluster's hosts once SSH answers on them.
//
// A host whose key is known is verified against that key alone, whatever Ansible
// and ssh are set to do. The keys that a run needs are on disk only while it lasts.
package play

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"anneal/internal/inventory"
)

// Request is one run of a playbook.
type Request struct {
	Cluster   inventory.Cluster
	Inventory *inventory.Inventory // in place of the cluster's own, or nil
	Playbook  string
	Flags     []string // for ansible-playbook

	Simulated bool // the hosts' addresses are made up, and may be those of someone's real machines

	Timeout time.Duration // of the wait for SSH
	NoWait  bool
	Note    func(text string) // for progress and warnings
}

// Run returns the exit code of ansible-playbook, which gets the process's standard
// streams, or the error that kept it from starting. Run handles the signals that
// end a process, and the caller must not exit on one: keys would stay on disk.
func Run(ctx context.Context, r Request) (code int, err error) {
	flags := readFlags(r.Flags)
	if r.Simulated && !flags.offline {
		return 0, errors.New("the sandbox's servers are simulated, so there is nothing to log in to; " +
			"build the stack on a cloud, or try the playbook with `-- --list-hosts` or `-- --syntax-check`")
	}
	if err := errors.Join(findPrograms(flags), findPlaybook(r.Playbook)); err != nil {
		return 0, err
	}
	signals := make(chan os.Signal, 4)
	for _, fatal := range []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT} {
		if !signal.Ignored(fatal) { // as under nohup
			signal.Notify(signals, fatal)
		}
	}
	defer signal.Stop(signals)
	brokenPipes := make(chan os.Signal, 1) // signal.Ignore would pass to Ansible
	signal.Notify(brokenPipes, syscall.SIGPIPE)
	defer signal.Stop(brokenPipes)

	space, err := newWorkspace()
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, space.remove(ctx, r.Note)) }()

	var args []string
	err = interruptibly(ctx, signals, func(ctx context.Context) (err error) {
		args, err = r.prepare(ctx, space, flags)
		return err
	})
	if err != nil {
		return 0, err
	}
	return attend(exec.CommandContext(context.WithoutCancel(ctx), "ansible-playbook", args...), signals)
}

func findPrograms(flags ansibleFlags) error {
	if runtime.GOOS == "windows" {
		return errors.New("there is no Ansible for Windows; run anneal's Linux build under WSL")
	}
	for _, program := range []string{"ansible-playbook", "ansible"} {
		if _, err := exec.LookPath(program); err != nil {
			return fmt.Errorf("%s is not on PATH; install Ansible with `pipx install ansible-core`, or as your system's package ansible-core", program)
		}
	}
	if _, err := exec.LookPath("ssh"); err != nil && !flags.offline {
		return errors.New("ssh is not on PATH; install OpenSSH's client, which is the package openssh-client or openssh-clients")
	}
	return nil
}

var inCollection = regexp.MustCompile(`^\w+(\.\w+){2,}$`)

func findPlaybook(name string) error {
	if _, err := os.Stat(name); err != nil && !inCollection.MatchString(name) {
		return fmt.Errorf("cannot read the playbook %s: %w", name, errors.Unwrap(err))
	}
	return nil
}

// prepare writes what Ansible needs, waits for the hosts, and returns Ansible's arguments.
func (r Request) prepare(ctx context.Context, space *workspace, flags ansibleFlags) ([]string, error) {
	hosts, err := r.inventory()
	if err == nil {
		err = space.writeInventory(space.inventory(), hosts)
	}
	if err != nil {
		return nil, err
	}
	args := slices.Concat([]string{"--inventory=" + space.inventory(), r.Playbook}, r.Flags)
	if flags.offline {
		return args, nil
	}

	found, err := r.survey(ctx, space.inventory(), flags)
	if err != nil {
		return nil, err
	}
	routes, err := newRoutes(ctx, r.Cluster, found.logins, space)
	if err != nil {
		return nil, err
	}
	imposed, err := impose(routes, found.logins, space)
	if err == nil && !r.NoWait {
		err = r.wait(ctx, slices.DeleteFunc(routes, func(to *route) bool { return !found.chosen[to.Name] || !to.login.bySSH() }))
	}
	return append(args, imposed...), err
}

// inventory lays the cluster out with no jumps, since the routes make verified ones.
func (r Request) inventory() (inventory.Inventory, error) {
	if r.Inventory != nil {
		return *r.Inventory, nil
	}
	c := r.Cluster
	if _, err := c.Inventory(); err != nil { // the jumps must still make sense
		return inventory.Inventory{}, err
	}
	c.KeyFile = literal(c.KeyFile) // Ansible hands it to ssh as it is
	c.Hosts = slices.Clone(c.Hosts)
	for i := range c.Hosts {
		c.Hosts[i].Via = ""
	}
	return c.Inventory()
}

// interruptibly does work with a context that a signal ends.
func interruptibly(ctx context.Context, signals <-chan os.Signal, work func(context.Context) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	done := make(chan error, 1)
	go func() { done <- work(ctx) }()
	select {
	case err := <-done:
		return err
	case <-signals:
		cancel()
		<-done // it can only say that it was stopped
		return errors.New("interrupted before the playbook started")
	}
}

// attend runs a program in the foreground, and returns its exit code as a shell would.
func attend(cmd *exec.Cmd, signals <-chan os.Signal) (int, error) {
	// A terminal sends Ctrl-C to the program too, and a second one would cut its clean-up short.
	const grace = time.Second

	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	done := make(chan error, 1)
	go func() { done <- cmd.Wait() }()
	for {
		select {
		case received := <-signals:
			pass := func() { _ = cmd.Process.Signal(received) } // it may have ended
			if received == os.Interrupt {
				time.AfterFunc(grace, pass)
			} else {
				pass()
			}
		case err := <-done:
			exit, failed := errors.AsType[*exec.ExitError](err)
			if !failed {
				return 0, err
			}
			if status, ok := exit.Sys().(syscall.WaitStatus); ok && status.Signaled() {
				return 128 + int(status.Signal()), nil
			}
			return exit.ExitCode(), nil
		}
	}
}

// capture runs a program to its end, with no input.
func capture(ctx context.Context, env []string, command ...string) (stdout, stderr string, err error) {
	var out, errs strings.Builder
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), env...), &out, &errs
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) } // so that it ends its own children
	cmd.WaitDelay = time.Second
	if err = cmd.Run(); errors.Is(err, exec.ErrWaitDelay) {
		err = nil // it succeeded, and left a child that holds the pipes
	}
	return out.String(), strings.TrimSpace(errs.String()), err
}
