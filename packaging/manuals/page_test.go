package main

import (
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func TestHelpStaysTextInAPage(t *testing.T) {
	cmd := &cobra.Command{Use: "anneal", Long: "Read\n.env first.", Example: "  anneal up \\\n  -p 'a=b'"}
	cmd.Flags().StringP("cloud", "c", "lab", "the `name`, or $OS_CLOUD and OS_*")
	got := page(cmd, "2026-01-02")
	for _, want := range []string{
		`\&.env first.`, `anneal up \e`, `\-p \(aqa=b\(aq`, `\-c, \-\-cloud\fR \fI\&name`, `$OS_CLOUD and OS_* (default lab)`,
	} {
		if !strings.Contains(got, want) {
			t.Errorf("no %s in:\n%s", want, got)
		}
	}
}
