//go:build linux

package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
)

// fields is a JSON object in a request.
type fields = map[string]any

// object is what the benchmark reads of any object in a reply.
type object struct {
	ID, Name string
	Status   string `json:"stack_status"`
	Reason   string `json:"stack_status_reason"`
}

// account is a user, with a project of the same name.
type account struct{ authURL, name, password string }

func (a account) environment() []string {
	return []string{
		"OS_AUTH_URL=" + a.authURL, "OS_USERNAME=" + a.name, "OS_PROJECT_NAME=" + a.name, "OS_PASSWORD=" + a.password,
		"OS_USER_DOMAIN_NAME=Default", "OS_PROJECT_DOMAIN_NAME=Default", "OS_REGION_NAME=RegionOne",
	}
}

func accountOfEnvironment() account {
	return account{os.Getenv("OS_AUTH_URL"), os.Getenv("OS_USERNAME"), os.Getenv("OS_PASSWORD")}
}

// client shares no code with anneal, and retries nothing.
type client struct {
	token, project string
	endpoints      map[string]string // by service type
}

func login(ctx context.Context, a account) (*client, error) {
	domain := fields{"name": "Default"}
	c := &client{endpoints: map[string]string{"identity": a.authURL}}
	var reply struct {
		Token struct {
			Project object
			Catalog []struct {
				Type      string
				Endpoints []struct{ Interface, URL string }
			}
		}
	}
	header, err := c.send(ctx, http.MethodPost, "identity", "/auth/tokens", fields{"auth": fields{
		"identity": fields{"methods": []string{"password"}, "password": fields{"user": fields{"name": a.name, "password": a.password, "domain": domain}}},
		"scope":    fields{"project": fields{"name": a.name, "domain": domain}},
	}}, &reply)
	if err != nil {
		return nil, err
	}
	c.token, c.project = header.Get("X-Subject-Token"), reply.Token.Project.ID
	for _, service := range reply.Token.Catalog {
		for _, endpoint := range service.Endpoints {
			if endpoint.Interface == "public" && service.Type != "identity" {
				c.endpoints[service.Type] = strings.TrimSuffix(endpoint.URL, "/")
			}
		}
	}
	c.endpoints["network"] += "/v2.0"
	return c, nil
}

func (c *client) send(ctx context.Context, method, service, path string, body, reply any) (http.Header, error) {
	var text []byte
	if body != nil {
		text, _ = json.Marshal(body) // only maps, lists and scalars
	}
	request, err := http.NewRequestWithContext(ctx, method, c.endpoints[service]+path, bytes.NewReader(text))
	if err != nil {
		return nil, err
	}
	request.Header = http.Header{"X-Auth-Token": {c.token}, "Content-Type": {"application/json"}, "Accept": {"application/json"}}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	switch text, err = io.ReadAll(response.Body); {
	case err != nil:
		return nil, err
	case response.StatusCode >= http.StatusBadRequest:
		return nil, fmt.Errorf("%s %s %s: %s: %s", method, service, path, response.Status, text)
	case reply == nil:
		return response.Header, nil
	default:
		return response.Header, json.Unmarshal(text, reply)
	}
}

// call is send for a request whose reply says nothing of use.
func (c *client) call(ctx context.Context, method, service, path string, body any) error {
	_, err := c.send(ctx, method, service, path, body, nil)
	return err
}

// create makes an object of a kind, such as "security_group", and returns its id.
func (c *client) create(ctx context.Context, service, kind string, body fields) (string, error) {
	var reply map[string]object
	_, err := c.send(ctx, http.MethodPost, service, pathOf(kind), fields{kind: body}, &reply)
	return reply[kind].ID, err
}

// createAll makes Neutron objects in one request.
func (c *client) createAll(ctx context.Context, kind string, bodies ...fields) ([]object, error) {
	var reply map[string][]object
	_, err := c.send(ctx, http.MethodPost, "network", pathOf(kind), fields{kind + "s": bodies}, &reply)
	return reply[kind+"s"], err
}

// list reads one page, which on the lab and the sandbox holds all that a run makes.
func (c *client) list(ctx context.Context, service, kind, query string) (objects []object, err error) {
	var reply map[string]json.RawMessage
	if _, err := c.send(ctx, http.MethodGet, service, pathOf(kind)+"?"+query, nil, &reply); err != nil {
		return nil, err
	}
	err = json.Unmarshal(reply[kind+"s"], &objects)
	return objects, err
}

func pathOf(kind string) string {
	if kind == "image" {
		return "/v2/images"
	}
	return "/" + strings.ReplaceAll(kind, "_", "-") + "s"
}

// named returns the id of the object that has a name.
func (c *client) named(ctx context.Context, service, kind, name string) (string, error) {
	objects, err := c.list(ctx, service, kind, "name="+name)
	if err != nil {
		return "", err
	}
	for _, o := range objects {
		if o.Name == name {
			return o.ID, nil
		}
	}
	return "", fmt.Errorf("there is no %s named %s", kind, name)
}
