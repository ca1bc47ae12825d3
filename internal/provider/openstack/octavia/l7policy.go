package octavia

import (
	"errors"
	"fmt"
	"math"
	"net/url"

	"anneal/internal/provider/openstack/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

// lastPosition is Octavia's default, which it lowers to the end of the list.
const lastPosition = math.MaxInt32

func (c *client) policy() part {
	return c.declarePart("L7Policy", plain.Type{
		Collection: c.policies,
		Declared: resource.Schema{
			Kind: "octavia.l7policy", Doc: "What a listener does with the HTTP requests that match all of some L7 rules.",
			Properties: []resource.Property{
				plain.Name, description, plain.AdminStateUp,
				{Name: "listener", Type: resource.String, Required: true, Lookup: "octavia.listener", Doc: "Its listener."},
				{Name: "action", Type: resource.String, Required: true, OnChange: resource.Update,
					Allowed: []any{"REJECT", "REDIRECT_TO_POOL", "REDIRECT_TO_URL"}, Doc: "What becomes of a request that matches."},
				{Name: "redirect_pool", Type: resource.String, Lookup: "octavia.pool", OnChange: resource.Update, Doc: "The pool, for REDIRECT_TO_POOL."},
				{Name: "redirect_url", Type: resource.String, Check: checkWebURL, OnChange: resource.Update, Doc: "The URL, for REDIRECT_TO_URL."},
				{Name: "position", Type: resource.Integer, Check: resource.Between(1, lastPosition), OnChange: resource.Update,
					Doc: "Its place, from 1, in the order in which the listener tries its policies; by default the last."},
			},
			Attributes: []resource.Attribute{{Name: "rules", Doc: "Its rules, each as a map with an id."}},
			Validate: func(in value.Value) []resource.Problem {
				return append(validateTarget(in, "REDIRECT_TO_POOL", "redirect_pool"), validateTarget(in, "REDIRECT_TO_URL", "redirect_url")...)
			},
			// A position past the end of the list is the end, so 3, 2, 1 would come out as 1, 3, 2.
			After: []resource.Ordering{{Type: "OS::Octavia::L7Policy", When: func(own, other value.Value) bool {
				return plain.MayName(own.Get("listener"), other.Get("listener")) && positionOf(other) < positionOf(own)
			}}},
		},
		Rename:     map[string]string{"listener": "listener_id", "redirect_pool": "redirect_pool_id"},
		Reset:      map[string]any{"description": "", "position": lastPosition},
		Auditing:   plain.Auditing{Probes: map[string]plain.Probe{"position": c.probePosition}},
		Casualties: c.strangersInPolicy,
	})
}

func positionOf(inputs value.Value) int64 {
	if position := inputs.Get("position"); position.IsNumber() {
		return position.Int()
	}
	return lastPosition
}

// validateTarget sees that a property is set with its action, and with no other.
func validateTarget(in value.Value, action, target string) []resource.Problem {
	switch chosen := in.Get("action"); {
	case chosen.Str() == action && in.Get(target).IsZero():
		return plain.Problem("action", fmt.Sprintf("the action %s needs %q", action, target), "set "+target)
	case !value.MayEqual(chosen, value.String(action)) && plain.Given(in.Get(target)):
		return plain.Problem(target, fmt.Sprintf("%q applies only to the action %s", target, action), "remove it, or change action")
	default:
		return nil
	}
}

func checkWebURL(v value.Value) error {
	if parsed, err := url.Parse(v.Str()); err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return errors.New("it must be an http or https URL")
	}
	return nil
}
