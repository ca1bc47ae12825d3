//go:build !lab

package openstack

import (
	"net/http"
	"testing"
)

// testCloud is where the scenarios run: here, a sandbox of the test's own.
func testCloud(t *testing.T) (Credentials, http.RoundTripper) { return sandboxCloud(t) }
