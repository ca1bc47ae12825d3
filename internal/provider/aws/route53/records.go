package route53

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/route53"
	"github.com/aws/aws-sdk-go-v2/service/route53/types"

	"anneal/internal/provider/aws/api"
	"anneal/internal/resource"
	"anneal/internal/value"
)

// records is the driver of both record types. An object is some records of one zone, which
// change in one batch, and its id is the zone's and a generated name.
//
// A record has no room for a marker. It is ours if a create or update that finished put it
// there, or if its place was free and it now holds just what an unfinished one was to write.
type records struct {
	service
	schema resource.Schema
	list   func(inputs value.Value) value.Value

	unsynced sync.Map // by id: the *types.ChangeInfo that Create leaves for Finish
}

func idIn(zone string, obj resource.Object) string { return zone + "/" + obj.Name }

func zoneOf(obj resource.Object) string {
	zone, _, _ := strings.Cut(obj.ID, "/")
	return zone
}

// Schema implements resource.Type.
func (d *records) Schema() *resource.Schema { return &d.schema }

// Prepare implements resource.Preparer.
func (d *records) Prepare(ctx context.Context, obj resource.Object) (value.Value, error) {
	zone, err := d.zoneFor(ctx, obj.Inputs)
	if err != nil {
		return value.Null, err
	}
	return value.Null, d.awaitFree(ctx, zone, holding{}, obj.Inputs)
}

// Reserve implements resource.Reserver. It keeps the records that the update is about to write.
func (d *records) Reserve(ctx context.Context, obj resource.Object, change resource.Change) (value.Value, error) {
	h, err := d.holdingOf(change.Before, obj.Private)
	if err != nil {
		return value.Null, err
	}
	attempted := obj.Private.Items()
	for _, r := range d.list(obj.Inputs).Items() {
		if !slices.ContainsFunc(attempted, func(other value.Value) bool { return value.Equal(r, other) }) {
			attempted = append(attempted, r)
		}
	}
	return value.List(attempted...), d.awaitFree(ctx, zoneOf(obj), h, obj.Inputs)
}

var errTaken = errors.New("exists already, and is not this resource's; delete it, or give this one another name")

// awaitFree sees that no stranger has the place of a wanted record. It allows a
// moment for another resource of the stack to give one up.
func (d *records) awaitFree(ctx context.Context, zone string, h holding, inputs value.Value) error {
	wanted, err := parse(d.list(inputs))
	if err != nil {
		return err
	}
	start := time.Now()
	return d.cloud.Await(ctx, "its place to be free", func() (bool, error) {
		_, err := d.changesFor(ctx, zone, h, wanted)
		if errors.Is(err, errTaken) && time.Since(start) < d.cloud.Lag {
			return false, nil
		}
		return true, err
	})
}

// changesFor returns the batch that leaves an object with the wanted records and no others.
// A delete must repeat a record as it is now, and a create fails rather than overwrite one.
func (d *records) changesFor(ctx context.Context, zone string, h holding, wanted []record) (changes []types.Change, err error) {
	present, err := d.recordsNamed(ctx, zone, slices.Concat(h.all(), wanted))
	if err != nil {
		return nil, err
	}
	for _, r := range h.among(present) {
		if !hasPlace(wanted, placeOf(r)) {
			changes = append(changes, types.Change{Action: types.ChangeActionDelete, ResourceRecordSet: &r})
		}
	}
	for _, r := range wanted {
		action := types.ChangeActionCreate
		if found, exists := present[placeOf(r)]; exists {
			if !h.owns(found) {
				return nil, fmt.Errorf("in the zone %s, the record %s %w", zone, placeOf(r), errTaken)
			}
			// An upsert counts twice towards a batch's limits, so a group that could be made might be too large to write again.
			if len(changes) > 0 && reflect.DeepEqual(found, r) { // there is always one change, to wait for
				continue
			}
			action = types.ChangeActionUpsert
		}
		changes = append(changes, types.Change{Action: action, ResourceRecordSet: &r})
	}
	return changes, nil
}

func (d *records) send(ctx context.Context, zone string, obj resource.Object, changes []types.Change) (*types.ChangeInfo, error) {
	out, err := d.ChangeResourceRecordSets(ctx, &route53.ChangeResourceRecordSetsInput{
		HostedZoneId: &zone, ChangeBatch: &types.ChangeBatch{Changes: changes, Comment: api.Text(obj.Inputs.Get("Comment"))},
	})
	if err != nil {
		return nil, err
	}
	return out.ChangeInfo, nil
}

