package lambda

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/lambda"

	"anneal/internal/provider/aws/api"
	"anneal/internal/provider/aws/plain"
	"anneal/internal/resource"
)

// statement is one of those in a function's policy.
type statement struct {
	Sid                          *string
	Action, Principal, Condition any
}

func (s service) permission() resource.Type {
	return plain.New(s.cloud, plain.Type[statement]{
		Schema: resource.Schema{
			Name: "AWS::Lambda::Permission", Doc: "Lets a service or an account use a function.",
			Properties: slices.Concat(
				plain.Required(plain.Text("FunctionName", "Action", "Principal")),
				plain.Text("SourceArn", "SourceAccount", "PrincipalOrgID", "EventSourceToken"),
				plain.OneOf("FunctionUrlAuthType", "AWS_IAM", "NONE"),
				plain.Boolean("InvokedViaFunctionUrl"),
			),
			Attributes: plain.Attributes("Id"),
			Dependent:  true,
		},
		Create: func(ctx context.Context, obj resource.Object) (string, error) {
			id := statementID(obj)
			return id, api.Err(api.Send(ctx, s.AddPermission, &lambda.AddPermissionInput{StatementId: &id}, api.Pick(obj.Inputs, obj.Inputs.Keys()...)))
		},
		Find: func(ctx context.Context, obj resource.Object) (string, error) {
			found, err := s.readStatements(ctx, []resource.Object{obj})
			return aws.ToString(found[statementID(obj)].Sid), err
		},
		Read:     s.readStatements,
		Describe: func(_ resource.Object, st statement) map[string]any { return map[string]any{"Id": st.Sid} },
		Found:    foundOnStatement, Identify: identifyStatement,
		Delete: func(ctx context.Context, e plain.Edit[statement]) error {
			return api.Err(s.RemovePermission(ctx, &lambda.RemovePermissionInput{FunctionName: api.Text(e.Inputs.Get("FunctionName")), StatementId: &e.ID}))
		},
	})
}

var unsafeInID = regexp.MustCompile(`[^\w-]+`)

// statementID serves as the marker, since a generated name ends in the marker's token.
func statementID(obj resource.Object) string {
	const longest = 100
	id := unsafeInID.ReplaceAllString(obj.Name, "-")
	return id[max(0, len(id)-longest):]
}

func (s service) readStatements(ctx context.Context, objs []resource.Object) (map[string]statement, error) {
	var statements []statement
	for _, name := range plain.Distinct(objs, "FunctionName") {
		out, err := s.GetPolicy(ctx, &lambda.GetPolicyInput{FunctionName: &name})
		if api.IsNotFound(err) { // the function has gone, or has no policy
			continue
		}
		if err != nil {
			return nil, err
		}
		var policy struct{ Statement []statement }
		if err := json.Unmarshal([]byte(aws.ToString(out.Policy)), &policy); err != nil {
			return nil, fmt.Errorf("read the policy of function %s: %w", name, err)
		}
		statements = append(statements, policy.Statement...)
	}
	return plain.Index(statements, func(st statement) *string { return st.Sid }), nil
}
