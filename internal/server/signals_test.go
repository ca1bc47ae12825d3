package server_test

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"anneal/internal/state"
	"anneal/internal/value"
)

func scaling(member, group, policy string) string {
	return fmt.Sprintf(`
resources:
  group: {type: OS::Heat::AutoScalingGroup, properties: {min_size: 1, max_size: 10, desired_capacity: 2, resource: %s, %s}}
  grow: {type: OS::Heat::ScalingPolicy, properties: {auto_scaling_group_id: {get_resource: group}, adjustment_type: change_in_capacity, scaling_adjustment: 1, %s}}
  shrink: {type: OS::Heat::ScalingPolicy, properties: {auto_scaling_group_id: {get_resource: group}, adjustment_type: percent_change_in_capacity, scaling_adjustment: -99}}
MORE
outputs:
  grow: {value: {get_attr: [grow, alarm_url]}}
  shrink: {value: {get_attr: [shrink, signal_url]}}
  size: {value: {get_attr: [group, current_size]}}`, member, group, policy)
}

func with(template, more string) string { return strings.Replace(template, "MORE", more, 1) }

// signal posts with no token, and returns the reason.
func (w *world) signal(url string, body any, accepted bool) string {
	w.Helper()
	r := w.send("", http.MethodPost, url, body)
	if r.status != http.StatusOK || r.Get("accepted").Bool() != accepted {
		w.Fatalf("the signal gives %d %s", r.status, r.text)
	}
	return r.Get("reason").Str()
}

func TestManySignalsAtOnceScaleOnceAndAllLeaveAnEvent(t *testing.T) {
	w := newWorld(t)
	s := w.create(with(scaling(aServer, "", "cooldown: 600"), ""))
	url := s.output("grow").Str()
	var senders sync.WaitGroup
	for range 50 {
		senders.Go(func() { w.send("", http.MethodPost, url, `{"current": "alarm"}`) })
	}
	senders.Wait()
	s.ends("UPDATE_COMPLETE")
	w.equal("servers and size", []int64{int64(w.servers().Len()), s.output("size").Int()}, []int64{3, 3})
	w.equal("accepted", s.events("?resource_status=SIGNAL_COMPLETE"), []string{"grow SIGNAL_COMPLETE group goes from 2 members to 3"})
	w.equal("refused", len(s.events("?resource_status=SIGNAL_FAILED")), 49)

	w.restart()
	w.contains("the other policy's signal", w.signal(s.output("shrink").Str(), nil, false), "in its cooldown until")
	s.update("PATCH", object{})
	s.ends("UPDATE_COMPLETE")
	w.equal("the size after an update", w.servers().Len(), 3)
}

func TestBoundsHoldAndANewGroupStartsItsCooldown(t *testing.T) {
	w := newWorld(t)
	s := w.create(with(scaling(aServer, "", ""), ""))
	w.signal(s.output("shrink").Str(), "any text", true)
	s.ends("UPDATE_COMPLETE")
	w.contains("at the bound", w.signal(s.output("shrink").Str(), nil, false), "stays at the size 1")
	s.act("suspend")
	s.ends("SUSPEND_COMPLETE")
	w.contains("when suspended", w.signal(s.output("grow").Str(), nil, false), "suspended")
	w.equal("servers", w.servers().Len(), 1)

	cooling := w.create(with(scaling("{type: OS::Heat::None}", "cooldown: 600", "cooldown: 0"), ""), object{"stack_name": "cooling"})
	w.contains("just after it was made", w.signal(cooling.output("grow").Str(), nil, false), "cooldown")
}

func TestAScalingThatFailsIsUndoneAndTheNextIsTried(t *testing.T) {
	w := newWorld(t)
	fragile := `  fragile: {type: OS::Heat::TestResource, properties: {value: {get_attr: [group, current_size]},
    fail: {yaql: {expression: "$.data = 3", data: {get_attr: [group, current_size]}}}}}`
	s := w.create(with(scaling(aServer, "", ""), fragile))
	w.signal(s.output("grow").Str(), nil, true)
	s.ends("ROLLBACK_COMPLETE")
	w.equal("servers", w.servers().Len(), 2)
	w.signal(s.output("shrink").Str(), nil, true)
	s.ends("UPDATE_COMPLETE")
	w.equal("servers", w.servers().Len(), 1)
}

func TestASignalDestroysNoDataOutsideItsGroup(t *testing.T) {
	w := newWorld(t)
	proxy := "  proxy: " + strings.Replace(aServer, "flavor:", `user_data: {list_join: [",", {get_attr: [group, refs]}]}, flavor:`, 1)
	s := w.create(with(scaling(aServer, "", ""), proxy))
	before := column(w.servers(), "id")
	w.signal(s.output("grow").Str(), nil, true)
	s.ends("CREATE_COMPLETE")
	w.contains("the events", strings.Join(s.events("?resource_status=SIGNAL_FAILED"), ""), "it would replace proxy")
	w.equal("servers", column(w.servers(), "id"), before)
}

