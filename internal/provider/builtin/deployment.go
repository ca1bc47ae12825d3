package builtin

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"

	"anneal/internal/resource"
	"anneal/internal/state"
	"anneal/internal/value"
)

// deployment offers a configuration to a server's agent, and waits for the answer.
// Its document is to it what a cloud's object is to other drivers.
type deployment struct {
	signalled
	Software
	schema *resource.Schema
}

const (
	softwareDeploymentType   = "OS::Heat::SoftwareDeployment"
	structuredDeploymentType = "OS::Heat::StructuredDeployment"
)

var deploymentProperties = append(updatable(
	resource.Property{Name: "config", Doc: "A reference to the configuration.", Type: resource.String},
	resource.Property{Name: "input_values", Doc: "Values for its inputs.", Type: resource.Map},
	resource.Property{Name: "name", Doc: "A name, by which a server's deployments are ordered.", Type: resource.String},
	resource.Property{
		Name: "actions", Doc: "The steps in its life at which it is applied.", Type: resource.List, Default: []any{"CREATE", "UPDATE"},
		Items: &resource.Property{Type: resource.String, Allowed: []any{"CREATE", "UPDATE", "DELETE", "SUSPEND", "RESUME"}},
	}),
	resource.Property{
		Name: "signal_transport", Doc: "With `NO_SIGNAL` nothing waits for the guest. `ZAQAR_SIGNAL` is refused. With any other it answers at a secret URL.",
		Type: resource.String, Default: "CFN_SIGNAL", Allowed: signalTransports,
	},
)

var (
	softwareDeploymentSchema   = deploymentSchema(softwareDeploymentType, "A configuration for a server's agent to apply.")
	structuredDeploymentSchema = deploymentSchema(structuredDeploymentType, "A StructuredConfig for a server's agent to apply.",
		resource.Property{Name: "input_key", Doc: "The key that stands for an input in the configuration.", Type: resource.String, Default: "get_input"},
		resource.Property{
			Name: "input_values_validate", Doc: "Whether an input with no value is an error (`STRICT`) or null.",
			Type: resource.String, Default: "LAX", Allowed: []any{"LAX", "STRICT"},
		})
)

func deploymentSchema(name, doc string, more ...resource.Property) *resource.Schema {
	server := resource.Property{Name: "server", Doc: "The server's id.", Type: resource.String, Required: true}
	return &resource.Schema{
		Name: name, Doc: doc + " Each of the configuration's outputs is an attribute too.",
		Properties: slices.Concat([]resource.Property{server}, deploymentProperties, more),
		Attributes: []resource.Attribute{
			{Name: "deploy_stdout", Doc: "What it printed."},
			{Name: "deploy_stderr", Doc: "What it printed as errors."},
			{Name: "deploy_status_code", Doc: "How it exited."},
			showAttribute,
		},
		AnyAttribute: true, Dependent: true, Signalled: resource.Always, Unbuildable: needsZaqar,
	}
}

func (d deployment) Schema() *resource.Schema { return d.schema }

func deploymentID(obj resource.Object) string {
	if obj.Adopted {
		return obj.ID
	}
	return uuid.NewSHA1(uuid.NameSpaceOID, []byte(obj.Marker)).String()
}

func (d deployment) Create(ctx context.Context, obj resource.Object) (string, error) {
	idle := withStatus(value.Null.With("action", value.String("INIT")).With(offered, value.Null), complete, "there is nothing to apply yet")
	if obj.Adopted {
		idle = idle.With("output_values", obj.Inherited)
	}
	return deploymentID(obj), d.Shelf().Add(ctx, &state.Document{ID: deploymentID(obj), Kind: DeploymentKind, Server: obj.Inputs.Get("server").Str(), Body: idle})
}

func (d deployment) Find(_ context.Context, obj resource.Object) (string, error) {
	return deploymentID(obj), nil // Read tells whether it is there, and needs the key that a delete may lack
}

func (d deployment) Finish(ctx context.Context, obj resource.Object) (value.Value, error) {
	return d.deploy(ctx, obj, "CREATE")
}

func (d deployment) Update(ctx context.Context, obj resource.Object, change resource.Change) (value.Value, error) {
	if err := d.shelve(ctx, obj); err != nil {
		return value.Null, err
	}
	if !slices.ContainsFunc(change.Properties, func(name string) bool { return name != "actions" && name != resource.PublicURL }) {
		return d.await(ctx, obj)
	}
	config, err := d.configFor(ctx, obj)
	if err != nil {
		return value.Null, err
	}
	for _, input := range config.Get("inputs").Items() {
		name := input.Get("name").Str()
		if input.Get("replace_on_change").Bool() && !value.Equal(change.Before.Get("input_values").Get(name), obj.Inputs.Get("input_values").Get(name)) {
			return d.deploy(ctx, obj, "CREATE")
		}
	}
	return d.deploy(ctx, obj, "UPDATE")
}

func (d deployment) Suspend(ctx context.Context, obj resource.Object) error {
	return d.act(ctx, obj, "SUSPEND")
}

