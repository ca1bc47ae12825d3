package octavia

import (
	"context"
	"errors"

	"anneal/internal/resource"
)

var errOnlyByMarker = errors.New("only anneal's marker ties its Octavia objects together; write them as OS::Octavia resources, and import those")

// Adopt refuses.
func (v1Pool) Adopt(_ context.Context, obj resource.Object, _ resource.Legacy) (resource.Object, error) {
	return obj, errOnlyByMarker
}

// Adopt refuses.
func (v1Balancer) Adopt(_ context.Context, obj resource.Object, _ resource.Legacy) (resource.Object, error) {
	return obj, errOnlyByMarker
}
