package cli

import (
	"cmp"
	"fmt"
	"io"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"anneal/internal/state"
)

// releaseVersion is set by the linker, in a release. All else is what Go stamps on any build.
var releaseVersion string

// build says which anneal this is.
type build struct {
	Version     string `json:"version"`
	Commit      string `json:"commit,omitempty"`
	Date        string `json:"date,omitempty"` // of the commit
	Modified    bool   `json:"modified,omitempty"`
	Go          string `json:"go"`
	Platform    string `json:"platform"`
	StateFormat int    `json:"state_format"`
}

func describeBuild(release string, info *debug.BuildInfo) build {
	b := build{
		Version:     strings.Trim(strings.TrimPrefix(cmp.Or(release, info.Main.Version, "(devel)"), "v"), "()"),
		Go:          info.GoVersion,
		Platform:    runtime.GOOS + "/" + runtime.GOARCH,
		StateFormat: state.Format,
	}
	for _, setting := range info.Settings {
		switch setting.Key {
		case "vcs.revision":
			b.Commit = setting.Value
		case "vcs.time":
			b.Date = setting.Value
		case "vcs.modified":
			b.Modified = setting.Value == "true"
		}
	}
	return b
}

func (b build) print(w io.Writer) {
	commit := cmp.Or(b.Commit, "unknown")
	if b.Modified {
		commit += ", with changes"
	}
	fmt.Fprintf(w, `anneal %s
  commit        %s
  date          %s
  go            %s
  platform      %s
  state format  %d
`, b.Version, commit, cmp.Or(b.Date, "unknown"), b.Go, b.Platform, b.StateFormat)
}

func (a *app) reportVersion() error {
	info, _ := debug.ReadBuildInfo() // every build of a module has it
	b := describeBuild(releaseVersion, info)
	return a.report(b, b.print)
}

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Show which anneal this is",
		Long: `Show the version, the commit and its date, the Go version, the platform, and the
format of the state that this anneal writes. It opens that format and all earlier ones.`,
		Example:           "  anneal version --json",
		Args:              takes(0, 0),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              func(*cobra.Command, []string) error { return a.reportVersion() },
	}
}

// addVersionFlag stands in for cobra's own, which knows nothing of --json.
func (a *app) addVersionFlag(root *cobra.Command) {
	asked := root.Flags().Bool("version", false, "show which anneal this is")
	root.RunE = func(*cobra.Command, []string) error {
		if *asked {
			return a.reportVersion()
		}
		return root.Help()
	}
}
