package resource

import (
	"crypto/rand"
	"regexp"
	"strings"
)

// Marker goes into the request that creates an object, so that the object can
// be found again when the reply is lost. It reads "anneal:STACK:TOKEN", has at
// most 60 characters and none that a cloud's tags forbid.
type Marker string

const (
	markerPrefix = "anneal:"
	tokenLength  = 20
	markedName   = 32 // characters of a stack's name that fit
)

var markerPattern = regexp.MustCompile(markerPrefix + `[\w.-]+:[a-z2-7]{20}\b`)

// NewMarker returns a marker with a fresh token.
func NewMarker(stack string) Marker {
	return Marker(MarkerPrefix(stack) + strings.ToLower(rand.Text()[:tokenLength]))
}

// MarkerPrefix is how every marker of a stack starts.
func MarkerPrefix(stack string) string {
	return markerPrefix + stack[:min(len(stack), markedName)] + ":"
}

// MarkerIn returns the marker within text, or "".
func MarkerIn(text string) Marker { return Marker(markerPattern.FindString(text)) }

// Names reports whether the marker was made for a stack of this name.
func (m Marker) Names(stack string) bool { return strings.HasPrefix(string(m), MarkerPrefix(stack)) }
