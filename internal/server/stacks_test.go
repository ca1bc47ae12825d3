package server_test

import (
	"net/http"
	"strings"
	"testing"

	"anneal/internal/value"
)

const (
	parent = `
description: A parent.
parameters:
  size: {type: number, default: 2}
  names: {type: comma_delimited_list, default: ""}
  password: {type: string, hidden: true, default: hunter2}
resources:
  first: {type: OS::Heat::Value, properties: {value: {get_param: names}}}
  group: {type: OS::Heat::ResourceGroup, depends_on: first, properties: {count: {get_param: size}, resource_def: {type: My::Member, properties: {n: "%index%"}}}}
outputs:
  size: {description: How many., value: {get_param: size}}
  names: {value: {get_attr: [first, value]}}
  texts: {value: {get_attr: [group, text]}}`
	member = header + `
parameters: {n: {type: string}}
resources: {held: {type: OS::Heat::Value, properties: {value: {list_join: ["", [{get_file: note.txt}, {get_param: n}]]}}}}
outputs: {text: {value: {get_attr: [held, value]}}}`
)

// withMember sends files as clients do: each under the name that is written for it, wherever that is.
var withMember = object{
	"files":       object{"file:///home/me/parts/member.yaml": member, "note.txt": "no. "},
	"environment": object{"resource_registry": object{"My::Member": "file:///home/me/parts/member.yaml"}, "parameters": object{"size": 1, "password": "swordfish"}},
}

func TestAStackAndItsNestedStacksReadAsInHeat(t *testing.T) {
	w := newWorld(t)
	s := w.create(parent, withMember, object{"parameters": object{"size": 2, "names": []string{"a", "b"}}, "tags": "x, y"})
	shown := s.show()
	w.equal("parameters", shown.Get("parameters").Without("OS::project_id", "OS::stack_id").String(), `{"OS::stack_name": "web", "names": "a,b", "password": "******", "size": "2"}`)
	w.equal("outputs", column(shown.Get("outputs"), "output_key", "output_value", "description"),
		[]string{"size 2 How many.", "names ['a', 'b'] No description given", "texts ['no. 0', 'no. 1'] No description given"})
	w.equal("the environment", w.get(s.path+"/environment").Get("parameters").String(), `{"password": "******", "size": 2, "names": ["a", "b"]}`)
	w.equal("the files", w.get(s.path+"/files").Keys(), []string{"file:///home/me/parts/member.yaml", "note.txt"})
	w.equal("the template", w.get(s.path+"/template").Get("description").Str(), "A parent.")
	for _, short := range []string{"", "/resources?a=b", "/events", "/template", "/environment", "/files", "/outputs"} {
		w.equal("a redirect", w.expect(http.StatusFound, http.MethodGet, "/stacks/web"+short, nil).header.Get("Location"), w.origin+"/v1/"+w.project+s.path+short)
	}

	all := w.get(s.path + "/resources?nested_depth=MAX").Get("resources")
	w.equal("resources", column(all, "resource_name", "parent_resource", "required_by"), []string{"first None ['group']", "group None []", "0 group []", "held 0 []", "1 group []", "held 1 []"})
	nested := stack{w, all.Index(4).Get("links").Index(2).Get("href").Str()}
	w.equal("a nested stack's parent", nested.show().Get("parent").Str(), all.Index(1).Get("physical_resource_id").Str())
	w.equal("its parameter and output", nested.show().Get("parameters").Get("n").Str()+nested.output("text").Str(), "1no. 1")
	w.equal("its resource's attributes", nested.resource("held").Get("attributes").String(), `{"value": "no. 1"}`)
	w.equal("its events", len(nested.events("")), 4)
	w.expect(http.StatusBadRequest, http.MethodDelete, nested.path, nil, "changes only with it")
	w.equal("stacks, nested too", w.get("/stacks?show_nested=True").Get("stacks").Len(), 4)

	w.expect(http.StatusConflict, http.MethodPost, "/stacks", submission(""), "StackExists")
	s.delete()
	w.expect(http.StatusNotFound, http.MethodGet, nested.path, nil, "EntityNotFound")
}

