package docs

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	project = os.DirFS("../..")

	codeBlock   = regexp.MustCompile("(?ms)^ *```.*?^ *```")
	codeSpan    = regexp.MustCompile("`[^`\n]*`")
	link        = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`) // one with a scheme does not match
	heading     = regexp.MustCompile(`(?m)^#+ (.*)`)
	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
	testCommand = regexp.MustCompile(`(?m)^go test .*-run '?(\w[\w|]*).*`)
	testPackage = regexp.MustCompile(` \./([\w/]+)`)
	testName    = regexp.MustCompile(`(?m)^func (Test\w+)`)
)

func TestLinksLeadSomewhere(t *testing.T) {
	for _, page := range pages(t) {
		prose := codeSpan.ReplaceAllString(codeBlock.ReplaceAllString(read(t, page), ""), "")
		for _, match := range link.FindAllStringSubmatch(prose, -1) {
			target, anchor := page, match[2]
			if match[1] != "" {
				target = path.Join(path.Dir(page), match[1])
			}
			if _, err := fs.Stat(project, target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if anchor != "" && !slices.Contains(anchors(read(t, target)), anchor) {
				t.Errorf("%s: %s has no heading #%s", page, target, anchor)
			}
		}
	}
}

// go test passes when -run matches nothing, so a renamed test would leave its command proving nothing.
func TestNamedTestsExist(t *testing.T) {
	for _, page := range pages(t) {
		for _, command := range testCommand.FindAllStringSubmatch(read(t, page), -1) {
			var names []string
			for _, dir := range testPackage.FindAllStringSubmatch(command[0], -1) {
				names = append(names, testsIn(t, dir[1])...)
			}
			for part := range strings.SplitSeq(command[1], "|") {
				if !slices.ContainsFunc(names, func(name string) bool { return strings.Contains(name, part) }) {
					t.Errorf("%s: %s matches no test in: %s", page, part, command[0])
				}
			}
		}
	}
}

func pages(t *testing.T) (all []string) {
	for _, pattern := range []string{"*.md", "docs/*.md", "test/lab/*.md"} {
		all = append(all, glob(t, pattern)...)
	}
	return all
}

// anchors names a page's headings as GitHub does.
func anchors(page string) (names []string) {
	for _, match := range heading.FindAllStringSubmatch(codeBlock.ReplaceAllString(page, ""), -1) {
		names = append(names, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return names
}

func testsIn(t *testing.T, dir string) (names []string) {
	for _, file := range glob(t, path.Join(dir, "*_test.go")) {
		for _, match := range testName.FindAllStringSubmatch(read(t, file), -1) {
			names = append(names, match[1])
		}
	}
	return names
}

func glob(t *testing.T, pattern string) []string {
	t.Helper()
	files, err := fs.Glob(project, pattern)
	if err != nil || len(files) == 0 {
		t.Fatalf("nothing matches %s: %v", pattern, err)
	}
	return files
}

func read(t *testing.T, file string) string {
	t.Helper()
	text, err := fs.ReadFile(project, file)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}
