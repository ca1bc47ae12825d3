package resource_test

import (
	"strings"
	"testing"

	"anneal/internal/resource"
)

func TestAMarkerIsFreshShortAndFoundAgain(t *testing.T) {
	for _, stack := range []string{"web", "a.b_c-d", strings.Repeat("n", 255)} {
		marker := resource.NewMarker(stack)
		if len(marker) > 60 || strings.ContainsAny(string(marker), ",/ ") || marker == resource.NewMarker(stack) {
			t.Errorf("%q is too long, unfit for a tag, or not fresh", marker)
		}
		if got := resource.MarkerIn("a user's words [" + string(marker) + "]"); got != marker {
			t.Errorf("found %q, want %q", got, marker)
		}
		if !marker.Names(stack) || marker.Names(stack[:2]) {
			t.Errorf("%q must name %q, and not its beginning", marker, stack)
		}
	}
}

func TestOtherTextIsNoMarker(t *testing.T) {
	for _, text := range []string{"", "anneal:web", "anneal:web:short", string(resource.NewMarker("web")) + "x"} {
		if got := resource.MarkerIn(text); got != "" {
			t.Errorf("found %q in %q", got, text)
		}
	}
}
