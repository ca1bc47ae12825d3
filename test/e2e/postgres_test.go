//go:build services

package e2e

import (
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"anneal/test/database"
)

// usePostgres moves the world's state to an empty database.
func (w *world) usePostgres() {
	config := database.New(w.T)
	w.env = append(w.env, "ANNEAL_STATE="+config.Path, "ANNEAL_KEY_FILE="+config.KeyFile)
}

func TestSignalsAcrossReplicasAddOneServer(t *testing.T) {
	w := newWorld(t)
	w.usePostgres()
	replicas := []*replica{w.serve(), w.serve()}
	// A group's own cooldown starts when it is made. The policy's minute is what must hold here.
	dir := w.edited(example("lb-ports/one-port"), "max_size: 3\n      cooldown: 60", "max_size: 10")
	w.succeeds(append([]string{"up", "web", "--yes", "--public-url", "http://" + replicas[0].address}, withEnvironment(dir)...)...)
	url := w.output("grow_url")

	var senders sync.WaitGroup
	var accepted atomic.Int64
	for i := range 200 {
		senders.Go(func() {
			var receipt struct{ Accepted bool }
			(&witness{t: t}).call("", http.MethodPost, strings.Replace(url, replicas[0].address, replicas[i%2].address, 1), "", &receipt)
			if receipt.Accepted {
				accepted.Add(1)
			}
		})
	}
	senders.Wait()
	w.equal("statuses", replicas[1].api.settled(), counts{"UPDATE_COMPLETE": 1})
	w.equal("signals accepted", accepted.Load(), int64(1))
	w.equal("refusals in the history", len(replicas[0].api.get("heat", "/stacks/web/events?resource_status=SIGNAL_FAILED", "events")), 199)
	w.equal("servers", w.made().counts()["server"], 3)
	w.expectMembers("80", "80", "80")
	w.down("web")
}
