// Package words puts lists and counts into messages.
package words

import (
	"fmt"
	"strings"
)

// Some joins the first few names with commas, and counts the rest.
func Some[S ~string](names []S, most int) string {
	var texts []string
	for _, name := range names[:min(len(names), most)] {
		texts = append(texts, string(name))
	}
	if len(names) > most {
		texts = append(texts, fmt.Sprintf("and %d more", len(names)-most))
	}
	return strings.Join(texts, ", ")
}

// Count gives "1 node" or "2 nodes", for a noun whose plural takes an s.
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
