//go:build lab

package lambda

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"anneal/internal/value"
)

var callers = map[string]struct{ program, code string }{
	"python": {filepath.Join(os.Getenv("LAB_AWS_BIN"), "python"), `import cfnresponse, sys, types
event = dict(ResponseURL=sys.argv[1], StackId="s", RequestId="r", LogicalResourceId="l")
cfnresponse.send(event, types.SimpleNamespace(log_stream_name="stream"), cfnresponse.SUCCESS, responseData={"Word": "hush" + "é"}, noEcho=True)`},
	"nodejs": {"node", `const response = require("cfn-response");
const event = {ResponseURL: process.argv[2], StackId: "s", RequestId: "r", LogicalResourceId: "l"};
response.send(event, {logStreamName: "stream"}, response.SUCCESS, {Word: "hush" + "é"}, undefined, true);`},
}

// answer runs inline code against a server that gives the statuses in turn; 0 drops the connection.
func answer(t *testing.T, runtime string, statuses ...int) (bodies []string, output string, err error) {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPut || r.RequestURI != "/bucket/a%20b?Signature=x%2Fy" || r.Header.Get("Content-Type") != "" {
			t.Errorf("it sent %s %s with %v", r.Method, r.RequestURI, r.Header)
		}
		body, _ := io.ReadAll(r.Body)
		bodies = append(bodies, string(body))
		status := statuses[min(len(bodies), len(statuses))-1]
		if status == 0 {
			panic(http.ErrAbortHandler)
		}
		w.WriteHeader(status)
	}))
	folder, files := t.TempDir(), inlineFiles(runtime, callers[runtime].code)
	for _, f := range files {
		path := filepath.Join(folder, f.name)
		if os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, []byte(f.text), 0o600) != nil {
			t.Fatalf("cannot write %s", path)
		}
	}
	printed, err := exec.CommandContext(t.Context(), callers[runtime].program, filepath.Join(folder, files[0].name), server.URL+"/bucket/a%20b?Signature=x%2Fy").CombinedOutput()
	server.Close()
	if output = string(printed); strings.Contains(output, "Signature") || strings.Contains(output, "hushé") {
		t.Errorf("it logged a secret: %s", output)
	}
	return bodies, output, err
}

func TestResponseModules(t *testing.T) {
	want, _ := value.ParseJSON([]byte(`{"Status": "SUCCESS", "Reason": "its log is the stream stream", "PhysicalResourceId": "stream",
		"StackId": "s", "RequestId": "r", "LogicalResourceId": "l", "NoEcho": true, "Data": {"Word": "hushé"}}`))
	for runtime := range callers {
		t.Run(runtime, func(t *testing.T) {
			bodies, output, err := answer(t, runtime, 0, http.StatusServiceUnavailable, http.StatusOK)
			if err != nil || len(bodies) != 3 {
				t.Fatalf("it tried %d times: %v: %s", len(bodies), err, output)
			}
			if got, _ := value.ParseJSON([]byte(bodies[2])); !value.Equal(got, want) {
				t.Errorf("it sent %s", bodies[2])
			}
			if bodies, output, err = answer(t, runtime, http.StatusForbidden); err == nil || len(bodies) != 1 || !strings.Contains(output, "HTTP 403") {
				t.Errorf("when refused, it tried %d times: %v: %s", len(bodies), err, output)
			}
		})
	}
}
