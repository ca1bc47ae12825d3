//go:build lab

package aws

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ssm"
	"github.com/aws/aws-sdk-go-v2/service/ssm/types"

	"anneal/internal/provider/aws/api"
	"anneal/internal/provider/aws/plain"
	"anneal/internal/resource"
	"anneal/internal/template"
	"anneal/test/awslab"
)

var _ = register(scenario{
	typ: "AWS::SSM::Parameter",
	stages: []stage{
		{properties: `Type: String, Value: a`, check: ssmParameterIs("String", "a", "", "")},
		{properties: `Type: StringList, Value: "a,b", Description: some letters, AllowedPattern: "[a-z,]+"`, check: ssmParameterIs("StringList", "a,b", "some letters", "[a-z,]+")},
		{properties: `Type: String, Value: 1, Tier: Advanced`, check: ssmParameterIs("String", "1", "", "")},
		{properties: `Type: String, Value: 1`, replaces: true, check: ssmParameterIs("String", "1", "", "")},
		{properties: `Type: String, Value: 1, Name: /anneal/test, Tags: {own: tag}`, replaces: true, check: func(w *world) {
			w.expect(ssmParameter(w), "Name", "/anneal/test")
			w.expect(ssmTags(w), "Key", append(ssmStackKeys(w), "own")...)
		}},
	},
	tags: ssmTags,
	addTag: func(w *world, key, text string) {
		request := &ssm.AddTagsToResourceInput{ResourceType: "Parameter", ResourceId: new(w.ref("It")), Tags: []types.Tag{{Key: &key, Value: &text}}}
		must(client(w, ssm.NewFromConfig).AddTagsToResource(w.ctx, request))(w)
	},
})

func ssmStackKeys(w *world) []string {
	return slices.AppendSeq([]string{plain.MarkerKey}, maps.Keys(w.tags))
}

func ssmTags(w *world) any {
	request := &ssm.ListTagsForResourceInput{ResourceType: "Parameter", ResourceId: new(w.ref("It"))}
	return must(client(w, ssm.NewFromConfig).ListTagsForResource(w.ctx, request))(w).TagList
}

func ssmParameter(w *world) *types.Parameter {
	return must(client(w, ssm.NewFromConfig).GetParameter(w.ctx, &ssm.GetParameterInput{Name: new(w.ref("It"))}))(w).Parameter
}

func ssmParameterIs(kind, text, description, pattern string) func(*world) {
	return func(w *world) {
		w.expect(ssmParameter(w), "Type", kind)
		w.expect(ssmParameter(w), "Value", text)
		w.expect(ssmParameter(w), "Value", w.attribute("Value"))
		filters := []types.ParameterStringFilter{{Key: new("Name"), Values: []string{w.ref("It")}}}
		listed := must(client(w, ssm.NewFromConfig).DescribeParameters(w.ctx, &ssm.DescribeParametersInput{ParameterFilters: filters}))(w)
		for path, want := range map[string]string{"Parameters.Description": description, "Parameters.AllowedPattern": pattern} {
			if got := strings.Join(awslab.Dig(listed, path), ""); got != want {
				w.Errorf("%s is %q, want %q", path, got, want)
			}
		}
	}
}

func TestSSMSettings(t *testing.T) {
	w := newWorld(t)
	c, setting := client(w, ssm.NewFromConfig), w.engine.Catalog.Facts[template.Setting]
	for _, p := range [][3]string{{"text", "String", "old"}, {"text", "String", "a,b"}, {"list", "StringList", "a,b"}, {"secret", "SecureString", "hush"}} {
		must(c.PutParameter(w.ctx, &ssm.PutParameterInput{Name: new("/anneal/" + p[0]), Type: types.ParameterType(p[1]), Value: &p[2], Overwrite: new(true)}))(w)
	}
	defer func() {
		must(c.DeleteParameters(w.ctx, &ssm.DeleteParametersInput{Names: []string{"/anneal/text", "/anneal/list", "/anneal/secret"}}))(w)
	}()

	for name, want := range map[string]string{"text": "a,b", "text:1": "old", "list": "a|b", "secret": "hush"} {
		got := must(setting(w.ctx, "/anneal/"+name))(w)
		if got.Str()+strings.Join(got.Strings(), "|") != want || got.IsSecret() != (name == "secret") {
			t.Errorf("%s is %v, want %s", name, got, want)
		}
	}
	for _, name := range []string{"/anneal/none", "/anneal/text:9"} {
		failsWith(w, api.Err(setting(w.ctx, name)), `the SSM parameter "`+name+`" was not found`)
	}
	lookup := w.engine.Catalog.Lookups["AWS::SSM::Parameter::Name"]
	if _, err := lookup(w.ctx, "/anneal/none"); !errors.Is(err, resource.ErrNoSuchName) || must(lookup(w.ctx, "/anneal/text"))(w) != "/anneal/text" {
		t.Errorf("the lookup gave %v", err)
	}
}
