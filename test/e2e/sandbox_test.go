//go:build !lab

package e2e

import (
	"net/http/httptest"
	"testing"
	"time"

	"anneal/internal/sandbox"
)

const defaultSweepStep = 7

func openProject(t *testing.T) account      { return openSandbox(t, sandbox.Project) }
func openSmallProject(t *testing.T) account { return openSandbox(t, "small") }

func openSandbox(t *testing.T, project string) account {
	cloud, err := sandbox.New(sandbox.Options{Delay: 10 * time.Millisecond})
	must(t, err)
	server := httptest.NewServer(cloud)
	t.Cleanup(func() {
		server.Close()
		must(t, cloud.Close())
	})
	return account{server.URL + sandbox.IdentityPath, project, sandbox.Password}
}
