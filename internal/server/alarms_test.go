package server_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"anneal/internal/provider/builtin"
	"anneal/internal/server/alarm"
)

const alarmed = `
  hot:
    type: OS::Aodh::Alarm
    properties:
      meter_name: cpu_util
      comparison_operator: gt
      threshold: 50
      repeat_actions: false
      alarm_actions: [{get_attr: [grow, alarm_url]}]`

// busyPrometheus says that every server is at 90%.
func (w *world) busyPrometheus() alarm.Prometheus {
	ids := column(w.servers(), "id")
	fake := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
		var series []string
		for _, id := range ids {
			series = append(series, fmt.Sprintf(`{"metric": {"server_id": %q}, "values": [[%s, "90"]]}`, id, r.FormValue("end")))
		}
		fmt.Fprintf(reply, `{"status": "success", "data": {"result": [%s]}}`, strings.Join(series, ","))
	}))
	w.Cleanup(fake.Close)
	address, err := url.Parse(fake.URL)
	w.must(err)
	return alarm.Prometheus{URL: address}
}

func TestAnAlarmsActionIsCalledUntilItHasWorkedOnce(t *testing.T) {
	w := newWorld(t)
	w.create(with(scaling(aServer, "", ""), alarmed))
	prometheus := w.busyPrometheus()

	// actions runs an evaluator until the alarm has been judged three times, and counts the calls of its action.
	actions := func(deliver func(stop func()) error) (calls int) {
		ctx, stop := context.WithTimeout(t.Context(), patience)
		defer stop()
		judged := 0
		evaluator := alarm.Evaluator{
			Store: w.config.Store, Gate: w.config.Gate, Log: w.config.Log, Prometheus: prometheus, Every: 10 * time.Millisecond,
			Evaluated: func(state string) {
				if judged++; judged == 3 || state != "alarm" {
					stop()
				}
			},
			Deliver: func(context.Context, builtin.Signal) (builtin.Receipt, error) {
				calls++
				return builtin.Receipt{}, deliver(stop)
			},
		}
		evaluator.Run(ctx)
		return calls
	}
	works := func(func()) error { return nil }
	w.equal("calls before a stop", actions(func(stop func()) error { stop(); return context.Canceled }), 1)
	w.equal("calls while they fail", actions(func(func()) error { return errors.New("the state is out of reach") }), 2)
	w.equal("calls once they work", actions(works), 1)
	w.equal("calls after a restart", actions(works), 0)
}
