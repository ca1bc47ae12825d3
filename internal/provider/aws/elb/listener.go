package elb

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"anneal/internal/provider/aws/api"
	"anneal/internal/provider/aws/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

const usualTLSPolicy = "ELBSecurityPolicy-2016-08"

var listenerSettings = []string{"Port", "Protocol", "DefaultActions", "Certificates", "SslPolicy", "AlpnPolicy", "MutualAuthentication"}

func (s service) listener() resource.Type {
	return tagged(s, plain.Type[types.Listener]{
		Schema: resource.Schema{
			Name: "AWS::ElasticLoadBalancingV2::Listener",
			Doc:  "A port of a load balancer. A target group serves one balancer only, so when that is replaced the old listener goes before the new one is made.",
			Properties: slices.Concat(
				plain.Required(plain.Text("LoadBalancerArn"), actionsProperty("DefaultActions")),
				plain.Integer("Port"), plain.Text("Protocol", "SslPolicy"), plain.TextList("AlpnPolicy"),
				plain.Structs("Certificates", plain.Text("CertificateArn")),
				plain.Struct("MutualAuthentication", plain.Like[types.MutualAuthenticationAttributes]("TrustStoreAssociationStatus")),
			),
			Attributes: plain.Attributes("ListenerArn"),
			Validate: func(inputs value.Value) []resource.Problem {
				if count := inputs.Get("Certificates"); encrypts(inputs) && !count.IsUnknown() && count.Len() != 1 {
					return []resource.Problem{{Path: []string{"Protocol"}, Message: "an HTTPS or TLS listener needs exactly one item in Certificates"}}
				}
				return nil
			},
			Claims: func(inputs value.Value) []resource.Claim {
				return append(plain.Unique("listener port", "LoadBalancerArn", "Port")(inputs), targetGroupClaims(inputs, "DefaultActions")...)
			},
		},
		Create: func(ctx context.Context, obj resource.Object) (string, error) {
			request := &elbv2.CreateListenerInput{LoadBalancerArn: api.Text(obj.Inputs.Get("LoadBalancerArn")), Tags: tagsFor(obj)}
			out, err := api.Send(ctx, s.CreateListener, request, api.Pick(obj.Inputs, listenerSettings...))
			if err != nil {
				return "", err
			}
			return aws.ToString(out.Listeners[0].ListenerArn), nil
		},
		Occupant: func(ctx context.Context, obj resource.Object) (string, error) {
			listeners, err := s.listenersOf(ctx, obj.Inputs.Get("LoadBalancerArn").Str())
			for _, l := range listeners {
				if int64(aws.ToInt32(l.Port)) == obj.Inputs.Get("Port").Int() {
					return aws.ToString(l.ListenerArn), nil
				}
			}
			return "", err
		},
		Read: byParent(":listener/", ":loadbalancer/", s.listenersOf, func(l types.Listener) *string { return l.ListenerArn }),
		Describe: func(obj resource.Object, _ types.Listener) map[string]any {
			return map[string]any{"ListenerArn": obj.ID}
		},
		Steps: []plain.Step[types.Listener]{{Properties: listenerSettings, Apply: s.modifyListener}},
		Found: foundOnListener, Compare: plain.Comparison{Spelling: spelling},
		Delete: func(ctx context.Context, e plain.Edit[types.Listener]) error {
			return api.Err(s.DeleteListener(ctx, &elbv2.DeleteListenerInput{ListenerArn: &e.ID}))
		},
	})
}

func encrypts(listener value.Value) bool {
	protocol := listener.Get("Protocol").Str()
	return protocol == "HTTPS" || protocol == "TLS"
}

func (s service) listenersOf(ctx context.Context, balancer string) ([]types.Listener, error) {
	listeners, err := api.Pages(ctx, elbv2.NewDescribeListenersPaginator(s, &elbv2.DescribeListenersInput{LoadBalancerArn: &balancer}),
		func(page *elbv2.DescribeListenersOutput) []types.Listener { return page.Listeners })
	return listeners, api.IgnoringNotFound(err)
}

// modifyListener spells out the defaults, since what a request omits stays as it is.
func (s service) modifyListener(ctx context.Context, e plain.Edit[types.Listener]) error {
	request := &elbv2.ModifyListenerInput{ListenerArn: &e.ID}
	if err := api.Fill(request, api.Pick(e.Inputs, listenerSettings...)); err != nil {
		return err
	}
	if encrypts(e.Inputs) && request.SslPolicy == nil && e.Changed("SslPolicy", "Protocol") {
		request.SslPolicy = new(usualTLSPolicy)
	}
	if request.Protocol == types.ProtocolEnumTls && len(request.AlpnPolicy) == 0 && e.Changed("AlpnPolicy") {
		request.AlpnPolicy = []string{"None"}
	}
	if request.Protocol == types.ProtocolEnumHttps && request.MutualAuthentication == nil && e.Changed("MutualAuthentication") {
		request.MutualAuthentication = &types.MutualAuthenticationAttributes{Mode: new("off")}
	}
	return api.Err(s.ModifyListener(ctx, request))
}
