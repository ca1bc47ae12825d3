//go:build lab

package openstack

import (
	"net/http"
	"net/url"
	"testing"
)

const testVenue = onLab

// testCloud is where the scenarios run: here, the lab that OS_CLOUD names.
func testCloud(t *testing.T) (Credentials, http.RoundTripper) { return labCloud(t, "") }

// testAccount is testCloud as another of the seeded users, in that user's project.
func testAccount(t *testing.T, name string) (Credentials, http.RoundTripper) {
	return labCloud(t, "lab-"+name)
}

func labCloud(t *testing.T, name string) (Credentials, http.RoundTripper) {
	credentials, err := LoadCredentials(name)
	if err != nil {
		t.Fatalf(`%v; start the lab, and eval "$(test/lab/openstack env)"`, err)
	}
	if address, err := url.Parse(credentials.auth.IdentityEndpoint); err != nil || address.Hostname() != "127.0.0.1" {
		t.Fatalf("%s is not the lab, and these tests make and delete things", credentials.auth.IdentityEndpoint)
	}
	return credentials, &http.Transport{DisableKeepAlives: true}
}
