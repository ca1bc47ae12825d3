package aodh

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"anneal/internal/provider/openstack/api"
	"anneal/internal/provider/openstack/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

// kind is a kind of alarm. Kinds differ only in their rule.
type kind struct {
	name   string // in templates, after OS::Aodh::
	aodh   string // the alarm's type
	doc    string
	caveat string

	rule    []resource.Property
	shape   func(rule value.Value) value.Value // where Aodh's rule is not just those properties
	unshape func(rule value.Value) value.Value // undoes shape
}

// states pairs the two ways to say what happens when an alarm enters a state.
var states = []struct{ actions, queues, when string }{
	{"alarm_actions", "alarm_queues", "the alarm fires"},
	{"ok_actions", "ok_queues", "it stops firing"},
	{"insufficient_data_actions", "insufficient_data_queues", "it lacks the data to tell"},
}

var common = []resource.Property{
	{Name: "description", Type: resource.String, OnChange: resource.Update, Doc: "What it is for; by default Aodh describes the rule."},
	{Name: "enabled", Type: resource.Boolean, Default: true, OnChange: resource.Update, Doc: "False switches it off."},
	{Name: "repeat_actions", Type: resource.Boolean, Default: true, OnChange: resource.Update, Doc: "Acts at each evaluation, and not only when the state changes."},
	{Name: "severity", Type: resource.String, Default: "low", Allowed: []any{"low", "moderate", "critical"}, OnChange: resource.Update, Doc: "How grave it is."},
	{Name: "time_constraints", Type: resource.List, Check: checkWindows, Doc: "The windows of time in which it is evaluated; by default always.",
		Items: &resource.Property{Type: resource.Map, Fields: []resource.Property{
			{Name: "name", Type: resource.String, Required: true, Doc: "The window's name."},
			{Name: "description", Type: resource.String, Doc: "What it is for."},
			{Name: "start", Type: resource.String, Required: true, Doc: "When it opens, as a cron expression."},
			{Name: "duration", Type: resource.Integer, Required: true, Check: resource.AtLeast(0), Doc: "Seconds for which it stays open."},
			{Name: "timezone", Type: resource.String, Doc: "The zone of start, such as Europe/Paris; by default UTC."},
		}}},
}

type alarm struct{ *plain.Type }

func (k kind) declare(alarms api.Collection) alarm {
	t := &plain.Type{
		Collection: alarms, Marking: inName{k.aodh}, Auditing: k.auditing(),
		Declared: resource.Schema{
			Name: "OS::Aodh::" + k.name, Doc: k.doc, Caveat: k.caveat,
			Properties: slices.Clone(k.rule), Attributes: []resource.Attribute{plain.Show},
		},
		Shape: func(inputs, fields value.Value) value.Value {
			return merge(fields, k.derived(inputs)).With("name", inputs.Get("name"))
		},
		// Aodh adds a filter to a query each time that it is sent, so the rule never goes back as it came.
		Amend: func(_ context.Context, edit plain.Edit) (value.Value, error) {
			return merge(edit.Fields, k.derived(edit.Inputs)).With("description", edit.Inputs.Get("description")), nil
		},
	}
	if strings.HasPrefix(k.name, "Gnocchi") {
		t.Declared.Aliases = []string{"OS::Ceilometer::" + k.name}
	}
	for _, state := range states {
		t.Declared.Properties = append(t.Declared.Properties,
			resource.Property{Name: state.actions, Type: resource.List, OnChange: resource.Update, Secret: true,
				Items: &resource.Property{Type: resource.String, Secret: true, Check: checkAction}, Doc: "The URLs to post to when " + state.when + "."},
			resource.Property{Name: state.queues, Type: resource.List, OnChange: resource.Update,
				Items: &resource.Property{Type: resource.String}, Doc: "The names of Zaqar queues to post to when " + state.when + "."})
	}
	for _, p := range t.Declared.Properties {
		t.Unsent = append(t.Unsent, p.Name)
	}
	t.Declared.Properties = append(t.Declared.Properties, common...)
	return alarm{t}
}

// Create passes on the generated name, which is no property of an alarm.
func (a alarm) Create(ctx context.Context, obj resource.Object) (string, error) {
	obj.Inputs = obj.Inputs.With("name", value.String(obj.Name))
	return a.Type.Create(ctx, obj)
}

// derived returns the fields that are made from several properties: the rule and the actions.
func (k kind) derived(inputs value.Value) value.Value {
	rule := value.Map()
	for _, p := range k.rule {
		if given := inputs.Get(p.Name); !given.IsNull() && !value.Equal(given, value.String("")) {
			rule = rule.With(p.Name, given)
		}
	}
	if k.shape != nil {
		rule = k.shape(rule)
	}
	fields := api.Fields{"type": k.aodh, k.aodh + "_rule": rule}
	for _, state := range states {
		urls := plain.TagSet(inputs.Get(state.actions)).Items()
		for _, queue := range plain.TagSet(inputs.Get(state.queues)).Items() {
			urls = append(urls, value.String("trust+zaqar://?queue_name="+url.QueryEscape(queue.Str())).SecretIf(queue.IsSecret()))
		}
		fields[state.actions] = value.List(urls...)
	}
	return value.Of(fields)
}

func merge(fields, over value.Value) value.Value {
	return value.Map(append(fields.Entries(), over.Entries()...)...)
}

func checkAction(v value.Value) error {
	switch parsed, err := url.Parse(v.Str()); {
	case err != nil || parsed.Scheme == "":
		return errors.New("it must be a URL; for a scaling policy, use get_attr with alarm_url or signal_url")
	case strings.HasPrefix(parsed.Scheme, "trust+") && parsed.User != nil:
		return errors.New("a trust+ URL may name no user, since Aodh puts its trust there")
	default:
		return nil
	}
}

func checkWindows(windows value.Value) error {
	seen := map[string]bool{}
	for _, window := range windows.Items() {
		name := window.Get("name")
		if seen[name.Str()] {
			return fmt.Errorf("two windows are named %s", name)
		}
		seen[name.Str()] = true
	}
	return nil
}
