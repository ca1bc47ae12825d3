package cli

import (
	"runtime/debug"
	"strings"
	"testing"
)

func TestVersionOfEachKindOfBuild(t *testing.T) {
	stamps := func(modified string) []debug.BuildSetting {
		return []debug.BuildSetting{{Key: "vcs.revision", Value: "abc123"}, {Key: "vcs.time", Value: "2026-01-02T03:04:05Z"}, {Key: "vcs.modified", Value: modified}}
	}
	for name, c := range map[string]struct {
		release, module string
		stamps          []debug.BuildSetting
		want            string
	}{
		"a release":       {"1.2.0", "v1.1.1-0.20260102030405-abc123", stamps("false"), "anneal 1.2.0 commit abc123 date 2026-01-02T03:04:05Z go go1.26.0 "},
		"a clone":         {"", "v1.2.0", stamps("false"), "anneal 1.2.0 commit abc123 date "},
		"an edited clone": {"", "v1.2.0+dirty", stamps("true"), "anneal 1.2.0+dirty commit abc123, with changes date "},
		"without git":     {"", "(devel)", nil, "anneal devel commit unknown date unknown "},
	} {
		var out strings.Builder
		describeBuild(c.release, &debug.BuildInfo{GoVersion: "go1.26.0", Main: debug.Module{Version: c.module}, Settings: c.stamps}).print(&out)
		if got := strings.Join(strings.Fields(out.String()), " "); !strings.HasPrefix(got, c.want) {
			t.Errorf("%s: got %q, want it to start with %q", name, got, c.want)
		}
	}
}
