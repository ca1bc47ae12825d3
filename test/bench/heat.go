//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// heatPause is between two looks at a stack. The `openstack` client waits five seconds, and takes one or two to start.
const heatPause = 500 * time.Millisecond

// heatAPI is a tool that is a server with Heat's API.
type heatAPI struct {
	job
	url    string // less the project; "" is the catalog's
	groups []int  // of the server's processes
}

func labHeat(j job) (tool, error) {
	h := heatAPI{job: j}
	for _, daemon := range []string{"heat-api", "heat-api-cfn", "heat-engine"} {
		text, err := os.ReadFile(labFile("run", daemon+".pid"))
		if err != nil {
			return nil, err
		}
		leader, _, _ := strings.Cut(string(text), " ")
		group, err := strconv.Atoi(leader)
		if err != nil {
			return nil, err
		}
		h.groups = append(h.groups, group)
	}
	return h, nil
}

func (b *bench) servedHeat(ctx context.Context, j job) (tool, error) {
	binary, err := b.annealBinary(ctx)
	if err != nil {
		return nil, err
	}
	address, err := freeAddress(ctx)
	if err != nil {
		return nil, err
	}
	cmd := command(ctx, j.annealEnvironment(), binary, "serve", "--listen", address)
	if err := startServer(ctx, cmd, address); err != nil {
		return nil, err
	}
	return heatAPI{j, "http://" + address + "/v1/", []int{cmd.Process.Pid}}, nil
}

func (h heatAPI) do(ctx context.Context, step string) (int64, error) {
	peak := watchMemory(h.groups...)
	err := h.request(ctx, step)
	return peak(), err
}

func (h heatAPI) request(ctx context.Context, step string) error {
	c, err := login(ctx, h.cloud.account)
	if err != nil {
		return err
	}
	if h.url != "" {
		c.endpoints["orchestration"] = h.url + c.project
	}
	definition, err := h.definition()
	if err != nil {
		return err
	}
	if step == create {
		definition["stack_name"] = stackName
		if err := c.call(ctx, http.MethodPost, "orchestration", "/stacks", definition); err != nil {
			return err
		}
		return c.awaitStack(ctx, "CREATE_COMPLETE")
	}
	stacks, err := c.list(ctx, "orchestration", "stack", "")
	if len(stacks) == 0 {
		return errors.Join(err, errors.New("the stack is not listed"))
	}
	method, body, wanted := http.MethodPut, any(definition), "UPDATE_COMPLETE"
	if step == remove {
		method, body, wanted = http.MethodDelete, nil, ""
	}
	if err := c.call(ctx, method, "orchestration", "/stacks/"+stackName+"/"+stacks[0].ID, body); err != nil {
		return err
	}
	return c.awaitStack(ctx, wanted)
}

func (h heatAPI) definition() (fields, error) {
	paths, _ := filepath.Glob(filepath.Join(filepath.Dir(h.template()), "*.yaml")) // the pattern is sound
	files := map[string]string{}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		files[filepath.Base(path)] = string(text)
	}
	return fields{"template": files["stack.yaml"], "files": files, "parameters": fields{"count": h.count}}, nil
}

// awaitStack waits until the project's one stack has a status, or with "", is gone.
func (c *client) awaitStack(ctx context.Context, wanted string) error {
	for {
		stacks, err := c.list(ctx, "orchestration", "stack", "")
		var stack object
		if len(stacks) > 0 {
			stack = stacks[0]
		}
		if err != nil || stack.Status == wanted {
			return err
		}
		if strings.HasSuffix(stack.Status, "_FAILED") {
			return fmt.Errorf("%s: %s", stack.Status, stack.Reason)
		}
		time.Sleep(heatPause)
	}
}
