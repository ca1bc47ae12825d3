package plain

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"anneal/internal/provider/openstack/api"
	"anneal/internal/resource"
	"anneal/internal/value"
)

// Delete removes the object and waits until it is gone.
func (t *Type) Delete(ctx context.Context, obj resource.Object) error {
	if obj.ID == "" {
		return nil
	}
	if err := t.write(ctx, obj, func() error { return t.deleteAlone(ctx, obj) }); err != nil {
		return t.nameBlockers(ctx, obj, err)
	}
	if !t.Lingers {
		return nil
	}
	return t.AwaitGone(ctx, obj)
}

var errCasualties = errors.New("deleting it would harm what this stack did not make")

func (t *Type) deleteAlone(ctx context.Context, obj resource.Object) error {
	if t.Casualties != nil {
		current, err := t.collection(obj).Get(ctx, obj.ID)
		if err != nil || current.IsNull() {
			return err
		}
		casualties, err := t.Casualties(ctx, obj, current)
		if err != nil {
			return fmt.Errorf("cannot tell what would be deleted with the %s: %w", t.Collection.Noun, err)
		}
		if len(casualties) > 0 {
			return Blocked(errCasualties, t.Collection.Noun, casualties)
		}
	}
	return t.collection(obj).Delete(ctx, obj.ID)
}

// Kin reports whether the object with an id and a marker is of another's stack.
func Kin(of resource.Object, id string, marker resource.Marker) bool {
	return SameStack(of.Marker, marker) || of.Stack.Adopted[id] || slices.Contains(of.Parts, id)
}

// Strangers names those of the objects that are not of another's stack.
func Strangers(c api.Collection, marking Marking, of resource.Object, objects ...value.Value) (names []string) {
	for _, object := range objects {
		if !Kin(of, c.ID(object), marking.Of(object)) {
			names = append(names, c.Noun+" "+c.ID(object))
		}
	}
	return names
}

// AwaitGone waits for an object whose deletion was accepted.
func (t *Type) AwaitGone(ctx context.Context, obj resource.Object) error {
	current, err := t.collection(obj).Await(ctx, obj.ID, func(object value.Value) string {
		if object.IsNull() || t.broken(object) != "" {
			return ""
		}
		return "the " + t.Collection.Noun + " to go"
	})
	if err == nil && !current.IsNull() {
		return fmt.Errorf("deleting %s failed: %s", obj.ID, t.broken(current))
	}
	return err
}

func (t *Type) nameBlockers(ctx context.Context, obj resource.Object, refusal error) error {
	if t.Blockers == nil || !api.Is(refusal, api.Conflict) && !api.Is(refusal, api.Refused) {
		return refusal
	}
	// If these calls fail, the refusal alone is still the best that can be said.
	var blockers []string
	if current, err := t.collection(obj).Need(ctx, obj.ID); err == nil {
		blockers, _ = t.Blockers(ctx, current)
	}
	return Blocked(refusal, t.Collection.Noun, blockers)
}

// Blocked adds to a refusal to delete what it is that stands in the way.
func Blocked(refusal error, noun string, blockers []string) error {
	const most = 5
	if len(blockers) == 0 {
		return refusal
	}
	slices.Sort(blockers)
	if len(blockers) > most {
		blockers = append(blockers[:most], fmt.Sprintf("%d more", len(blockers)-most))
	}
	return fmt.Errorf("the %s is still used by %s; remove that and run again: %w", noun, strings.Join(blockers, ", "), refusal)
}