func (d deployment) Resume(ctx context.Context, obj resource.Object) error {
	return d.act(ctx, obj, "RESUME")
}

func (d deployment) act(ctx context.Context, obj resource.Object, action string) error {
	if err := d.shelve(ctx, obj); err != nil {
		return err
	}
	_, err := d.deploy(ctx, obj, action)
	return err
}

// Delete asks the guest only if it has applied the deployment, so that one that never booted holds nothing up.
func (d deployment) Delete(ctx context.Context, obj resource.Object) error {
	if d.Store.RequireKey() == nil {
		held, err := d.Shelf().Get(ctx, DeploymentKind, deploymentID(obj))
		if held != nil && obj.ID != "" && (held.Body.Get("status").Str() == complete || held.Body.Get("action").Str() == "DELETE" && held.Body.Get("status").Str() == inProgress) {
			_, err = d.deploy(ctx, obj, "DELETE")
		}
		if err != nil {
			return err
		}
	} else if slices.Contains(obj.Inputs.Get("actions").Strings(), "DELETE") {
		return fmt.Errorf("it has a DELETE action, which cannot be read: %w", d.Store.RequireKey())
	}
	return d.Shelf().Remove(ctx, DeploymentKind, deploymentID(obj))
}

func (d deployment) Read(ctx context.Context, objs []resource.Object) (map[string]resource.Observation, error) {
	all := map[string]resource.Observation{}
	for _, obj := range objs {
		held, err := d.Shelf().Get(ctx, DeploymentKind, obj.ID)
		if err != nil {
			return nil, err
		} else if held == nil {
			if !obj.Inherited.IsNull() {
				all[obj.ID] = resource.Observation{Attributes: obj.Inherited}
			}
			continue
		}
		seen := resource.Observation{Attributes: value.Map(held.Body.Get("output_values").Entries()...)}
		if held.Body.Get("status").Str() == failed {
			seen.Broken = held.Body.Get("status_reason").Str()
		}
		all[obj.ID] = seen
	}
	return all, nil
}

// deploy offers the configuration for an action, unless it is not for that action or is on offer already.
func (d deployment) deploy(ctx context.Context, obj resource.Object, action string) (value.Value, error) {
	config, err := d.configFor(ctx, obj)
	if action == "DELETE" && errors.Is(err, errNoConfig) {
		return value.Null, nil // another stack, or the API, has deleted it
	} else if err != nil {
		return value.Null, err
	}
	applies, offer := isFor(action, obj, config), value.Null
	if applies {
		if offer, err = makeOffer(obj, config, action); err != nil {
			return value.Null, err
		}
	}
	asked := value.String(fmt.Sprintf("%s %x", action, sha256.Sum256([]byte(obj.Inputs.Without(resource.PublicURL).Reveal().String()))))
	_, err = d.Shelf().Revise(ctx, DeploymentKind, obj.ID, func(held *state.Document) error {
		repeated := value.Equal(held.Body.Get("asked"), asked) && held.Body.Get("status").Str() != failed
		if held.Body = held.Body.With("asked", asked); repeated || !applies {
			return nil
		}
		held.Body = held.Body.With(offered, offer).With("config_id", offer.Get("id")).With("action", value.String(action)).
			With("input_values", value.Map(obj.Inputs.Get("input_values").Entries()...))
		if held.Body = withStatus(held.Body, inProgress, "it is on offer to the guest"); !awaitsAnswer(obj) {
			held.Body = withStatus(held.Body, complete, "it is on offer to the guest, and no answer is awaited")
		}
		return nil
	})
	if err != nil {
		return value.Null, err
	}
	return d.await(ctx, obj)
}

func awaitsAnswer(obj resource.Object) bool {
	return obj.Inputs.Get("signal_transport").Str() != "NO_SIGNAL"
}

func (d deployment) await(ctx context.Context, obj resource.Object) (outputs value.Value, err error) {
	awaited := "the agent on server " + obj.Inputs.Get("server").String() + " to apply it and answer"
	if deadline, bounded := ctx.Deadline(); bounded {
		awaited += ", until " + deadline.UTC().Format(time.RFC3339)
	}
	err = poll(ctx, func() (string, error) {
		switch held, err := d.Shelf().Get(ctx, DeploymentKind, obj.ID); {
		case err != nil:
			return "", err
		case held == nil:
			return "", errors.New("the deployment was deleted through the API")
		case held.Body.Get("status").Str() == inProgress:
			return awaited, nil
		case held.Body.Get("status").Str() == failed:
			return "", errors.New(held.Body.Get("status_reason").Str())
		default:
			outputs = value.Map(held.Body.Get("output_values").Entries()...)
			return "", nil
		}
	})
	if errors.Is(ctx.Err(), context.DeadlineExceeded) { // a run that is only stopped is resumed, and waits on
		_, failure := d.Shelf().Revise(context.WithoutCancel(ctx), DeploymentKind, obj.ID, func(held *state.Document) error {
			if held.Body.Get("status").Str() == inProgress {
				held.Body = withStatus(held.Body, failed, "the guest did not answer in time")
			}
			return nil
		})
		err = errors.Join(err, failure)
	}
	return outputs, err
}
