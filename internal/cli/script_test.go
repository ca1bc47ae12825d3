package cli_test

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"anneal/internal/cli"
	"anneal/internal/value"
)

// patience ends a wait that a broken program would make endless.
const patience = 2 * time.Minute

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){
		"anneal": func() { os.Exit(cli.Main(os.Args[1:])) },
		"unread": func() { os.Exit(runUnread(os.Args[1:])) },
	})
}

// runUnread runs a program whose output goes to a pipe with no reader.
func runUnread(args []string) int {
	reader, writer, err := os.Pipe()
	if err != nil {
		panic(err)
	}
	reader.Close()
	cmd := exec.Command(args[0], args[1:]...) //nolint:noctx // the script bounds it
	cmd.Stdout, cmd.Stderr = writer, writer
	_ = cmd.Run() // the exit code says it
	return cmd.ProcessState.ExitCode()
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("ANNEAL_STATE", filepath.Join(env.WorkDir, "state", "state.db"))
			here, err := os.Getwd()
			env.Setenv("EXAMPLES", filepath.Join(here, "..", "..", "examples"))
			env.Setenv("TESTDATA", filepath.Join(here, "testdata"))
			return err
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits, "json": checkJSON, "capture": capture, "await": await, "stored": stored, "cloud": controlCloud,
		},
	})
}

// exits CODE PROGRAM ARG... runs a program, which must end with that code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, failed := errors.AsType[*exec.ExitError](err); failed {
		code, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// json PATH WANT checks a part of standard output, which must be one JSON document.
// In a path such as changes.*.address, * is each item. A WANT after ~ is a pattern.
func checkJSON(ts *testscript.TestScript, negated bool, args []string) {
	document, err := value.ParseJSON([]byte(ts.ReadFile("stdout")))
	ts.Check(err)
	got := pick(document, strings.FieldsFunc(args[0], func(r rune) bool { return r == '.' })).String()
	matches := got == args[1]
	if pattern, isPattern := strings.CutPrefix(args[1], "~"); isPattern {
		matches = regexp.MustCompile(pattern).MatchString(got)
	}
	if matches == negated {
		ts.Fatalf("%s is %s", args[0], got)
	}
}

func pick(v value.Value, path []string) value.Value {
	switch {
	case len(path) == 0:
		return v
	case path[0] == "*":
		return v.Transform(func(item value.Value) value.Value { return pick(item, path[1:]) })
	default:
		return pick(v.At(value.String(path[0])), path[1:])
	}
}

// capture NAME sets a variable to standard output, less its line break.
func capture(ts *testscript.TestScript, _ bool, args []string) {
	ts.Setenv(args[0], strings.TrimSuffix(ts.ReadFile("stdout"), "\n"))
}

// await FILE TEXT waits for a program in the background to write the text.
func await(ts *testscript.TestScript, _ bool, args []string) {
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if text, _ := os.ReadFile(ts.MkAbs(args[0])); strings.Contains(string(text), args[1]) {
			return
		}
	}
	ts.Fatalf("%s never held %q", args[0], args[1])
}

// stored TEXT looks for the text in the bytes of every file of the state.
func stored(ts *testscript.TestScript, negated bool, args []string) {
	found := false
	ts.Check(filepath.WalkDir(ts.MkAbs("state"), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(path)
		found = found || bytes.Contains(data, []byte(args[0]))
		return err
	}))
	if found == negated {
		ts.Fatalf("%q is in the state: %v", args[0], found)
	}
}
