package builtin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"anneal/internal/resource"
	"anneal/internal/state"
	"anneal/internal/value"
)

// What one handle keeps. The ids and the data end up in one value.
const (
	mostReports     = 10_000
	mostReportBytes = value.MaxSize / 4
)

// reportKeys maps each key of a report to its meaning. The capitalised ones are cfn-signal's.
var reportKeys = map[string]string{
	"id": "id", "status": "status", "reason": "reason", "data": "data",
	"UniqueId": "id", "Status": "status", "Reason": "reason", "Data": "data",
}

// report keeps a signal on a handle, where a wait condition finds it even if it starts later.
func report(ctx context.Context, in *state.Inbox, handle *state.Object, body value.Value) (Receipt, error) {
	var given value.Value
	for key, v := range body.All() {
		if reportKeys[key] == "" {
			return reject("a report has no key %q, only id, status, reason and data", brief(key))
		}
		given = given.With(reportKeys[key], v)
	}
	earlier, err := in.Signals(ctx, in.Stack.ID, handle.ID)
	if err != nil {
		return Receipt{}, err
	}
	number := earlier.Len() + 1
	for earlier.Has(strconv.Itoa(number)) {
		number++
	}
	text := func(key, otherwise string) string {
		if given.Get(key).IsNull() {
			return otherwise
		}
		return value.Text(given.Get(key))
	}
	id, status, reason := text("id", strconv.Itoa(number)), text("status", "SUCCESS"), brief(text("reason", ""))
	switch others := earlier.Without(id); {
	case status != "SUCCESS" && status != "FAILURE":
		return reject("the status must be SUCCESS or FAILURE, not %q", brief(status))
	case brief(id) != id:
		return reject("the id is too long")
	case others.Len() >= mostReports || others.Size()+given.Size() > mostReportBytes:
		return reject("a handle keeps at most %d reports, of %d MiB in all", mostReports, mostReportBytes>>20)
	}
	if err := in.Deliver(ctx, handle.ID, id, value.Of(map[string]any{"status": status, "reason": reason, "data": given.Get("data")})); err != nil {
		return Receipt{}, err
	}
	return accept("report %s says %s: %s", id, status, cmp.Or(reason, "no reason given"))
}

type waitCondition struct {
	cloudless
	store *state.Store
}

var waitConditionSchema = resource.Schema{
	Name: "OS::Heat::WaitCondition",
	Doc:  "Waits until guests report to a handle. It fails on any report of failure, or when its time is up.",
	Properties: []resource.Property{
		{Name: "handle", Doc: "A reference to the handle.", Type: resource.String, Required: true},
		{Name: "timeout", Doc: "Seconds to wait.", Type: resource.Number, Required: true, Check: resource.Between(1, 43200)},
		{Name: "count", Doc: "How many reports of success to wait for.", Type: resource.Integer, Default: 1, Check: resource.AtLeast(1), OnChange: resource.Update},
	},
	Attributes: []resource.Attribute{{Name: "data", Doc: "JSON text with the data of each report, by its id.", ChangesWith: []string{"count"}}, showAttribute},
}

func (waitCondition) Schema() *resource.Schema { return &waitConditionSchema }

func handleID(obj resource.Object) string {
	target, _ := parseTarget(obj.Inputs.Get("handle").Str())
	return cmp.Or(target.ID, obj.Inputs.Get("handle").Str())
}

// reports returns what the object's handle has been sent, here or before an adoption.
func (w waitCondition) reports(ctx context.Context, obj resource.Object) (value.Value, error) {
	sent, err := w.store.Signals(ctx, obj.Stack.ID, handleID(obj))
	return value.Map(append(obj.Inherited.Entries(), sent.Entries()...)...), err
}

// judge returns the attributes, how many reports are missing, and why waiting for them is no use.
func judge(obj resource.Object, reports value.Value, deadline time.Time) (attributes value.Value, missing int64, failure error) {
	data := value.Map(reports.Transform(func(r value.Value) value.Value { return r.Get("data") }).Entries()...)
	attributes = value.Null.With("data", value.String(value.PythonJSON(data, false)))
	count := obj.Inputs.Get("count").Int()
	missing = max(0, count-int64(reports.Len()))
	for id, r := range reports.All() {
		if r.Get("status").Str() == "FAILURE" {
			return attributes, missing, fmt.Errorf("report %s says FAILURE: %s; once that is mended, send SUCCESS with the same id, or rename the handle",
				id, cmp.Or(r.Get("reason").Str(), "no reason given"))
		}
	}
	if missing > 0 && !time.Now().Before(deadline) {
		failure = fmt.Errorf("it timed out after %v, with %d of %d reports received; check that the guests can reach the public URL, and that anneal listens there",
			seconds(obj.Inputs.Get("timeout")), reports.Len(), count)
	}
	return attributes, missing, failure
}

func (w waitCondition) await(ctx context.Context, obj resource.Object, since time.Time) (attributes value.Value, err error) {
	var handle *state.Object
	stack, err := w.store.WithID(ctx, obj.Stack.ID)
	if stack != nil {
		handle, err = w.store.ObjectOf(ctx, stack, handleID(obj))
	}
	switch {
	case err != nil:
		return value.Null, err
	case handle == nil || !isHandle(handle.Type):
		return value.Null, errors.New("its handle is no wait condition handle of this stack; write handle: {get_resource: NAME}")
	}
	deadline := since.Add(seconds(obj.Inputs.Get("timeout")))
	err = poll(ctx, func() (string, error) {
		reports, err := w.reports(ctx, obj)
		if err != nil {
			return "", err
		}
		var missing int64
		if attributes, missing, err = judge(obj, reports, deadline); err != nil || missing == 0 {
			return "", err
		}
		return fmt.Sprintf("%d of %s reports to its handle, until %s", missing, obj.Inputs.Get("count"), deadline.UTC().Format(time.RFC3339)), nil
	})
	return attributes, err
}

// poll asks the state until nothing more is awaited. A signal may have been stored by another process.
func poll(ctx context.Context, ask func() (awaited string, err error)) error {
	for tick := time.Tick(500 * time.Millisecond); ; {
		awaited, err := ask()
		if ctx.Err() != nil {
			return context.Cause(ctx)
		} else if err != nil || awaited == "" {
			return err
		}
		resource.Waiting(ctx, awaited)
		select {
		case <-tick:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// Finish counts the time from the object's creation, so that a restart does not start it over.
func (w waitCondition) Finish(ctx context.Context, obj resource.Object) (value.Value, error) {
	return w.await(ctx, obj, obj.CreatedAt)
}

func (w waitCondition) Update(ctx context.Context, obj resource.Object, _ resource.Change) (value.Value, error) {
	return w.await(ctx, obj, time.Now())
}

func (w waitCondition) Read(ctx context.Context, objs []resource.Object) (map[string]resource.Observation, error) {
	all := map[string]resource.Observation{}
	for _, obj := range objs {
		reports, err := w.reports(ctx, obj)
		if err != nil {
			return nil, err
		}
		attributes, missing, failure := judge(obj, reports, obj.CreatedAt.Add(seconds(obj.Inputs.Get("timeout"))))
		seen := resource.Observation{Attributes: attributes}
		if failure != nil && missing > 0 { // one that has completed stays so, whatever is reported later
			seen.Broken = failure.Error()
		}
		all[obj.ID] = seen
	}
	return all, nil
}

func (waitCondition) Delete(context.Context, resource.Object) error { return nil }
