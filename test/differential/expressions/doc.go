// Package expressions sends generated expressions to the lab's Heat and to anneal,
// which must give equal values or both fail. With the lab's environment set:
//
//	go test -tags differential ./test/differential/expressions -v -args -seed 1 -cases 20
package expressions
