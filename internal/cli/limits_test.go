//go:build linux && !race

package cli_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// capped runs with 1 GiB of memory and 20 seconds of processor time, which a busy
// machine does not use up as it would a deadline.
const capped = "ulimit -d 1048576 && ulimit -t 20 && exec anneal validate --offline -t stack.yaml -e env.yaml"

const hot = "heat_template_version: wallaby\n"

// numbered repeats a text, with each # as the round and each + as the next.
func numbered(count int, text string) string {
	var all strings.Builder
	for i := range count {
		all.WriteString(strings.NewReplacer("#", fmt.Sprint(i), "+", fmt.Sprint(i+1)).Replace(text))
	}
	return all.String()
}

func output(value string) map[string]string {
	return map[string]string{"stack.yaml": hot + "outputs:\n o:\n  value: " + value}
}

// chain is a stack.yaml that nests 0.yaml, and files that are numbered likewise.
func chain(count int, text string) map[string]string {
	files := map[string]string{"stack.yaml": hot + "resources: {r: {type: 0.yaml}}", fmt.Sprint(count, ".yaml"): hot}
	for i := range count {
		files[fmt.Sprint(i, ".yaml")] = hot + strings.ReplaceAll(text, "NEXT", fmt.Sprint(i+1, ".yaml"))
	}
	return files
}

func TestLimitsOnInputHoldUnderACapOnMemoryAndTime(t *testing.T) {
	const valid = "is valid"
	laughs := func(levels int) string {
		return "[&a0 x" + numbered(levels, ", &a+ ["+strings.Repeat("*a# ,", 9)+"]") + "]"
	}
	thousand := strings.Repeat("x", 1000)
	grow := func(text string) string {
		return "{str_replace: {template: " + thousand + ", params: {x: " + text + "}}}"
	}
	large := output("[" + strings.Repeat("{get_file: large},", 20_000) + "]")
	large["large"] = strings.Repeat(thousand, 4000)

	for name, c := range map[string]struct {
		files map[string]string
		want  string
	}{
		"an endless file":      {output("{get_file: /dev/zero}"), "4 MiB for one file"},
		"large files":          {chain(17, "resources: {r: {type: NEXT}}\n#"+strings.Repeat(thousand, 4190)), "files over the limit of 64 MiB"},
		"a file read often":    {large, "16 MiB for one value"},
		"a dense file":         {output("[" + strings.Repeat("1,", 2_000_000) + "]"), "a million nodes"},
		"an alias bomb":        {output(laughs(40)), "a million nodes"},
		"a merge bomb":         {output("[&a0 {a: 1}" + numbered(60, ", &a+ {<<: [*a# , *a# ]}") + "]"), "a million nodes"},
		"many small bombs":     {chain(500, "resources: {r: {type: NEXT}}\noutputs: {o: {value: "+laughs(6)+"}}"), "a million nodes"},
		"deep brackets":        {output(strings.Repeat("[", 1_000_000)), "depth"},
		"deep calls":           {output(strings.Repeat("{list_concat: [", 4000) + strings.Repeat("]}", 4000)), valid},
		"deep JSON":            {map[string]string{"stack.yaml": strings.Repeat("[", 1_000_000) + strings.Repeat("]", 1_000_000)}, "invalid"},
		"deep stacks":          {chain(100, "resources: {r: {type: NEXT}}"), "deeper than the limit of 16"},
		"an include cycle":     {chain(1, "resources: {r: {type: stack.yaml}}"), "makes a cycle"},
		"a conditional cycle":  {chain(1, "resources: {"+numbered(9, "r#: {type: 0.yaml, condition: true},")+"}"), "limit"},
		"stacks that multiply": {chain(12, "resources: {"+numbered(9, "r#: {type: NEXT},")+"}"), "100000 resources"},
		"a huge group": {
			chain(1, "resources: {g: {type: OS::Heat::ResourceGroup, properties: {count: 9000000000, resource_def: {type: NEXT}}}}"), "100000",
		},
		"a huge str_replace": {output(grow(grow(grow(thousand)))), "16 MiB for one value"},
		"a huge repeat":      {output("{repeat: {template: x, for_each: {" + numbered(40, "k#: [a, b],") + "}}}"), "16 MiB for one value"},
		"a wide repeat":      {output("{repeat: {template: x, for_each: {" + numbered(20, "k#: [a, b],") + numbered(9000, "v#: [a],") + "}}}"), "limit"},
		"a huge yaql result": {output("{yaql: {expression: 'range(99).aggregate([$1, $1], x * 9000)'}}"), "limit"},
		"many mistakes": {map[string]string{"stack.yaml": hot + "parameters: {" + numbered(20_000, "p#: {type: string},") +
			"}\noutputs: {" + numbered(20_000, "o#: {value: {get_param: q#}},") + "}"}, `no parameter "q19999"`},
		"long names": {map[string]string{"stack.yaml": hot + "parameters: {? a" + strings.Repeat(thousand, 60) + "a : {type: string}}\n" +
			"outputs: {o: {value: [&p {get_param: " + strings.Repeat(thousand, 60) + "}" + strings.Repeat(", *p ", 50) + "]}}"}, "no parameter"},
	} {
		t.Run(name, func(t *testing.T) {
			cmd := exec.CommandContext(t.Context(), "sh", "-c", capped)
			cmd.Dir, c.files["env.yaml"] = t.TempDir(), ""
			for name, text := range c.files {
				if err := os.WriteFile(filepath.Join(cmd.Dir, name), []byte(text), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			said, err := cmd.CombinedOutput()
			if code := cmd.ProcessState.ExitCode(); code != 0 && code != 1 || !strings.Contains(string(said), c.want) {
				t.Errorf("got %v and %.300q, want %q", err, said, c.want)
			}
			t.Log(cmd.ProcessState.UserTime())
		})
	}
}
