package play

import (
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

// ansibleFlags is what the flags for ansible-playbook say of whom it logs in to, and how.
// The lists are spelled for the ansible command.
type ansibleFlags struct {
	offline  bool // it connects to nothing
	password bool
	limit    string

	login   []string
	sources []string // of hosts and variables, with the passwords of their vaults
}

type flagKind int

const (
	ofOffline flagKind = iota
	ofAskedPassword
	ofPasswordFile
	ofLimit
	ofLogin
	ofSource
	ofOther // it is here so that its value is not read as flags
)

var knownFlags = []struct {
	kind  flagKind
	short string
	names []string
}{
	{ofOffline, "h", []string{"help", "version", "syntax-check", "list-hosts", "list-tasks", "list-tags"}},
	{ofAskedPassword, "k", []string{"ask-pass"}},
	{ofPasswordFile, "", []string{"connection-password-file", "conn-pass-file"}},
	{ofLimit, "l", []string{"limit"}},
	{ofLogin, "u", []string{"user"}},
	{ofLogin, "c", []string{"connection"}},
	{ofLogin, "T", []string{"timeout"}},
	{ofLogin, "", []string{"private-key", "key-file", "ssh-common-args", "ssh-extra-args"}},
	{ofSource, "i", []string{"inventory", "inventory-file"}},
	{ofSource, "e", []string{"extra-vars"}},
	{ofSource, "", []string{"vault-id", "vault-password-file", "vault-pass-file"}},
	{ofOther, "t", []string{"tags", "skip-tags", "start-at-task", "scp-extra-args", "sftp-extra-args"}},
	{ofOther, "M", []string{"module-path"}},
}

// readFlags leaves it to Ansible to find the mistakes.
func readFlags(args []string) (flags ansibleFlags) {
	set := pflag.NewFlagSet("ansible-playbook", pflag.ContinueOnError)
	set.SetOutput(io.Discard)
	set.ParseErrorsAllowlist.UnknownFlags = true
	kinds := map[string]flagKind{}
	var names []string
	for _, known := range knownFlags {
		short := known.short
		for _, name := range known.names {
			if known.kind == ofOffline || known.kind == ofAskedPassword {
				set.BoolP(name, short, false, "")
			} else {
				set.StringP(name, short, "", "")
			}
			kinds[name], names, short = known.kind, append(names, name), ""
		}
	}
	set.SetNormalizeFunc(func(_ *pflag.FlagSet, typed string) pflag.NormalizedName { // Ansible takes a name's start for it
		if i := slices.IndexFunc(names, func(name string) bool { return strings.HasPrefix(name, typed) }); i >= 0 && !slices.Contains(names, typed) {
			typed = names[i]
		}
		return pflag.NormalizedName(typed)
	})
	_ = set.ParseAll(args, func(flag *pflag.Flag, text string) error {
		flags.add(kinds[flag.Name], flag.Name, text)
		return nil
	})
	return flags
}

func (f *ansibleFlags) add(kind flagKind, name, text string) {
	spelled := "--" + name + "=" + text
	switch {
	case kind == ofOffline:
		f.offline = true
	case kind == ofAskedPassword, kind == ofPasswordFile:
		f.password = true
	case kind == ofLogin:
		f.login = append(f.login, spelled)
	case onlyOnce(text) || name == "vault-id" && strings.HasPrefix(afterLabel(text), "prompt"): // left for the playbook
	case kind == ofLimit:
		f.limit = text
	case kind == ofSource:
		f.sources = append(f.sources, spelled)
	}
}

// onlyOnce reports whether a flag names a pipe, whose text must be left for the playbook.
func onlyOnce(text string) bool {
	path := afterLabel(text)
	info, err := os.Stat(path)
	return path == "/dev/stdin" || err == nil && !info.Mode().IsRegular() && !info.IsDir()
}

// afterLabel returns the file of "@file" and "label@file".
func afterLabel(text string) string { return text[strings.Index(text, "@")+1:] }
