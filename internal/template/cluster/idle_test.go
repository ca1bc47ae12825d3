package cluster

import (
	"testing"

	"anneal/internal/value"
)

func TestASettingThatWouldNotDoWhatItSaysDrawsOneWarning(t *testing.T) {
	const (
		reached = onCloud + "ssh: {allow: [192.0.2.1], bastion: true}\n"
		k3s     = "inventory: k3s\npools:\n  m: {roles: [master]}\n"
	)
	for text, words := range map[string]string{
		k3s + "  w: {roles: [workers]}":                         "write node if that is meant",
		k3s + "hosts: {h: {roles: [Control_Plane]}}":            "write master if that is meant",
		k3s + "  w: {}":                                         "pool w has no roles",
		k3s + "role_vars: {mastr: {a: 1}}":                      `did you mean "master"?`,
		k3s + "vars: {ansible_user: ubuntu}":                    "name the user with ssh.user",
		k3s + "role_vars: {master: {ansible_ssh_user: ubuntu}}": "role_vars.master names a user",
		k3s + "vars: {kube_version: 1.30}":                      "YAML reads vars.kube_version as a number",

		k3s + "  w: {roles: [node, worker]}\n  db: {roles: [db]}":        "",
		k3s + "  front: {}\napi: {host: front}\nrole_vars: {lb: {a: 1}}": "",
		k3s + "vars: {kube_version: '1.30', share: 0.50, factor: 1.0}":   "",
		"pools: {a: {}, w: {roles: [worker]}}":                           "",
	} {
		diagnostics := mustRead(t, reached+text).diagnostics
		if len(diagnostics) != min(1, len(words)) {
			t.Errorf("%s\ngives: %v", text, diagnostics)
		}
		expectWords(t, text, diagnostics.Error(), words)
	}
}

func TestAFileThatIsNeverBuiltIsWarnedOfWithItsInventory(t *testing.T) {
	_, diagnostics := Hosts(definition(version+"hosts: {a: {}}\nrole_vars: {web: {a: 1}}"), value.Null)
	expectWords(t, "hosts alone", diagnostics.Error(), "c.yaml:3:13: warning", "reach none")
}
