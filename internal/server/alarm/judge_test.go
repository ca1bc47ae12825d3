package alarm

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"anneal/internal/provider/builtin"
	"anneal/internal/provider/openstack"
	"anneal/internal/value"
)

func TestEveryMeterThatATemplateMayNameHasAQuery(t *testing.T) {
	if got, want := slices.Sorted(maps.Keys(meters)), slices.Sorted(slices.Values(builtin.Meters)); !slices.Equal(got, want) {
		t.Errorf("%v, and templates may name %v", got, want)
	}
}

func TestVerdicts(t *testing.T) {
	const gap = -1
	end := time.Unix(6000, 0)
	// series has a sample every 30 seconds, the last at the end. So a period has two.
	series := func(values ...float64) (samples []sample) {
		for i, v := range values {
			if v != gap {
				samples = append(samples, sample{end.Add(time.Duration(i+1-len(values)) * 30 * time.Second), v})
			}
		}
		return samples
	}
	for name, c := range map[string]struct {
		statistic, comparison string
		periods               int
		a, b                  []sample
		want                  string
	}{
		"the mean is over":               {"avg", "gt", 1, series(90, 90), series(20, 20), firing},
		"the mean is at the threshold":   {"avg", "gt", 1, series(80, 80), series(20, 20), quiet},
		"one peak":                       {"max", "ge", 1, series(50, 0), series(0, 0), firing},
		"an older period does not count": {"max", "gt", 1, series(99, 0, 0), series(0, 0), quiet},
		"both periods agree":             {"min", "lt", 2, series(0, 99, 99, 0), series(99, 99, 99, 99), firing},
		"the periods disagree":           {"avg", "gt", 2, series(0, 0, 99, 99), series(0, 0, 99, 99), ""},
		"a server has no samples":        {"avg", "lt", 1, series(0, 0), nil, unknown},
		"a server has gone silent":       {"avg", "lt", 1, series(0, 0), series(0, gap), unknown},
		"a period is missing":            {"avg", "lt", 2, series(0, 0, 0, 0), series(gap, gap, 0, 0), unknown},
		"nothing is not a count of few":  {"count", "lt", 1, nil, nil, unknown},
	} {
		alarm := builtin.Alarm{Statistic: c.statistic, Comparison: c.comparison, Threshold: 50, Period: time.Minute, Periods: c.periods}
		if got := judge(alarm, []openstack.Running{{ID: "a"}, {ID: "b"}}, map[string][]sample{"a": c.a, "b": c.b}, end); got.state != c.want {
			t.Errorf("%s: %+v", name, got)
		}
	}
	if got := judge(builtin.Alarm{Statistic: "avg", Comparison: "lt", Periods: 1}, nil, nil, end); got.state != unknown {
		t.Errorf("no servers: %+v", got)
	}
}

func TestAWindowFitsWhatPrometheusGives(t *testing.T) {
	for _, a := range []builtin.Alarm{{Period: time.Second, Periods: 1}, {Period: time.Minute, Periods: 1000}, {Period: 24 * time.Hour, Periods: 1000}} {
		if w := windowOf(a, time.Now()); w.step < time.Second || w.step > a.Period || w.length/w.step > 11_000 {
			t.Errorf("%+v for %+v", w, a)
		}
	}
}

func TestWhichServersAnAlarmWatches(t *testing.T) {
	metadata := value.Of(map[string]string{"metering.stack": "s", "role": "web"})
	for properties, want := range map[string]bool{
		`{}`: true,
		`{"matching_metadata": {"metadata.user_metadata.stack": "s"}}`:                     true,
		`{"matching_metadata": {"metadata.metering.stack": "s"}}`:                          true,
		`{"matching_metadata": {"stack": "s"}}`:                                            true,
		`{"matching_metadata": {"metadata.user_metadata.stack": "t"}}`:                     false,
		`{"matching_metadata": {"metadata.user_metadata.role": "web"}}`:                    false,
		`{"query": [{"field": "resource_id", "op": "eq", "value": "id"}]}`:                 true,
		`{"query": [{"field": "resource_id", "op": "ne", "value": "id"}]}`:                 false,
		`{"query": [{"field": "metadata.user_metadata.stack", "op": "ne", "value": "t"}]}`: true,
	} {
		inputs, _ := value.ParseJSON([]byte(properties))
		if a, err := builtin.ReadAlarm(inputs.With("meter_name", value.String("cpu_util"))); err != nil || a.Selects("id", metadata) != want {
			t.Errorf("%s: %v", properties, err)
		}
	}
}

func TestAQueryThatIsNotOfTextIsRefused(t *testing.T) {
	inputs, _ := value.ParseJSON([]byte(`{"meter_name": "cpu_util", "query": [{"field": "metadata.user_metadata.tier", "value": "01", "type": "integer"}]}`))
	if _, err := builtin.ReadAlarm(inputs); err == nil || !strings.Contains(err.Error(), "its type cannot be integer") {
		t.Errorf("it gives %v", err)
	}
}
