package sandbox

import "time"

// A step is the second half of an operation that takes time. It is stored by
// name, since another process may be the one that runs it.
type step string

const (
	stepServerTask step = "server task"
	stepVolumeTask step = "volume task"
	stepDetach     step = "detach"
	stepProvision  step = "provision"
)

// later schedules a step for the object with this id, in place of any other.
func (r *request) later(s step, id string, details object) {
	r.put(transitions, details.with(object{
		"id":         id,
		"step":       string(s),
		"due":        r.now.Add(r.delay).Format(time.RFC3339Nano),
		"project_id": r.account.projectID,
	}))
}

// settle runs the steps that are due.
func settle(r *request) {
	for _, t := range r.all(transitions) {
		due, _ := time.Parse(time.RFC3339Nano, t.text("due"))      // written by later
		if due.After(r.now) || r.get(transitions, t.id()) == nil { // an earlier step may have called it off
			continue
		}
		r.drop(transitions, t.id())
		then := r.as(accountOf(t.text("project_id")))
		then.now = due
		switch step(t.text("step")) {
		case stepServerTask:
			finishServerTask(then, t)
		case stepVolumeTask:
			finishVolumeTask(then, t)
		case stepDetach:
			finishDetach(then, t)
		case stepProvision:
			finishProvisioning(then, t)
		}
	}
}
