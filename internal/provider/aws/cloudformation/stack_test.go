package cloudformation_test

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"anneal/internal/engine"
	"anneal/internal/provider/aws/cloudformation"
	"anneal/internal/resource"
	"anneal/internal/source"
	"anneal/internal/state"
	"anneal/internal/template"
	"anneal/internal/template/cfn"
	"anneal/internal/value"
)

// tagEcho lives in the state, and shows the tags that it is given.
type tagEcho struct{}

func (tagEcho) Schema() *resource.Schema {
	return &resource.Schema{Name: "Test::Tags", Tagged: true, Attributes: []resource.Attribute{{Name: "Tags", ChangesWith: []string{"*"}}}}
}

func (tagEcho) Attributes(obj resource.Object, _ resource.Place) value.Value {
	return value.Null.With("Tags", obj.Inputs.Get(resource.StackTags))
}

func nestingCatalog() *resource.Catalog {
	catalog := resource.NewCatalog()
	catalog.Add(cloudformation.Stack(), tagEcho{})
	return catalog
}

func nesting(properties, rest string) *template.Definition {
	return &template.Definition{Root: "top.yaml", Tags: map[string]string{"team": "web", "tier": "top"}, Files: source.FromMemory(map[string]string{
		"top.yaml": "Resources:\n  Child:\n    Type: AWS::CloudFormation::Stack\n    Properties:\n      TemplateURL: child.yaml\n      " + properties + "\n" + rest,
		"child.yaml": `
Parameters: {Ports: {Type: List<Number>, Default: 22}}
Conditions: {Never: !Equals [a, b]}
Resources:
  Echo: {Type: Test::Tags, DependsOn: Absent}
  Absent: {Type: Test::Tags, Condition: Never}
Outputs:
  Last: {Value: !Select [1, !Ref Ports]}
  Tags: {Value: !GetAtt Echo.Tags}
  Id: {Value: !Ref AWS::StackId}
  Absent: {Value: !Ref Absent, Condition: Never}`,
	})}
}

func TestANestedStackTakesParametersAndTagsAndGivesOutputs(t *testing.T) {
	store, err := state.Open(t.Context(), state.Config{Path: filepath.Join(t.TempDir(), "state.db")})
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	e := &engine.Engine{Store: store, Scope: state.Scope{Provider: "aws", Project: "123456789012", Region: "cn-north-1"}, Catalog: nestingCatalog(), Compile: cfn.Compile}
	var arn string
	for _, port := range []string{"443", "8443"} {
		definition := nesting(`Parameters: {Ports: "80,`+port+`"}
      Tags: [{Key: tier, Value: `+port+`}, Key: bare]`, `Outputs:
  All: {Value: [!GetAtt Child.Outputs.Last, !GetAtt [Child, Outputs.Tags]]}
  Ref: {Value: !Ref Child}
  Id: {Value: !Sub "${Child.Outputs.Id}"}`)
		stack, err := e.Up(t.Context(), engine.Request{
			Stack: "web", Timeout: time.Minute, Observe: func(state.Event) {}, Approve: func(*engine.Plan) error { return nil },
			Define: func(*template.Definition) (*template.Definition, error) { return definition, nil },
		})
		if err != nil {
			t.Fatal(err)
		}
		if got := stack.Outputs.Get("All"); !value.Equal(got, value.Of([]any{port, map[string]string{"team": "web", "tier": port, "bare": ""}})) {
			t.Errorf("the outputs are %s", got)
		}
		ref := stack.Outputs.Get("Ref").Str()
		form := regexp.MustCompile(`^arn:aws-cn:cloudformation:cn-north-1:123456789012:stack/web-Child-\w+/[-0-9a-f]{36}$`)
		if !form.MatchString(ref) || ref != stack.Outputs.Get("Id").Str() || arn != "" && ref != arn {
			t.Errorf("Ref gives %s, after %q; the stack itself says %s", ref, arn, stack.Outputs.Get("Id"))
		}
		arn = ref
	}
}

func TestMistakesAroundANestedStack(t *testing.T) {
	const ports, user = `Parameters: {Ports: "1,2"}`, "  User: {Type: AWS::CloudFormation::Stack, Properties: {TemplateURL: child.yaml, Parameters: {Ports: !GetAtt Child."
	for _, c := range []struct{ properties, rest, want string }{
		{`Parameters: {Ports: "1,x"}`, "", `top.yaml:6:20: error: parameter "Ports": "x" is not a number`},
		{`Parameters: {Ports: "1,2", Port: 1}`, "", `top.yaml:6:34: error: AWS::CloudFormation::Stack has no parameter "Port"`},
		{`Parameters: {}`, "", `child.yaml:8:17: error: Fn::Select: there is no item "1"`},
		{ports, "      NotificationARNs: [a]", `top.yaml:7:7: error: property "NotificationARNs" of AWS::CloudFormation::Stack is not supported`},
		{ports, "      TimeoutInMinutes: 0", `top.yaml:7:7: error: property "TimeoutInMinutes" cannot be 0`},
		{ports, user + "Last}}}", "an output is named as Outputs.NAME"},
		{ports, user + "Outputs.Lsat}}}", `did you mean "Outputs.Last"?`},
		{ports, user + "Outputs.Absent}}}", "that output's condition is false"},
	} {
		got := engine.Validate(t.Context(), nestingCatalog(), cfn.Compile, nesting(c.properties, c.rest))
		if len(got) != 1 || !got.HasErrors() || !strings.Contains(got.Error(), c.want) {
			t.Errorf("%s %s\n got: %v\nwant: %s", c.properties, c.rest, got, c.want)
		}
	}
}

func TestANestedStacksTimeoutAndUnknownTags(t *testing.T) {
	inputs := value.Of(map[string]any{"TimeoutInMinutes": 5, "Tags": []any{map[string]any{"Key": value.Unknown()}}})
	if got, _ := cloudformation.Stack().(resource.Wrapper).Unwrap(inputs, ""); got.Timeout != 5*time.Minute || !got.Tags.IsUnknown() {
		t.Errorf("got %+v", got)
	}
}