// Create implements resource.Driver.
func (d *records) Create(ctx context.Context, obj resource.Object) (string, error) {
	wanted, err := parse(d.list(obj.Inputs))
	if err != nil {
		return "", err
	}
	zone, err := d.zoneFor(ctx, obj.Inputs)
	if err != nil {
		return "", err
	}
	changes := make([]types.Change, len(wanted))
	for i := range wanted {
		changes[i] = types.Change{Action: types.ChangeActionCreate, ResourceRecordSet: &wanted[i]}
	}
	change, err := d.send(ctx, zone, obj, changes)
	if err != nil {
		return "", err
	}
	d.unsynced.Store(idIn(zone, obj), change)
	return idIn(zone, obj), nil
}

// Find implements resource.Driver. A batch lands whole or not at all.
func (d *records) Find(ctx context.Context, obj resource.Object) (string, error) {
	wanted, err := parse(d.list(obj.Inputs))
	if err != nil {
		return "", err
	}
	zone, err := d.zoneFor(ctx, obj.Inputs)
	if errors.Is(err, resource.ErrNoSuchName) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	present, err := d.recordsNamed(ctx, zone, wanted)
	if ours := (holding{attempted: wanted}).among(present); len(ours) < len(wanted) {
		return "", api.IgnoringNotFound(err)
	}
	return idIn(zone, obj), nil
}

// Finish implements resource.Driver. If the create's reply was lost, it writes
// the records again, to have a change that it can wait for.
func (d *records) Finish(ctx context.Context, obj resource.Object) (value.Value, error) {
	if change, known := d.unsynced.LoadAndDelete(obj.ID); known {
		return value.Map(), d.awaitSync(ctx, change.(*types.ChangeInfo))
	}
	return d.Update(ctx, obj, resource.Change{Before: obj.Inputs})
}

// Update implements resource.Driver.
func (d *records) Update(ctx context.Context, obj resource.Object, change resource.Change) (value.Value, error) {
	return value.Map(), d.bringAbout(ctx, obj, change.Before, d.list(obj.Inputs))
}

// Delete implements resource.Driver.
func (d *records) Delete(ctx context.Context, obj resource.Object) error {
	if obj.ID == "" {
		return nil
	}
	return api.Ignoring(d.bringAbout(ctx, obj, obj.Inputs, value.Null), "NoSuchHostedZone")
}

func (d *records) bringAbout(ctx context.Context, obj resource.Object, settledInputs, list value.Value) error {
	h, err := d.holdingOf(settledInputs, obj.Private)
	if err != nil {
		return err
	}
	wanted, err := parse(list)
	if err != nil {
		return err
	}
	return d.cloud.Repeat(ctx, func() error {
		changes, err := d.changesFor(ctx, zoneOf(obj), h, wanted)
		if len(changes) == 0 {
			return err
		}
		change, err := d.send(ctx, zoneOf(obj), obj, changes)
		if err != nil {
			return err
		}
		return d.awaitSync(ctx, change)
	})
}

// Read implements resource.Driver. An object exists while any of its records does.
func (d *records) Read(ctx context.Context, objs []resource.Object) (map[string]resource.Observation, error) {
	holdings, held, err := d.held(ctx, objs)
	seen := map[string]resource.Observation{}
	for i, ours := range held {
		if len(ours) > 0 {
			seen[objs[i].ID] = resource.Observation{Attributes: value.Map(), Lacking: holdings[i].lacking(ours)}
		}
	}
	return seen, err
}

// held returns, for each object, what it has a right to and which of that its zone has.
func (d *records) held(ctx context.Context, objs []resource.Object) (holdings []holding, held [][]record, err error) {
	holdings, byZone := make([]holding, len(objs)), map[string][]record{}
	for i, obj := range objs {
		if holdings[i], err = d.holdingOf(obj.Inputs, obj.Private); err != nil {
			return nil, nil, err
		}
		byZone[zoneOf(obj)] = append(byZone[zoneOf(obj)], holdings[i].all()...)
	}
	present := map[string]map[place]record{}
	for zone, sought := range byZone {
		if present[zone], err = d.recordsNamed(ctx, zone, sought); api.IgnoringNotFound(err) != nil {
			return nil, nil, err
		}
	}
	for i, obj := range objs {
		held = append(held, holdings[i].among(present[zoneOf(obj)]))
	}
	return holdings, held, nil
}
