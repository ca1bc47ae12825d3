// Package play tests `anneal play` with the real Ansible and OpenSSH, on sshd
// processes that the tests start on 127.0.0.1. They need the build tag lab, and
// the programs of test/lab/ansible on PATH.
package play
