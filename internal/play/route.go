package play

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"golang.org/x/crypto/ssh"

	"anneal/internal/inventory"
	"anneal/internal/value"
)

// route is the way to one host.
type route struct {
	inventory.Host
	login login
	via   *route
	own   []string // anneal's arguments for ssh, less the jump
}

// options spells settings as arguments. Of two values for one, ssh keeps the first.
func options(settings ...string) (args []string) {
	for _, setting := range settings {
		args = append(args, "-o", setting)
	}
	return args
}

// literal keeps ssh from expanding % in text.
func literal(text string) string { return strings.ReplaceAll(text, "%", "%%") }

// quoted makes text one word of a setting.
func quoted(text string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(text) + `"`
}

// Ansible gives ssh the address with no -- before it, and a jump gives it to a shell.
var safeAddress = regexp.MustCompile(`^[\pL\pN_:][\pL\pN_.:%@-]*$`)

// newRoutes writes the keys, and returns a route for each host.
func newRoutes(ctx context.Context, c inventory.Cluster, logins map[string]login, space *workspace) ([]*route, error) {
	var routes []*route
	var knownHosts strings.Builder
	byName := map[string]*route{}
	pinning := pinning(ctx, space)
	for i, host := range c.Hosts {
		to := &route{Host: host, login: logins[host.Name]}
		if err := to.check(); err != nil {
			return nil, err
		}
		if host.HostKey != "" {
			key, _, _, _, err := ssh.ParseAuthorizedKey([]byte(host.HostKey))
			if err != nil {
				return nil, fmt.Errorf("the host key of %s: %w", host.Name, err)
			}
			alias := fmt.Sprint("anneal-", i)
			fmt.Fprintf(&knownHosts, "%s %s", alias, ssh.MarshalAuthorizedKey(key))
			to.own = slices.Concat(pinning, options("HostKeyAlias="+alias, "HostKeyAlgorithms="+algorithms(key)))
		}
		if host.HostKey != "" || host.Via != "" {
			to.own = append(to.own, options("ControlPath="+controlPath(space, i))...)
		}
		if c.PrivateKey != "" {
			to.own = append(to.own, to.identities(ctx, space.path("key"))...)
		}
		routes, byName[host.Name] = append(routes, to), to
	}
	for _, to := range routes {
		to.via = byName[to.Via]
	}
	if c.PrivateKey != "" {
		if err := space.write(space.path("key"), strings.TrimSpace(c.PrivateKey)+"\n"); err != nil {
			return nil, err
		}
	}
	return routes, space.write(space.path("known_hosts"), knownHosts.String())
}

func (r *route) check() error {
	switch l := r.login; {
	case l.Name == "":
		return fmt.Errorf("the host %s is missing from what Ansible read; enable_plugins in ansible.cfg must include yaml", r.Name)
	case l.Executable == "":
		return fmt.Errorf("cannot learn from Ansible how it logs in to %s; use ansible-core 2.12 or newer", r.Name)
	case !l.Recent && (r.HostKey != "" || r.Via != ""):
		return fmt.Errorf("this Ansible would ignore the host key or the jump of %s; use ansible-core 2.12 or newer", r.Name)
	case r.HostKey != "" && strings.Contains(l.Connection, "paramiko"):
		return fmt.Errorf("the connection %s would not verify the host key of %s; use ssh", l.Connection, r.Name)
	case l.bySSH() && !safeAddress.MatchString(l.Address):
		return fmt.Errorf("the ansible_host of %s, %q, is not an IP address or a DNS name", r.Name, l.Address)
	default:
		return nil
	}
}

// pinning returns the arguments that make anneal's known_hosts the only judge of a host's key.
func pinning(ctx context.Context, space *workspace) []string {
	args := options("StrictHostKeyChecking=yes", "UserKnownHostsFile="+quoted(literal(space.path("known_hosts"))),
		"GlobalKnownHostsFile="+os.DevNull, "CheckHostIP=no", "UpdateHostKeys=no", "VerifyHostKeyDNS=no")
	const newer = "KnownHostsCommand=none" // an error before OpenSSH 8.5
	if _, _, err := capture(ctx, nil, "ssh", "-G", "-F", os.DevNull, "-o", newer, "host"); err == nil {
		args = append(args, options(newer)...)
	}
	return args
}

