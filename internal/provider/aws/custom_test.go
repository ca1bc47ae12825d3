//go:build lab

package aws

import (
	"net/http"
	"strings"
	"testing"

	"anneal/test/awslab"
)

func TestFunctionThatNeverRanDoesNotKeepItsResource(t *testing.T) {
	w := newWorld(t)
	w.wire.Inject(func(call awslab.Call, forward func() (*http.Response, error)) (*http.Response, error) {
		if strings.HasSuffix(call.Operation, "/invocations") {
			return awslab.Refuse(call, http.StatusBadGateway, "KMSAccessDeniedException", "the key is denied")
		}
		return forward()
	})
	err := w.try(`
Resources:
  Role:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Statement: [{Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: lambda.amazonaws.com}}]
  Function:
    Type: AWS::Lambda::Function
    Properties: {Runtime: python3.12, Handler: index.handle, Role: !GetAtt Role.Arn, Code: {ZipFile: pass}}
  It: {Type: Custom::Thing, Properties: {ServiceToken: !GetAtt Function.Arn}}`)
	if err == nil || !strings.Contains(err.Error(), "the key is denied") {
		t.Errorf("up gave %v", err)
	}
	w.down()
}