func TestASignalThatWasAnsweredIsCarriedOutAfterARestart(t *testing.T) {
	w := newWorld(t)
	s := w.create(with(scaling(aServer, "", ""), ""))
	held, err := w.config.Store.Lock(t.Context(), w.config.Gate.Scope, "web") // so that nothing is done before the restart
	w.until("the lock", func() bool {
		if _, taken := errors.AsType[*state.LockedError](err); taken {
			held, err = w.config.Store.Lock(t.Context(), w.config.Gate.Scope, "web")
		}
		return err == nil
	})
	w.signal(s.output("grow").Str(), nil, true)
	w.stop()
	held.Release()
	w.equal("servers before the restart", w.servers().Len(), 2)
	w.start()
	s.ends("UPDATE_COMPLETE")
	w.equal("servers", w.servers().Len(), 3)
}

func waiting(condition string) string {
	return "resources:\n  handle: {type: OS::Heat::WaitConditionHandle}\n  wait: {type: OS::Heat::WaitCondition, properties: {handle: {get_resource: handle}, " + condition +
		"}}\noutputs: {data: {value: {get_attr: [wait, data]}}}"
}

func (s stack) report(status int, body any, words ...string) {
	s.Helper()
	s.expect(status, http.MethodPost, s.path+"/resources/handle/signal", body, words...)
}

func TestAWaitConditionCountsReportsAcrossARestart(t *testing.T) {
	w := newWorld(t)
	s := w.begin(waiting("count: 3, timeout: 600"))
	s.waitsFor("wait is waiting for 3 of 3 reports to its handle, until 20")
	s.report(http.StatusOK, nil)
	s.report(http.StatusOK, object{"id": "a", "data": "old"})
	s.report(http.StatusOK, object{"UniqueId": "a", "Data": object{"k": "é"}, "Status": "SUCCESS"})
	s.report(http.StatusBadRequest, object{"state": "SUCCESS"}, `no key \"state\"`)
	s.report(http.StatusBadRequest, object{"status": "DONE"}, "SUCCESS or FAILURE")
	s.report(http.StatusBadRequest, "{'status': 'SUCCESS'}", "JSON object")
	s.waitsFor("1 of 3")
	deadline := s.show().Get("stack_status_reason").Str()

	w.restart()
	s.waitsFor(deadline)
	s.report(http.StatusOK, nil)
	s.ends("CREATE_COMPLETE")
	w.equal("the data", s.output("data").Str(), `{"1": null, "a": {"k": "\u00e9"}, "3": null}`)
	w.equal("refusals in the history", len(s.events("?resource_status=SIGNAL_FAILED")), 3)
}

func TestAWaitConditionFailsClearlyAndCanBeMended(t *testing.T) {
	w := newWorld(t)
	s := w.begin(waiting("timeout: 1"))
	w.contains("a time-out", s.ends("CREATE_FAILED"), "timed out after 1s, with 0 of 1 reports")
	s.update("PUT", submission(waiting("timeout: 600")))
	s.waitsFor("1 of 1")
	s.report(http.StatusOK, object{"status": "FAILURE", "reason": "no disk"})
	w.contains("a failure", s.ends("UPDATE_FAILED"), "report 1 says FAILURE: no disk")
	s.report(http.StatusOK, object{"id": 1})
	s.update("PATCH", object{})
	s.ends("UPDATE_COMPLETE")
}

func TestALateFailureLeavesACompleteWaitConditionAlone(t *testing.T) {
	w := newWorld(t)
	s := w.begin(waiting("timeout: 600"))
	s.waitsFor("1 of 1")
	s.report(http.StatusOK, nil)
	s.ends("CREATE_COMPLETE")
	s.report(http.StatusOK, object{"id": 1, "status": "FAILURE"})
	s.update("PATCH", object{})
	s.ends("UPDATE_COMPLETE")
}

func TestAWaitConditionRefusesAnotherStacksHandle(t *testing.T) {
	w := newWorld(t)
	other := w.create("resources: {handle: {type: OS::Heat::WaitConditionHandle}}\noutputs: {id: {value: {get_resource: handle}}}", object{"stack_name": "other"})
	s := w.begin(strings.Replace(waiting("timeout: 5"), "{get_resource: handle}", other.output("id").Str(), 1))
	w.contains("the reason", s.ends("CREATE_FAILED"), "no wait condition handle of this stack")
}

