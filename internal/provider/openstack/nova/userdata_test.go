package nova

import (
	"encoding/base64"
	"io"
	"mime"
	"mime/multipart"
	"net/mail"
	"net/url"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"anneal/internal/provider/openstack/api"
	"anneal/internal/resource"
	"anneal/internal/value"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func booting(format, text string) resource.Object {
	return resource.Object{
		Name: "a name", Stack: resource.Stack{ID: "id"}, Private: value.String("open"),
		Inputs: value.Of(api.Fields{"user_data_format": format, "user_data": text, resource.PublicURL: "https://signals.test/"}),
	}
}

func sent(obj resource.Object) string {
	return string(must(base64.StdEncoding.DecodeString(must(userData(obj)).Str())))
}

// received returns the type, file name and text of each part after the preamble, as a guest reads them.
func received(t *testing.T, obj resource.Object) (parts [][3]string) {
	message := must(mail.ReadMessage(strings.NewReader(sent(obj))))
	_, parameters, _ := mime.ParseMediaType(message.Header.Get("Content-Type"))
	reader := multipart.NewReader(message.Body, parameters["boundary"])
	for part, err := reader.NextPart(); err == nil; part, err = reader.NextPart() {
		var body io.Reader = part
		if part.Header.Get("Content-Transfer-Encoding") == "base64" {
			body = base64.NewDecoder(base64.StdEncoding, part)
		}
		kind, _, _ := mime.ParseMediaType(part.Header.Get("Content-Type"))
		parts = append(parts, [3]string{kind, part.FileName(), string(must(io.ReadAll(body)))})
	}
	equal(t, parts[:2], [][3]string{{"text/cloud-boothook", "boothook.sh", linkTools}, {"text/part-handler", "part-handler.py", storeHandler}})
	return parts[2:]
}

func equal(t *testing.T, got, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

const idleAgent = `{"deployments": [], "os-collect-config": {"collectors": ["ec2", "request", "local"], ` +
	`"request": {"metadata_url": "https://signals.test/v1/metadata/id/a%20name?secret=open"}}}`

var (
	agentPart  = [3]string{"text/x-cfninitdata", "cfn-init-data", idleAgent}
	runnerPart = [3]string{"text/x-shellscript", "run-cfn-userdata", runStored}
)

func TestUserDataArrivesByteForByte(t *testing.T) {
	equal(t, sent(booting(cfnTools, "")), "")
	for _, text := range []string{"#!/bin/sh\necho hello\n", "no final newline", "grüße\r\n", "key: value\n\nmore", `{"not": "ignition"}`} {
		equal(t, sent(booting(raw, text)), text)
		equal(t, received(t, booting(cfnTools, text)), [][3]string{{"text/x-cfninitdata", "cfn-userdata", text}, runnerPart})
		equal(t, received(t, booting(softwareConfig, text)), [][3]string{{"text/plain", "", text}, agentPart})
	}
	wrapped := sent(booting(cfnTools, "a wrapper within"))
	equal(t, received(t, booting(cfnTools, wrapped))[0][2], wrapped)
}

func TestSoftwareConfigFlattensAMultipartMessage(t *testing.T) {
	const message = "From nobody Thu Jan  1 00:00:00 1970\nContent-Type: multipart/mixed;\n boundary=\"==b==\"\n\n" +
		"--==b==\nContent-Type: text/cloud-config\nContent-Disposition: attachment; filename=\"a.yaml\"\n\nruncmd: []\n" +
		"--==b==\nContent-Type: text/x-shellscript; charset=utf-8\nContent-Transfer-Encoding: base64\n\nZ3LDvMOfZQ==\n\n--==b==--\n"
	for _, text := range []string{message, strings.ReplaceAll(message, "\n", "\r\n")} {
		equal(t, received(t, booting(softwareConfig, text)), [][3]string{{"text/cloud-config", "a.yaml", "runcmd: []"}, {"text/x-shellscript", "", "grüße"}, agentPart})
	}
}

func TestIgnitionGainsTheInitData(t *testing.T) {
	config := must(value.ParseJSON([]byte(sent(booting(softwareConfig, `{"ignition": {"version": "3.0.0"}, "storage": {"files": [{"path": "/own"}]}}`)))))
	var files [][2]string
	for _, file := range config.Get("storage").Get("files").Items() {
		files = append(files, [2]string{file.Get("path").Str(), must(url.PathUnescape(file.Get("contents").Get("source").Str()))})
	}
	equal(t, files, [][2]string{{"/own", ""}, {"/var/lib/heat-cfntools/cfn-init-data", "data:," + idleAgent}, {"/var/lib/cloud/data/cfn-init-data", "data:," + idleAgent}})
}

func TestTheResourcesMetadataReachesTheGuest(t *testing.T) {
	obj := booting(cfnTools, "")
	obj.Metadata = value.Null.With("AWS::CloudFormation::Init", value.String("hush").AsSecret())
	equal(t, received(t, obj)[2], [3]string{"text/x-cfninitdata", "cfn-init-data", `{"AWS::CloudFormation::Init": "hush"}`})
	equal(t, must(userData(obj)).IsSecret(), true)
}

func TestUserDataThatWouldNotWorkIsRefused(t *testing.T) {
	const id = "0e3e1f0c-5b0a-4c5e-9d57-0d1f6c1f2a11"
	for _, c := range [][3]string{
		{raw, id, "the id of no config in this stack"},
		{softwareConfig, id, "the id of no config in this stack"},
		{softwareConfig, "Content-Type: multipart/mixed; boundary=b\n\n--b\n\nunclosed", "part 1 lacks a boundary"},
		{softwareConfig, "Content-Type: multipart/mixed; boundary=b\n\nno part", "part 1 lacks a boundary"},
		{softwareConfig, `{"ignition": {"version": "3.0.0"}, "storage": []}`, `"storage" must be a map`},
	} {
		if _, err := userData(booting(c[0], c[1])); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%s %q: got %v, want an error with %q", c[0], c[1], err, c[2])
		}
	}
}

func TestOnlyTwoFormatsEmbedAConfig(t *testing.T) {
	for format, want := range map[string]string{raw: "text", softwareConfig: "text", cfnTools: "id"} {
		embedded := serverSchema.Embed(booting(format, "id").Inputs, func(value.Value) value.Value { return value.String("text") })
		equal(t, embedded.Get("user_data").Str(), want)
	}
}
