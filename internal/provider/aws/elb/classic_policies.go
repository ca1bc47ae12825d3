package elb

import (
	"cmp"
	"context"
	"slices"

	elbv1 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing"

	"anneal/internal/provider/aws/api"
	"anneal/internal/value"
)

var policyLists = []string{"LBCookieStickinessPolicy", "AppCookieStickinessPolicy", "Policies"}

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
