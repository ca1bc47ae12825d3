package nova

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	"anneal/internal/provider/openstack/api"
	"anneal/internal/provider/openstack/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

// Update takes one step for each thing that has changed. Every step starts from
// the server as it then is, and does nothing if its work is done.
func (s *server) Update(ctx context.Context, obj resource.Object, change resource.Change) (value.Value, error) {
	changed := func(property string) bool { return slices.Contains(change.Properties, property) }
	repaired := func(property string) bool { return slices.Contains(change.Repairs, property) }
	newUserData := changed("user_data") && obj.Inputs.Get("user_data_update_policy").Str() == "REBUILD"
	// Nova refuses all else while a resize that an earlier run left awaits its
	// confirmation. The rebuild is last, so that the new guest boots into the rest.
	for _, step := range []struct {
		needed bool
		take   func(current value.Value) error
	}{
		{changed("flavor"), func(current value.Value) error {
			_, err := s.concludeResize(ctx, obj, current)
			return err
		}},
		{changed("name"), func(current value.Value) error { return s.rename(ctx, obj, current) }},
		{changed("metadata"), func(current value.Value) error {
			return s.setMetadata(ctx, plain.WithOthers(obj, change, "metadata", current.Get("metadata")), current)
		}},
		{changed("tags"), func(current value.Value) error {
			return s.setTags(ctx, plain.WithOthers(obj, change, "tags", current.Get("tags")))
		}},
		{changed("networks") && !repaired("networks"), func(value.Value) error { return s.rewire(ctx, obj, change.Before) }},
		{repaired("networks"), func(value.Value) error { return s.restoreNetworks(ctx, obj, change.Before) }},
		{repaired("security_groups"), func(value.Value) error { return s.restoreGroups(ctx, obj) }},
		{changed("flavor"), func(current value.Value) error { return s.resize(ctx, obj, current) }},
		{changed("image") || newUserData || changed("admin_pass"), func(current value.Value) error {
			if newUserData || changed("image") && !uses(current, obj, "image") {
				return s.rebuild(ctx, obj, newUserData)
			}
			if changed("admin_pass") {
				return s.setPassword(ctx, obj)
			}
			return nil
		}},
	} {
		if !step.needed {
			continue
		}
		err := api.Insist(ctx, func() error {
			current, err := s.settle(ctx, obj)
			if err != nil {
				return err
			}
			return step.take(current)
		})
		if err != nil {
			return value.Null, err
		}
	}
	current, err := s.settle(ctx, obj)
	if err != nil {
		return value.Null, err
	}
	return s.describe(ctx, obj, current)
}

// uses reports whether a server has the flavor, or the image, that is wanted.
func uses(current value.Value, obj resource.Object, property string) bool {
	return value.Equal(current.Get(property).Get("id"), obj.Inputs.Get(property))
}

func (s *server) act(ctx context.Context, obj resource.Object, action string, arguments any, microversion string) error {
	_, err := s.servers.Do(ctx, api.Request{
		Method: http.MethodPost, Path: []string{obj.ID, "action"}, Body: value.Of(api.Fields{action: arguments}),
		Microversion: microversion, Once: true,
	})
	return err
}

func (s *server) rename(ctx context.Context, obj resource.Object, current value.Value) error {
	if value.Equal(current.Get("name"), nameOf(obj)) {
		return nil
	}
	return s.servers.Update(ctx, obj.ID, value.Null.With("name", nameOf(obj)))
}

func (s *server) setMetadata(ctx context.Context, obj resource.Object, current value.Value) error {
	if value.Equal(current.Get("metadata"), metadataOf(obj)) {
		return nil
	}
	_, err := s.servers.Do(ctx, api.Request{Method: http.MethodPut, Path: []string{obj.ID, "metadata"}, Body: value.Null.With("metadata", metadataOf(obj))})
	return err
}

func (s *server) setPassword(ctx context.Context, obj resource.Object) error {
	password := obj.Inputs.Get("admin_pass")
	if password.IsZero() {
		return nil
	}
	return s.act(ctx, obj, "changePassword", api.Fields{"adminPass": password}, "")
}

// rebuild leaves the metadata, and with it the marker, as it is. Nova does not
// show a server's user data, so a resumed change of that rebuilds once more.
func (s *server) rebuild(ctx context.Context, obj resource.Object, newUserData bool) error {
	arguments, microversion := withoutEmpty(api.Fields{
		"imageRef": obj.Inputs.Get("image"), "adminPass": obj.Inputs.Get("admin_pass"), "personality": injectedFiles(obj.Inputs),
		"preserve_ephemeral": obj.Inputs.Get("image_update_policy").Str() == "REBUILD_PRESERVE_EPHEMERAL",
	}), ""
	if newUserData {
		data, err := userData(obj)
		if err != nil {
			return err
		}
		arguments, microversion = arguments.With("user_data", data), withRebuiltUserData
	}
	if err := s.act(ctx, obj, "rebuild", arguments, microversion); err != nil {
		return err
	}
	current, err := s.settle(ctx, obj)
	if err == nil && !uses(current, obj, "image") {
		return fmt.Errorf("the server kept its image: see `openstack server event list %s`, or set image_update_policy to REPLACE", obj.ID)
	}
	return err
}
