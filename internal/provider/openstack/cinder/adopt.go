package cinder

import (
	"context"

	"anneal/internal/resource"
)

// Adopt names the pair. Heat knows an attachment by its volume's id.
func (attachment) Adopt(_ context.Context, obj resource.Object, _ resource.Legacy) (resource.Object, error) {
	obj.ID = pairOf(obj).id()
	return obj, nil
}
