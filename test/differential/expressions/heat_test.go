//go:build differential

package expressions

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack"
	"github.com/gophercloud/gophercloud/v2/openstack/config/clouds"

	"anneal/internal/value"
)

type heat struct {
	t      *testing.T
	client *gophercloud.ServiceClient
}

func connect(t *testing.T) *gophercloud.ServiceClient {
	auth, endpoint, _, err := clouds.Parse()
	if err != nil {
		t.Fatalf(`%v; start the lab, and eval "$(test/lab/openstack env)"`, err)
	}
	if address, err := url.Parse(auth.IdentityEndpoint); err != nil || address.Hostname() != "127.0.0.1" {
		t.Fatalf("%s is not the lab", auth.IdentityEndpoint)
	}
	auth.AllowReauth = true
	provider, err := openstack.AuthenticatedClient(t.Context(), auth)
	must(t, err)
	client, err := openstack.NewOrchestrationV1(provider, endpoint)
	must(t, err)
	return client
}

var sampleName = regexp.MustCompile(`_s\d+_`)

// evaluate fills in Heat's answers, with as few stacks as it can. One sample can
// get a whole stack refused: the message names it, or halving finds it.
func (h heat) evaluate(samples []*sample) {
	for len(samples) > 0 {
		outputs, refusal := h.build(samples)
		named := slices.IndexFunc(samples, func(s *sample) bool { return s.id == sampleName.FindString(refusal) || len(samples) == 1 })
		switch {
		case refusal == "":
			for _, output := range outputs.Items() {
				i := slices.IndexFunc(samples, func(s *sample) bool { return "o"+s.id == output.Get("output_key").Str() })
				samples[i].heat = answer{output.Get("output_value"), output.Has("output_error"), output.Get("output_error").Str()}
			}
			return
		case named >= 0:
			samples[named].heat = answer{failed: true, why: refusal}
			samples = slices.Delete(slices.Clone(samples), named, named+1)
		default:
			h.evaluate(samples[:len(samples)/2])
			samples = samples[len(samples)/2:]
		}
	}
}

// build makes a stack, reads its outputs and deletes it.
func (h heat) build(samples []*sample) (outputs value.Value, refusal string) {
	ctx, files := h.t.Context(), stackFiles(samples)
	name := "expressions-" + rand.Text()
	request := map[string]any{"stack_name": name, "template": files[top], "files": files, "environment_files": environments}
	delete(files, top)

	var created struct{ Stack struct{ ID string } }
	_, err := h.client.Post(ctx, h.client.ServiceURL("stacks"), request, &created, nil) //nolint:bodyclose // the client closes it
	if failure, ok := errors.AsType[gophercloud.ErrUnexpectedResponseCode](err); ok {
		// Heat answers some mistakes in a template with 500, but then names the exception.
		body, _ := value.ParseJSON(failure.Body)
		kind := body.Get("error").Get("type").Str()
		if failure.Actual == http.StatusBadRequest || failure.Actual == http.StatusInternalServerError && strings.HasSuffix(kind, "Error") {
			return value.Null, kind + ": " + body.Get("error").Get("message").Str()
		}
	}
	must(h.t, err)

	address := h.client.ServiceURL("stacks", name, created.Stack.ID)
	defer func() {
		_, err := h.client.Delete(ctx, address, nil) //nolint:bodyclose // the client closes it
		must(h.t, err)
	}()
	for deadline := time.Now().Add(3 * time.Minute); time.Now().Before(deadline); time.Sleep(300 * time.Millisecond) {
		var text json.RawMessage
		_, err := h.client.Get(ctx, address, &text, nil) //nolint:bodyclose // the client closes it
		must(h.t, err)
		body, _ := value.ParseJSON(text)
		if stack := body.Get("stack"); stack.Get("stack_status").Str() == "CREATE_COMPLETE" && stack.Get("outputs").Len() == len(samples) {
			return stack.Get("outputs"), ""
		}
	}
	h.t.Fatalf("Heat did not complete %s", name)
	return value.Null, ""
}
