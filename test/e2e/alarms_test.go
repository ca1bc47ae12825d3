//go:build services

package e2e

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

const prometheusURL = "http://127.0.0.1:29090"

// exporter stands in for the guests' node_exporters, or for Ceilometer's.
type exporter struct {
	sync.Mutex
	line    func(server string, busy, idle time.Duration) string
	servers []string
	load    float64

	busy, idle time.Duration
	last       time.Time
}

func (e *exporter) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	e.Lock()
	defer e.Unlock()
	passed := time.Since(e.last)
	worked := time.Duration(e.load * float64(passed))
	e.busy, e.idle, e.last = e.busy+worked, e.idle+passed-worked, e.last.Add(passed)
	for _, server := range e.servers {
		fmt.Fprintln(w, e.line(server, e.busy, e.idle))
	}
}

func (e *exporter) report(load float64, servers []string) {
	e.Lock()
	defer e.Unlock()
	e.load, e.servers = load, servers
}

func nodeLine(server string, _, idle time.Duration) string {
	return fmt.Sprintf(`node_cpu_seconds_total{server_id=%q,cpu="0",mode="idle"} %f`, server, idle.Seconds())
}

func ceilometerLine(server string, busy, _ time.Duration) string {
	return fmt.Sprintf(`ceilometer_cpu{resource=%q,unit="ns"} %d`, server, busy.Nanoseconds())
}

// export has the lab's Prometheus scrape a new exporter.
func (w *world) export(line func(string, time.Duration, time.Duration) string) *exporter {
	folder := os.Getenv("ANNEAL_LAB_TARGETS")
	if folder == "" {
		w.Fatal(`run: eval "$(test/lab/services env)"`)
	}
	e := &exporter{line: line, last: time.Now()}
	server := httptest.NewServer(e)
	targets, err := json.Marshal([]object{{"targets": []string{server.Listener.Addr().String()}}})
	must(w.T, err)
	path := filepath.Join(folder, rand.Text()+".json")
	must(w.T, os.WriteFile(path, targets, 0o600))
	w.Cleanup(func() {
		must(w.T, os.Remove(path))
		server.Close()
	})
	return e
}

// hurried is lb-ports with seconds for its minutes.
func (w *world) hurried() string {
	dir := example("lb-ports/one-port")
	for _, change := range [][2]string{
		{"cooldown: 60", "cooldown: 1"}, {"cooldown: 60", "cooldown: 1"}, {"cooldown: 60", "cooldown: 1"}, {"period: 600", "period: 4"}, {"period: 60", "period: 2"},
	} {
		dir = w.edited(dir, change[0], change[1])
	}
	return dir
}

func (r *replica) awaitEvent(words string) {
	r.Helper()
	r.cloud.await("an event with "+words, func() bool {
		return strings.Contains(fmt.Sprint(r.api.get("heat", "/stacks/web/events", "events")), words)
	})
}

func TestLoadGrowsAndShrinksAGroup(t *testing.T) {
	t.Parallel()
	for name, line := range map[string]func(string, time.Duration, time.Duration) string{"node_exporter": nodeLine, "Ceilometer": ceilometerLine} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			metrics := w.export(line)
			r := w.serve("--prometheus", prometheusURL, "--alarm-interval", "1s")
			w.succeeds(append([]string{"up", "web", "--yes", "--public-url", "http://" + r.address}, withEnvironment(w.hurried())...)...)
			first := w.made()["server"]

			r.awaitEvent("insufficient data")
			metrics.report(0.9, first[:1])
			r.awaitEvent("insufficient data: Prometheus lacks cpu_util for server " + first[1])
			w.equal("with one server's data missing", r.api.settled(), counts{"CREATE_COMPLETE": 1})

			metrics.report(0.9, first)
			r.awaitEvent("group goes from 2 members to 3")
			w.equal("under load", r.api.settled(), counts{"UPDATE_COMPLETE": 1})
			w.expectMembers("80", "80", "80")

			metrics.report(0.02, w.made()["server"])
			r.awaitEvent("group goes from 3 members to 2")
			w.equal("at rest", r.api.settled(), counts{"UPDATE_COMPLETE": 1})
			w.expectMembers("80", "80")
			w.equal("servers", w.made().counts()["server"], 2)
			r.stop()
			w.down("web")
		})
	}
}
