package plain

import (
	"context"
	"errors"
	"strings"

	"anneal/internal/resource"
)

// Adopt implements resource.Adopter. The Parts that it records are what others had put
// on the object by then: the marker of a stack that has forgotten it, and any Additions.
func (d *Driver[T]) Adopt(ctx context.Context, obj resource.Object, _ resource.Legacy) (_ resource.Object, err error) {
	if d.declared.Identify != nil {
		if obj.ID, err = d.declared.Identify(ctx, obj); err != nil {
			return obj, err
		}
	}
	listed, err := d.list(ctx, []resource.Object{obj})
	current, exists := listed[obj.ID]
	if !exists {
		return obj, err // the caller's read will say so
	}
	if d.declared.Tags != nil {
		tags, err := d.declared.Tags.held(ctx, obj.ID, current)
		if err != nil {
			return obj, err
		}
		if marker := tags[MarkerKey]; marker != "" {
			obj.Parts = append(obj.Parts, marker)
		}
	}
	if d.declared.Additions == nil {
		return obj, nil
	}
	additions, err := d.declared.Additions(ctx, Subject[T]{Object: obj, Current: current})
	obj.Parts = append(obj.Parts, additions...)
	return obj, err
}

// ByItsName is the Identify of a type whose id is its name. Some calls would take an ARN, and others not.
func ByItsName(_ context.Context, obj resource.Object) (string, error) {
	if strings.HasPrefix(obj.ID, "arn:") {
		return "", errors.New("give its name, not its ARN")
	}
	return obj.ID, nil
}
