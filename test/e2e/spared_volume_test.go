package e2e

import (
	"testing"

	"anneal/test/proxy"
)

// In all of these the server names the volume with delete_on_termination.

func sparing(stack string, parameters ...string) []string {
	args := []string{"up", stack, "--yes", "-t", "testdata/spared_volume.yaml"}
	for _, parameter := range parameters {
		args = append(args, "-p", parameter)
	}
	return args
}

func (w *world) expectOnlyVolume(id string) {
	w.Helper()
	w.equal("what is left", w.made().counts(), counts{"volume": 1})
	w.equal("the volume", w.cloud.named("volume", "data").id(), id)
}

func TestAVolumeThatIsToBeKeptOutlivesItsServer(t *testing.T) {
	w := newWorld(t)
	w.succeeds(sparing("spare")...)
	volume := w.cloud.named("volume", "data").id()

	w.succeeds(sparing("spare", "served=false")...)
	w.expectOnlyVolume(volume)

	w.succeeds(sparing("spare", "policy=Retain")...)
	w.succeeds("down", "spare", "--yes")
	w.expectOnlyVolume(volume)
	w.cloud.remove("volume", volume)
	w.down("spare")
}

func TestARollbackLeavesTheVolumesThatItFound(t *testing.T) {
	w := newWorld(t)
	w.succeeds(sparing("owner", "served=false")...)
	volume := w.cloud.named("volume", "data").id()

	w.fails("rolled back", append(sparing("owner", "failing=true"), "--rollback")...)
	w.expectOnlyVolume(volume)

	w.fails("rolled back", append(sparing("guest", "failing=true", "foreign="+volume), "--rollback")...)
	w.expectOnlyVolume(volume)
	w.down("owner")
}

func TestARetainedServerCannotHandItsVolumeOver(t *testing.T) {
	w := newWorld(t)
	w.succeeds(sparing("held")...)
	refused := w.fails("but that one is retained", sparing("held", "server_policy=Retain", "release=two")...)
	w.equal("writes", proxy.Writes(refused.requests), []proxy.Request{})
	w.down("held")
}
