package alarm

import (
	"fmt"
	"slices"
	"time"

	"anneal/internal/provider/builtin"
	"anneal/internal/provider/openstack"
	"anneal/internal/words"
)

// The states of an alarm, as Aodh names them.
const (
	firing  = "alarm"
	quiet   = "ok"
	unknown = "insufficient data"
)

// verdict is an alarm's state and the reason. With no state, its periods disagree and it stays as it was.
type verdict struct{ state, reason string }

// gist is what has to change for there to be an event. Why data is missing is news; each new figure is not.
func (v verdict) gist() string {
	if v.state == unknown {
		return v.state + ": " + v.reason
	}
	return v.state
}

// windowOf asks as often as a usual scrape, within the 11,000 points that Prometheus gives.
func windowOf(a builtin.Alarm, now time.Time) window {
	length := a.Period * time.Duration(a.Periods)
	step := max(time.Second, min(a.Period/4, 15*time.Second), length/10_000+time.Second-1)
	return window{now.Truncate(time.Second), length, step.Truncate(time.Second)}
}

// judge needs every server in every period, and at the end. A few quiet servers say nothing of the rest.
func judge(a builtin.Alarm, servers []openstack.Running, samples map[string][]sample, end time.Time) verdict {
	if len(servers) == 0 {
		return verdict{unknown, "no active server matches it"}
	}
	periods := make([][]float64, a.Periods) // the latest first
	for _, server := range servers {
		own, seen := samples[server.ID], map[int]bool{}
		for _, s := range own {
			if i := int(end.Sub(s.time) / a.Period); i >= 0 && i < a.Periods {
				periods[i], seen[i] = append(periods[i], s.value), true
			}
		}
		if len(seen) < a.Periods || own[len(own)-1].time.Before(end) {
			return verdict{unknown, fmt.Sprintf("Prometheus lacks %s for server %s", a.Meter, server.ID)}
		}
	}
	crossed := 0
	for _, values := range periods {
		if crosses(a, statistic(a.Statistic, values)) {
			crossed++
		}
	}
	reason := fmt.Sprintf("the %s of %s over %s is %.1f, against %s %v", a.Statistic, a.Meter, words.Count(len(servers), "server"), statistic(a.Statistic, periods[0]), a.Comparison, a.Threshold)
	return verdict{map[int]string{0: quiet, a.Periods: firing}[crossed], reason}
}

func statistic(name string, values []float64) float64 {
	sum := 0.0
	for _, v := range values {
		sum += v
	}
	return map[string]float64{"avg": sum / float64(len(values)), "sum": sum, "count": float64(len(values)), "min": slices.Min(values), "max": slices.Max(values)}[name]
}

func crosses(a builtin.Alarm, v float64) bool {
	limit := a.Threshold
	return map[string]bool{"lt": v < limit, "le": v <= limit, "eq": v == limit, "ne": v != limit, "ge": v >= limit, "gt": v > limit}[a.Comparison]
}
