package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/shlex"
)

var (
	codeBlock   = regexp.MustCompile("(?ms)^```(sh|console)\n(.*?)^```")
	substituted = regexp.MustCompile(`\$\([^)]*\)`)
	commandLine = regexp.MustCompile(`(?:^|[;(|] ?|&& )(?:anneal|go run \./cmd/anneal) ([^#|>)&;\n]+)`)
)

func TestEveryCommandLineInTheDocsIsValid(t *testing.T) {
	top, _ := filepath.Glob("../../*.md")
	guides, _ := filepath.Glob("../../docs/*.md")
	count := 0
	for _, path := range append(top, guides...) {
		page, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, line := range typedLines(string(page)) {
			for _, match := range commandLine.FindAllStringSubmatch(line, -1) {
				count++
				args, err := shlex.Split(match[1])
				if err == nil {
					err = parse(args)
				}
				if err != nil {
					t.Errorf("%s: anneal %s: %v", path, match[1], err)
				}
			}
		}
	}
	if count == 0 {
		t.Error("found no command line")
	}
}

// typedLines returns what a reader is to type: all of an sh block, and what follows a prompt in a console block.
func typedLines(page string) (lines []string) {
	for _, block := range codeBlock.FindAllStringSubmatch(page, -1) {
		for line := range strings.Lines(strings.ReplaceAll(block[2], "\\\n", "")) {
			if typed, prompted := strings.CutPrefix(line, "$ "); prompted || block[1] == "sh" {
				lines = append(lines, substituted.ReplaceAllString(strings.TrimSpace(typed), "X"))
			}
		}
	}
	return lines
}
