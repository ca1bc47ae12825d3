//go:build lab

package e2e

import "testing"

const onLab = true

// openCloud gives the one lab, so tests run one at a time. With no lab, logging in fails.
func openCloud(_ *testing.T, project string) account {
	return account{"http://127.0.0.1:15000/v3", project, "anneal-lab"}
}
