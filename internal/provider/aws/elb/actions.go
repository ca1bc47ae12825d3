package elb

import (
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"anneal/internal/provider/aws/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

func actionsProperty(name string) []resource.Property {
	return plain.Structs(name,
		plain.Required(plain.Text("Type")), plain.Like[types.Action]("Type", "AuthenticateOidcConfig"),
		plain.Struct("AuthenticateOidcConfig", plain.Like[types.AuthenticateOidcActionConfig]("ClientSecret"), plain.Secret(plain.Text("ClientSecret"))),
	)
}

// targetGroupClaims makes a listener or rule that is on its way out let go of its target
// groups first: it may belong to another balancer, and a group can serve only one.
func targetGroupClaims(inputs value.Value, property string) (claims []resource.Claim) {
	for _, action := range inputs.Get(property).Items() {
		for _, forward := range append(action.Get("ForwardConfig").Get("TargetGroups").Items(), action) {
			if group := forward.Get("TargetGroupArn"); !group.IsZero() {
				claims = append(claims, resource.Claim{Key: value.List(value.String("target group"), group), Property: property})
			}
		}
	}
	return claims
}
