// Package e2e runs the real binary and judges it by what the cloud lists.
//
// The same scenarios run on the sandbox, under plain go test, and on the lab:
//
//	test/lab/openstack up
//	go test -tags lab -timeout 30m ./test/e2e
package e2e
