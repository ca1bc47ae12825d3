//go:build !lab

package e2e

import (
	"net/http"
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

// offerBetter gives the project a flavor that fits 2 GiB more closely than m1.small. The sandbox takes no new images.
func (w *world) offerBetter() {
	newWitness(w.T, account{w.cloud.endpoints["identity"], "admin", sandbox.Password}).
		call("compute", http.MethodPost, "/flavors", `{"flavor": {"name": "snug", "ram": 2048, "vcpus": 1, "disk": 1}}`, nil)
}