func TestPatchKeepsWhatPutForgets(t *testing.T) {
	w := newWorld(t)
	s := w.create(parent, withMember, object{"parameters": object{"names": "a"}, "tags": []string{"x"}, "timeout_mins": 7})
	for _, step := range []struct {
		method string
		body   object
		want   string
	}{
		{"PATCH", object{"parameters": object{"size": "3"}}, "3 ['a'] ['x'] 7"},
		{"PATCH", object{"environment": "parameters: {size: 0}", "tags": "y"}, "0 ['a'] ['y'] 7"},
		{"PATCH", object{"clear_parameters": []string{"size", "names"}}, "2 [] ['y'] 7"},
		{"PATCH", submission(strings.Replace(parent, "  password: {", "  other: {", 1)), "2 [] ['y'] 7"},
		{"PUT", submission(parent, withMember), "1 [] [] 7"},
	} {
		s.update(step.method, step.body)
		s.ends("UPDATE_COMPLETE")
		shown := s.show().With("size", s.output("size")).With("names", s.output("names"))
		w.equal(step.method, column(value.List(shown), "size", "names", "tags", "timeout_mins")[0], step.want)
	}
}

func TestAPreviewSaysWhatWouldChangeAndChangesNothing(t *testing.T) {
	w := newWorld(t)
	s := w.create(parent, withMember, object{"parameters": object{"size": 2}})
	before := s.events("")
	for query, want := range map[string]string{"": "unchanged first; updated group", "?show_nested=True": "deleted 1 held; unchanged first 0 held; updated group"} {
		var got []string
		for kind, resources := range w.expect(http.StatusOK, "PATCH", s.path+"/preview"+query, object{"parameters": object{"size": 1}}).Get("resource_changes").All() {
			if resources.Len() > 0 {
				got = append(got, kind+" "+strings.Join(column(resources, "resource_name"), " "))
			}
		}
		w.equal("changes", strings.Join(got, "; "), want)
	}
	w.equal("the history", s.events(""), before)
}

func TestMistakesComeBackAtOnceWithTheirPlace(t *testing.T) {
	w := newWorld(t)
	asJSON := object{"heat_template_version": "2021-04-16", "resources": object{"r": object{"type": "OS::Heat::Value", "properties": object{"value": object{"get_param": "x"}}}}}
	for words, body := range map[string]any{
		"(template):2:":                   submission("resources: {r: {type: OS::Heat::Vlaue}}"),
		"resources.r.properties.value":    object{"stack_name": "web", "template": asJSON},
		"no-such-image":                   submission("resources: {r: " + strings.Replace(aServer, "cirros", "no-such-image", 1) + "}"),
		"cannot name a stack":             submission("", object{"stack_name": "a/b"}),
		"must be a JSON object":           "password=hunter2",
		"has no template":                 object{"stack_name": "web"},
		"files must be a map":             submission("", object{"files": []string{"a"}}),
		"timeout_mins must be":            submission("", object{"timeout_mins": -1}),
		"converge is not supported":       submission("", object{"converge": true}),
		"but there is no parameter":       submission("", object{"parameters": object{"x": 1}}),
		"this is not a Heat template: it": object{"stack_name": "web", "template": "anneal_cluster_version: 1"},
	} {
		w.expect(http.StatusBadRequest, http.MethodPost, "/stacks", body, words)
	}
	w.equal("stacks", w.get("/stacks").Get("stacks").Len(), 0)
}

func TestListsAreFilteredSortedAndPaged(t *testing.T) {
	w := newWorld(t)
	for _, name := range []string{"b", "c", "a"} {
		w.create("", object{"stack_name": name, "tags": name + ",all"})
	}
	names := func(r reply) string { return strings.Join(column(r.Get("stacks"), "stack_name"), "") }
	for query, want := range map[string]string{
		"": "acb", "sort_keys=stack_name": "abc", "sort_dir=asc": "bca", "name=a&name=b": "ab", "status=FAILED": "", "action=CREATE&status=COMPLETE": "acb",
		"tags=a,all": "a", "tags_any=a,b": "ab", "not_tags=a,all": "cb", "not_tags_any=a,b": "c",
	} {
		w.equal(query, names(w.get("/stacks?"+query)), want)
	}
	first := w.get("/stacks?limit=2&sort_keys=stack_name")
	w.equal("two pages", names(first)+" "+names(w.get(first.Get("links").Index(0).Get("href").Str())), "ab c")
	w.expect(http.StatusBadRequest, http.MethodGet, "/stacks?sort_keys=size", nil, "cannot be sorted")

	s := w.create("resources: {r: {type: OS::Heat::None}}")
	all := s.events("")
	marker := w.get(s.path + "/events?limit=2").Get("events").Index(1).Get("id").Str()
	w.equal("after a marker", s.events("?marker="+marker), all[2:])
	w.equal("before it", s.events("?sort_dir=desc&marker="+marker), all[:1])
	w.expect(http.StatusBadRequest, http.MethodGet, s.path+"/resources?resource_status=FAILED", nil, "cannot be filtered by", "status")
	w.expect(http.StatusNotFound, http.MethodGet, s.path+"/resources/other/events", nil, "has no resource other")
	w.equal("the last", s.events("?sort_dir=desc&limit=1"), []string{"web CREATE_COMPLETE the create is complete"})
}

