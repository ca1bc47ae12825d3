package cluster

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"anneal/internal/value"
)

// Another text would replace every machine that exists.
func TestUserDataKeepsItsText(t *testing.T) {
	p := mustRead(t, onCloud+`
cloud_init: "#cloud-config\npackages: [git]\nntp: {enabled: yes}"
pools:
  web:
    cloud_init:
      packages: [curl]
      ntp: {servers: ["1.10"]}
`).pools[0]
	got, err := userData(p.cloudConfig, value.Of(fields{"private_key": "BEGIN\nEND\n", "public_key": "ssh-ed25519 A"}))
	if err != nil || !got.IsSecret() {
		t.Fatalf("secret: %v; %v", got.IsSecret(), err)
	}
	const want = "#cloud-config\nntp:\n  enabled: true\n  servers:\n  - '1.10'\npackages:\n- git\n- curl\n" +
		"ssh_keys:\n  ed25519_private: 'BEGIN\n\n    END\n\n    '\n  ed25519_public: ssh-ed25519 A\nuser:\n  name: anneal\n"
	if diff := cmp.Diff(want, got.Str()); diff != "" {
		t.Error(diff)
	}
	if got := fingerprint(p.cloudConfig).Str(); got != "82242a70" {
		t.Errorf("the fingerprint is %s", got)
	}
}

func TestBothScriptsRunAndTheClustersFirst(t *testing.T) {
	p := mustRead(t, onCloud+"cloud_init: \"#!/bin/sh\\na\"\npools: {web: {cloud_init: \"#!/bin/sh\\nb\"}}").pools[0]
	var got []string
	for _, script := range p.cloudConfig.Get("write_files").Items() {
		got = append(got, script.Get("path").Str(), script.Get("content").Str())
	}
	want := []string{"/var/lib/cloud/scripts/per-instance/10-cluster", "#!/bin/sh\na", "/var/lib/cloud/scripts/per-instance/20-pool", "#!/bin/sh\nb"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
