//go:build lab

package play

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"al.essio.dev/pkg/shellescape"

	"anneal/internal/cli"
)

// patience ends a wait that a broken program would make endless.
const patience = 90 * time.Second

// TestMain makes the test's binary serve as anneal's, which spares a second link.
func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == "anneal" {
		os.Exit(cli.Main(os.Args[1:]))
	}
	m.Run()
}

// world is one user's machine, with an ssh configuration and keys of its own.
type world struct {
	*testing.T
	dir, temp string
	user      string
	identity  keyPair // the user's own, named in the ssh configuration
	env       []string
}

func newWorld(t *testing.T) *world {
	t.Parallel()
	w := &world{T: t}
	var err error
	w.dir, err = os.MkdirTemp("", "play") //nolint:usetesting // t.TempDir is too long for a socket
	w.must(err)
	t.Cleanup(func() { w.must(os.RemoveAll(w.dir)) })
	me, err := user.Current()
	w.must(err)
	w.user, w.temp, w.identity = me.Username, w.path("t %d'"), w.newKey()
	w.must(os.Mkdir(w.temp, 0o700))
	w.file("id", w.identity.private)
	w.configureSSH("")

	// These find the configuration by the account, and not by HOME.
	for _, name := range []string{"ssh", "sftp", "scp"} {
		program, err := exec.LookPath(name)
		w.must(err)
		w.file("bin/"+name, fmt.Sprintf("#!/bin/sh\nexec %s \"$@\"\n", shellescape.QuoteCommand([]string{program, "-F", w.path("ssh_config")})))
	}
	self, err := os.Executable()
	w.must(err)
	w.must(os.Symlink(self, w.path("bin/anneal")))
	w.env = []string{
		"PATH=" + w.path("bin") + ":" + os.Getenv("PATH"), "HOME=" + w.dir, "TMPDIR=" + w.temp, "LC_ALL=C.UTF-8",
		"ANNEAL_STATE=" + w.path("state.db"), "ANSIBLE_REMOTE_TMP=" + w.path("remote"), "ANSIBLE_PYTHON_INTERPRETER=auto_silent",
	}
	w.file("site.yml", `
- hosts: all
  gather_facts: false
  tasks:
  - raw: echo $SSH_CONNECTION > `+w.path("ran-{{ inventory_hostname }}"))
	return w
}

// configureSSH also keeps ssh on loopback, whatever anneal asks of it.
func (w *world) configureSSH(settings string) {
	w.file("ssh_config", fmt.Sprintf("Host * !127.0.0.1\nProxyCommand false\nHost *\n%s\nUserKnownHostsFile %s\nIdentityFile %s\n",
		settings, w.path("known_hosts"), w.path("id")))
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) path(name string) string { return filepath.Join(w.dir, name) }

// file writes a private file, which may be run.
func (w *world) file(name, text string) string {
	w.Helper()
	w.must(os.MkdirAll(filepath.Dir(w.path(name)), 0o700))
	// A file that this process has open while another test forks could not be run.
	write := exec.CommandContext(w.Context(), "sh", "-c", `umask 077; cat > "$0"; case $0 in */bin/*) chmod +x "$0"; esac`, w.path(name))
	write.Stdin = strings.NewReader(text)
	w.must(write.Run())
	return w.path(name)
}

func (w *world) read(name string) string {
	text, _ := os.ReadFile(w.path(name)) // a missing file is empty
	return string(text)
}

// await waits for a file to hold the text.
func (w *world) await(name, text string) {
	w.Helper()
	w.eventually(fmt.Sprintf("%s never held %q", name, text), func() bool { return strings.Contains(w.read(name), text) })
}

func (w *world) eventually(failure string, holds func() bool) {
	w.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			w.Fatalf("%s:\n%s", failure, w.read("output"))
		}
	}
}

// start runs a program with all that it prints in the file "output".
func (w *world) start(program string, args ...string) *exec.Cmd {
	w.Helper()
	output, err := os.Create(w.path("output"))
	w.must(err)
	defer output.Close()
	ctx, cancel := context.WithTimeout(w.Context(), patience)
	w.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, w.path("bin/"+program), args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = w.dir, w.env, output, output
	w.must(cmd.Start())
	return cmd
}

// ends waits for a command, which must exit with the code, have said the words, and leave no key behind.
func (w *world) ends(cmd *exec.Cmd, code int, words ...string) {
	w.Helper()
	if err := cmd.Wait(); !errors.As(err, new(*exec.ExitError)) {
		w.must(err)
	}
	output := w.read("output")
	if cmd.ProcessState.ExitCode() != code {
		w.Fatalf("%q: %v, want exit code %d\n%s", cmd.Args[1:], cmd.ProcessState, code, output)
	}
	for _, text := range words {
		if !strings.Contains(output, text) {
			w.Errorf("%q did not say %q:\n%s", cmd.Args[1:], text, output)
		}
	}
	left, err := os.ReadDir(w.temp)
	w.must(err)
	for _, entry := range left {
		if strings.HasPrefix(entry.Name(), "anneal") && !strings.Contains(output, "kept in "+filepath.Join(w.temp, entry.Name())) {
			w.Errorf("%s is left on disk", entry.Name())
		}
	}
}

func (w *world) anneal(args ...string) *exec.Cmd {
	w.Helper()
	return w.start("anneal", args...)
}

// play starts a playbook on the hosts of hostsFile.
func (w *world) play(args ...string) *exec.Cmd {
	w.Helper()
	return w.anneal(append([]string{"play", "-t", "hosts.yaml", "site.yml"}, args...)...)
}

// hostsFile writes a cluster file of existing hosts.
func (w *world) hostsFile(hosts ...string) {
	w.file("hosts.yaml", fmt.Sprintf("anneal_cluster_version: 1\ninventory: roles\nssh: {user: %s}\nhosts:\n  %s\n", w.user, strings.Join(hosts, "\n  ")))
}

// ranOn checks that site.yml's task for the host came in at the server.
func (w *world) ranOn(host string, s *server) {
	w.Helper()
	if connection := w.read("ran-" + host); !strings.HasSuffix(connection, fmt.Sprintf(" 127.0.0.1 %d\n", s.port)) {
		w.Errorf("the task for %s ran over %q, want port %d\n%s", host, connection, s.port, w.read("output"))
	}
}

func (w *world) ansibleNeverStarted() {
	w.Helper()
	if strings.Contains(w.read("output"), "PLAY") {
		w.Errorf("Ansible was started:\n%s", w.read("output"))
	}
}
