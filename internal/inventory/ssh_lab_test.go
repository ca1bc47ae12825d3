//go:build lab

package inventory

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

func newKey(t *testing.T, path string) (public string) {
	t.Helper()
	if out, err := exec.CommandContext(t.Context(), "ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", path).CombinedOutput(); err != nil {
		t.Fatalf("ssh-keygen (see test/lab/ansible): %v\n%s", err, out)
	}
	data, err := os.ReadFile(path + ".pub")
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// serveSSH hands each connection on a port of loopback to sshd, as inetd would, and counts them.
func serveSSH(t *testing.T, config string) (port int, connections *atomic.Int32) {
	t.Helper()
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	connections = new(atomic.Int32)
	var running sync.WaitGroup
	running.Go(func() {
		for {
			conn, err := listener.AcceptTCP()
			if err != nil {
				return
			}
			connections.Add(1)
			socket, _ := conn.File()
			sshd := exec.CommandContext(t.Context(), "/usr/sbin/sshd", "-i", "-e", "-f", config)
			sshd.Stdin, sshd.Stdout = socket, socket
			running.Go(func() {
				_ = sshd.Run() // its failure shows as the client's
				_, _ = socket.Close(), conn.Close()
			})
		}
	})
	t.Cleanup(func() {
		_ = listener.Close()
		running.Wait()
	})
	return int(listener.Addr().(*net.TCPAddr).AddrPort().Port()), connections
}

func TestAPrintedInventoryJumpsByItself(t *testing.T) {
	dir := t.TempDir()
	me, err := user.Current()
	if err != nil {
		t.Fatal(err)
	}
	c := Cluster{Layout: Roles, User: me.Username, KeyFile: filepath.Join(dir, "it's my $key; #1")}
	hostKey := newKey(t, filepath.Join(dir, "host"))
	config := writeFile(t, dir, "sshd_config", fmt.Sprintf("HostKey %s/host\nAuthorizedKeysFile %s\nStrictModes no\n",
		dir, writeFile(t, dir, "authorized", newKey(t, c.KeyFile))))

	// The user's own ssh, which knows the host key and has no other way in.
	ssh, _ := exec.LookPath("ssh")
	writeFile(t, dir, "ssh", fmt.Sprintf("#!/bin/sh\nexec %s -F none -oBatchMode=yes -oIdentityAgent=none -oIdentitiesOnly=yes -oUserKnownHostsFile=%s \"$@\"\n",
		ssh, writeFile(t, dir, "known_hosts", "* "+hostKey)))
	t.Setenv("PATH", dir+string(os.PathListSeparator)+os.Getenv("PATH"))

	var counts []*atomic.Int32
	via := ""
	for _, name := range []string{"outer", "inner", "target"} {
		port, count := serveSSH(t, config)
		c.Hosts = append(c.Hosts, Host{Name: name, Address: "127.0.0.1", Port: port, Via: via})
		counts, via = append(counts, count), name
	}
	for _, format := range Formats {
		out, _ := ansible(t, layOut(t, c), format, "ansible", "target", "-m", "raw", "-a", "echo $((6 * 7))")
		if !strings.Contains(string(out), "42") {
			t.Errorf("%s: %s", format, out)
		}
		for i, count := range counts {
			if count.Swap(0) == 0 {
				t.Errorf("%s: the way did not lead through %s", format, c.Hosts[i].Name)
			}
		}
	}
}
