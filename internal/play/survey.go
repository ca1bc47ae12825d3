package play

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/google/shlex"
	"golang.org/x/sync/errgroup"
)

// login is how Ansible would reach a host, by all of its flags, variables and
// settings. A play's own keywords and variables are not in it.
type login struct {
	Name, Connection, Executable string
	Address, Port, User, KeyFile string
	Timeout                      string
	CheckKey, Password           bool
	Recent                       bool // an older Ansible ignores the variable ansible_ssh_args

	Args, CommonArgs, ExtraArgs string
	first, last                 []string // the words of Args, and of the other two
}

func (l login) bySSH() bool {
	return slices.Contains([]string{"ssh", "smart", "ansible.builtin.ssh", "ansible.legacy.ssh"}, l.Connection)
}

// findings is what Ansible says of the hosts.
type findings struct {
	logins map[string]login // of every host in every inventory, and of localhost
	chosen map[string]bool  // by --limit
}

const isRecent = "ansible_version.full is version('2.12', '>=')"

// olderNames are the settings as Ansible 2.9 has them, which OpenShift 3's playbooks need.
var olderNames = map[string]string{
	"ssh_executable": "ANSIBLE_SSH_EXECUTABLE", "ssh_args": "ANSIBLE_SSH_ARGS", "host_key_checking": "HOST_KEY_CHECKING", "timeout": "DEFAULT_TIMEOUT",
}

// question makes the debug module, which connects to nothing, print a login.
func question() string {
	// The lookup alone would not expand a variable that is itself a template.
	setting := func(option string, variables ...string) string {
		answer := fmt.Sprintf("lookup('config', '%s', plugin_type='connection', plugin_name='ssh', errors='ignore')", option)
		if older := olderNames[option]; older != "" {
			answer = fmt.Sprintf("(%s if %s else lookup('config', '%s'))", answer, isRecent, older)
		}
		for _, variable := range variables {
			answer = fmt.Sprintf("%s | default(%s)", variable, answer)
		}
		return answer + " | default('', true) | string"
	}
	fields := []string{
		"'Name': inventory_hostname", "'Recent': " + isRecent, "'Connection': ansible_connection | default('ssh')",
		"'Executable': " + setting("ssh_executable", "ansible_ssh_executable"),
		"'Address': " + setting("host", "ansible_host", "ansible_ssh_host"),
		"'Port': " + setting("port", "ansible_port", "ansible_ssh_port"),
		"'User': " + setting("remote_user", "ansible_user", "ansible_ssh_user"),
		"'KeyFile': " + setting("private_key_file", "ansible_private_key_file", "ansible_ssh_private_key_file") + " | expanduser",
		"'Timeout': " + setting("timeout", "ansible_ssh_timeout"),
		"'CheckKey': " + setting("host_key_checking", "ansible_host_key_checking", "ansible_ssh_host_key_checking") + " | lower in ['true', 'yes', 'on', 'y', 't', '1']",
		"'Password': ansible_password is defined or ansible_ssh_pass is defined or ansible_ssh_password is defined or ansible_private_key is defined or ansible_ssh_private_key is defined",
		"'Args': " + setting("ssh_args", "ansible_ssh_args"),
		"'CommonArgs': " + setting("ssh_common_args", "ansible_ssh_common_args"),
		"'ExtraArgs': " + setting("ssh_extra_args", "ansible_ssh_extra_args"),
	}
	return "msg=login:{{ {" + strings.Join(fields, ", ") + "} | to_json | b64encode }}"
}

var answer = regexp.MustCompile(`"msg": "login:([A-Za-z0-9+/=]+)"`)

// plainly overrides the settings that would prompt, or hide the answers.
var plainly = []string{
	"ANSIBLE_ASK_PASS=false", "ANSIBLE_BECOME_ASK_PASS=false", "ANSIBLE_ASK_VAULT_PASS=false", "ANSIBLE_STRATEGY=linear",
	"ANSIBLE_LOAD_CALLBACK_PLUGINS=false", "ANSIBLE_CALLBACK_RESULT_FORMAT=json", "ANSIBLE_NO_LOG=false", "ANSIBLE_VERBOSITY=0",
	"ANSIBLE_FORCE_COLOR=false", "ANSIBLE_NOCOLOR=true",
}

// survey asks Ansible, since only it knows which of the user's settings wins.
func (r Request) survey(ctx context.Context, inventoryFile string, flags ansibleFlags) (findings, error) {
	ask := func(args ...[]string) (string, error) {
		stdout, stderr, err := capture(ctx, plainly, slices.Concat([]string{"ansible", "--inventory=" + inventoryFile}, slices.Concat(args...))...)
		if err != nil {
			return "", errors.New(cmp.Or(complaint(stdout, stderr), err.Error()))
		}
		return stdout, nil
	}
	var listed string
	var listing errgroup.Group
	if flags.limit != "" && !r.NoWait {
		listing.Go(func() (err error) {
			listed, err = ask(flags.sources, []string{"all", "--list-hosts", "--limit=" + flags.limit})
			return err
		})
	}
	asking := append([]string{"all:localhost", "--module-name=debug", "--args=" + question()}, flags.login...)
	answers, err := ask(asking, flags.sources, []string{"--playbook-dir=" + filepath.Dir(r.Playbook)})
	if cause := err; err != nil { // as when a vault's password is still to be typed
		if answers, err = ask(asking, []string{"--playbook-dir=" + filepath.Dir(inventoryFile)}); err == nil {
			r.Note(fmt.Sprint("Working out the logins without -i, -e, group_vars and host_vars, of which Ansible says: ", cause))
		}
	}
	if cause := listing.Wait(); cause != nil && err == nil {
		r.Note(fmt.Sprint("Waiting for no host, since Ansible says of --limit: ", cause))
	}
	if err != nil {
		return findings{}, fmt.Errorf("cannot learn from Ansible how it logs in: %w", err)
	}

	found := findings{logins: map[string]login{}, chosen: map[string]bool{}}
	for line := range strings.Lines(listed) {
		found.chosen[strings.TrimSpace(line)] = true
	}
	for _, match := range answer.FindAllStringSubmatch(answers, -1) {
		l, err := readLogin(match[1])
		if err != nil {
			return found, err
		}
		l.Password = l.Password || flags.password
		found.logins[l.Name], found.chosen[l.Name] = l, found.chosen[l.Name] || flags.limit == ""
	}
	return found, nil
}

func readLogin(encoded string) (l login, err error) {
	text, err := base64.StdEncoding.DecodeString(encoded)
	if err == nil {
		err = json.Unmarshal(text, &l)
	}
	if err != nil {
		return l, fmt.Errorf("cannot read Ansible's answer: %w", err)
	}
	if l.first, err = shlex.Split(l.Args); err == nil {
		l.last, err = shlex.Split(l.CommonArgs + " " + l.ExtraArgs)
	}
	if err != nil {
		return l, fmt.Errorf("cannot split Ansible's ssh arguments for %s: %w", l.Name, err)
	}
	return l, nil
}

// complaint picks Ansible's error out of its warnings and its excerpts of files, which may hold secrets.
func complaint(stdout, stderr string) string {
	for line := range strings.Lines(stderr + "\n" + stdout) {
		for _, mark := range []string{"[ERROR]: ", "ERROR! ", "ERROR: ", "error: "} {
			if _, cause, found := strings.Cut(line, mark); found {
				return strings.TrimSpace(cause)
			}
		}
	}
	return stderr[strings.LastIndex(stderr, "\n")+1:]
}
