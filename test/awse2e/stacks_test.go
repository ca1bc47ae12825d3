//go:build lab

package awse2e

import (
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ssm"

	"anneal/test/awslab"
)

const child = `
Parameters:
  Text: {Type: String}
Resources:
  It: {Type: AWS::SSM::Parameter, Properties: {Type: String, Value: !Ref Text}}
Outputs:
  Name: {Value: !Ref It, Export: {Name: !Join ["", !Split ["@", !Sub "name-of-${Text}"]]}}
`

func TestNestedStacksComeFromFilesAndS3(t *testing.T) {
	w := newWorld(t)
	bucket := "templates-" + w.ID
	w.makeBucket(bucket, map[string]string{"a dir/child.yaml": child})
	w.file("child.yaml", child)
	parent := stack{"parent", []string{"--tags", "team=red", "-e", w.file("parameters.json", `[{"ParameterKey": "Bucket", "ParameterValue": "`+bucket+`"}]`), "-t", w.file("parent.yaml", `
Parameters:
  Bucket: {Type: String}
Resources:
  Local: {Type: AWS::CloudFormation::Stack, Properties: {TemplateURL: child.yaml, Parameters: {Text: local}, Tags: [{Key: tier, Value: web}]}}
  Hosted:
    Type: AWS::CloudFormation::Stack
    Properties: {TemplateURL: !Sub "https://${Bucket}.s3.${AWS::Region}.${AWS::URLSuffix}/a%20dir/child.yaml", Parameters: {Text: hosted}}
  Short: {Type: AWS::CloudFormation::Stack, Properties: {TemplateURL: !Sub "s3://${Bucket}/a dir/child.yaml", Parameters: {Text: short}}}
Outputs:
  local: {Value: !GetAtt Local.Outputs.Name}
  hosted: {Value: !GetAtt Hosted.Outputs.Name}
  short: {Value: !GetAtt Short.Outputs.Name}
`)}}
	w.up(parent)
	for _, name := range []string{"local", "hosted", "short"} {
		w.equal("its value", w.setting(w.output("parent", name)), name)
	}
	tags := must(ssm.NewFromConfig(w.Config).ListTagsForResource(w.ctx, &ssm.ListTagsForResourceInput{ResourceType: "Parameter", ResourceId: new(w.output("parent", "local"))}))(w)
	w.equal("tags", sorted(awslab.Dig(tags, "TagList.Key")), []string{"anneal:marker", "team", "tier"})
	w.expectSettled(stack{name: "parent"})

	w.up(stack{"user", []string{"-t", w.file("user.yaml", `
Resources:
  It: {Type: AWS::SSM::Parameter, Properties: {Name: /user, Type: String, Value: !ImportValue name-of-hosted}}
`)}})
	w.equal("the import", w.setting("/user"), w.output("parent", "hosted"))
	w.refuses(`the export "name-of-hosted" cannot go while it is imported by user`, parent.down()...)
	w.downAll()
}

func TestPoliciesDecideWhatStays(t *testing.T) {
	w := newWorld(t)
	named := func(suffix string) stack {
		return stack{"kept", []string{"-t", w.file("kept.yaml", strings.ReplaceAll(`
Resources:
  OnDelete: {Type: AWS::SSM::Parameter, DeletionPolicy: Retain, Properties: {Name: /on-delete-#, Type: String, Value: x}}
  OnReplace: {Type: AWS::SSM::Parameter, UpdateReplacePolicy: Retain, Properties: {Name: /on-replace-#, Type: String, Value: x}}
`, "#", suffix))}}
	}
	w.up(named("1"))
	w.up(named("2"))
	w.succeeds("down", "kept", "--yes")
	w.equal("what stays", w.Holdings(t), []string{"Name /on-delete-2", "Name /on-replace-1"})
	must(ssm.NewFromConfig(w.Config).DeleteParameters(w.ctx, &ssm.DeleteParametersInput{Names: []string{"/on-delete-2", "/on-replace-1"}}))(w)
}

func TestAnotherRegionsCredentialsLeaveAStackAlone(t *testing.T) {
	w := newWorld(t)
	w.up(stack{"here", []string{"-t", w.file("child.yaml", child), "-p", "Text=@@home"}})
	w.equal("its value", w.setting(w.output("here", "Name")), "@home")
	w.refuses("here is in AWS account "+w.ID, "down", "here", "--yes", "--region", "eu-north-1")
	w.downAll()
}

func TestASecretNameStaysSecretThroughRef(t *testing.T) {
	w := newWorld(t)
	s := stack{"aws-secret", []string{"-t", w.file("secret.yaml", `
Parameters:
  Name: {Type: String, NoEcho: true}
Resources:
  Group: {Type: AWS::Logs::LogGroup, Properties: {LogGroupName: !Ref Name}}
  Note: {Type: AWS::SSM::Parameter, Properties: {Type: String, Value: !Ref Group}}
Outputs:
  Name: {Value: !Ref Group}
`)}}
	said := w.succeeds(append(s.up(), "-p", "Name=hunter2")...).stdout + w.succeeds(append(s.plan(), "-p", "Name=other")...).stdout
	w.equal("it shows in "+said, strings.Contains(said, "hunter2"), false)
	w.downAll()
}
