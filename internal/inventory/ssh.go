package inventory

import (
	"strings"

	"al.essio.dev/pkg/shellescape"

	"anneal/internal/value"
)

const sshArgs = "ansible_ssh_common_args"

// connection returns what tells one host's login from the cluster's.
func (c Cluster) connection(host Host) value.Value {
	return vars("ansible_host", host.Address, "ansible_port", host.Port, "ansible_user", host.User)
}

// jumpArgs returns the options for ssh that lead to a host through its Via. The
// user's own come first, since ssh keeps the first value that it is given.
func (c Cluster) jumpArgs(host Host) value.Value {
	return withWords(c.userVars(host).Get(sshArgs), "-o", shellescape.Quote(c.proxyOption(host.Via)))
}

// proxyOption is a ProxyCommand, because ProxyJump would not pass the key on.
func (c Cluster) proxyOption(via string) string {
	jump, _ := c.host(via)
	login := Merge(vars("ansible_host", jump.Name, "ansible_user", c.User, "ansible_ssh_private_key_file", c.KeyFile),
		c.userVars(jump), c.connection(jump), jump.Vars)

	words := []string{"ssh"}
	for _, option := range [][2]string{{"-i", "private_key_file"}, {"-l", "user"}, {"-p", "port"}} {
		if setting := SSHSetting(login, option[1]); setting != "" {
			words = append(words, option[0], setting)
		}
	}
	if jump.Via != "" {
		words = append(words, "-o", c.proxyOption(jump.Via))
	}
	// ssh expands % in the command, and then a shell reads it.
	literal := func(words ...string) string { return strings.ReplaceAll(shellescape.QuoteCommand(words), "%", "%%") }
	return "ProxyCommand=" + literal(words...) + ` -W "[%h]:%p" -- ` + literal(SSHSetting(login, "host"))
}

// SSHSetting returns an option of Ansible's ssh connection, such as "port", from
// a host's variables, or "". Of its two names, the longer wins.
func SSHSetting(vars value.Value, option string) string {
	for _, name := range []string{"ansible_ssh_" + option, "ansible_" + option} {
		if v := vars.Get(name); !v.IsNull() {
			return value.Text(v.Reveal())
		}
	}
	return ""
}
