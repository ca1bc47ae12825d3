//go:build lab

package play

import (
	"path/filepath"
	"testing"
)

func TestTheExamplePlaybookReachesAHost(t *testing.T) {
	w := newWorld(t)
	s := w.ownServer()
	w.hostsFile(s.entry("up", s.key.pinned()))
	playbook, err := filepath.Abs("../../examples/cluster/ping.yml")
	w.must(err)
	w.ends(w.anneal("play", "-t", "hosts.yaml", playbook), 0, "ok: [up]")
}