func algorithms(key ssh.PublicKey) string {
	if key.Type() == ssh.KeyAlgoRSA {
		return ssh.KeyAlgoRSASHA512 + "," + ssh.KeyAlgoRSASHA256
	}
	return key.Type()
}

// controlPath keeps the i'th host from a connection that another run left open,
// which was never verified, and may lead to another cluster's machine of the same address.
func controlPath(space *workspace, i int) string {
	const longestDir = 60 // a socket's path has 104 bytes, and ssh adds the user and 17 more
	if len(space.dir) > longestDir {
		return "none"
	}
	return quoted(fmt.Sprintf("%s/%d-%%r", literal(space.dir), i))
}

// identities returns the arguments that offer anneal's key.
func (r *route) identities(ctx context.Context, keyFile string) []string {
	ours := "IdentityFile=" + quoted(literal(keyFile))
	if r.Built { // an agent's keys would only use up the tries that it allows
		return options(ours, "IdentitiesOnly=yes")
	}
	// Naming one key turns off the default ones, so ask ssh which it would have tried.
	var settings []string
	resolved, _, _ := capture(ctx, nil, slices.Concat([]string{r.login.Executable, "-G"}, r.login.args(), []string{"--", r.login.Address})...)
	for line := range strings.Lines(resolved) {
		if path, found := strings.CutPrefix(strings.TrimSpace(line), "identityfile "); found {
			settings = append(settings, "IdentityFile="+quoted(path))
		}
	}
	return options(append(settings, ours)...)
}

// args returns what Ansible gives ssh, in its order.
func (l login) args() []string {
	args := slices.Clone(l.first)
	if !l.CheckKey {
		args = append(args, options("StrictHostKeyChecking=no")...)
	}
	for _, setting := range [][2]string{{"Port", l.Port}, {"IdentityFile", l.KeyFile}, {"User", l.User}, {"ConnectTimeout", l.Timeout}} {
		if setting[1] != "" {
			args = append(args, options(setting[0]+"="+quoted(setting[1]))...)
		}
	}
	// These two would hide why a login failed.
	return slices.DeleteFunc(append(args, l.last...), func(arg string) bool { return arg == "-q" || strings.HasPrefix(arg, "-v") })
}

// leading returns the arguments that must come before the user's. Each ssh on the way starts with first.
func (r *route) leading(first []string) []string {
	if r.via == nil {
		return slices.Concat(first, r.own)
	}
	// ssh expands % in the command, and then a shell reads it. ProxyJump would pass no option on.
	spell := func(words ...string) string { return literal(shellescape.QuoteCommand(words)) }
	jump := spell(r.via.command(first)...) + ` -W '[%h]:%p' -- ` + spell(r.via.login.Address)
	return slices.Concat(first, r.own, options("ProxyCommand="+jump))
}

// command returns the ssh command for the host, up to its address.
func (r *route) command(first []string) []string {
	return slices.Concat([]string{r.login.Executable}, r.leading(first), r.login.args())
}

// impose returns the flags that make Ansible follow the routes. It gives ssh, sftp
// and scp its ssh_args before all else, and no other variable beats one from -e.
func impose(routes []*route, logins map[string]login, space *workspace) ([]string, error) {
	const ofHost, ofOthers = "anneal_ssh_args", "anneal_default_ssh_args"
	leading := map[string][]string{}
	for _, to := range routes {
		if args := to.leading(nil); len(args) > 0 {
			leading[to.Name] = args
		}
	}
	if len(leading) == 0 {
		return nil, nil
	}
	usual := logins["localhost"].Args // which a host that a play adds would get too
	overlay := inventory.Inventory{Vars: value.Null.With(ofOthers, value.String(usual))}
	for _, name := range slices.Sorted(maps.Keys(logins)) {
		if args := strings.TrimSpace(shellescape.QuoteCommand(leading[name]) + " " + logins[name].Args); args != strings.TrimSpace(usual) {
			overlay.Hosts = append(overlay.Hosts, inventory.Entry{Name: name, Vars: value.Null.With(ofHost, value.String(args))})
		}
	}
	choice, err := json.Marshal(map[string]string{"ansible_ssh_args": "{{ " + ofHost + " | default(" + ofOthers + ") }}"})
	return []string{"--inventory=" + space.path("ssh.yml"), "--extra-vars=" + string(choice)}, cmp.Or(err, space.writeInventory(space.path("ssh.yml"), overlay))
}
