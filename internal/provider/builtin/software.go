package builtin

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"anneal/internal/state"
	"anneal/internal/value"
)

// The kinds of document. Their bodies have the fields that Heat's API shows.
const (
	ConfigKind     = "config"
	DeploymentKind = "deployment"
)

// How far a deployment has come.
const (
	inProgress = "IN_PROGRESS"
	complete   = "COMPLETE"
	failed     = "FAILED"
)

// offered is where the deployment of a stack keeps the configuration that it has worked out for its server.
const offered = "config"

// OfStack reports whether a stack made a deployment.
func OfStack(deployment *state.Document) bool { return deployment.Body.Has(offered) }

// Software is a project's configurations and deployments, whether stacks or the API made them.
type Software struct {
	Store *state.Store
	Scope state.Scope
}

// Shelf is where they are kept, but for the configurations of stacks.
func (s Software) Shelf() state.Shelf { return s.Store.Shelf(s.Scope) }

// HeatTime writes a time as Heat's API does.
func HeatTime(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05Z") }

// ShowConfig returns a configuration that was made through the API.
func ShowConfig(d *state.Document) value.Value {
	return d.Body.With("id", value.String(d.ID)).With("creation_time", value.String(HeatTime(d.CreatedAt)))
}

// Config returns the configuration with an id, or null.
func (s Software) Config(ctx context.Context, id string) (value.Value, error) {
	if d, err := s.Shelf().Get(ctx, ConfigKind, id); err != nil {
		return value.Null, err
	} else if d != nil {
		return ShowConfig(d), nil
	}
	o, err := s.Store.ObjectIn(ctx, s.Scope, id)
	if o == nil {
		return value.Null, err
	}
	i := slices.IndexFunc(configs, func(c *config) bool { return c.schema.Name == o.Type })
	if i < 0 {
		return value.Null, nil
	}
	group, content := cmp.Or(o.Inputs.Get("group").Str(), ungrouped), o.Private.Reveal().SecretIf(o.Inputs.HasSecret())
	if configs[i] == &softwareComponent {
		group, content = "component", value.Null.With("configs", content)
	}
	return value.Of(map[string]any{
		"id": o.ID, "name": o.Name, "group": group, "config": content, "creation_time": HeatTime(o.CreatedAt),
		"inputs": value.List(o.Inputs.Get("inputs").Items()...), "outputs": value.List(o.Inputs.Get("outputs").Items()...),
		"options": o.Inputs.Get("options"),
	}), nil
}

// ConfigOf returns what a deployment offers its server, or null.
func (s Software) ConfigOf(ctx context.Context, deployment *state.Document) (value.Value, error) {
	if OfStack(deployment) {
		return deployment.Body.Get(offered), nil
	}
	return s.Config(ctx, deployment.Body.Get("config_id").Str())
}

// Offers returns what a server's agent is to apply, by name. They hold secrets.
func (s Software) Offers(ctx context.Context, server string) (value.Value, error) {
	if server == "" {
		return value.List(), nil
	}
	deployments, err := s.Shelf().List(ctx, DeploymentKind, server)
	var offers []value.Value
	for _, d := range deployments {
		config, err := s.ConfigOf(ctx, d)
		if err != nil {
			return value.Null, err
		} else if !config.IsNull() {
			offers = append(offers, config)
		}
	}
	slices.SortStableFunc(offers, func(a, b value.Value) int { return cmp.Compare(a.Get("name").Str(), b.Get("name").Str()) })
	return value.List(offers...), err
}

// answer takes a guest's report on a deployment.
func (s Software) answer(ctx context.Context, id string, body value.Value) (receipt Receipt, err error) {
	receipt, _ = ignore("the deployment is not waiting for an answer")
	_, err = s.Shelf().Revise(ctx, DeploymentKind, id, func(d *state.Document) error {
		if d.Body.Get("status").Str() != inProgress {
			return nil
		}
		outputs, complaints := readAnswer(d.Body.Get(offered), body)
		status, reason := complete, "the guest has applied it"
		if len(complaints) > 0 {
			status, reason = failed, "the guest reports a failure: "+strings.Join(complaints, "; ")
		}
		outputs = value.Map(append(d.Body.Get("output_values").Entries(), outputs.Entries()...)...)
		d.Body = withStatus(d.Body, status, reason).With("output_values", outputs)
		receipt, _ = accept("%s", reason)
		return nil
	})
	return receipt, err
}

func withStatus(body value.Value, status, reason string) value.Value {
	return body.With("status", value.String(status)).With("status_reason", value.String(reason))
}

// readAnswer returns the outputs that a configuration declares, and what says that it failed.
func readAnswer(config, body value.Value) (outputs value.Value, complaints []string) {
	// A script that was given a secret may print it in any form, so all that it says is one.
	discreet := config.Without("inputs").HasSecret() || slices.ContainsFunc(config.Get("inputs").Items(), func(input value.Value) bool {
		return input.HasSecret() && input.Get("name").Str() != SignalInput
	})
	quote := func(v value.Value) string {
		if discreet {
			return "(not shown, since the configuration holds a secret)"
		}
		lines := strings.Split(strings.TrimSpace(value.Redact(value.Text(v), config)), "\n")
		return brief(strings.Join(lines[max(0, len(lines)-3):], " | "))
	}
	for _, name := range []string{"deploy_stdout", "deploy_stderr"} {
		outputs = outputs.With(name, body.Get(name).SecretIf(discreet && !body.Get(name).IsNull()))
	}
	code := body.Get("deploy_status_code")
	if outputs = outputs.With("deploy_status_code", code); !code.IsZero() && value.Text(code) != "0" {
		complaints = append(complaints, "it exited with "+brief(value.Text(code)))
		if stderr := body.Get("deploy_stderr"); !stderr.IsZero() {
			complaints = append(complaints, "its errors end in: "+quote(stderr))
		}
	}
	for _, output := range config.Get("outputs").Items() {
		if name := output.Get("name").Str(); body.Has(name) {
			if outputs = outputs.With(name, body.Get(name).SecretIf(discreet)); output.Get("error_output").Bool() {
				complaints = append(complaints, fmt.Sprintf("%s is %s", name, quote(body.Get(name))))
			}
		}
	}
	return value.Taint(outputs, config), complaints
}
