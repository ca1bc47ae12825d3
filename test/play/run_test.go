//go:build lab

package play

import (
	"encoding/json"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestAMachineThatIsStillBootingIsWaitedFor(t *testing.T) {
	w := newWorld(t)
	gate, inner := w.newServer(), w.newServer().boot("")
	w.hostsFile(gate.entry("gate", gate.key.pinned()), inner.entry("inner", inner.key.pinned(), "via: gate"))
	run := w.play()
	w.await("output", "Waiting for SSH on 2 of 2 hosts:\n  gate: Connection ")
	w.await("output", "inner: it is reached through gate")
	gate.boot(w.identity.public)
	w.await("output", "inner: "+w.user+"@127.0.0.1: Permission denied")
	w.ansibleNeverStarted()
	inner.authorize(w.identity.public)
	w.ends(run, 0)
	w.ranOn("gate", gate)
	w.ranOn("inner", inner)
}

func TestOnlyTheHostsThatAnsibleWouldUseAreWaitedFor(t *testing.T) {
	w := newWorld(t)
	up, down := w.ownServer(), w.newServer()
	w.hostsFile(up.entry("up", up.key.pinned()), down.entry("down"), down.entry("here", "vars: {ansible_connection: local}"))
	w.ends(w.play("--", "--list-hosts"), 0, "hosts (3)")
	w.ends(w.play("--", "--limit", "all:!down"), 0)
	w.ranOn("up", up)
	w.ends(w.play("--timeout", "2s", "--", "--limit", "down,here"), 1, "timed out after 2s, waiting for SSH on 1 host:", "down: ", "--no-wait")
	w.ansibleNeverStarted()
}

func TestAVaultsPasswordThatCanBeReadOnceIsLeftForThePlaybook(t *testing.T) {
	w := newWorld(t)
	s := w.ownServer()
	w.hostsFile(s.entry("up", s.key.pinned()))
	w.file("group_vars/all.yml", "secret: hunter2")
	w.file("bin/seal", "#!/bin/sh\necho sesame | ansible-vault encrypt --vault-password-file /dev/stdin group_vars/all.yml")
	w.ends(w.start("seal"), 0)
	w.file("bin/piped", "#!/bin/sh\necho sesame | anneal play -t hosts.yaml site.yml -- --vault-password-file /dev/stdin")
	w.ends(w.start("piped"), 0, "without -i, -e, group_vars and host_vars")
	w.ranOn("up", s)
}

func TestTheUsersSettingsFlagsAndValuesReachThePlay(t *testing.T) {
	w := newWorld(t)
	gate, inner, other, unused := w.newServer(), w.newServer(), w.newServer(), w.newServer()
	key := w.newKey()
	for _, s := range []*server{gate, inner, other} {
		s.boot(key.public)
	}
	odd := []string{`a b`, `"it's"`, `# not a comment`, `{{ 1 + 1 }}`, `{% raw %}`, "two\nlines", `100%`, `yes`, `010`, `é\n`}
	spelled, err := json.Marshal(odd)
	w.must(err)
	w.hostsFile(unused.entry("gate", gate.key.pinned()), inner.entry("inner", inner.key.pinned(), "via: gate", "vars: {odd: "+string(spelled)+"}"))
	w.file("known_hosts", other.knownHost())
	w.file("more.ini", fmt.Sprintf("other ansible_host=127.0.0.1 ansible_ssh_args='-o Port=%d'", other.port))
	w.file("book/group_vars/web.yml", fmt.Sprintf("colour: red\ngate_port: %d", gate.port))
	w.file("book/host_vars/gate.yml", `ansible_port: "{{ gate_port }}"`)
	w.file("book/site.yml", `
- hosts: inner
  gather_facts: false
  tasks:
  - copy: {content: "{{ (odd + [colour, size]) | to_json }}", dest: `+w.path("values")+`}
  - raw: echo $SSH_CONNECTION > `+w.dir+`/ran-{{ item }}
    delegate_to: "{{ item }}"
    loop: [gate, inner, other]
  - {raw: "echo kubeconfig > {{ (inventory_dir ~ '/artifact') | quote }}"}
  - {fail: {msg: skipped}, tags: [unwanted]}
  - fail: {msg: on purpose}
`)
	w.ends(w.anneal("play", "-t", "hosts.yaml", "book/site.yml", "--",
		"--private-key", w.file("my key", key.private), "-i", "more.ini", "-e", "size=large", "--skip-tags", "unwanted"), 2, "on purpose", "kept in")

	var values []string
	w.must(json.Unmarshal([]byte(w.read("values")), &values))
	if diff := cmp.Diff(append(odd, "red", "large"), values); diff != "" {
		t.Error(diff)
	}
	w.ranOn("gate", gate)
	w.ranOn("inner", inner)
	w.ranOn("other", other)
	inner.onlyThrough(gate)
	if kept, _ := filepath.Glob(filepath.Join(w.temp, "anneal*", "*")); len(kept) != 1 || filepath.Base(kept[0]) != "artifact" {
		t.Errorf("kept %q", kept)
	}
}

func TestASignalLeavesNothingBehind(t *testing.T) {
	for _, fatal := range []os.Signal{syscall.SIGHUP, os.Interrupt} {
		if signal.Ignored(fatal) { // as under nohup, which anneal would inherit
			signal.Notify(make(chan os.Signal, 1), fatal)
		}
	}
	t.Run("while waiting", func(t *testing.T) {
		w := newWorld(t)
		w.hostsFile(w.newServer().entry("down"))
		run := w.play()
		w.await("output", "Waiting for SSH")
		w.must(run.Process.Signal(syscall.SIGHUP))
		w.ends(run, 1, "interrupted before the playbook started")
	})
	for fatal, code := range map[os.Signal]int{os.Interrupt: 99, syscall.SIGTERM: 128 + int(syscall.SIGTERM)} {
		t.Run(fatal.String(), func(t *testing.T) {
			w := newWorld(t)
			s := w.ownServer()
			w.hostsFile(s.entry("up", s.key.pinned()))
			w.file("site.yml", `[{hosts: all, gather_facts: false, tasks: [{raw: "echo begun > `+w.path("task")+`; cat"}]}]`)
			run := w.play()
			w.await("task", "begun")
			w.must(run.Process.Signal(fatal))
			w.ends(run, code)
		})
	}
}

func TestAnInstallersFileIsPlayed(t *testing.T) {
	w := newWorld(t)
	s := w.ownServer()
	w.file("known_hosts", s.knownHost())
	w.file("installer.cfg.yml", strings.NewReplacer("USER", w.user, "PORT", fmt.Sprint(s.port)).Replace(`
version: v2
variant: origin
deployment:
  ansible_ssh_user: USER
  hosts:
  - {connect_to: 127.0.0.1, hostname: solo, public_hostname: solo, ip: 127.0.0.1, public_ip: 127.0.0.1, roles: [master, etcd, node]}
  roles: {master: {}, etcd: {}, node: {}}
`))
	w.file("group_vars/masters.yml", fmt.Sprintf("{ansible_port: %d, ansible_become: false}", s.port))
	w.ends(w.anneal("play", "-t", "installer.cfg.yml", "site.yml", "--", "-e", "ansible_connection=ssh"), 0)
	w.ranOn("127.0.0.1", s)
}
