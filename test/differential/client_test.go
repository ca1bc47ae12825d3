//go:build differential

package differential

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"testing"
	"time"
)

const (
	labAuthURL  = "http://127.0.0.1:15000/v3"
	labPassword = "anneal-lab"
	patience    = 15 * time.Minute
)

// client talks to the lab with none of anneal's code, as the user who is named like its project.
type client struct {
	t         *testing.T
	token     string
	projectID string
	endpoints map[string]string
}

func login(t *testing.T, account string) *client {
	c := &client{t: t, endpoints: map[string]string{"identity": labAuthURL}}
	domain := object{"id": "default"}
	r := c.send("identity", http.MethodPost, "/auth/tokens", object{"auth": object{
		"scope":    object{"project": object{"name": account, "domain": domain}},
		"identity": object{"methods": []string{"password"}, "password": object{"user": object{"name": account, "domain": domain, "password": labPassword}}},
	}})
	token := c.succeeded(r).child("token")
	c.token, c.projectID = r.header.Get("X-Subject-Token"), token.child("project").text("id")
	for _, service := range asList(token["catalog"]) {
		for _, endpoint := range asList(asObject(service)["endpoints"]) {
			if asObject(endpoint).text("interface") == "public" {
				c.endpoints[asObject(service).text("type")] = asObject(endpoint).text("url")
			}
		}
	}
	return c
}

type reply struct {
	request string
	status  int
	header  http.Header
	body    []byte
}

func (r reply) failed() bool { return r.status >= http.StatusBadRequest }

// send takes bytes as they are, and any other body as JSON.
func (c *client) send(service, method, path string, body any) reply {
	c.t.Helper()
	data, isRaw := body.([]byte)
	contentType := "application/octet-stream"
	if !isRaw && body != nil {
		data, contentType = encode(c.t, body), "application/json"
	}
	// Clean-ups run after the test's own context has ended.
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, c.endpoints[service]+path, bytes.NewReader(data))
	must(c.t, err)
	request.Close = true
	request.Header.Set("Accept", "application/json")
	request.Header.Set("X-Auth-Token", c.token)
	request.Header.Set("X-OpenStack-Nova-API-Version", "2.79")
	if body != nil {
		request.Header.Set("Content-Type", contentType)
	}
	response, err := http.DefaultClient.Do(request)
	must(c.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	must(c.t, err)
	return reply{method + " " + path, response.StatusCode, response.Header, text}
}

func (c *client) succeeded(r reply) object {
	c.t.Helper()
	if r.failed() {
		c.t.Fatalf("%s: %d: %s", r.request, r.status, r.body)
	}
	return parse(r.body)
}

func (c *client) call(service, method, path string, body any) object {
	c.t.Helper()
	return c.succeeded(c.send(service, method, path, body))
}

func (c *client) list(service, path, key string) (objects []object) {
	c.t.Helper()
	for _, item := range asList(c.call(service, http.MethodGet, path, nil)[key]) {
		objects = append(objects, asObject(item))
	}
	return objects
}

// create posts {key: fields} and returns the new id.
func (c *client) create(service, path, key string, fields object) string {
	c.t.Helper()
	return c.call(service, http.MethodPost, path, object{key: fields}).child(key).text("id")
}

func (c *client) await(what string, done func() bool) {
	c.t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(2 * time.Second) {
		if time.Now().After(deadline) {
			c.t.Fatalf("gave up waiting for %s", what)
		}
	}
}