func testResource(properties string) string {
	return "resources:\n  kept: {type: OS::Heat::Value, properties: {value: 1}}\n  r: {type: OS::Heat::TestResource, depends_on: kept, properties: {" + properties + "}}"
}

func TestAFailureSaysWhyAndAnUpdateMendsIt(t *testing.T) {
	w := newWorld(t)
	s := w.begin(testResource("fail: true") + "\n  later: {type: OS::Heat::None, depends_on: r}")
	w.contains("the reason", s.ends("CREATE_FAILED"), "create r: it fails because")
	w.equal("resources", column(w.get(s.path+"/resources").Get("resources"), "resource_name", "resource_status"), []string{"kept CREATE_COMPLETE", "later INIT_COMPLETE", "r CREATE_FAILED"})
	s.update("PUT", submission(testResource("")))
	s.ends("UPDATE_COMPLETE")
	w.equal("resources", column(w.get(s.path+"/resources").Get("resources"), "resource_name", "resource_status"), []string{"kept CREATE_COMPLETE", "r CREATE_COMPLETE"})
}

func TestARollbackKeepsTheStackAndTheReason(t *testing.T) {
	w := newWorld(t)
	s := w.begin(testResource("fail: true"), object{"disable_rollback": false})
	w.contains("the reason", s.ends("ROLLBACK_COMPLETE"), "it fails because")
	w.equal("resources", w.get(s.path+"/resources?status=COMPLETE&action=CREATE").Get("resources").Len(), 0)

	s.update("PUT", submission(testResource("value: good")))
	s.ends("UPDATE_COMPLETE")
	s.update("PUT", submission(testResource("value: bad, fail: true")))
	s.ends("ROLLBACK_COMPLETE")
	w.equal("the value", s.resource("r").Get("attributes").Get("output").Str(), "good")
}

func TestARunCanBeCancelledOrSuperseded(t *testing.T) {
	w := newWorld(t)
	s, endless := w.create(testResource("value: good")), submission(testResource("value: slow, wait_secs: -1"))
	w.expect(http.StatusBadRequest, http.MethodPost, s.path+"/actions", object{"cancel_update": nil}, "under way")
	for _, c := range []struct{ action, status string }{{"cancel_update", "ROLLBACK_COMPLETE"}, {"cancel_without_rollback", "UPDATE_FAILED"}} {
		s.update("PUT", endless)
		s.waitsFor("r is waiting for the time")
		w.expect(http.StatusConflict, http.MethodPost, s.path+"/actions", object{"check": nil}, "ActionInProgress")
		s.act(c.action)
		w.contains("the reason", s.ends(c.status), "cancelled")
	}

	s.update("PUT", endless)
	s.waitsFor("r is waiting for the time")
	marker := w.get(s.path + "/events?sort_dir=desc&limit=1").Get("events").Index(0).Get("id").Str()
	s.update("PUT", submission(testResource("value: newer")))
	s.ends("UPDATE_COMPLETE")
	if events := strings.Join(s.events("?marker="+marker), "\n"); strings.Contains(events, "FAILED") {
		t.Errorf("a client that waits for the newer update would give up:\n%s", events)
	}
	s.update("PUT", endless)
	s.delete()
}

