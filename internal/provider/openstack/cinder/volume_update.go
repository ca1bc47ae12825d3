package cinder

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"anneal/internal/provider/openstack/api"
	"anneal/internal/provider/openstack/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

// What Cinder itself shows among a volume's metadata.
const (
	restoredFrom = "src_backup_id"
	readOnlyKey  = "readonly"
	modeKey      = "attached_mode"
)

// step brings one thing about, and returns the volume as it then is.
type step func(context.Context, plain.Edit) (value.Value, error)

// VetChange refuses what Cinder cannot do to the volume as it stands.
func (v volume) VetChange(ctx context.Context, obj resource.Object, change resource.Change) ([]resource.Problem, error) {
	current, err := v.Volumes.Observe(ctx, obj.ID)
	if err != nil {
		return nil, err
	}
	return v.objections(ctx, plain.Edit{Object: obj, Change: change, Current: current})
}

func (v volume) objections(ctx context.Context, e plain.Edit) (problems []resource.Problem, err error) {
	size, held := e.Inputs.Get("size"), e.Current.Get("size").Int()
	resized := e.Touches("size") && size.IsNumber()
	if resized && size.Int() < held {
		problems = plain.Problem("size", fmt.Sprintf("the volume has %d GiB, and cannot shrink to %s", held, size),
			fmt.Sprintf("keep it at %d or more; for less, add a second volume, copy the data, and then remove this one", held))
	}
	servers := serversOf(e.Current)
	if len(servers) == 0 {
		return problems, nil
	}
	const detach = "remove the attachment in one run, and bring it back with this change in the next"
	for property, changes := range map[string]bool{"backup_id": restores(e), "read_only": flips(e)} {
		if changes && !e.Inputs.Get(property).IsUnknown() {
			message := fmt.Sprintf("%q cannot change while the volume is attached to server %s", property, strings.Join(servers, ", "))
			problems = append(problems, plain.Problem(property, message, detach)...)
		}
	}
	if resized && size.Int() > held {
		err = v.Volumes.Session.Offers(ctx, api.Need{Service: api.Cinder, Microversion: withOnlineExtend})
		if lack, sure := errors.AsType[*api.LackError](err); sure {
			return append(problems, plain.Problem("size", "the volume is attached, so "+lack.What, detach)...), nil
		}
	}
	return problems, err
}

// restores reports whether a backup is to be written over the volume. It is not
// when a template returns to the backup that the volume was last filled from.
func restores(e plain.Edit) bool {
	backup := e.Inputs.Get("backup_id")
	unchanged := value.Equal(backup, e.Change.Before.Get("backup_id")) && value.Equal(backup, e.Current.Get("metadata").Get(restoredFrom))
	return e.Touches("backup_id") && !backup.IsZero() && !unchanged
}

// flips reports whether the read-only flag is to change. Cinder shows it as metadata.
func flips(e plain.Edit) bool {
	return e.Touches("read_only") && e.Inputs.Get("read_only").Bool() != (e.Current.Get("metadata").Get(readOnlyKey).Str() == "True")
}

func (v volume) Update(ctx context.Context, obj resource.Object, change resource.Change) (value.Value, error) {
	current, err := present(ctx, v.Volumes, obj.ID)
	if err != nil {
		return value.Null, err
	}
	e := plain.Edit{Object: obj, Change: change, Current: current}
	if problems, _ := v.objections(ctx, e); len(problems) > 0 { // of values that the plan did not know
		return value.Null, fmt.Errorf("%s: %s", problems[0].Message, problems[0].Hint)
	}
	return v.carryOut(ctx, e, v.retype, v.extend, v.restore, v.describe, v.protect) // a larger backup needs the room first
}

// carryOut takes the steps, each again if its reply is lost, and returns the attributes.
func (v volume) carryOut(ctx context.Context, e plain.Edit, steps ...step) (value.Value, error) {
	for _, take := range steps {
		err := api.Insist(ctx, func() (err error) {
			if e.Current.IsNull() {
				if e.Current, err = present(ctx, v.Volumes, e.ID); err != nil {
					return err
				}
			}
			e.Current, err = take(ctx, e)
			return err
		})
		if err != nil {
			return value.Null, err
		}
	}
	return attributesOf(e.Current), nil
}

