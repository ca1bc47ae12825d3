package elb

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	elbv1 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing/types"

	"anneal/internal/provider/aws/api"
	"anneal/internal/provider/aws/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

// classic is the service of the first generation.
type classic struct {
	*elbv1.Client
	cloud *api.Cloud
}

type classicBalancer struct {
	types.LoadBalancerDescription
	marker resource.Marker
}

type classicEdit = plain.Edit[classicBalancer]

func classicSchema() resource.Schema {
	return resource.Schema{
		Name: "AWS::ElasticLoadBalancing::LoadBalancer",
		Doc:  "A classic load balancer. An update leaves alone the instances and listeners that something else added.",
		Properties: slices.Concat(
			plain.Text("LoadBalancerName"), plain.Boolean("CrossZone"),
			plain.Default("internet-facing", plain.OneOf("Scheme", "internet-facing", "internal")),
			plain.TextList("AvailabilityZones", "Subnets", "SecurityGroups", "Instances"),
			plain.Struct("HealthCheck", plain.Required(plain.Like[types.HealthCheck]())),
			plain.Struct("AccessLoggingPolicy", plain.Required(plain.Boolean("Enabled"), plain.Text("S3BucketName")), plain.Like[types.AccessLog]("Enabled", "S3BucketName")),
			plain.Struct("ConnectionDrainingPolicy", plain.Required(plain.Boolean("Enabled")), plain.Default(300, plain.Integer("Timeout"))),
			plain.Struct("ConnectionSettings", plain.Required(plain.Integer("IdleTimeout"))),
			classicListenerProperties,
			plain.TagsProperty("Tags"),
		),
		Attributes: slices.Concat(
			plain.Attributes("DNSName", "CanonicalHostedZoneName", "CanonicalHostedZoneNameID"),
			plain.ChangingWith([]string{"SecurityGroups"}, "SourceSecurityGroup.GroupName", "SourceSecurityGroup.OwnerAlias"),
		),
		Validate: oneOf("Subnets", "AvailabilityZones"),
		Effect: func(p resource.Property, before, after value.Value) resource.Effect {
			if p.Name == "Subnets" && comesOrGoes(p.Name, before, after) {
				return resource.Replace // zones stand for the default VPC, and a balancer cannot leave its own
			}
			return p.OnChange
		},
		After: orderings,
	}
}

func (c classic) balancer() resource.Type {
	return plain.New(c.cloud, plain.Type[classicBalancer]{
		Schema: classicSchema(),
		Name:   plain.Name{Property: "LoadBalancerName", Longest: longestName},
		Create: func(ctx context.Context, obj resource.Object) (string, error) {
			fields := api.Pick(obj.Inputs, "LoadBalancerName", "AvailabilityZones", "Subnets", "SecurityGroups").With("Listeners", bareListeners(obj.Inputs))
			request := &elbv1.CreateLoadBalancerInput{Tags: plain.TagList[types.Tag](plain.Tags(obj))}
			if obj.Inputs.Get("Scheme").Str() == "internal" {
				request.Scheme = new("internal")
			}
			return obj.Inputs.Get("LoadBalancerName").Str(), api.Err(api.Send(ctx, c.CreateLoadBalancer, request, fields))
		},
		Occupant: func(ctx context.Context, obj resource.Object) (string, error) {
			name := obj.Inputs.Get("LoadBalancerName").Str()
			if _, err := c.DescribeLoadBalancers(ctx, &elbv1.DescribeLoadBalancersInput{LoadBalancerNames: []string{name}}); err != nil {
				return "", api.IgnoringNotFound(err)
			}
			return name, nil
		},
		Owns: func(obj resource.Object, b classicBalancer) bool { return plain.Bears(obj, b.marker) },
		Read: c.read, Survey: survey(c.list, c.describeTags),
		Describe: func(_ resource.Object, b classicBalancer) map[string]any {
			source := api.ValueOf(b.SourceSecurityGroup)
			return map[string]any{
				"DNSName": b.DNSName, "CanonicalHostedZoneName": b.CanonicalHostedZoneName, "CanonicalHostedZoneNameID": b.CanonicalHostedZoneNameID,
				"SourceSecurityGroup.GroupName": source.Get("GroupName"), "SourceSecurityGroup.OwnerAlias": source.Get("OwnerAlias"),
			}
		},
		Steps: c.steps(),
		Tags: &plain.Tagging[classicBalancer]{
			Get: tagsBy[classicBalancer](c.describeTags),
			Set: func(ctx context.Context, e classicEdit, tags map[string]string) error {
				return api.Err(c.AddTags(ctx, &elbv1.AddTagsInput{LoadBalancerNames: []string{e.ID}, Tags: plain.TagList[types.Tag](tags)}))
			},
			Unset: func(ctx context.Context, e classicEdit, keys []string) error {
				return api.Err(api.Send(ctx, c.RemoveTags, &elbv1.RemoveTagsInput{LoadBalancerNames: []string{e.ID}}, value.Null.With("Tags", wrapEach("Key", value.Of(keys)))))
			},
		},
		Found: c.foundOnClassic, Identify: plain.ByItsName,
		Compare: plain.Comparison{Shared: []string{"Instances"}, Unaudited: policyLists, Spelling: spelling},
		Delete: func(ctx context.Context, e classicEdit) error {
			return api.Err(c.DeleteLoadBalancer(ctx, &elbv1.DeleteLoadBalancerInput{LoadBalancerName: &e.ID}))
		},
	})
}

// wrapEach turns a list of values into one of maps with one field.
func wrapEach(field string, list value.Value) value.Value {
	return list.Transform(func(item value.Value) value.Value { return value.Null.With(field, item) })
}

func (c classic) list(ctx context.Context, _ []resource.Object) (map[string]types.LoadBalancerDescription, error) {
	all, err := api.Pages(ctx, elbv1.NewDescribeLoadBalancersPaginator(c, nil),
		func(page *elbv1.DescribeLoadBalancersOutput) []types.LoadBalancerDescription {
			return page.LoadBalancerDescriptions
		})
	return plain.Index(all, func(b types.LoadBalancerDescription) *string { return b.LoadBalancerName }), err
}

func (c classic) read(ctx context.Context, objs []resource.Object) (map[string]classicBalancer, error) {
	listed, err := c.list(ctx, objs)
	if err != nil {
		return nil, err
	}
	names := slices.DeleteFunc(plain.IDs(objs), func(name string) bool { return listed[name].LoadBalancerName == nil })
	marked, err := markers(ctx, c.describeTags, names...)
	found := map[string]classicBalancer{}
	for name, marker := range marked {
		found[name] = classicBalancer{listed[name], marker}
	}
	return found, err
}

func (c classic) describeTags(ctx context.Context, names []string) (map[string]any, error) {
	out, err := c.DescribeTags(ctx, &elbv1.DescribeTagsInput{LoadBalancerNames: names})
	if err != nil {
		return nil, err
	}
	found := map[string]any{}
	for _, d := range out.TagDescriptions {
		found[aws.ToString(d.LoadBalancerName)] = d.Tags
	}
	return found, nil
}
