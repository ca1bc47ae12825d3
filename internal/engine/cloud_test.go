package engine_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"anneal/internal/resource"
	"anneal/internal/value"
)

// cloud is a strict cloud of things. A thing's parent and peer must exist and
// cannot be deleted from under it, and no two things share a slot or a seat.
type cloud struct {
	mu     sync.Mutex
	things map[string]*thing
	images map[string]string // name → id
	made   int
	room   map[string]int // in each zone
	quota  int64          // of things; negative if it cannot be read
	peak   int
	writes []write
	late   []resource.Object // creates that were sent and have not landed

	// fault is asked before each write.
	fault   func(verb, label string) fault
	crash   func()
	crashed bool
	silent  bool // reads get no answer
}

type thing struct {
	id     string
	marker resource.Marker
	fields value.Value
	broken bool
	zone   string

	leaving bool
}

func (t *thing) get(key string) string { return t.fields.Get(key).Str() }

type write struct{ verb, label, id string }

type fault int

const (
	none fault = iota
	refuse
	loseReply // the work is done
	landLate  // a create arrives later; anything else never does
	comeUpBroken
	crashBefore
	crashAfter
	hang
)

var errCrashed = errors.New("the process is dead")

func newCloud() *cloud {
	return &cloud{
		things: map[string]*thing{}, images: map[string]string{"debian": "image-1", "alpine": "image-2"},
		room: map[string]int{"east": 99, "full": 0, "west": 99}, quota: 1000,
	}
}

// send carries out one write, with whatever fault is due.
func (c *cloud) send(ctx context.Context, verb, label string, work func(fault) error) error {
	time.Sleep(time.Second) // so that what can overlap does; the tests' clock is fake
	c.mu.Lock()
	defer c.mu.Unlock()
	due := none
	if c.crashed {
		return errCrashed
	} else if c.fault != nil {
		due = c.fault(verb, label)
	}
	switch due {
	case refuse:
		return fmt.Errorf("the cloud refuses to %s %s", verb, label)
	case hang:
		c.mu.Unlock()
		defer c.mu.Lock()
		resource.Waiting(ctx, "the thing to answer")
		<-ctx.Done()
		return ctx.Err()
	case crashBefore, crashAfter:
		if due == crashAfter {
			_ = work(due)
		}
		c.crashed = true
		c.crash()
		return errCrashed
	case landLate:
		if verb == "create" {
			_ = work(due)
		}
		return resource.ErrOutcomeUnknown
	case loseReply:
		_ = work(due)
		return resource.ErrOutcomeUnknown
	default:
		return work(due)
	}
}

func (c *cloud) admit(id string, fields value.Value) error {
	for _, link := range []string{"parent", "peer"} {
		if target := fields.Get(link).Str(); target != "" && c.things[target] == nil {
			return fmt.Errorf("%s %s does not exist", link, target)
		}
	}
	for _, other := range c.things {
		for _, unique := range []string{"slot", "seat"} {
			if other.id != id && other.get(unique) != "" && other.get(unique) == fields.Get(unique).Str() {
				return fmt.Errorf("%s %s is taken by %s", unique, other.get(unique), other.get("label"))
			}
		}
	}
	if colour := fields.Get("colour").Str(); strings.HasPrefix(colour, "invalid") {
		return fmt.Errorf("%q is no colour", colour)
	}
	return nil
}

func (c *cloud) insert(obj resource.Object) (*thing, error) {
	if err := c.admit("", obj.Inputs); err != nil {
		return nil, err
	}
	c.made++
	made := &thing{id: fmt.Sprintf("id-%d", c.made), marker: obj.Marker, fields: obj.Inputs.Reveal()}
	if made.zone = cmp.Or(made.get("zone"), obj.Zone); made.zone != "" {
		made.broken = len(c.inZone(made.zone)) >= c.room[made.zone]
	}
	c.things[made.id] = made
	c.peak = max(c.peak, len(c.things))
	return made, nil
}

func (c *cloud) inZone(zone string) []*thing {
	return slices.DeleteFunc(slices.Collect(maps.Values(c.things)), func(t *thing) bool { return t.zone != zone })
}

