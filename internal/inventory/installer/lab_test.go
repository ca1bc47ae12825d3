//go:build lab

package installer

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"anneal/internal/inventory"
)

func TestCasesThroughAnsible(t *testing.T) {
	eachCase(t, func(t *testing.T, inv inventory.Inventory, want listing) {
		for _, format := range inventory.Formats {
			data, err := inv.Write(format)
			if err != nil {
				t.Fatal(err)
			}
			dir := t.TempDir()
			path := filepath.Join(dir, "hosts."+string(format))
			if err := os.WriteFile(path, data, 0o600); err != nil {
				t.Fatal(err)
			}
			var warnings strings.Builder
			cmd := exec.CommandContext(t.Context(), "ansible-inventory", "--list", "-i", path)
			cmd.Env, cmd.Stderr = append(os.Environ(), "HOME="+dir, "LC_ALL=C.UTF-8"), &warnings
			out, err := cmd.Output()
			if err != nil || warnings.Len() > 0 {
				t.Fatalf("%s: ansible-inventory (see test/lab/ansible): %v\n%s", format, err, &warnings)
			}
			if diff := cmp.Diff(want, parseListing(t, out)); diff != "" {
				t.Errorf("%s: %s", format, diff)
			}
		}
	})
}
