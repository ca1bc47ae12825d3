//go:build lab

package awse2e

import (
	"fmt"
	"testing"
)

func TestNodesThatAScalingGroupWillLaunchAreJudged(t *testing.T) {
	w := newWorld(t)
	w.up(w.stackOf("net", checkNetwork+checkOutputs, "-p", "SubnetKey="+otherKey))
	pool := w.stackOf("pool", `
  Template:
    Type: AWS::EC2::LaunchTemplate
    Properties:
      LaunchTemplateData:
        ImageId: !Ref Image
        InstanceType: t3.micro
        TagSpecifications: [{ResourceType: instance, Tags: [{Key: !Ref NodeKey, Value: owned}]}]
  Pool:
    Type: AWS::AutoScaling::AutoScalingGroup
    Properties:
      MinSize: 2
      MaxSize: 2
      VPCZoneIdentifier: [!Ref Subnet]
      LaunchTemplate: {LaunchTemplateId: !Ref Template, Version: !GetAtt Template.LatestVersionNumber}`, "--from", "net")
	w.expectNone(w.warnings(pool.with("-p", "NodeKey="+otherKey).plan()...))
	w.expectOne(w.warnings(pool.plan()...), "line 18:", prodKey, otherKey)
	w.expectOne(w.warnings(pool.up()...), prodKey, otherKey)
	w.expectOne(w.check("pool"), prodKey, otherKey)
	w.expectOne(w.warnings(pool.plan()...), "line 18:", prodKey, otherKey)
	w.downAll()
}

func TestWhatACustomResourceTagsIsJudgedAfterTheRun(t *testing.T) {
	const tagger = `
  Role:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument: {Version: "2012-10-17", Statement: [{Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: lambda.amazonaws.com}}]}
      Policies: [{PolicyName: tag, PolicyDocument: {Version: "2012-10-17", Statement: [{Effect: Allow, Action: "ec2:CreateTags", Resource: "*"}]}}]
  Function:
    Type: AWS::Lambda::Function
    Properties:
      Role: !GetAtt Role.Arn
      Runtime: python3.12
      Handler: index.handler
      Timeout: 60
      Code:
        ZipFile: |
          import boto3, cfnresponse
          def handler(event, context):
            given = event['ResourceProperties']
            if event['RequestType'] == 'Create':
              boto3.client('ec2').create_tags(Resources=[given['Subnet']], Tags=[{'Key': given['Key'], 'Value': 'shared'}])
            cfnresponse.send(event, context, cfnresponse.SUCCESS, {}, 'tag')
  Tag: {Type: Custom::Tag, Properties: {ServiceToken: !GetAtt Function.Arn, Subnet: !Ref Public, Key: %s}}`

	for name, key := range map[string]string{"it mends the subnet": prodKey, "it does not": "kubernetes.io/cluster/third"} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			all := w.stackOf("all", checkNetwork+fmt.Sprintf(checkNode, "Private", "")+fmt.Sprintf(tagger, key), "-p", "SubnetKey="+otherKey)
			w.expectNone(w.warnings(all.plan()...))
			if later := w.warnings(all.up()...); key == prodKey {
				w.expectNone(later)
			} else {
				w.expectOne(later, "line 20:", otherKey+" and "+key, prodKey)
			}
			w.downAll()
		})
	}
}
