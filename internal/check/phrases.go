package check

import (
	"fmt"
	"strings"
)

// pending is how Kubernetes shows that a load balancer could not be made.
const pending = "Service of type LoadBalancer will stay pending"

// all joins words as a sentence would.
func all(words []string) string {
	if len(words) < 2 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:len(words)-1], ", ") + " and " + words[len(words)-1]
}

// some is all, but counts the end of a long list.
func some(words []string) string {
	const most = 6
	if len(words) <= most {
		return all(words)
	}
	return fmt.Sprintf("%s and %d more", strings.Join(words[:most-1], ", "), len(words)-most+1)
}

// are and have start a clause about some objects.
func are(ids []string) string  { return some(ids) + agree(ids, " is", " are") }
func have(ids []string) string { return some(ids) + agree(ids, " has", " have") }

func agree(ids []string, one, many string) string {
	if len(ids) == 1 {
		return one
	}
	return many
}
