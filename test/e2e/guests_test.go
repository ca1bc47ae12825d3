//go:build services

package e2e

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"anneal/test/proxy"
)

// template saves a Heat template, and returns its path.
func (w *world) template(text string) string {
	path := filepath.Join(w.TempDir(), "stack.yaml")
	must(w.T, os.WriteFile(path, []byte(hotHeader+text), 0o600))
	return path
}

// output returns one of the stack "web".
func (w *world) output(key string) string {
	w.Helper()
	return strings.TrimSpace(w.succeeds("output", "web", key).stdout)
}

// freeAddress is on loopback. Another program could take it first, which is most unlikely.
func (w *world) freeAddress() string {
	listener, err := new(net.ListenConfig).Listen(w.Context(), "tcp", "127.0.0.1:0")
	must(w.T, err)
	defer listener.Close()
	return listener.Addr().String()
}

// waiting starts an up, and returns once `anneal show` has the words.
func (w *world) waiting(words string, args ...string) *exec.Cmd {
	w.Helper()
	up := w.command(append([]string{"up", "web", "--yes"}, args...)...)
	must(w.T, up.Start())
	w.Cleanup(func() { _ = up.Process.Kill() }) // if the test ends early
	w.cloud.await(words, func() bool {
		time.Sleep(100 * time.Millisecond)
		show := w.command("show", "web")
		return show.Run() == nil && strings.Contains(fmt.Sprint(show.Stdout), words)
	})
	return up
}

func TestCurlAsPrintedEndsAWaitWithNoServer(t *testing.T) {
	t.Parallel()
	const handle = "outputs: {curl: {value: {get_attr: [handle, curl_cli]}}%s}\nresources:\n  handle: {type: OS::Heat::WaitConditionHandle}\n"
	for name, c := range map[string]struct {
		timeout     int
		more, words string
		code        int
	}{
		"plain":     {600, " ", `{"1": null}`, 0},
		"with data": {600, ` --data-binary '{"status": "SUCCESS", "data": "ready"}'`, `{"1": "ready"}`, 0},
		"failure":   {600, ` --data-binary '{"status": "FAILURE", "reason": "no disk"}'`, "report 1 says FAILURE: no disk", 1},
		"time-out":  {1, "", "timed out after 1s, with 0 of 1 reports", 1},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			address := w.freeAddress()
			w.succeeds("up", "web", "--yes", "-t", w.template(fmt.Sprintf(handle, "")), "--public-url", "http://"+address)
			args := []string{"--listen", address, "-t", w.template(fmt.Sprintf(handle, ", data: {value: {get_attr: [wait, data]}}") +
				fmt.Sprintf("  wait: {type: OS::Heat::WaitCondition, properties: {handle: {get_resource: handle}, timeout: %d}}", c.timeout))}
			if c.more == "" {
				w.fails(c.words, append([]string{"up", "web", "--yes"}, args...)...)
				return
			}
			curl := exec.CommandContext(t.Context(), "sh", "-c", w.output("curl")+c.more)
			curl.Env = []string{"PATH=" + os.Getenv("PATH")} // no proxy
			up := w.waiting("1 of 1 reports to its handle, until 20", args...)
			said, err := curl.Output()
			must(t, err)
			w.contains("curl's output", string(said), "200 OK")
			ended := w.wait(up)
			if w.equal("the exit code, after "+ended.stderr, ended.code, c.code); c.code == 0 {
				w.equal("the data", w.output("data"), c.words)
			} else {
				w.contains("the failure", ended.stderr, c.words)
			}
		})
	}
}

func TestSignalByHandEndsAWait(t *testing.T) {
	w := newWorld(t)
	up := w.waiting("1 of 1 reports", "--public-url", "http://"+w.freeAddress(), "-t", example("wait/stack.yaml"))
	w.succeeds("signal", "web", "handle", "--data", `{"data": "by hand"}`)
	w.equal("the exit code", w.wait(up).code, 0)
	w.equal("the data", w.output("reports"), `{"1": "by hand"}`)
}

// polledURL finds in a server's user data where its agent is to look.
func (w *world) polledURL(requests []proxy.Request) string {
	at := slices.IndexFunc(requests, func(r proxy.Request) bool { return r.IsWrite() && strings.HasSuffix(r.Path, "/servers") })
	var sent struct{ Server object }
	must(w.T, json.Unmarshal(requests[at].Body, &sent))
	userData, err := base64.StdEncoding.DecodeString(sent.Server.text("user_data"))
	must(w.T, err)
	return regexp.MustCompile(`"metadata_url": ?"([^"]+)"`).FindStringSubmatch(string(userData))[1]
}

func TestTheRealAgentReceivesADeployment(t *testing.T) {
	w := newWorld(t)
	up := w.waiting("the agent on server", "--listen", "127.0.0.1:0", "-t", w.template(`resources:
  server: {type: OS::Nova::Server, properties: {image: cirros, flavor: t1, networks: [{network: demo-net}], user_data_format: SOFTWARE_CONFIG}}
  config: {type: OS::Heat::SoftwareConfig, properties: {group: script, config: "# never run", inputs: [{name: who}], outputs: [{name: result}]}}
  deployment: {type: OS::Heat::SoftwareDeployment, properties: {server: {get_resource: server}, config: {get_resource: config}, input_values: {who: world}}}
outputs: {result: {value: {get_attr: [deployment, result]}}, stdout: {value: {get_attr: [deployment, deploy_stdout]}}}`))

	// Only the collector that asks anneal: the others would look for a cloud's metadata service.
	settings := filepath.Join(w.dir, "agent.conf")
	must(t, os.WriteFile(settings, []byte("[DEFAULT]\ncollectors = request\n[request]\nmetadata_url = "+w.polledURL(w.proxy.Drain())+"\n"), 0o600))
	agent := exec.CommandContext(t.Context(), "os-collect-config", "--config-file", settings, "--one-time", "--print", "request")
	agent.Env = []string{"HOME=" + w.dir}
	printed, err := agent.Output()
	must(t, err)
	var collected struct {
		Request struct {
			Deployments []struct {
				Group, Config string
				Inputs        []object
			}
		}
	}
	must(t, json.Unmarshal(printed, &collected))
	w.equal("deployments in "+string(printed), len(collected.Request.Deployments), 1)
	offer, inputs := collected.Request.Deployments[0], map[string]string{}
	for _, input := range offer.Inputs {
		inputs[input.text("name")] = input.text("value")
	}
	w.equal("the offer", []string{offer.Group, offer.Config, inputs["who"], inputs["deploy_action"], inputs["deploy_signal_verb"]}, []string{"script", "# never run", "world", "CREATE", http.MethodPost})

	(&witness{t: t}).call("", inputs["deploy_signal_verb"], inputs["deploy_signal_id"], `{"result": "hello world", "deploy_stdout": "done", "deploy_status_code": 0}`, nil)
	w.equal("the exit code", w.wait(up).code, 0)
	w.equal("the outputs", []string{w.output("result"), w.output("stdout")}, []string{"hello world", "done"})
	w.down("web")
}
