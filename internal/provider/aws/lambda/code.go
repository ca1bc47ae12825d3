package lambda

import (
	"archive/zip"
	"bytes"
	_ "embed"
	"io"
	"strings"
	"time"

	"anneal/internal/provider/aws/api"
	"anneal/internal/resource"
	"anneal/internal/value"
)

// CloudFormation gives inline code a module to answer custom resources with, and Lambda does not.
var (
	//go:embed inline/cfnresponse.py
	pythonResponse string
	//go:embed inline/cfn-response.js
	nodeResponse string
)

type file struct{ name, text string }

// inlineFiles returns what inline code is deployed as, or nil if the runtime takes none.
func inlineFiles(runtime, code string) []file {
	switch {
	case strings.HasPrefix(runtime, "python"):
		return []file{{"index.py", code}, {"cfnresponse.py", pythonResponse}}
	case strings.HasPrefix(runtime, "nodejs"): // templates require both "./cfn-response" and "cfn-response"
		return []file{{"index.js", code}, {"cfn-response.js", nodeResponse}, {"node_modules/cfn-response.js", nodeResponse}}
	}
	return nil
}

// archive returns the same bytes for the same files.
func archive(files []file) ([]byte, error) {
	var buffer bytes.Buffer
	writer := zip.NewWriter(&buffer)
	for _, f := range files {
		header := &zip.FileHeader{Name: f.name, Method: zip.Deflate, Modified: time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)}
		header.SetMode(0o644) // Lambda runs code as another user
		entry, err := writer.CreateHeader(header)
		if err != nil {
			return nil, err
		}
		if _, err := io.WriteString(entry, f.text); err != nil {
			return nil, err
		}
	}
	err := writer.Close()
	return buffer.Bytes(), err
}

// codeOf returns the fields that say where a function's code is, with inline code zipped.
func codeOf(inputs value.Value) (value.Value, error) {
	code := inputs.Get("Code")
	fields := api.Pick(code, "S3Bucket", "S3Key", "S3ObjectVersion", "ImageUri", "SourceKMSKeyArn")
	if code.Get("ZipFile").IsZero() {
		return fields, nil
	}
	zipped, err := archive(inlineFiles(inputs.Get("Runtime").Str(), code.Get("ZipFile").Str()))
	return fields.With("ZipFile", api.ValueOf(zipped)), err
}

func checkCode(inputs value.Value) (problems []resource.Problem) {
	code, kind, runtime := inputs.Get("Code"), inputs.Get("PackageType"), inputs.Get("Runtime")
	if code.IsUnknown() || code.IsNull() {
		return nil
	}
	refuse := func(wrong bool, property, message string) {
		if wrong {
			problems = append(problems, resource.Problem{Path: []string{property}, Message: message})
		}
	}
	sources := api.Pick(code, "ZipFile", "S3Bucket", "ImageUri")
	if sources.Len() > 1 && sources.HasUnknown() {
		return nil // all but one may turn out to be absent
	}
	if refuse(sources.Len() != 1, "Code", "Code needs exactly one of ZipFile, S3Bucket and ImageUri"); problems != nil {
		return problems
	}
	image := sources.Has("ImageUri")
	refuse(sources.Has("S3Bucket") && code.Get("S3Key").IsZero(), "Code", "S3Bucket needs an S3Key")
	refuse(!sources.Has("S3Bucket") && api.Pick(code, "S3Key", "S3ObjectVersion").Len() > 0, "Code", "S3Key and S3ObjectVersion need an S3Bucket")
	refuse(!kind.IsUnknown() && image != (kind.Str() == "Image"), "Code", "ImageUri and PackageType: Image go together")
	refuse(!image && (runtime.IsZero() || inputs.Get("Handler").IsZero()), "Code", "code that is not an image needs a Runtime and a Handler")
	refuse(sources.Has("ZipFile") && runtime.Str() != "" && inlineFiles(runtime.Str(), "") == nil,
		"Runtime", "inline code must be Python or Node.js; put any other in S3")
	return problems
}
