package nova

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"anneal/internal/provider/openstack/api"
	"anneal/internal/provider/openstack/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

const perHost = "max_server_per_host"

var serverGroupSchema = resource.Schema{
	Name: "OS::Nova::ServerGroup", Doc: "Keeps servers on one host, or apart. A server joins it by the scheduler hint \"group\".",
	Properties: []resource.Property{
		{Name: "name", Type: resource.String, Check: plain.Name.Check,
			Doc: "Its name, which no other group of the project may have; by default one made from the stack's and the resource's."},
		{Name: "policies", Type: resource.List, Default: []any{"anti-affinity"}, Doc: "Its one policy, in a list.",
			Items: &resource.Property{Type: resource.String, Allowed: []any{"anti-affinity", "affinity", "soft-anti-affinity", "soft-affinity"}}},
		{Name: "rules", Type: resource.Map, Doc: "What loosens the policy.", Fields: []resource.Property{
			{Name: perHost, Type: resource.Integer, Check: resource.AtLeast(1), Doc: "How many members of an anti-affinity group may share a host."},
		}},
	},
	Attributes: []resource.Attribute{plain.Show},
	Validate: func(in value.Value) []resource.Problem {
		switch policies := in.Get("policies"); {
		case !policies.IsUnknown() && policies.Len() != 1:
			return plain.Problem("policies", fmt.Sprintf("a server group has one policy, not %d", policies.Len()), "")
		case plain.Given(in.Get("rules").Get(perHost)) && !value.MayEqual(policies.Index(0), value.String("anti-affinity")):
			return plain.Problem("rules", perHost+" applies only to the policy anti-affinity", "remove the rule")
		default:
			return nil
		}
	},
	Claims: func(in value.Value) []resource.Claim { return plain.Claim("name", "server group name", in.Get("name")) },
}

var serverGroupFeatures = []plain.Feature{
	{Need: api.Need{Service: api.Nova}},
	{Property: []string{"policies"}, When: isSoft, Label: "soft policies", Need: microversion(withSoftPolicies)},
	{Property: []string{"rules"}, When: plain.Given, Need: microversion(withGroupRules)},
}

func isSoft(policies value.Value) bool { return strings.HasPrefix(policies.Index(0).Str(), "soft-") }

// serverGroup can carry no marker. It is found by its name, which Prepare saw free, and its policy.
type serverGroup struct {
	plain.Needs
	groups api.Collection
}

func (serverGroup) Schema() *resource.Schema { return &serverGroupSchema }

func groupName(obj resource.Object) value.Value {
	if name := obj.Inputs.Get("name"); !name.IsZero() {
		return value.String(strings.TrimSpace(name.Str())).SecretIf(name.IsSecret())
	}
	return value.String(plain.Shorten(obj.Name, 255))
}

// Prepare stores a digest of the name, since the input may be a secret that cannot be read later.
func (g serverGroup) Prepare(ctx context.Context, obj resource.Object) (value.Value, error) {
	obj.Private = value.Of(api.Fields{"digest": digest(groupName(obj))})
	taken, err := g.namesakes(ctx, obj)
	if len(taken) > 0 {
		err = fmt.Errorf("a server group named %s exists already (%s), and anneal could not tell its own from it: "+
			"choose another name, or leave it out to get a unique one", groupName(obj), idOf(taken[0]))
	}
	return obj.Private, err
}

func (g serverGroup) namesakes(ctx context.Context, obj resource.Object) ([]value.Value, error) {
	groups, err := g.all(ctx)
	return slices.DeleteFunc(groups, func(group value.Value) bool { return digest(group.Get("name")) != obj.Private.Get("digest").Str() }), err
}

// all pages by offset. Nova cuts this list at the operator's max_limit, and gives no sign that it did.
func (g serverGroup) all(ctx context.Context) (groups []value.Value, _ error) {
	for {
		page, err := g.groups.List(ctx, url.Values{"offset": {strconv.Itoa(len(groups))}})
		if err != nil || len(page) == 0 || slices.Contains(idsOf(groups), idOf(page[len(page)-1])) {
			return groups, err
		}
		groups = append(groups, page...)
	}
}

func (g serverGroup) Create(ctx context.Context, obj resource.Object) (string, error) {
	groups, policies := g.groups, obj.Inputs.Get("policies")
	fields := api.Fields{"name": groupName(obj), "policies": policies}
	if rules := obj.Inputs.Get("rules"); !rules.IsZero() {
		fields, groups.Microversion = api.Fields{"name": groupName(obj), "policy": policies.Index(0), "rules": rules}, withGroupRules
	} else if isSoft(policies) {
		groups.Microversion = withSoftPolicies
	}
	return groups.Create(ctx, groups.Wrap(value.Of(fields)))
}

func (g serverGroup) Find(ctx context.Context, obj resource.Object) (string, error) {
	groups, err := g.namesakes(ctx, obj)
	if len(groups) != 1 || !value.MayEqual(groups[0].Get("policies"), obj.Inputs.Get("policies")) {
		return "", err
	}
	return idOf(groups[0]), nil
}

func groupAttributes(group value.Value) value.Value { return value.Null.With(resource.Show, group) }

func (g serverGroup) Finish(ctx context.Context, obj resource.Object) (value.Value, error) {
	group, err := g.groups.Need(ctx, obj.ID)
	return groupAttributes(group), err
}

func (g serverGroup) Update(ctx context.Context, obj resource.Object, _ resource.Change) (value.Value, error) {
	return g.Finish(ctx, obj) // every change replaces it
}

func (g serverGroup) Read(ctx context.Context, objs []resource.Object) (map[string]resource.Observation, error) {
	groups, err := g.groups.GetAll(ctx, plain.IDs(objs))
	if err != nil {
		return nil, err
	}
	return plain.ObserveAll(objs, groups, func(_ resource.Object, group value.Value) (resource.Observation, error) {
		return resource.Observation{Attributes: groupAttributes(group)}, nil
	})
}

func (g serverGroup) Audit(ctx context.Context, objs, _ []resource.Object) (map[string][]resource.Drift, error) {
	return plain.AuditImports(ctx, g.groups, objs, func(a *plain.Audit) {
		a.CompareGiven("policies", a.Current.Get("policies"))
		if held := a.Current.Get("name"); held.Str() != groupName(a.Object).Str() {
			a.CompareGiven("name", held)
		}
	})
}

func (g serverGroup) Delete(ctx context.Context, obj resource.Object) error {
	if obj.ID == "" {
		return nil
	}
	return g.groups.Delete(ctx, obj.ID)
}

func (g serverGroup) Usage(context.Context, value.Value) (resource.Amounts, error) {
	return resource.Amounts{g.groups.Meter(): 1}, nil
}
