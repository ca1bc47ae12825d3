//go:build !lab

package openstack

import (
	"net/http"
	"testing"
)

const testVenue = anywhere

// testCloud is where the scenarios run: here, a sandbox of the test's own.
func testCloud(t *testing.T) (Credentials, http.RoundTripper) { return sandboxCloud(t) }

// testAccount is testCloud as another of the seeded users, in that user's project.
func testAccount(t *testing.T, name string) (Credentials, http.RoundTripper) {
	credentials, transport := sandboxCloud(t)
	credentials.auth.Username, credentials.auth.TenantName = name, name
	return credentials, transport
}