// landLateRequests lets the delayed creates arrive.
func (c *cloud) landLateRequests() {
	for _, obj := range c.late {
		_, _ = c.insert(obj)
	}
	c.late = nil
}

func (c *cloud) labelled(label string) []*thing {
	var found []*thing
	for _, id := range slices.Sorted(maps.Keys(c.things)) {
		if c.things[id].get("label") == label {
			found = append(found, c.things[id])
		}
	}
	return found
}

// driver is the resource type of things.
type driver struct {
	*cloud
	schema resource.Schema
}

// releasing is the same, for things that can give up their seat.
type releasing struct{ *driver }

func (c *cloud) register(catalog *resource.Catalog) {
	text := func(name string, effect resource.Effect) resource.Property {
		return resource.Property{Name: name, Type: resource.String, OnChange: effect}
	}
	unique := func(property string) func(value.Value) []resource.Claim {
		return func(inputs value.Value) []resource.Claim {
			if !inputs.Has(property) {
				return nil
			}
			return []resource.Claim{{Key: value.List(value.String(property), inputs.Get(property)), Property: property}}
		}
	}
	schema := resource.Schema{
		Name: "Test::Thing", Kind: "test.thing", HoldsData: resource.Always, Claims: unique("slot"),
		Properties: []resource.Property{
			{Name: "label", Type: resource.String, Required: true},
			{Name: "shape", OldNames: []string{"form"}, Type: resource.String, Default: "round"},
			{Name: "parent", Type: resource.String, Lookup: "test.thing"},
			{Name: "image", Type: resource.String, Lookup: "test.image", OnChange: resource.Wipe},
			{Name: "size", Type: resource.Integer, OnChange: resource.Update},
			text("name", resource.Update), text("colour", resource.Update), text("peer", resource.Update),
			text("zone", resource.Replace), text("slot", resource.Replace), text("seat", resource.Update),
		},
		Attributes: []resource.Attribute{{Name: "label"}, {Name: "colour"}, {Name: "size"}, {Name: "shape"}},
	}
	seated, follower := schema, schema
	seated.Name, seated.Claims = "Test::Seated", unique("seat")
	follower.Name, follower.After = "Test::Follower", []resource.Ordering{{
		Type: "Test::Thing",
		When: func(own, other value.Value) bool {
			return own.Has("parent") && value.MayEqual(own.Get("parent"), other.Get("parent"))
		},
	}}
	catalog.Add(&driver{c, schema}, releasing{&driver{c, seated}}, &driver{c, follower})

	catalog.Quotas["test"] = func(context.Context) (map[string]resource.Quota, error) {
		if c.quota < 0 {
			return nil, errors.New("forbidden")
		}
		return map[string]resource.Quota{"things": {Limit: c.quota, Used: int64(len(c.things))}}, nil
	}
	catalog.Lookups["test.image"] = func(_ context.Context, name string) (string, error) {
		if id, found := c.images[name]; found {
			return id, nil
		}
		return "", fmt.Errorf("image %q: %w", name, resource.ErrNoSuchName)
	}
	catalog.Lookups["test.thing"] = func(_ context.Context, name string) (string, error) {
		c.mu.Lock()
		defer c.mu.Unlock()
		for _, t := range c.things {
			if t.id == name || t.get("name") == name {
				return t.id, nil
			}
		}
		return "", fmt.Errorf("thing %q: %w", name, resource.ErrNoSuchName)
	}
}

func (d *driver) Schema() *resource.Schema { return &d.schema }

func (d *driver) Zones(context.Context) (map[string]bool, error) {
	return map[string]bool{"east": true, "full": true, "shut": false, "west": true}, nil
}

func (d *driver) FixedBy(inputs value.Value) string {
	if inputs.Has("zone") {
		return "zone"
	}
	return ""
}

func (d *driver) Usage(context.Context, value.Value) (resource.Amounts, error) {
	return resource.Amounts{{Service: "test", Unit: "things"}: 1}, nil
}

