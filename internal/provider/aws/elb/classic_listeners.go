package elb

import (
	"context"
	"slices"

	elbv1 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing/types"

	"anneal/internal/provider/aws/api"
	"anneal/internal/provider/aws/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

var classicListenerProperties = slices.Concat(
	plain.Required(plain.Structs("Listeners",
		plain.Required(plain.Integer("LoadBalancerPort", "InstancePort"), plain.Text("Protocol")),
		plain.Text("InstanceProtocol", "SSLCertificateId"), plain.TextList("PolicyNames"),
	)),
	plain.Structs("LBCookieStickinessPolicy", plain.Required(plain.Text("PolicyName")), plain.Integer("CookieExpirationPeriod")),
	plain.Structs("AppCookieStickinessPolicy", plain.Required(plain.Text("PolicyName", "CookieName"))),
	plain.Structs("Policies",
		plain.Required(plain.Text("PolicyName", "PolicyType"), plain.Structs("Attributes", plain.Text("Name", "Value"))),
		portList("InstancePorts"), portList("LoadBalancerPorts"),
	),
)

// bareListeners returns the listeners as a request takes them.
func bareListeners(inputs value.Value) value.Value {
	return inputs.Get("Listeners").Transform(func(l value.Value) value.Value { return api.Pick(l, l.Without("PolicyNames").Keys()...) })
}

// setListeners deletes a listener to change it, unless only its certificate or policies differ.
func (c classic) setListeners(ctx context.Context, e classicEdit) error {
	wanted, deleted := e.Inputs.Get("Listeners").Items(), map[int32]bool{}
	for _, old := range e.Dropped("Listeners") {
		port := int32(old.Get("LoadBalancerPort").Int())
		i := slices.IndexFunc(wanted, func(l value.Value) bool {
			return value.Equal(l.Without("SSLCertificateId", "PolicyNames"), old.Without("SSLCertificateId", "PolicyNames"))
		})
		var err error
		switch {
		case deleted[port]:
		case i < 0:
			deleted[port] = true
			_, err = c.DeleteLoadBalancerListeners(ctx, &elbv1.DeleteLoadBalancerListenersInput{LoadBalancerName: &e.ID, LoadBalancerPorts: []int32{port}})
		case !value.Equal(old.Get("SSLCertificateId"), wanted[i].Get("SSLCertificateId")) && listensOn(e, port):
			_, err = c.SetLoadBalancerListenerSSLCertificate(ctx, &elbv1.SetLoadBalancerListenerSSLCertificateInput{
				LoadBalancerName: &e.ID, LoadBalancerPort: port, SSLCertificateId: api.Text(wanted[i].Get("SSLCertificateId")),
			})
		}
		if err != nil {
			return err
		}
	}
	request := &elbv1.CreateLoadBalancerListenersInput{LoadBalancerName: &e.ID} // it accepts those that exist just so
	return api.Err(api.Send(ctx, c.CreateLoadBalancerListeners, request, value.Null.With("Listeners", bareListeners(e.Inputs))))
}

func listensOn(e classicEdit, port int32) bool {
	return slices.ContainsFunc(e.Current.ListenerDescriptions, func(d types.ListenerDescription) bool { return d.Listener.LoadBalancerPort == port })
}

func portList(name string) []resource.Property {
	return []resource.Property{{Name: name, Type: resource.List, Items: &resource.Property{Type: resource.Integer}}}
}
