package builtin

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"anneal/internal/resource"
	"anneal/internal/value"
)

// Meters are those that an alarm can watch.
var Meters = []string{"cpu_util", "memory.usage", "network.incoming.bytes.rate", "network.outgoing.bytes.rate"}

// Alarm is what a threshold alarm asks for, with Aodh's defaults.
type Alarm struct {
	Meter, Statistic, Comparison string

	Threshold       float64
	Period          time.Duration
	Periods         int
	Enabled, Repeat bool
	OnAlarm, OnOK   []Target

	conditions []condition
}

// condition is on a server's metadata or, with no key, on its id.
type condition struct {
	key, want string
	negated   bool
}

// AlarmTypes are the two names of the type.
func AlarmTypes() (name, alias string) { return alarmSchema.Name, alarmSchema.Aliases[0] }

// Selects reports whether the alarm watches a server.
func (a Alarm) Selects(id string, metadata value.Value) bool {
	return !slices.ContainsFunc(a.conditions, func(c condition) bool {
		if c.key == "" {
			return (id == c.want) == c.negated
		}
		return !metadata.Has(c.key) || (metadata.Get(c.key).Str() == c.want) == c.negated
	})
}

// meteringKey returns the key of a server's metadata that Ceilometer would have shown under a name.
func meteringKey(name string) string {
	name = strings.TrimPrefix(name, "metadata.")
	return "metering." + strings.TrimPrefix(strings.TrimPrefix(name, "user_metadata."), "metering.")
}

// ReadAlarm reads an alarm's inputs. Its error says what anneal cannot do of them.
func ReadAlarm(inputs value.Value) (a Alarm, err error) {
	a = Alarm{
		Meter: inputs.Get("meter_name").Str(), Statistic: cmp.Or(inputs.Get("statistic").Str(), "avg"),
		Comparison: cmp.Or(inputs.Get("comparison_operator").Str(), "eq"), Threshold: inputs.Get("threshold").Float(),
		Period: cmp.Or(seconds(inputs.Get("period")), time.Minute), Periods: max(1, int(inputs.Get("evaluation_periods").Int())),
		Enabled: inputs.Get("enabled").Bool(), Repeat: inputs.Get("repeat_actions").Bool(),
	}
	refuse := func(format string, args ...any) { err = cmp.Or(err, fmt.Errorf(format, args...)) }
	if meter := inputs.Get("meter_name"); !meter.IsUnknown() && !slices.Contains(Meters, a.Meter) {
		refuse("anneal cannot evaluate the meter %s, only %s; use one of Aodh's Gnocchi alarms", meter, strings.Join(Meters, ", "))
	}
	if inputs.Get("insufficient_data_actions").Len() > 0 {
		refuse("anneal never acts on missing data; remove insufficient_data_actions")
	}
	for name, want := range inputs.Get("matching_metadata").All() {
		a.conditions = append(a.conditions, condition{key: meteringKey(name), want: value.Text(want)})
	}
	for _, item := range inputs.Get("query").Items() {
		field, op := item.Get("field").Str(), cmp.Or(item.Get("op").Str(), "eq")
		c := condition{want: item.Get("value").Str(), negated: op == "ne"}
		if strings.HasPrefix(field, "metadata.user_metadata.") || strings.HasPrefix(field, "metadata.metering.") {
			c.key = meteringKey(field)
		}
		if (c.key == "" && field != "resource_id" && !item.Get("field").IsUnknown()) || op != "eq" && op != "ne" {
			refuse("a query can only ask, with eq or ne, for resource_id or metadata.user_metadata.KEY")
		}
		if kind := item.Get("type").Str(); kind != "" && kind != "string" {
			refuse("a query compares text, so its type cannot be %s; remove the type", kind)
		}
		a.conditions = append(a.conditions, c)
	}
	targets := func(property string) (found []Target) {
		for _, action := range inputs.Get(property).Items() {
			if target, ours := parseTarget(action.Str()); ours {
				found = append(found, target)
			} else if !action.IsUnknown() && !strings.HasPrefix(action.Str(), "log:") {
				refuse("%s may hold only signal URLs of anneal, and log://, since a template must not make the server call other hosts", property)
			}
		}
		return found
	}
	a.OnAlarm, a.OnOK = targets("alarm_actions"), targets("ok_actions")
	return a, err
}

func unbuildableAlarm(inputs value.Value) string {
	if _, err := ReadAlarm(inputs); err != nil {
		return err.Error()
	}
	return ""
}

var periodCount = resource.Between(1, 1000) // Prometheus returns 11,000 points at most