func (d *driver) Vet(_ context.Context, inputs value.Value) ([]resource.Problem, error) {
	if inputs.Get("colour").Str() == "ultraviolet" {
		return []resource.Problem{{Path: []string{"colour"}, Message: "this cloud lacks the extension"}}, nil
	}
	return nil, nil
}

func (d *driver) Create(ctx context.Context, obj resource.Object) (id string, err error) {
	label := obj.Inputs.Get("label").Str()
	err = d.send(ctx, "create", label, func(due fault) error {
		if due == landLate {
			d.late = append(d.late, obj)
			return nil
		}
		made, err := d.insert(obj)
		if err == nil {
			id, made.broken = made.id, made.broken || due == comeUpBroken
			d.writes = append(d.writes, write{"create", label, id})
		}
		return err
	})
	if err != nil {
		return "", err
	}
	return id, nil
}

func (d *driver) Find(_ context.Context, obj resource.Object) (string, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, t := range d.things {
		if t.marker == obj.Marker {
			return t.id, nil
		}
	}
	return "", nil
}

func (d *driver) Survey(_ context.Context, stack string) (ids []string, _ error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, t := range d.things {
		if t.marker.Names(stack) {
			ids = append(ids, t.id)
		}
	}
	return ids, nil
}

func (d *driver) Finish(_ context.Context, obj resource.Object) (value.Value, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	switch t := d.things[obj.ID]; {
	case t != nil && !t.broken:
		return t.fields, nil
	case t != nil && t.zone != "":
		return value.Null, &resource.ZoneError{Err: errors.New("no room"), Full: true}
	default:
		return value.Null, errors.New("it came up broken")
	}
}

func (d *driver) Update(ctx context.Context, obj resource.Object, change resource.Change) (fields value.Value, err error) {
	label := obj.Inputs.Get("label").Str()
	err = d.send(ctx, "update", label, func(fault) error {
		t := d.things[obj.ID]
		fields = t.fields
		for _, name := range change.Properties {
			fields = fields.With(name, obj.Inputs.Get(name).Reveal())
		}
		if err := d.admit(t.id, fields); err != nil {
			return err
		}
		verb := "update"
		if !value.Equal(fields.Get("image"), t.fields.Get("image")) {
			verb = "wipe"
		}
		t.fields, d.writes = fields, append(d.writes, write{verb, label, t.id})
		return nil
	})
	return fields, err
}

func (d *driver) Read(ctx context.Context, objs []resource.Object) (map[string]resource.Observation, error) {
	if d.silent {
		<-ctx.Done()
		return nil, ctx.Err()
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	seen := map[string]resource.Observation{}
	for _, obj := range objs {
		if t := d.things[obj.ID]; t != nil && t.broken {
			seen[t.id] = resource.Observation{Attributes: t.fields, Broken: "it came up broken"}
		} else if t != nil {
			seen[t.id] = resource.Observation{Attributes: t.fields, Leaving: t.leaving, Zone: t.zone}
		}
	}
	return seen, nil
}

func (d *driver) Delete(ctx context.Context, obj resource.Object) error {
	if obj.ID == "" {
		return nil
	}
	label := obj.Inputs.Get("label").Str()
	return d.send(ctx, "delete", label, func(fault) error {
		for _, other := range d.things {
			if other.get("parent") == obj.ID || other.get("peer") == obj.ID {
				return fmt.Errorf("it is in use by %s", other.get("label"))
			}
		}
		if d.things[obj.ID] != nil {
			delete(d.things, obj.ID)
			d.writes = append(d.writes, write{"delete", label, obj.ID})
		}
		return nil
	})
}

func (releasing) CanRelease(_ resource.Claim, seen resource.Observation) bool {
	return seen.Broken == ""
}

func (r releasing) Release(ctx context.Context, obj resource.Object, claim resource.Claim) error {
	label := obj.Inputs.Get("label").Str()
	return r.send(ctx, "release", label, func(fault) error {
		if t := r.things[obj.ID]; t != nil {
			t.fields, r.writes = t.fields.Without(claim.Property), append(r.writes, write{"release", label, t.id})
		}
		return nil
	})
}
