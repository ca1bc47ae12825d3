package cfn

import (
	"cmp"
	"regexp"
	"strings"

	"anneal/internal/source"
	"anneal/internal/template"
	"anneal/internal/value"
)

// refusal says why anneal does not do something, and what to do instead.
type refusal struct{ reason, instead string }

func (r refusal) of(name string) error {
	return mistakef(r.instead, "%s is not supported: %s", name, r.reason)
}

var (
	macro = refusal{
		"only the CloudFormation service runs transforms and macros",
		"write out what it expands to; for a stack that exists, `aws cloudformation get-template --template-stage Processed` prints that",
	}
	extension = refusal{"it belongs to the AWS::LanguageExtensions transform, which only the CloudFormation service runs", "write out what it comes to"}
	module    = refusal{"only the CloudFormation service expands modules", "write out the module's resources, or nest them as an " + stackType}
	rain      = refusal{"it is a directive for the tool rain", "run `rain pkg` on the template, and give anneal what it prints"}
	signals   = refusal{"it waits for signals that only the CloudFormation service receives", "remove it, and check after `anneal up` that the software is ready"}
	helpers   = refusal{"cfn-init reads it from the CloudFormation service", "move the set-up into UserData, as a script or cloud-init configuration"}

	refusedSections   = map[string]refusal{"Hooks": {"only the CloudFormation service runs hooks", "remove the section"}}
	refusedAttributes = map[string]refusal{
		"CreationPolicy": signals,
		"UpdatePolicy": {
			"the CloudFormation service itself carries out such updates",
			"remove it; a group's running instances then stay as they are until you start an instance refresh",
		},
	}
	refusedMetadata = map[string]refusal{"AWS::CloudFormation::Init": helpers, "AWS::CloudFormation::Authentication": helpers}
	refusedTypes    = map[string]refusal{
		"AWS::CloudFormation::WaitCondition":       signals,
		"AWS::CloudFormation::WaitConditionHandle": signals,
		"AWS::CloudFormation::Macro":               {macro.reason, "remove it"},
		"AWS::CloudFormation::StackSet":            {"only the CloudFormation service runs stack sets", "run `anneal up` once for each account and region"},
	}
	refusedFunctions = map[string]refusal{
		"Fn::Length":                      extension,
		"Fn::ToJsonString":                extension,
		"a DefaultValue in Fn::FindInMap": {extension.reason, "add the missing keys to the mapping"},
		secretsManager: {
			"anneal does not read Secrets Manager",
			"give the secret as a NoEcho parameter, or keep it as a SecureString and use {{resolve:ssm-secure:NAME}}",
		},
	}
)

// refuse reports whether a name is among the refused, and if so complains.
func (c *compiler) refuse(name string, pos source.Pos, refused map[string]refusal) bool {
	r, found := refused[name]
	if found {
		c.report(template.Diagnose(pos, r.of(name)))
	}
	return found
}

func (c *compiler) refuseKeys(node *source.Node, refused map[string]refusal) {
	for key := range refused {
		if node.Get(key) != nil {
			c.refuse(key, node.Locate(key), refused)
		}
	}
}

func (c *compiler) refuseType(name string, pos source.Pos) bool {
	switch {
	case name == "":
		c.fail(pos, "", "Type cannot be empty")
	case strings.HasPrefix(name, "AWS::Serverless::"):
		c.report(template.Diagnose(pos, macro.of(name+", a type of the AWS::Serverless transform,")))
	default:
		return c.refuse(name, pos, refusedTypes)
	}
	return true
}

// refuseRewrites refuses all that would rewrite the template before it is read,
// and reports whether there is any. Nothing else can then be judged.
func (c *compiler) refuseRewrites(top *source.Node) bool {
	before := len(c.diagnostics)
	if transform := top.Get("Transform"); transform != nil {
		c.report(template.Diagnose(top.Locate("Transform"), macro.of(withMacros("Transform", transform))))
		return true
	}
	c.refuseRewritesIn(top)
	if resources := top.Get("Resources"); resources != nil {
		for _, pair := range resources.Pairs {
			if name := pair.Value.Get("Type").Value().Str(); strings.HasSuffix(name, "::MODULE") {
				c.report(template.Diagnose(pair.Value.Get("Type").Pos, module.of("the module "+name)))
			}
		}
	}
	return len(c.diagnostics) > before
}

func (c *compiler) refuseRewritesIn(node *source.Node) {
	for _, item := range node.Items {
		c.refuseRewritesIn(item)
	}
	for _, pair := range node.Pairs {
		switch key := pair.Key; {
		case key == "Fn::Transform":
			c.report(template.Diagnose(pair.KeyPos, macro.of(withMacros(key, pair.Value))))
		case strings.HasPrefix(key, "Fn::ForEach"):
			c.report(template.Diagnose(pair.KeyPos, extension.of("Fn::ForEach")))
		case strings.HasPrefix(key, "Fn::Rain::") || strings.HasPrefix(key, "Rain::"):
			c.report(template.Diagnose(pair.KeyPos, rain.of(strings.TrimPrefix(key, "Fn::"))))
		default:
			c.refuseRewritesIn(pair.Value)
		}
	}
}

// withMacros returns a key with the names of the macros that it calls.
func withMacros(key string, calls *source.Node) string {
	var names []string
	for _, call := range append([]*source.Node{calls}, calls.Items...) {
		if name := cmp.Or(call.Get("Name"), call); name.Kind == value.KindString {
			names = append(names, name.Scalar.Str())
		}
	}
	return strings.TrimSpace(key + " " + strings.Join(names, ", "))
}

var helperScript = regexp.MustCompile(`\bcfn-(init|signal|hup|get-metadata)\b`)

// warnOfHelpers warns, once for each UserData, of a script that calls the service.
func (c *compiler) warnOfHelpers(node *source.Node, inUserData bool) (warned bool) {
	if node == nil {
		return false
	}
	if helper := helperScript.FindString(node.Scalar.Str()); inUserData && helper != "" {
		c.report(source.Warnf(node.Pos, "this UserData calls %s, which will fail: it needs the CloudFormation service", helper).
			WithHint("remove the call, and do its work in the script itself"))
		return true
	}
	for _, item := range node.Items {
		if c.warnOfHelpers(item, inUserData) {
			return true
		}
	}
	for _, pair := range node.Pairs {
		if c.warnOfHelpers(pair.Value, inUserData || pair.Key == "UserData") && inUserData {
			return true
		}
	}
	return false
}
