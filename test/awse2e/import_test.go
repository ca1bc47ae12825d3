//go:build lab

package awse2e

import (
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/ssm"

	"anneal/test/awslab"
)

func TestObjectsMadeByHandAreImported(t *testing.T) {
	w := newWorld(t)
	bucket := "by-hand-" + w.ID
	must(s3.NewFromConfig(w.Config).CreateBucket(w.ctx, &s3.CreateBucketInput{Bucket: &bucket}))(w)
	must(ssm.NewFromConfig(w.Config).PutParameter(w.ctx, &ssm.PutParameterInput{Name: new("/by-hand"), Type: "String", Value: new("old")}))(w)
	address := must(ec2.NewFromConfig(w.Config).AllocateAddress(w.ctx, &ec2.AllocateAddressInput{}))(w)
	template := w.file("legacy.yaml", `
Resources:
  Bucket: {Type: AWS::S3::Bucket, Properties: {Tags: [{Key: tier, Value: web}]}}
  Address: {Type: AWS::EC2::EIP}
  Setting: {Type: AWS::SSM::Parameter, Properties: {Type: String, Value: !Sub "${Bucket} at ${Address}"}}
`)
	w.refuses("/missing", "import", "legacy", "Bucket", bucket, "Address", *address.PublicIp, "Setting", "/missing", "-t", template, "--yes")
	imported := w.succeeds("import", "legacy", "Bucket", bucket, "Address", *address.PublicIp, "Setting", "/by-hand", "-t", template, "--yes")
	w.equal("writes", imported.writes, []string{})

	s := stack{"legacy", []string{"-t", template}}
	plan := w.succeeds(s.plan()...).stdout
	w.Log(imported.stdout, plan)
	w.says(plan, `"old"`, "tier")
	w.up(s)
	w.equal("the value", w.setting("/by-hand"), bucket+" at "+*address.PublicIp)
	w.expectSettled(s)
	w.downAll()
}

func TestAResourceMovesIntoANestedStackThatIsThenForgotten(t *testing.T) {
	w := newWorld(t)
	w.file("child.yaml", child)
	defined := func(resources ...string) stack {
		return stack{"app", []string{"-t", w.file("app.yaml", "Resources:\n  "+strings.Join(resources, "\n  "))}}
	}
	const (
		stays  = "Stays: {Type: AWS::SSM::Parameter, Properties: {Type: String, Value: stays}}"
		nested = "Inner: {Type: AWS::CloudFormation::Stack, Properties: {TemplateURL: child.yaml, Parameters: {Text: moves}}}"
	)
	w.up(defined(stays, "Moves: {Type: AWS::SSM::Parameter, Properties: {Type: String, Value: moves}}"))
	w.succeeds("move", "app", "Moves", "Inner/It", "--yes")
	w.equal("writes after the move", w.succeeds(defined(stays, nested).up()...).writes, []string{})

	w.succeeds("forget", "app", "Inner", "--yes")
	w.equal("writes after the forget", w.succeeds(defined(stays).up()...).writes, []string{})
	w.succeeds("down", "app", "--yes")
	settings := ssm.NewFromConfig(w.Config)
	left := awslab.Dig(must(settings.DescribeParameters(w.ctx, &ssm.DescribeParametersInput{}))(w), "Parameters.Name")
	w.equal("how many are left", len(left), 1)
	w.equal("its value", w.setting(left[0]), "moves")
	must(settings.DeleteParameters(w.ctx, &ssm.DeleteParametersInput{Names: left}))(w)
}