func TestACreateThatIsCancelledBeforeItBeginsCanBeAskedForAgain(t *testing.T) {
	w := newWorld(t)
	for action, status := range map[string]string{"cancel_update": "ROLLBACK_COMPLETE", "cancel_without_rollback": "CREATE_FAILED"} {
		held, err := w.config.Store.Lock(t.Context(), w.config.Gate.Scope, action)
		w.must(err)
		s := w.begin(testResource("value: good"), object{"stack_name": action})
		s.act(action)
		held.Release()
		w.contains("the reason", s.ends(status), "cancelled")
		s.update("PATCH", object{})
		s.ends("UPDATE_COMPLETE")
		w.equal("the value", s.resource("r").Get("attributes").Get("output").Str(), "good")
	}
}

func TestAnOperationOutlivesItsServer(t *testing.T) {
	w := newWorld(t)
	s := w.begin("resources:\n  server: "+aServer+"\n  last: {type: OS::Heat::None, depends_on: server}",
		object{"environment": "resource_registry: {resources: {last: {hooks: [pre-create, pre-delete]}}}"})
	s.waitsFor("last is waiting for the hook pre-create")
	w.restart()
	s.waitsFor("last is waiting for the hook pre-create")
	w.expect(http.StatusBadRequest, http.MethodPost, s.path+"/resources/last/signal", object{"unset_hook": "pre-update"}, "not paused")
	pass := func(hook string) {
		w.until("the hook to be cleared", func() bool {
			return w.send(w.token, http.MethodPost, s.path+"/resources/last/signal", object{"unset_hook": hook}).status == http.StatusOK
		})
	}
	pass("pre-create")
	s.ends("CREATE_COMPLETE")
	w.contains("the events", strings.Join(s.events(""), "\n"), "web CREATE_IN_PROGRESS Stack CREATE started", "last INIT_COMPLETE CREATE paused until Hook pre-create is cleared")
	w.equal("servers", w.servers().Len(), 1)

	w.expect(http.StatusNoContent, http.MethodDelete, s.path, nil)
	s.waitsFor("the hook pre-delete")
	w.equal("servers, while the delete is paused", w.servers().Len(), 1)
	pass("pre-delete")
	s.gone()
	w.equal("servers", w.servers().Len(), 0)
}

func TestSuspendResumeCheckAndMarkUnhealthy(t *testing.T) {
	w := newWorld(t)
	template := "resources: {server: " + aServer + "}"
	s := w.create(template)
	w.expect(http.StatusBadRequest, http.MethodPost, s.path+"/actions", object{"resume": nil}, "only a suspended one")
	s.act("suspend")
	s.ends("SUSPEND_COMPLETE")
	w.equal("the server", column(w.servers(), "status"), []string{"SUSPENDED"})
	w.expect(http.StatusBadRequest, http.MethodPut, s.path, submission(template), "resume it first")
	s.act("resume")
	s.ends("RESUME_COMPLETE")
	w.equal("the server", column(w.servers(), "status"), []string{"ACTIVE"})
	s.act("check")
	s.ends("CHECK_COMPLETE")

	for _, harm := range []func(id string){
		func(id string) {
			w.expect(http.StatusOK, http.MethodPatch, s.path+"/resources/"+id, object{"mark_unhealthy": true})
		},
		func(id string) {
			w.expect(http.StatusNoContent, http.MethodDelete, w.cloudURL+"/compute/v2.1/servers/"+id, nil)
		},
	} {
		old := column(w.servers(), "id")[0]
		harm(old)
		s.act("check")
		w.contains("the reason", s.ends("CHECK_FAILED"), "check server: ")
		s.update("PATCH", object{})
		s.ends("UPDATE_COMPLETE")
		if now := column(w.servers(), "id"); len(now) != 1 || now[0] == old {
			t.Errorf("the servers are %v, and %s was to be replaced", now, old)
		}
		w.equal("its status", s.resource("server").Get("resource_status").Str(), "CREATE_COMPLETE")
	}
}

func TestAnExternalIDDeletesNothingUnseen(t *testing.T) {
	s := newWorld(t).create("resources: {r: {type: OS::Heat::TestResource}}")
	s.update("PUT", submission("resources: {r: {type: OS::Heat::TestResource, external_id: other}}"))
	s.contains("the reason", s.ends("UPDATE_FAILED"), "would delete its object")
}
