//go:build !lab

package e2e

import (
	"net/http/httptest"
	"testing"
	"time"

	"anneal/internal/sandbox"
)

const onLab = false

// openCloud gives each test a sandbox of its own, so that tests run side by side.
func openCloud(t *testing.T, project string) account {
	t.Parallel()
	cloud, err := sandbox.New(sandbox.Options{Delay: 10 * time.Millisecond})
	must(t, err)
	server := httptest.NewServer(cloud)
	t.Cleanup(func() {
		server.Close()
		must(t, cloud.Close())
	})
	return account{server.URL + sandbox.IdentityPath, project, sandbox.Password}
}