// act asks for an action and waits for its end. After an error the volume is null.
func (v volume) act(ctx context.Context, id, microversion, action string, arguments api.Fields) (value.Value, error) {
	_, err := v.Volumes.Do(ctx, api.Request{Method: http.MethodPost, Path: []string{id, "action"}, Microversion: microversion,
		Body: value.Of(api.Fields{action: arguments}), Once: true})
	if err != nil {
		return value.Null, err
	}
	return present(ctx, v.Volumes, id)
}

// describe sets the name, the description and the metadata. It keeps the keys
// that the template never had, since back ends store their own there.
func (v volume) describe(ctx context.Context, e plain.Edit) (value.Value, error) {
	wanted, fields := v.Marking.Put(settings(e.Object), e.Marker), value.Null
	for _, name := range []string{"name", "description"} {
		if e.Touches(name) && wanted.Get(name).Str() != e.Current.Get(name).Str() {
			fields = fields.With(name, wanted.Get(name))
		}
	}
	held := e.Current.Get("metadata").Without(readOnlyKey, modeKey)
	others := held.Without(e.Change.Before.Get("metadata").Keys()...)
	metadata := value.Map(slices.Concat(others.Entries(), wanted.Get("metadata").Entries())...)
	if e.Touches("metadata", "backup_id") && !value.Equal(metadata.Without(readOnlyKey, modeKey), held) {
		fields = fields.With("metadata", metadata)
	}
	if fields.IsNull() {
		return e.Current, nil
	}
	if err := v.Volumes.Update(ctx, e.ID, fields); err != nil {
		return value.Null, err
	}
	return present(ctx, v.Volumes, e.ID)
}

func (v volume) protect(ctx context.Context, e plain.Edit) (value.Value, error) {
	wanted := e.Inputs.Get("read_only")
	// As in Heat, an explicit false is set too, and then shows in the metadata.
	unstated := e.Touches("read_only") && !wanted.IsNull() && !e.Current.Get("metadata").Has(readOnlyKey) && len(serversOf(e.Current)) == 0
	if !flips(e) && !unstated {
		return e.Current, nil
	}
	return v.act(ctx, e.ID, "", "os-update_readonly_flag", api.Fields{"readonly": wanted.Bool()})
}

func (v volume) extend(ctx context.Context, e plain.Edit) (value.Value, error) {
	size, microversion := e.Inputs.Get("size"), ""
	if !e.Touches("size") || size.Int() <= e.Current.Get("size").Int() {
		return e.Current, nil
	}
	if len(serversOf(e.Current)) > 0 {
		microversion = withOnlineExtend
	}
	current, err := v.act(ctx, e.ID, microversion, "os-extend", api.Fields{"new_size": size})
	if err == nil && current.Get("size").Int() < size.Int() {
		err = v.failure(ctx, "extended", current)
	}
	return current, err
}

func (v volume) retype(ctx context.Context, e plain.Edit) (value.Value, error) {
	if !e.Touches("volume_type") {
		return e.Current, nil
	}
	wanted, err := v.types.Need(ctx, cmp.Or(e.Inputs.Get("volume_type").Str(), "default"))
	has := func(volume value.Value) bool { // its name, unless that cannot be had
		return slices.Contains([]string{wanted.Get("name").Str(), v.types.ID(wanted)}, volume.Get("volume_type").Str())
	}
	if err != nil || has(e.Current) {
		return e.Current, err
	}
	current, err := v.act(ctx, e.ID, "", "os-retype", api.Fields{"new_type": v.types.ID(wanted), "migration_policy": "never"})
	if err == nil && !has(current) {
		err = fmt.Errorf("%w; if its data has to move, use `openstack volume set --type TYPE --retype-policy on-demand` first", v.failure(ctx, "retyped", current))
	}
	return current, err
}
