package inventory

import "fmt"

// Subject is the part of a cluster that a problem lies in.
type Subject string

// The subjects.
const (
	AboutHosts    Subject = "hosts" // or their roles
	AboutEndpoint Subject = "endpoint"
	AboutVars     Subject = "vars"
)

// Problem is one fault of a cluster, with enough for a front end to find its place in a file.
type Problem struct {
	Warning bool
	About   Subject
	// Each is "" unless the problem lies in one. A Variable is Host's, else Role's, else everyone's.
	Host, Role, Variable string

	Message string // the cause; never a variable's value, which may be a secret
	Hint    string // the likely fix, or ""
}

func (p Problem) String() string {
	if p.Hint == "" {
		return p.Message
	}
	return p.Message + ": " + p.Hint
}

func failure(about Subject, format string, args ...any) Problem {
	return Problem{About: about, Message: fmt.Sprintf(format, args...)}
}

func warning(about Subject, format string, args ...any) Problem {
	return Problem{Warning: true, About: about, Message: fmt.Sprintf(format, args...)}
}

func (p Problem) hint(hint string) Problem {
	p.Hint = hint
	return p
}

func (p Problem) on(host string) Problem {
	p.Host = host
	return p
}
