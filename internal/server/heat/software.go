package heat

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/google/uuid"

	"anneal/internal/provider/builtin"
	"anneal/internal/state"
	"anneal/internal/value"
)

func (c *call) software() builtin.Software {
	return builtin.Software{Store: c.Store, Scope: c.caller.Scope}
}

// fields reads a body's keys over their defaults. Each must be of its default's kind, unless that is null.
func (c *call) fields(defaults object) (all, given value.Value, err error) {
	body, err := c.body()
	all, given = value.Of(defaults), value.Map()
	for key, otherwise := range value.Of(defaults).All() {
		switch v := body.Get(key); {
		case v.IsNull():
		case v.Kind() != otherwise.Kind() && !otherwise.IsNull():
			return all, given, badRequest("%s must be %s, not %s", key, otherwise.Kind(), v.Kind())
		default:
			all, given = all.With(key, v), given.With(key, v)
		}
	}
	return all, given, err
}

func (c *call) createConfig() error {
	body, _, err := c.fields(object{"name": "", "group": "Heat::Ungrouped", "config": nil, "inputs": []any{}, "outputs": []any{}, "options": object{}})
	if err != nil {
		return err
	}
	if slices.ContainsFunc(append(body.Get("inputs").Items(), body.Get("outputs").Items()...), func(v value.Value) bool { return v.Get("name").Str() == "" }) {
		return badRequest("each input and output must be a map with a name")
	}
	d := &state.Document{ID: uuid.NewString(), Kind: builtin.ConfigKind, Body: body}
	if err := c.software().Shelf().Add(c.ctx, d); err != nil {
		return err
	}
	return c.ok(object{"software_config": builtin.ShowConfig(d)})
}

func (c *call) listConfigs() error {
	all, err := c.software().Shelf().List(c.ctx, builtin.ConfigKind, "")
	if err == nil {
		all, _, err = page(c, all, func(d *state.Document) string { return d.ID })
	}
	if err != nil {
		return err
	}
	return c.ok(object{"software_configs": each(all, func(d *state.Document) value.Value {
		return builtin.ShowConfig(d).Without("config", "inputs", "outputs", "options")
	})})
}

// deploymentOf returns a deployment of a configuration, or nil.
func (c *call) deploymentOf(configID string) (*state.Document, error) {
	all, err := c.software().Shelf().List(c.ctx, builtin.DeploymentKind, "")
	if at := slices.IndexFunc(all, func(d *state.Document) bool { return d.Body.Get("config_id").Str() == configID }); at >= 0 {
		return all[at], nil
	}
	return nil, err
}

func (c *call) showConfig() error {
	id := c.r.PathValue("config")
	config, err := c.software().Config(c.ctx, id)
	if err == nil && config.IsNull() { // it may be what a stack's deployment offers
		var deployment *state.Document
		if deployment, err = c.deploymentOf(id); deployment != nil {
			config, err = c.software().ConfigOf(c.ctx, deployment)
		}
	}
	if config.IsNull() {
		return cmp.Or(err, notFound("there is no software config %s", id))
	}
	return c.ok(object{"software_config": config})
}

func (c *call) deleteConfig() error {
	id := c.r.PathValue("config")
	if d, err := c.software().Shelf().Get(c.ctx, builtin.ConfigKind, id); d == nil {
		return cmp.Or(err, notFound("there is no software config %s that was made through the API; a stack's goes with its resource", id))
	}
	if deployment, err := c.deploymentOf(id); err != nil {
		return err
	} else if deployment != nil {
		return badRequest("the software config is in use by deployment %s; delete that first", deployment.ID)
	}
	if err := c.software().Shelf().Remove(c.ctx, builtin.ConfigKind, id); err != nil {
		return err
	}
	return c.reply(http.StatusNoContent, nil)
}

