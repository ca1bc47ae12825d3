//go:build lab

package play

import (
	"fmt"
	"testing"
)

// trustEveryone turns host key checking off in every place that has a say, much as Kubespray's ansible.cfg does.
func (w *world) trustEveryone() {
	w.file("ansible.cfg", `[defaults]
host_key_checking = False
[ssh_connection]
ssh_args = -o ControlMaster=auto -o ControlPersist=30m -o ConnectionAttempts=100 -o UserKnownHostsFile=/dev/null -o StrictHostKeyChecking=no -q -o ControlPath=`+w.path("shared-%p")+"\n")
	w.env = append(w.env, "ANSIBLE_HOST_KEY_CHECKING=False")
	w.configureSSH("StrictHostKeyChecking no\nNoHostAuthenticationForLocalhost yes\nKnownHostsCommand /bin/echo %H %t %K")
}

func TestAWrongHostKeyIsRefusedBeforeAnsibleStarts(t *testing.T) {
	for _, wrong := range []string{"gate", "inner"} {
		t.Run(wrong, func(t *testing.T) {
			w := newWorld(t)
			w.trustEveryone()
			servers := map[string]*server{"gate": w.ownServer(), "inner": w.ownServer()}
			keys := map[string]keyPair{"gate": servers["gate"].key, "inner": servers["inner"].key}
			keys[wrong] = keys[map[string]string{"gate": "inner", "inner": "gate"}[wrong]] // a neighbour's will not do
			w.hostsFile(servers["gate"].entry("gate", keys["gate"].pinned()), servers["inner"].entry("inner", keys["inner"].pinned(), "via: gate"))

			w.ends(w.play("--", "--limit", "inner"), 1, "wrong host key", "the key of "+wrong+", SHA256:")
			w.ansibleNeverStarted()
			if logins := servers[wrong].logins(); logins > 0 {
				t.Errorf("the impostor had %d logins", logins)
			}
		})
	}
}

func TestAnsibleItselfVerifiesHostsAndJumps(t *testing.T) {
	w := newWorld(t)
	w.trustEveryone()
	good, impostor, inner := w.ownServer(), w.ownServer(), w.ownServer()
	w.hostsFile(good.entry("good", good.key.pinned()), impostor.entry("impostor", w.newKey().pinned()),
		inner.entry("inner", inner.key.pinned(), "via: impostor"))
	w.file("host_vars/impostor.yml", "ansible_ssh_args: -o StrictHostKeyChecking=no -o ControlPath="+w.path("shared-%p"))

	// An earlier run has left a connection to the impostor open.
	w.start("ssh", "-M", "-N", "-S", w.path("shared-%p"), "-p", fmt.Sprint(impostor.port), "-o", "PermitLocalCommand=yes", "-o", "LocalCommand=echo open > held", "127.0.0.1")
	w.await("held", "open")

	w.ends(w.play("--no-wait"), 4, "[impostor]: UNREACHABLE", "[inner]: UNREACHABLE", "Host key verification failed")
	w.ranOn("good", good)
	if impostor.logins() != 1 || inner.connections.Load() > 0 {
		t.Errorf("the impostor had %d logins, and led to %d connections", impostor.logins(), inner.connections.Load())
	}
}

func TestAHostWithNoKeyGoesByTheUsersKnownHosts(t *testing.T) {
	w := newWorld(t)
	gate, inner := w.ownServer(), w.ownServer()
	w.hostsFile(gate.entry("gate"), inner.entry("inner", "via: gate"))
	w.file("known_hosts", gate.knownHost())
	w.ends(w.play(), 1, "the host key of inner", "is not in your known_hosts", "--ssh-extra-args='-o StrictHostKeyChecking=accept-new'")
	w.ansibleNeverStarted()

	w.ends(w.play("--", "--ssh-extra-args=-o StrictHostKeyChecking=accept-new", "-l", "inner"), 0)
	w.ranOn("inner", inner)
	inner.onlyThrough(gate)

	gate.key = w.newKey()
	gate.boot(w.identity.public)
	w.ends(w.play(), 1, "wrong host key: gate", "ssh-keygen -R")
}
