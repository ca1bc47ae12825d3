//go:build lab

package aws

import (
	"cmp"
	"context"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"

	"anneal/internal/engine"
	"anneal/internal/provider/aws/api"
	"anneal/internal/source"
	"anneal/internal/state"
	"anneal/internal/template"
	"anneal/internal/template/cfn"
	"anneal/test/awslab"
)

// world is an account with an engine that works in it, through a wire that can fail.
type world struct {
	*testing.T
	*awslab.Account
	ctx    context.Context
	wire   awslab.Wire
	cloud  *api.Cloud
	engine *engine.Engine

	stack string
	tags  map[string]string // as --tags gives them
	plan  *engine.Plan      // the last one

	repaired bool // some run has put drift back
}

func newWorld(t *testing.T) *world {
	w := &world{T: t, Account: awslab.NewAccount(t), ctx: context.WithoutCancel(t.Context()), stack: "test"}
	options := api.Options{HTTPClient: &http.Client{Transport: &w.wire}}
	if !awslab.Real() {
		options.Lag = 500 * time.Millisecond
	}
	w.cloud = must(api.Connect(w.ctx, options))(w)
	w.cloud.Account, w.cloud.Config.Credentials = w.ID, w.Config.Credentials
	store := must(state.Open(w.ctx, state.Config{Path: filepath.Join(t.TempDir(), "state.db")}))(w)
	w.engine = &engine.Engine{
		Store: store, Catalog: NewCatalog(w.cloud), Compile: cfn.Compile,
		Scope: state.Scope{Provider: "aws", Project: w.ID, Region: w.cloud.Region},
	}
	t.Cleanup(func() {
		defer store.Close()
		if w.wire.Inject(); t.Failed() {
			_ = w.engine.Down(w.ctx, w.request("")) // a real account is not to be left with it
		}
	})
	return w
}

// must takes a call's results: must(client.Get(...))(w).
func must[T any](result T, err error) func(*world) T {
	return func(w *world) T {
		w.Helper()
		if err != nil {
			w.Fatal(err)
		}
		return result
	}
}

// client returns one of the SDK's clients, for the test to see with: client(w, ec2.NewFromConfig).
func client[Client, Option any](w *world, construct func(sdk.Config, ...Option) *Client) *Client {
	return construct(w.Config)
}

func (w *world) request(text string) engine.Request {
	timeout := 3 * time.Minute
	if awslab.Real() {
		timeout = time.Hour
	}
	return engine.Request{
		Stack: w.stack, Timeout: timeout, Observe: func(state.Event) {},
		Approve: func(plan *engine.Plan) error {
			w.plan = plan
			return nil
		},
		Define: func(*template.Definition) (*template.Definition, error) {
			return &template.Definition{Root: "stack.yaml", Tags: w.tags, Files: source.FromMemory(map[string]string{"stack.yaml": text})}, nil
		},
	}
}

// try runs a whole template.
func (w *world) try(text string) error {
	_, err := w.engine.Up(w.ctx, w.request(text))
	return err
}

func (w *world) up(text string) {
	w.Helper()
	if err := w.try(text); err != nil {
		w.Fatalf("up: %v", err)
	}
}

// down deletes the stack, and sees that the account is as it was.
func (w *world) down() {
	w.Helper()
	if err := w.engine.Down(w.ctx, w.request("")); err != nil {
		w.Fatalf("down: %v", err)
	}
	if left := w.Holdings(w.T); len(left) > 0 {
		w.Errorf("down left %q", left)
	}
}

// planned returns what the last plan had for a resource, or "".
func (w *world) planned(name string) state.Action {
	i := slices.IndexFunc(w.plan.Changes, func(c engine.Change) bool { return string(c.Address) == name })
	if i < 0 {
		return ""
	}
	return w.plan.Changes[i].Action
}

func (w *world) stored() *state.Stack {
	return must(w.engine.Store.Stack(w.ctx, w.engine.Scope, w.stack))(w)
}

func (w *world) object(name string) state.Object {
	w.Helper()
	for _, object := range slices.Backward(must(w.engine.Store.Objects(w.ctx, w.stored()))(w)) {
		if string(object.Address) == name && object.Phase == state.Ready {
			return object
		}
	}
	w.Fatalf("the stack has no %s", name)
	return state.Object{}
}

// ref returns what Ref gives for a resource.
func (w *world) ref(name string) string {
	w.Helper()
	return w.object(name).Reference.Str()
}

// attribute returns what GetAtt gives for the resource It, with a list joined by commas.
func (w *world) attribute(name string) string {
	v := w.stored().Outputs.Get(strings.ReplaceAll(name, ".", ""))
	return cmp.Or(v.Str(), strings.Join(v.Strings(), ","))
}

// expect holds what lies along a path in one of the SDK's replies against what should, in any order.
func (w *world) expect(reply any, path string, want ...string) {
	w.Helper()
	if got := awslab.Dig(reply, path); !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		w.Errorf("%s is %q, want %q", path, got, want)
	}
}

func failsWith(w *world, err error, text string) {
	w.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		w.Fatalf("got %v, want an error with %q", err, text)
	}
}