func deploymentBody(d *state.Document) object {
	body := object{"id": d.ID, "server_id": d.Server, "creation_time": timestamp(d.CreatedAt), "updated_time": timestamp(d.UpdatedAt)}
	for _, key := range []string{"config_id", "action", "status", "status_reason", "input_values", "output_values"} {
		body[key] = d.Body.Get(key)
	}
	return body
}

func deploymentDefaults() object {
	return object{"config_id": "", "action": "INIT", "status": "COMPLETE", "status_reason": "", "input_values": object{}}
}

func (c *call) checkDeployment(given value.Value) error {
	if status := given.Get("status"); !status.IsNull() && !slices.Contains([]string{"IN_PROGRESS", "COMPLETE", "FAILED"}, status.Str()) {
		return badRequest("the status must be IN_PROGRESS, COMPLETE or FAILED")
	}
	if !given.Has("config_id") {
		return nil
	}
	config, err := c.software().Config(c.ctx, given.Get("config_id").Str())
	if config.IsNull() {
		return cmp.Or(err, notFound("there is no software config %s", given.Get("config_id").Str()))
	}
	return nil
}

func (c *call) createDeployment() error {
	defaults := deploymentDefaults()
	defaults["server_id"] = ""
	body, _, err := c.fields(defaults)
	if err != nil {
		return err
	}
	d := &state.Document{ID: uuid.NewString(), Kind: builtin.DeploymentKind, Server: body.Get("server_id").Str(), Body: body.Without("server_id")}
	if d.Server == "" || len(d.Server) > 255 {
		return badRequest("server_id must be a server's id")
	}
	if err := c.checkDeployment(body); err != nil {
		return err
	}
	if err := c.software().Shelf().Add(c.ctx, d); err != nil {
		return err
	}
	return c.ok(object{"software_deployment": deploymentBody(d)})
}

func (c *call) listDeployments() error {
	all, err := c.software().Shelf().List(c.ctx, builtin.DeploymentKind, c.query.Get("server_id"))
	if err != nil {
		return err
	}
	return c.ok(object{"software_deployments": each(all, deploymentBody)})
}

func (c *call) noDeployment(err error) error {
	return cmp.Or(err, notFound("there is no software deployment %s", c.r.PathValue("deployment")))
}

func (c *call) showDeployment() error {
	d, err := c.software().Shelf().Get(c.ctx, builtin.DeploymentKind, c.r.PathValue("deployment"))
	if d == nil {
		return c.noDeployment(err)
	}
	return c.ok(object{"software_deployment": deploymentBody(d)})
}

func (c *call) updateDeployment() error {
	defaults := deploymentDefaults()
	defaults["output_values"] = object{}
	_, given, err := c.fields(defaults)
	if err == nil {
		err = c.checkDeployment(given)
	}
	if err != nil {
		return err
	}
	d, err := c.software().Shelf().Revise(c.ctx, builtin.DeploymentKind, c.r.PathValue("deployment"), func(d *state.Document) error {
		if given.Has("config_id") && builtin.OfStack(d) {
			return notSupported("this deployment is a stack's; change its config in the template")
		}
		d.Body = value.Map(append(d.Body.Entries(), given.Entries()...)...)
		return nil
	})
	if d == nil || err != nil {
		return c.noDeployment(err)
	}
	return c.ok(object{"software_deployment": deploymentBody(d)})
}

func (c *call) deleteDeployment() error {
	d, err := c.software().Shelf().Get(c.ctx, builtin.DeploymentKind, c.r.PathValue("deployment"))
	if d == nil {
		return c.noDeployment(err)
	}
	if err := c.software().Shelf().Remove(c.ctx, builtin.DeploymentKind, d.ID); err != nil {
		return err
	}
	return c.reply(http.StatusNoContent, nil)
}

func (c *call) listOffers() error {
	offers, err := c.software().Offers(c.ctx, c.r.PathValue("server"))
	if err != nil {
		return err
	}
	return c.ok(object{"metadata": c.answerable(offers)})
}
