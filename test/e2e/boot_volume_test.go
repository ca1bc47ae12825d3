package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"anneal/test/proxy"
)

func (w *world) bootFromVolume(disposable bool) (volume string) {
	w.Helper()
	w.succeeds("up", "boot", "--yes", "-t", "testdata/boot_volume.yaml", "-p", fmt.Sprint("disposable=", disposable))
	volume = w.cloud.named("volume", "root").id()
	w.expectBootVolume(volume, disposable)
	return volume
}

// expectBootVolume expects one server, which runs from the volume. A volume that keeps its id keeps its data.
func (w *world) expectBootVolume(volume string, disposable bool) {
	w.Helper()
	server := w.cloud.named("server", "server")
	w.equal("the volume", w.cloud.named("volume", "root").id(), volume)
	w.equal("the server's state and image", []string{server.text("status"), server.text("image")}, []string{"ACTIVE", ""})

	var reply struct {
		Server struct {
			Volumes []object `json:"os-extended-volumes:volumes_attached"`
		}
	}
	w.cloud.at("2.3").call("compute", http.MethodGet, "/servers/"+server.id(), "", &reply)
	w.equal("its volumes", reply.Server.Volumes, []object{{"id": volume, "delete_on_termination": disposable}})
}

func TestASuccessorTakesOverTheBootVolume(t *testing.T) {
	for _, disposable := range []bool{false, true} {
		t.Run(fmt.Sprint("delete_on_termination ", disposable), func(t *testing.T) {
			w := newWorld(t)
			volume := w.bootFromVolume(disposable)
			plan := w.succeeds("plan", "boot", "-p", "release=two", "--json").stdout
			w.equal("the plan deletes first, and loses data", []bool{strings.Contains(plan, "delete_first"), strings.Contains(plan, "loses_data")}, []bool{true, false})

			changes, came, went := w.deploy("boot", "-p", "release=two")
			w.equal("plan", changes, []string{"replace server"})
			w.equal("what came and went", []counts{came.counts(), went.counts()}, []counts{{"server": 1, "port": 1}, {"server": 1, "port": 1}})
			w.expectBootVolume(volume, disposable)
			w.expectSettled("boot")
			w.down("boot")
		})
	}
}

func TestTheBootVolumeOutlivesAKillAndASuccessorThatFails(t *testing.T) {
	w := newWorld(t)
	volume := w.bootFromVolume(true)

	cmd := w.command("up", "boot", "--yes", "-p", "zone=az-full")
	started := make(chan struct{})
	w.proxy.SetRule(func(r proxy.Request) proxy.Fault {
		if r.Method != http.MethodDelete {
			return nil
		}
		return proxy.KillAfter(func() {
			<-started
			_ = cmd.Process.Kill()
		})
	})
	must(t, cmd.Start())
	close(started)
	w.equal("the exit code of a run that is killed", w.wait(cmd).code, -1)
	w.proxy.SetRule(nil)

	w.fails("No valid host was found", "up", "boot", "--yes", "-p", "zone=az-full")
	failed := w.cloud.named("server", "server").id()
	w.cloud.remove("server", failed) // as someone tidying up would
	w.succeeds("up", "boot", "--yes", "-p", "zone=nova")
	w.expectBootVolume(volume, true)
	w.down("boot")
}

func TestAHandOverThatWouldDestroyTheVolumeIsRefused(t *testing.T) {
	w := newWorld(t)
	w.proxy.RewriteCatalog(func(service, url string) string {
		if service == "compute" { // to where microversions are ignored
			return strings.Replace(url, "/v2.1", "/v2/"+w.cloud.projectID, 1)
		}
		return url
	})
	volume := w.bootFromVolume(true)
	refused := w.fails("it would take volume \""+volume+"\" and its data along", "up", "boot", "--yes", "-p", "release=two")
	w.equal("writes", proxy.Writes(refused.requests), []proxy.Request{})
	w.down("boot")
}
