package play

import (
	"strings"
	"testing"

	"anneal/internal/inventory"
)

func TestOnlyWhatBootingCanMendIsWaitedFor(t *testing.T) {
	const (
		key      = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAABAgMEBQYHCAkKCwwNDg8QERITFBUWFxgZGhscHR4f"
		denied   = "Welcome!\r\nbob@192.0.2.1: Permission denied (publickey)."
		changed  = "@ WARNING: REMOTE HOST IDENTIFICATION HAS CHANGED! @\r\nHost key verification failed."
		unjumped = "channel 0: open failed: connect failed: No route to host\r\nstdio forwarding failed\r\n" +
			"kex_exchange_identification: Connection closed by remote host\r\nConnection closed by UNKNOWN port 65535"
	)
	bob := login{User: "bob"}
	for _, c := range []struct {
		hostKey         string
		login           login
		stderr          string
		reason, failure string
	}{
		{key, bob, "ssh: connect to host 192.0.2.1 port 22: Connection refused", "connect to host 192.0.2.1 port 22: Connection refused", ""},
		{key, bob, denied, "bob@192.0.2.1: Permission denied (publickey).", ""},
		{key, bob, unjumped, "channel 0: open failed: connect failed: No route to host", ""},
		{key, bob, "Connection closed by UNKNOWN port 65535", "Connection closed by UNKNOWN port 65535", ""},
		{key, bob, changed, "", "does not hold the key of web, SHA256:"},
		{key, bob, "Unable to negotiate with 192.0.2.1 port 22: no matching host key type found.", "", "wrong host key"},
		{"", bob, changed, "", "ssh-keygen -R"},
		{"", bob, "Host key verification failed.", "", "accept-new"},
		{"", bob, "command-line: line 0: Bad configuration option: nope", "", "Bad configuration option: nope"},
		{"", login{User: "bob", KeyFile: "id"}, "no such identity: id: No such file or directory\r\n" + denied, "", "cannot use the key id"},
		{"", login{User: "bob", KeyFile: "id"}, "Load key \"id\": bad permissions\r\n" + denied, "", "cannot use the key id"},
		{"", login{User: "bob", Password: true}, denied, "", ""},
		{"", login{}, denied, "", ""}, // a play may name the user
	} {
		to := route{Host: inventory.Host{Name: "web", HostKey: c.hostKey}, login: c.login}
		reason, err := to.judge(c.stderr)
		if reason != c.reason || (err != nil) != (c.failure != "") || err != nil && !strings.Contains(err.Error(), c.failure) {
			t.Errorf("%q gives %q and %v", c.stderr, reason, err)
		}
	}
}

func TestAnAnsibleThatWouldNotVerifyAHostIsRefused(t *testing.T) {
	for _, c := range []struct {
		host       inventory.Host
		recent     bool
		connection string
		fits       bool
	}{
		{inventory.Host{HostKey: "key"}, true, "ssh", true},
		{inventory.Host{HostKey: "key"}, true, "ansible.builtin.paramiko_ssh", false},
		{inventory.Host{HostKey: "key"}, false, "ssh", false},
		{inventory.Host{Via: "gate"}, false, "ssh", false},
		{inventory.Host{}, false, "paramiko", true},
	} {
		to := route{Host: c.host, login: login{Name: "web", Executable: "ssh", Address: "web", Recent: c.recent, Connection: c.connection}}
		if err := to.check(); (err == nil) != c.fits {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

func TestAnAddressIsNeverAnOptionOrACommand(t *testing.T) {
	for address, fits := range map[string]bool{
		"192.0.2.1": true, "2001:db8::1": true, "::1": true, "fe80::1%eth0": true, "web-1.example.test": true,
		"": false, "-oProxyCommand=x": false, "a b": false, "a'b": false, "$(x)": false, "a\n": false,
	} {
		to := route{login: login{Name: "web", Connection: "ssh", Executable: "ssh", Address: address}}
		if err := to.check(); (err == nil) != fits {
			t.Errorf("%q: %v", address, err)
		}
	}
}
