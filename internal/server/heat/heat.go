// Package heat serves Heat's REST API over the engine and the state. A request that
// changes a stack is planned, stored in the stack's inbox, and answered; package work carries it out.
package heat

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"strings"

	"anneal/internal/provider/builtin"
	"anneal/internal/server/access"
	"anneal/internal/state"
)

// API is the handlers' world.
type API struct {
	Store *state.Store
	Log   *slog.Logger

	// With no Gate, only secret URLs are served.
	Gate      *access.Gate
	PublicURL string
	Wake      func(context.Context, *state.Stack) // says that a stack has a new operation

	Signalled func(builtin.Signal, builtin.Receipt) // may be nil

	plans chan struct{} // one item for each in the making
}

// mostPlans bounds memory: a few lines of template can expand to a hundred thousand resources.
const mostPlans = 8

// inTurn makes a handler that plans wait for room.
func inTurn(handle func(*call) error) func(*call) error {
	return func(c *call) error {
		select {
		case c.plans <- struct{}{}:
			defer func() { <-c.plans }()
			return handle(c)
		case <-c.ctx.Done():
			return context.Cause(c.ctx)
		}
	}
}

// object is a JSON object in a reply. A value.Value within it is written with its secrets masked.
type object = map[string]any

// Route is one route under /v1/{project}.
type Route struct {
	Method, Path string
	Writes       bool // or shows files, in which anneal cannot tell a password from other text

	handle func(*call) error
}

const stackPath = "/stacks/{name}/{id}"

// Routes lists all that take a token.
func Routes() []Route {
	const get, post, put, patch, remove = http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete
	const resourcePath = stackPath + "/resources/{resource}"
	routes := []Route{
		{get, "/stacks", false, (*call).listStacks},
		{get, "/stacks/detail", false, (*call).listStacks},
		{post, "/stacks", true, inTurn((*call).createStack)},
		{post, "/stacks/preview", true, inTurn((*call).previewStack)},
		{post, "/validate", false, inTurn((*call).validate)},

		{get, stackPath, false, (*call).showStack},
		{put, stackPath, true, inTurn((*call).updateStack)},
		{patch, stackPath, true, inTurn((*call).updateStack)},
		{remove, stackPath, true, (*call).deleteStack},
		{put, stackPath + "/preview", true, inTurn((*call).previewUpdate)},
		{patch, stackPath + "/preview", true, inTurn((*call).previewUpdate)},
		{post, stackPath + "/actions", true, (*call).act},
		{get, stackPath + "/template", true, (*call).showTemplate},
		{get, stackPath + "/environment", true, (*call).showEnvironment},
		{get, stackPath + "/files", true, (*call).showFiles},
		{get, stackPath + "/outputs", false, (*call).listOutputs},
		{get, stackPath + "/outputs/{key}", false, (*call).showOutput},
		{get, stackPath + "/events", false, (*call).listEvents},

		{get, stackPath + "/resources", false, (*call).listResources},
		{get, resourcePath, false, (*call).showResource},
		{patch, resourcePath, true, (*call).markUnhealthy},
		{get, resourcePath + "/metadata", false, (*call).showMetadata},
		{post, resourcePath + "/signal", true, (*call).signalResource},
		{get, resourcePath + "/events", false, (*call).listEvents},
		{get, resourcePath + "/events/{event}", false, (*call).showEvent},

		{get, "/resource_types", false, (*call).listTypes},
		{get, "/resource_types/{type}", false, (*call).showType},
		{get, "/resource_types/{type}/template", false, (*call).typeTemplate},
		{get, "/template_versions", false, (*call).listVersions},
		{get, "/template_versions/{version}/functions", false, (*call).listFunctions},
		{get, "/build_info", false, (*call).buildInfo},

		{get, "/software_configs", false, (*call).listConfigs},
		{post, "/software_configs", true, (*call).createConfig},
		{get, "/software_configs/{config}", false, (*call).showConfig},
		{remove, "/software_configs/{config}", true, (*call).deleteConfig},
		{get, "/software_deployments", false, (*call).listDeployments},
		{post, "/software_deployments", true, (*call).createDeployment},
		{get, "/software_deployments/{deployment}", false, (*call).showDeployment},
		{put, "/software_deployments/{deployment}", true, (*call).updateDeployment},
		{remove, "/software_deployments/{deployment}", true, (*call).deleteDeployment},
		{get, "/software_deployments/metadata/{server}", false, (*call).listOffers},
	}
	for _, route := range routes { // clients leave the id out of any route that is one step below a stack
		if path, ofStack := strings.CutPrefix(route.Path, stackPath); ofStack && strings.Count(path, "/") < 2 {
			routes = append(routes, Route{route.Method, "/stacks/{name}" + path, route.Writes, func(c *call) error { return c.redirect(path) }})
		}
	}
	return routes
}

// Handler serves everything under /v1/.
func (api *API) Handler() http.Handler {
	withToken := http.NewServeMux()
	if api.Gate == nil {
		withToken.Handle("/", api.public(func(*call) error { return errWrongSecret }))
		return api.withSecrets(withToken)
	}
	api.plans = make(chan struct{}, mostPlans)
	for _, route := range Routes() {
		withToken.Handle(route.Method+" /v1/{project}"+route.Path, api.guarded(route))
	}
	withToken.Handle("/v1/{project}/", api.guarded(Route{handle: func(c *call) error {
		return &fault{http.StatusNotImplemented, "NotSupported", fmt.Sprintf("anneal does not serve %s %s", c.r.Method, c.r.URL.Path)}
	}}))
	withToken.Handle("/", api.public((*call).listAPIVersions))
	return api.withSecrets(withToken)
}

func (c *call) listAPIVersions() error {
	version := object{"id": "v1.0", "status": "CURRENT", "links": []object{link("self", c.origin()+"/v1/")}}
	switch strings.TrimSuffix(c.r.URL.Path, "/") {
	case "":
		return c.reply(http.StatusMultipleChoices, object{"versions": []object{version}})
	case "/v1":
		return c.ok(object{"version": version})
	default:
		return notFound("anneal serves Heat's API under /v1/PROJECT_ID, and its page under /ui/")
	}
}
