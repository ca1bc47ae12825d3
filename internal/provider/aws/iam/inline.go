package iam

import (
	"context"
	"slices"
	"time"

	"anneal/internal/provider/aws/api"
	"anneal/internal/provider/aws/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

// placing names the properties that say where an inline policy is.
var placing = append([]string{"PolicyName"}, holderLists...)

// inlineDriver keeps one document in several slots. They have no room for a marker, so
// each is seen to be free before it is recorded as ours. Its id is its generated name,
// since all else can change, and it exists while any of its slots is filled.
type inlineDriver struct {
	*plain.Driver[slot]
	s service
}

func (s service) inlinePolicy() resource.Type {
	d := inlineDriver{s: s, Driver: plain.New(s.cloud, plain.Type[slot]{
		Schema: resource.Schema{
			Name: "AWS::IAM::Policy", Doc: "An inline policy on roles, users and groups. It never overwrites another of the same name.",
			Properties: slices.Concat(plain.Required(plain.Text("PolicyName"), plain.Document("PolicyDocument")), plain.TextList(holderLists...)),
			Attributes: plain.Attributes("Id"),
			Validate:   needsHolder,
			Claims:     inlineClaims,
			Dependent:  true,
		},
		Occupant: func(ctx context.Context, obj resource.Object) (string, error) {
			taken, err := s.firstFilled(ctx, inlineSlots(obj.Inputs))
			if taken == nil || err != nil {
				return "", err
			}
			return taken.String(), nil
		},
		Create: func(ctx context.Context, obj resource.Object) (string, error) {
			return obj.Name, s.putInline(ctx, inlineSlots(obj.Inputs)[0], obj.Inputs.Get("PolicyDocument"))
		},
		Find: func(ctx context.Context, obj resource.Object) (string, error) {
			made, err := s.cloud.Soon(ctx, "it to become visible", func() (bool, error) {
				filled, err := s.firstFilled(ctx, inlineSlots(obj.Inputs))
				return filled != nil, err
			})
			if !made || err != nil {
				return "", err
			}
			return obj.Name, nil
		},
		Read: plain.OneByOne(func(ctx context.Context, obj resource.Object) (*slot, error) {
			return s.firstFilled(ctx, everySlot(obj))
		}),
		Describe: func(obj resource.Object, _ slot) map[string]any { return map[string]any{"Id": obj.ID} },
		Steps:    []plain.Step[slot]{{Properties: append([]string{"PolicyDocument"}, placing...), AfterCreate: true, Apply: s.spread}},
		Found:    s.foundInSlots,
		Identify: func(_ context.Context, obj resource.Object) (string, error) { return obj.Name, nil }, // the template says where it is
		Delete: func(ctx context.Context, e plain.Edit[slot]) error {
			return each(everySlot(e.Object), func(at slot) error { return s.deleteInline(ctx, at) })
		},
	})}
	d.Schema().Unmarked = true
	return d
}

func needsHolder(inputs value.Value) []resource.Problem {
	for _, kind := range holderLists {
		if list := inputs.Get(kind); list.HasUnknown() || slices.ContainsFunc(list.Strings(), func(name string) bool { return name != "" }) {
			return nil
		}
	}
	return []resource.Problem{{Message: "the policy is on nothing", Hint: "name some Roles, Users or Groups"}}
}

func inlineClaims(inputs value.Value) (claims []resource.Claim) {
	for _, kind := range holderLists {
		for _, name := range inputs.Get(kind).Items() {
			key := value.List(value.String("inline policy"), value.String(kind), name, inputs.Get("PolicyName"))
			claims = append(claims, resource.Claim{Key: key, Property: "PolicyName"})
		}
	}
	return claims
}

func inlineSlots(inputs value.Value) (slots []slot) {
	if name := inputs.Get("PolicyName").Str(); name != "" {
		for _, h := range holdersOf(inputs) {
			slots = append(slots, slot{h, name})
		}
	}
	return slots
}

// everySlot adds those that an unfinished update may have left filled.
func everySlot(obj resource.Object) []slot {
	return slotsAmong(append([]value.Value{obj.Inputs}, obj.Private.Items()...), inlineSlots)
}

// spread fills the new slots before it empties the old, so that no holder goes without.
func (s service) spread(ctx context.Context, e plain.Edit[slot]) error {
	wanted := inlineSlots(e.Inputs)
	if err := each(wanted, func(at slot) error { return s.putInline(ctx, at, e.Inputs.Get("PolicyDocument")) }); err != nil {
		return err
	}
	return each(without(everySlot(e.Object), wanted), func(at slot) error { return s.deleteInline(ctx, at) })
}

// Update implements resource.Driver. It does not wait to see the policy, which may have gone with a holder that was replaced.
func (d inlineDriver) Update(ctx context.Context, obj resource.Object, _ resource.Change) (value.Value, error) {
	return value.Null.With("Id", value.String(obj.ID)), d.s.cloud.Repeat(ctx, func() error { return d.s.spread(ctx, plain.Edit[slot]{Object: obj}) })
}

// Reserve implements resource.Reserver. It records every place that the policy may be in during the update.
func (d inlineDriver) Reserve(ctx context.Context, obj resource.Object, change resource.Change) (value.Value, error) {
	places := obj.Private.Items()
	for _, inputs := range []value.Value{change.Before, obj.Inputs} {
		if len(without(inlineSlots(inputs), slotsAmong(places, inlineSlots))) > 0 {
			places = append(places, api.Pick(inputs, placing...))
		}
	}
	return value.List(places...), d.s.reserve(ctx, obj, change, inlineSlots)
}

// Read implements resource.Driver. A policy that only some of its holders have counts as broken.
func (d inlineDriver) Read(ctx context.Context, objs []resource.Object) (map[string]resource.Observation, error) {
	seen, err := d.Driver.Read(ctx, objs)
	if err != nil {
		return nil, err
	}
	for _, obj := range objs {
		observation, exists := seen[obj.ID]
		slots := inlineSlots(obj.Inputs)
		if unsettled := obj.Private.Len() > 0 || time.Since(obj.CreatedAt) < d.s.cloud.Lag; !exists || unsettled || len(slots) == 1 {
			continue
		}
		for _, at := range slots {
			filled, err := d.s.isFilled(ctx, at)
			if err != nil {
				return nil, err
			}
			if !filled {
				observation.Broken = "missing from " + at.holder.String()
			}
		}
		seen[obj.ID] = observation
	}
	return seen, nil
}
