package nova

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"

	"anneal/internal/provider/openstack/api"
	"anneal/internal/resource"
	"anneal/internal/value"
)

const verifyResize = "VERIFY_RESIZE"

func (s *server) resize(ctx context.Context, obj resource.Object, current value.Value) error {
	current, err := s.concludeResize(ctx, obj, current)
	if err != nil || uses(current, obj, "flavor") {
		return err
	}
	if err := s.act(ctx, obj, "resize", api.Fields{"flavorRef": obj.Inputs.Get("flavor")}, ""); api.Is(err, api.Refused) {
		return cmp.Or(s.wouldShrink(ctx, obj, current), err) // Nova's own words blame the image
	} else if err != nil {
		return err
	}
	if current, err = s.settle(ctx, obj); err != nil {
		return err
	}
	if !uses(current, obj, "flavor") {
		return cmp.Or(s.wouldShrink(ctx, obj, current),
			fmt.Errorf("the server kept its flavor, most often because no host has room for the new one: see `openstack server event list %s`", obj.ID))
	}
	_, err = s.concludeResize(ctx, obj, current)
	return err
}

// wouldShrink explains a failed resize, if the new flavor is seen to have less disk.
func (s *server) wouldShrink(ctx context.Context, obj resource.Object, current value.Value) error {
	held, _ := s.flavors.Get(ctx, current.Get("flavor").Get("id").Str())
	wanted, _ := s.flavors.Get(ctx, obj.Inputs.Get("flavor").Str())
	disk := shrinkingDisk(obj.Inputs, held, wanted)
	if disk == "" {
		return nil
	}
	return fmt.Errorf("the server has a disk of %d GiB, which Nova cannot shrink to the %d GiB of flavor %s: "+
		"choose a flavor with as much, or replace the server and lose what is on its disk",
		held.Get(disk).Int(), wanted.Get(disk).Int(), wanted.Get("name").Str())
}

// shrinkingDisk returns the field of a local disk that is smaller in the wanted flavor, or "".
func shrinkingDisk(inputs, held, wanted value.Value) string {
	shrinks := func(field string) bool { return wanted.Has(field) && wanted.Get(field).Int() < held.Get(field).Int() }
	switch {
	case shrinks("disk") && !bootsFromVolume(inputs):
		return "disk"
	case shrinks(ephemeralField):
		return ephemeralField
	default:
		return ""
	}
}

// concludeResize confirms a waiting resize to the wanted flavor, and reverts any other.
func (s *server) concludeResize(ctx context.Context, obj resource.Object, current value.Value) (value.Value, error) {
	if s.servers.Status(current) != verifyResize {
		return current, nil
	}
	action := "revertResize"
	if uses(current, obj, "flavor") {
		action = "confirmResize"
	}
	// The state does not show a confirmation that is under way. Nova answers a
	// second one with 400, or with 409 once the first is done.
	err := s.act(ctx, obj, action, nil, "")
	failure, _ := errors.AsType[*api.Error](err)
	if err != nil && (failure == nil || failure.Status != http.StatusBadRequest && failure.Class != api.Conflict) {
		return value.Null, err
	}
	return s.settleAnd(ctx, obj, func(current value.Value) string {
		if s.servers.Status(current) == verifyResize {
			return "the server to leave " + verifyResize
		}
		return ""
	})
}
