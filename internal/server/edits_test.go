package server_test

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"anneal/internal/engine"
	"anneal/internal/provider/builtin"
	"anneal/internal/resource"
	"anneal/internal/state"
)

// edit changes the stack web as the command line would, once the server has let go of it.
func (w *world) edit(action state.Action, address, to resource.Address) {
	w.Helper()
	e := &engine.Engine{Store: w.config.Store, Scope: w.config.Gate.Scope, Catalog: resource.NewCatalog()}
	builtin.Register(e.Catalog, e.Store, e.Scope)
	var err error
	w.until("the lock", func() bool {
		err = e.Edit(w.Context(), &engine.StateEdit{Stack: "web", Action: action, Address: address, To: to}, func() error { return nil })
		_, taken := errors.AsType[*state.LockedError](err)
		return !taken
	})
	w.must(err)
}

const (
	aSecret = "{type: OS::Heat::RandomString}"
	aKey    = "  key: " + aSecret
)

func TestTheAPIAndSignalsHeedAProtection(t *testing.T) {
	w := newWorld(t)
	s := w.create(with(scaling(aSecret, "", ""), aKey))
	w.edit(state.Protect, "", "")
	const lift = "anneal unprotect web"

	w.expect(http.StatusBadRequest, http.MethodDelete, s.path, nil, "cannot be deleted", lift)
	w.expect(http.StatusBadRequest, http.MethodPut, s.path, submission(with(scaling(aSecret, "", ""), "")), "key would be deleted", lift)
	w.expect(http.StatusBadRequest, http.MethodPatch, s.path+"/resources/key", object{"mark_unhealthy": true}, "key cannot be replaced", lift)
	w.signal(s.output("shrink").Str(), nil, true)
	s.ends("CREATE_COMPLETE")
	w.contains("the events", strings.Join(s.events("?resource_status=SIGNAL_FAILED"), ""), "is protected", lift)

	w.signal(s.output("grow").Str(), nil, true)
	s.ends("UPDATE_COMPLETE")
	s.update(http.MethodPut, submission(with(scaling(aSecret, "", ""), aKey), object{"tags": "live"}))
	s.ends("UPDATE_COMPLETE")
	w.equal("the size", s.output("size").Int(), int64(3))
	w.expect(http.StatusBadRequest, http.MethodDelete, s.path, nil, lift)

	w.edit(state.Unprotect, "", "")
	s.delete()
}

func TestASignalDoesNotUndoAMove(t *testing.T) {
	w := newWorld(t)
	s := w.create(with(scaling(aSecret, "", ""), aKey))
	id := s.resource("key").Get("physical_resource_id").Str()
	w.edit(state.Move, "key", "password")

	w.signal(s.output("grow").Str(), nil, true)
	s.ends("CREATE_COMPLETE")
	w.contains("the events", strings.Join(s.events("?resource_status=SIGNAL_FAILED"), ""), "key was moved to password")
	w.expect(http.StatusBadRequest, http.MethodPatch, s.path, object{}, "key was moved to password")

	s.update(http.MethodPut, submission(with(scaling(aSecret, "", ""), "  password: "+aSecret)))
	s.ends("UPDATE_COMPLETE")
	w.equal("its id", s.resource("password").Get("physical_resource_id").Str(), id)
	w.signal(s.output("grow").Str(), nil, true)
	s.ends("UPDATE_COMPLETE")
	w.equal("the size", s.output("size").Int(), int64(3))
}

func TestAnUpdateWithTheExistingTemplateDoesNotUndoAForget(t *testing.T) {
	w := newWorld(t)
	s := w.create(with(scaling(aSecret, "", ""), aKey))
	w.edit(state.Forget, "key", "")
	w.expect(http.StatusBadRequest, http.MethodPatch, s.path, object{}, "key was forgotten")
	s.update(http.MethodPut, submission(with(scaling(aSecret, "", ""), "")))
	s.ends("UPDATE_COMPLETE")
}

func TestSignalURLsOutliveAMove(t *testing.T) {
	const outputs = "outputs: {cli: {value: {get_attr: [%s, curl_cli]}}, endpoint: {value: {get_attr: [%[1]s, endpoint]}}, token: {value: {get_attr: [%[1]s, token]}}}"
	const handle = "resources: {%s: {type: OS::Heat::WaitConditionHandle}}\n"
	w := newWorld(t)
	s := w.create("resources: {box: {type: box.yaml}}\noutputs: {cli: {value: {get_attr: [box, cli]}}}",
		object{"files": object{"box.yaml": header + fmt.Sprintf(handle, "h") + fmt.Sprintf(outputs, "h")}})
	before := s.output("cli").Str()

	w.edit(state.Move, "box/h", "spare")
	w.edit(state.Move, "spare", "done")
	s.update(http.MethodPut, submission(fmt.Sprintf(handle, "done")+fmt.Sprintf(outputs, "done")))
	s.ends("UPDATE_COMPLETE")
	w.equal("what guests were given", s.output("cli").Str(), before)

	endpoint, token := s.output("endpoint").Str(), s.output("token").Str()
	w.signal(endpoint+"?secret="+token, object{"status": "SUCCESS"}, true)
	w.equal("with the secret in a header", w.send(token, http.MethodPost, endpoint, nil).status, http.StatusOK)
	w.equal("with another secret", w.send("", http.MethodPost, endpoint+"?secret=wrong", nil).status, http.StatusForbidden)
}
