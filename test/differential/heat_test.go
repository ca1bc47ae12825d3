//go:build differential

package differential

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"
)

// heat drives the lab's Heat through its API.
type heat struct {
	*project
	path string // of the stack, once there is one
}

func (s *sample) request(parameters map[string]string) object {
	return object{
		"stack_name": stackName, "timeout_mins": patience.Minutes() - 2,
		"template": s.bundle.Template, "files": s.bundle.Files, "environment": s.bundle.Environment, "parameters": parameters,
	}
}

func heatError(r reply) error {
	if !r.failed() {
		return nil
	}
	return errors.New(cmp.Or(parse(r.body).child("error").text("message"), string(r.body)))
}

// validate asks for a preview, which makes the checks that a create makes first.
// Heat's own validate call does not look at the values of properties.
func (h *heat) validate(s *sample, parameters map[string]string) error {
	return heatError(h.send("orchestration", http.MethodPost, "/stacks/preview", s.request(parameters)))
}

func (h *heat) up(s *sample, parameters map[string]string) error {
	r := h.send("orchestration", http.MethodPost, "/stacks", s.request(parameters))
	if r.failed() {
		return heatError(r)
	}
	h.path = "/stacks/" + stackName + "/" + parse(r.body).child("stack").text("id")
	return h.finish("CREATE")
}

func (h *heat) down() error {
	if h.path == "" {
		return nil
	}
	h.call("orchestration", http.MethodDelete, h.path, nil)
	return h.finish("DELETE")
}

func (h *heat) finish(action string) (err error) {
	h.await("Heat", func() bool {
		stack := h.call("orchestration", http.MethodGet, h.path+"?resolve_outputs=false", nil).child("stack")
		if stack.text("stack_status") == action+"_FAILED" {
			err = errors.New(stack.text("stack_status_reason"))
		}
		return err != nil || stack.text("stack_status") == action+"_COMPLETE"
	})
	return err
}

func (h *heat) describe(b *build) {
	stack := h.call("orchestration", http.MethodGet, h.path, nil).child("stack")
	for _, output := range asList(stack["outputs"]) {
		b.Outputs[asObject(output).text("output_key")] = asObject(output)["output_value"]
	}
	b.Resources = append(b.Resources, made{ID: stack.text("id")})
	h.resources(b, h.path, "")
}

func (h *heat) resources(b *build, stack, prefix string) {
	for _, r := range h.list("orchestration", stack+"/resources", "resources") {
		name := r.text("resource_name")
		m := made{Address: prefix + name, Type: r.text("resource_type"), ID: r.text("physical_resource_id")}
		if m.Type == randomString {
			m.Secret = h.call("orchestration", http.MethodGet, stack+"/resources/"+name, nil).child("resource").child("attributes").text("value")
		}
		b.Resources = append(b.Resources, m)
		for _, link := range asList(r["links"]) {
			if _, nested, _ := strings.Cut(asObject(link).text("href"), "/stacks/"); asObject(link).text("rel") == "nested" {
				h.resources(b, "/stacks/"+nested, fmt.Sprint(m.Address, "/"))
			}
		}
	}
}