const deploying = `
parameters: {greeting: {type: string, default: hello}, password: {type: string, hidden: true, default: ""}}
resources:
  server: {type: OS::Nova::Server, properties: {image: cirros, flavor: t1, networks: [{network: demo-net}], user_data_format: SOFTWARE_CONFIG}}
  config:
    type: OS::Heat::StructuredConfig
    properties: {group: apply, config: {say: {get_input: text}, to: [{get_input: who}]}, inputs: [{name: who, default: all}], outputs: [{name: result}, {name: oops, error_output: true}]}
  deployment:
    type: OS::Heat::StructuredDeployment
    properties: {server: {get_resource: server}, config: {get_resource: config}, input_values: {text: {get_param: greeting}}, actions: [CREATE, UPDATE, DELETE]}
  echo: {type: OS::Heat::Value, properties: {value: {get_attr: [deployment, result]}}}
outputs: {result: {value: {get_attr: [echo, value]}}, stdout: {value: {get_attr: [deployment, deploy_stdout]}}}`

// agent polls as a guest does, with the URL from the state, until a deployment is on offer for an action.
func (s stack) agent(action string) (offer value.Value, answerAt string) {
	s.Helper()
	s.waitsFor("the agent on server")
	stored, err := s.config.Store.Find(s.Context(), s.config.Gate.Scope, "web")
	s.must(err)
	server, err := s.config.Store.ObjectAt(s.Context(), stored, "server")
	s.must(err)
	offer = s.send("", http.MethodGet, server.SecretURL("metadata", stored.ID, server.Name), nil).Get("deployments").Index(0)
	inputs := offer.Get("inputs").Items()
	input := func(name string) string {
		return inputs[slices.IndexFunc(inputs, func(v value.Value) bool { return v.Get("name").Str() == name })].Get("value").Str()
	}
	s.equal("the action", input("deploy_action"), action)
	return offer, input("deploy_signal_id")
}

func TestADeploymentIsOfferedAndItsAnswerFillsTheOutputs(t *testing.T) {
	w := newWorld(t)
	s := w.begin(deploying)
	offer, url := s.agent("CREATE")
	w.equal("the configuration", offer.Get("config").String(), `{"say": "hello", "to": ["all"]}`)
	w.restart()
	again, _ := s.agent("CREATE")
	w.equal("the offer after a restart, which must not be applied twice", again.Get("id").Str(), offer.Get("id").Str())
	w.signal(url, object{"result": "one", "deploy_stdout": "out", "deploy_status_code": 0, "undeclared": 1}, true)
	s.ends("CREATE_COMPLETE")
	w.equal("outputs", s.output("result").Str()+" "+s.output("stdout").Str(), "one out")
	w.contains("a second answer", w.signal(url, object{"result": "late"}, false), "not waiting")

	s.update("PATCH", object{"parameters": object{"greeting": "bye"}})
	second, _ := s.agent("UPDATE")
	w.equal("a new id", second.Get("id").Str() != offer.Get("id").Str(), true)
	w.signal(url, object{"result": "two"}, true)
	s.ends("UPDATE_COMPLETE")
	w.equal("the output", s.output("result").Str(), "two")

	w.expect(http.StatusNoContent, http.MethodDelete, s.path, nil)
	s.agent("DELETE")
	w.signal(url, nil, true)
	s.gone()
	w.equal("deployments left", w.get("/software_deployments").Get("software_deployments").Len(), 0)
}

func TestAFailedDeploymentSaysWhyButKeepsSecrets(t *testing.T) {
	w := newWorld(t)
	s := w.begin(deploying)
	_, url := s.agent("CREATE")
	w.signal(url, object{"deploy_status_code": 2, "deploy_stderr": "a\nb\nc\nno such file\n"}, true)
	w.contains("the reason", s.ends("CREATE_FAILED"), "it exited with 2", "b | c | no such file")

	s.update("PUT", submission(strings.Replace(deploying, "get_param: greeting", "get_param: password", 1), object{"parameters": object{"password": "hunter2"}}))
	offer, url := s.agent("CREATE")
	w.equal("what the guest gets", offer.Get("config").Get("say").Str(), "hunter2")
	w.signal(url, object{"oops": "2retnuh"}, true)
	w.contains("the reason", s.ends("UPDATE_FAILED"), "oops is (not shown")
	for _, path := range []string{s.path + "/events", s.path + "/resources/server/metadata", s.path + "/resources/deployment", "/software_deployments"} {
		if text := w.get(path).text; strings.Contains(text, "hunter2") || strings.Contains(text, "2retnuh") {
			t.Errorf("%s shows the secret: %s", path, text)
		}
	}
	s.delete()
}
