//go:build lab

package play

import (
	"crypto/ed25519"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/crypto/ssh"
)

type keyPair struct{ public, private string }

func (w *world) newKey() keyPair {
	_, key, err := ed25519.GenerateKey(nil)
	w.must(err)
	signer, err := ssh.NewSignerFromKey(key)
	w.must(err)
	block, err := ssh.MarshalPrivateKey(key, "")
	w.must(err)
	return keyPair{strings.TrimSpace(string(ssh.MarshalAuthorizedKey(signer.PublicKey()))), string(pem.EncodeToMemory(block))}
}

// server is a port on 127.0.0.1 with the real sshd behind it, started for each
// connection as inetd would. So the port is ours from first to last, even while
// the machine is "down", and no test can reach another program on it.
type server struct {
	w    *world
	port int
	key  keyPair

	up                atomic.Bool
	connections, open atomic.Int32
	running           sync.WaitGroup
}

// newServer returns one that hangs up on everybody until it boots.
func (w *world) newServer() *server {
	sshd, err := exec.LookPath("sshd")
	w.must(err)
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	w.must(err)
	s := &server{w: w, port: listener.Addr().(*net.TCPAddr).Port, key: w.newKey()}
	w.Cleanup(func() {
		listener.Close()
		s.running.Wait()
	})
	s.running.Go(func() {
		for {
			conn, err := listener.AcceptTCP()
			if err != nil {
				return
			}
			if s.up.Load() {
				s.serve(sshd, conn)
			}
			conn.Close()
		}
	})
	return s
}

func (s *server) serve(sshd string, conn *net.TCPConn) {
	socket, err := conn.File()
	if err != nil {
		s.w.Error(err)
		return
	}
	defer socket.Close()
	cmd := exec.CommandContext(s.w.Context(), sshd, "-i", "-f", s.w.path(s.name("config")), "-E", s.w.path(s.name("log")))
	cmd.Stdin, cmd.Stdout = socket, socket
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	if err := cmd.Start(); err == nil { // the test may be over
		s.connections.Add(1)
		s.open.Add(1)
		s.running.Go(func() {
			_ = cmd.Wait() // it fails with each login that does
			s.open.Add(-1)
		})
	}
}

func (s *server) name(file string) string { return fmt.Sprintf("sshd-%d/%s", s.port, file) }

// boot makes the server answer with its key, and let in the holder of another.
func (s *server) boot(authorized string) *server {
	s.authorize(authorized)
	s.w.file(s.name("config"), fmt.Sprintf(`HostKey %s
AuthorizedKeysFile %s
StrictModes no
UsePAM no
PasswordAuthentication no
KbdInteractiveAuthentication no
PermitOpen 127.0.0.1:*
PermitUserRC no
SetEnv HOME=%s
LogLevel DEBUG1
Subsystem sftp internal-sftp
`, s.w.file(s.name("key"), s.key.private), s.w.path(s.name("authorized")), s.w.dir))
	s.up.Store(true)
	return s
}

func (s *server) authorize(key string) { s.w.file(s.name("authorized"), key+"\n") }

// ownServer returns one that lets the user in.
func (w *world) ownServer() *server { return w.newServer().boot(w.identity.public) }

// entry spells the server as one of a cluster file's hosts.
func (s *server) entry(name string, more ...string) string {
	return fmt.Sprintf("%s: {address: 127.0.0.1, port: %d, roles: [web], %s}", name, s.port, strings.Join(more, ", "))
}

func (k keyPair) pinned() string { return "host_key: " + k.public }

// knownHost spells the server's line in known_hosts.
func (s *server) knownHost() string { return fmt.Sprintf("[127.0.0.1]:%d %s\n", s.port, s.key.public) }

// onlyThrough checks that every connection to the server came out of the jump.
func (s *server) onlyThrough(jump *server) {
	s.w.Helper()
	forwarded := strings.Count(s.w.read(jump.name("log")), fmt.Sprintf("target 127.0.0.1 port %d", s.port))
	if forwarded == 0 || forwarded != int(s.connections.Load()) {
		s.w.Errorf("%d connections came in, and %d went through the jump", s.connections.Load(), forwarded)
	}
}

func (s *server) awaitNoConnection() {
	s.w.Helper()
	s.w.eventually("a connection stays open", func() bool { return s.open.Load() == 0 })
}

func (s *server) logins() int { return strings.Count(s.w.read(s.name("log")), "Accepted publickey") }
