package play

import (
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestAnsiblesFlagsAreReadAsAnsibleReadsThem(t *testing.T) {
	for typed, want := range map[string]ansibleFlags{
		"":                                 {},
		"-vvv -b --diff --forks 20":        {},
		"--limit web":                      {limit: "web"},
		"-bl a -l b":                       {limit: "b"},
		"-lweb":                            {limit: "web"},
		"--check --lim=web":                {limit: "web"},
		"-tlook --skip-tags=-k":            {},
		"--start-at-task -l":               {},
		"--syntax-check":                   {offline: true},
		"--syntax":                         {offline: true},
		"--list-tasks -l web":              {offline: true, limit: "web"},
		"-kK":                              {password: true},
		"--ask-become-pass":                {},
		"--conn-pass-file f":               {password: true},
		"-u bob --key-file k -T5":          {login: []string{"--user=bob", "--key-file=k", "--timeout=5"}},
		"--connection local":               {login: []string{"--connection=local"}},
		"-i more --inventory=most":         {sources: []string{"--inventory=more", "--inventory=most"}},
		"-e a=b -e @vars --vault-id dev@f": {sources: []string{"--extra-vars=a=b", "--extra-vars=@vars", "--vault-id=dev@f"}},

		// What can be read only once is left for the playbook's run.
		"--vault-id dev@prompt -J":            {},
		"-e @/dev/stdin":                      {},
		"--vault-password-file " + os.DevNull: {},
	} {
		if diff := cmp.Diff(want, readFlags(strings.Fields(typed)), cmp.AllowUnexported(ansibleFlags{})); diff != "" {
			t.Errorf("%s: %s", typed, diff)
		}
	}
}
