package lambda

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/lambda/types"

	"anneal/internal/provider/aws/api"
	"anneal/internal/value"
)

func zipped(t *testing.T, runtime string) []byte {
	t.Helper()
	fields, err := codeOf(value.Of(map[string]any{"Runtime": runtime, "Code": map[string]any{"ZipFile": value.String("the code").AsSecret()}}))
	var code types.FunctionCode
	if err != nil || api.Fill(&code, fields) != nil {
		t.Fatalf("no request can be made of %v: %v", fields, err)
	}
	return code.ZipFile
}

func TestInlineCodeIsZippedBesideItsModule(t *testing.T) {
	for runtime, want := range map[string]map[string]string{
		"python3.12": {"index.py": "the code", "cfnresponse.py": pythonResponse},
		"nodejs22.x": {"index.js": "the code", "cfn-response.js": nodeResponse},
	} {
		data := zipped(t, runtime)
		files, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
		if err != nil {
			t.Fatal(err)
		}
		for name, text := range want {
			if got, err := fs.ReadFile(files, name); string(got) != text {
				t.Errorf("%s: %s holds %q: %v", runtime, name, got, err)
			}
		}
		if !bytes.Equal(data, zipped(t, runtime)) {
			t.Errorf("%s: two archives of the same code differ", runtime)
		}
	}
}

func TestCheckCode(t *testing.T) {
	const python = `"Runtime": "python3.12", "Handler": "index.handler", `
	for properties, want := range map[string]string{
		python + `"Code": {"ZipFile": "x"}`:                             "",
		python + `"Code": {"S3Bucket": "b", "S3Key": "k"}`:              "",
		`"PackageType": "Image", "Code": {"ImageUri": "u"}`:             "",
		python + `"Code": {}`:                                           "exactly one",
		python + `"Code": {"ZipFile": "x", "S3Bucket": "b"}`:            "exactly one",
		python + `"Code": {"S3Bucket": "b"}`:                            "needs an S3Key",
		python + `"Code": {"ZipFile": "x", "S3Key": "k"}`:               "need an S3Bucket",
		`"Code": {"ImageUri": "u"}`:                                     "go together",
		`"Code": {"ZipFile": "x"}`:                                      "needs a Runtime",
		`"Runtime": "java21", "Handler": "h", "Code": {"ZipFile": "x"}`: "Python or Node.js",
	} {
		inputs, err := value.ParseJSON([]byte("{" + properties + "}"))
		if err != nil {
			t.Fatal(err)
		}
		var messages []string
		for _, problem := range checkCode(inputs) {
			messages = append(messages, problem.Message)
		}
		if got := strings.Join(messages, "; "); !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("%s: got %q, want %q", properties, got, want)
		}
	}
}
