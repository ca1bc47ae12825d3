package elb

import (
	"cmp"
	"context"
	"slices"

	elbv1 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing/types"

	"anneal/internal/provider/aws/api"
	"anneal/internal/provider/aws/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

var policyLists = []string{"LBCookieStickinessPolicy", "AppCookieStickinessPolicy", "Policies"}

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

// setPolicies deletes a policy to change it, for which it must be out of use.
func (c classic) setPolicies(ctx context.Context, e classicEdit) error {
	var outdated []string
	for _, list := range policyLists {
		for _, policy := range e.Dropped(list) {
			outdated = append(outdated, policy.Get("PolicyName").Str())
		}
	}
	present := policyNames(e)
	outdated = slices.DeleteFunc(outdated, func(name string) bool { return !present[name] })
	if len(outdated) > 0 {
		if err := c.bindPolicies(ctx, e, func(name string) bool { return present[name] && !slices.Contains(outdated, name) }); err != nil {
			return err
		}
	}
	for _, name := range outdated {
		if _, err := c.DeleteLoadBalancerPolicy(ctx, &elbv1.DeleteLoadBalancerPolicyInput{LoadBalancerName: &e.ID, PolicyName: &name}); err != nil {
			return err
		}
		delete(present, name)
	}
	for _, list := range policyLists {
		for _, policy := range slices.DeleteFunc(e.Inputs.Get(list).Items(), func(p value.Value) bool { return present[p.Get("PolicyName").Str()] }) {
			if err := c.createPolicy(ctx, e.ID, list, policy); err != nil {
				return err
			}
		}
	}
	return c.bindPolicies(ctx, e, func(string) bool { return true })
}

func policyNames(e classicEdit) map[string]bool {
	names := map[string]bool{}
	for _, policies := range api.ValueOf(e.Current.Policies).All() {
		for _, policy := range policies.Items() { // a name, or a map that has one
			names[cmp.Or(policy.Str(), policy.Get("PolicyName").Str())] = true
		}
	}
	return names
}

func (c classic) createPolicy(ctx context.Context, balancer, list string, policy value.Value) error {
	switch list {
	case "LBCookieStickinessPolicy":
		return api.Err(api.Send(ctx, c.CreateLBCookieStickinessPolicy, &elbv1.CreateLBCookieStickinessPolicyInput{LoadBalancerName: &balancer}, policy))
	case "AppCookieStickinessPolicy":
		return api.Err(api.Send(ctx, c.CreateAppCookieStickinessPolicy, &elbv1.CreateAppCookieStickinessPolicyInput{LoadBalancerName: &balancer}, policy))
	}
	attributes := policy.Get("Attributes").Transform(func(a value.Value) value.Value { return api.Pick(a, "Name>AttributeName", "Value>AttributeValue") })
	return api.Err(api.Send(ctx, c.CreateLoadBalancerPolicy, &elbv1.CreateLoadBalancerPolicyInput{LoadBalancerName: &balancer},
		api.Pick(policy, "PolicyName", "PolicyType>PolicyTypeName").With("PolicyAttributes", attributes)))
}

// binding is a port that policies apply to: a listener's, or the instances'.
type binding struct {
	port    int32
	backend bool
}

func bindings(listeners, policies []value.Value) map[binding][]string {
	bound := map[binding][]string{}
	bind := func(port value.Value, backend bool, name string) {
		if b := (binding{int32(port.Int()), backend}); !slices.Contains(bound[b], name) {
			bound[b] = append(bound[b], name)
		}
	}
	for _, l := range listeners {
		for _, name := range l.Get("PolicyNames").Strings() {
			bind(l.Get("LoadBalancerPort"), false, name)
		}
	}
	for _, policy := range policies {
		for _, port := range policy.Get("LoadBalancerPorts").Items() {
			bind(port, false, policy.Get("PolicyName").Str())
		}
		for _, port := range policy.Get("InstancePorts").Items() {
			bind(port, true, policy.Get("PolicyName").Str())
		}
	}
	return bound
}

// bindPolicies gives each port that the template has ever had policies on those that it is to have, if they are usable.
func (c classic) bindPolicies(ctx context.Context, e classicEdit, usable func(name string) bool) (err error) {
	wanted := bindings(e.Inputs.Get("Listeners").Items(), e.Inputs.Get("Policies").Items())
	for b := range bindings(e.Ever("Listeners"), e.Ever("Policies")) {
		names := slices.DeleteFunc(append([]string{}, wanted[b]...), func(name string) bool { return !usable(name) })
		switch {
		case b.backend:
			_, err = c.SetLoadBalancerPoliciesForBackendServer(ctx, &elbv1.SetLoadBalancerPoliciesForBackendServerInput{LoadBalancerName: &e.ID, InstancePort: &b.port, PolicyNames: names})
		case len(names) > 0 || listensOn(e, b.port):
			_, err = c.SetLoadBalancerPoliciesOfListener(ctx, &elbv1.SetLoadBalancerPoliciesOfListenerInput{LoadBalancerName: &e.ID, LoadBalancerPort: b.port, PolicyNames: names})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func portList(name string) []resource.Property {
	return []resource.Property{{Name: name, Type: resource.List, Items: &resource.Property{Type: resource.Integer}}}
}
