package ssm

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	"github.com/aws/aws-sdk-go-v2/service/ssm/types"

	"anneal/internal/provider/aws/api"
	"anneal/internal/provider/aws/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

type parameter struct {
	types.Parameter
	tags []types.Tag
}

// content is what one PutParameter carries.
var content = []string{"Type", "Value", "DataType", "Tier", "Description", "AllowedPattern", "Policies"}

func (s service) parameter() resource.Type {
	return plain.ByName(s.cloud, s.getParameter, func(p parameter) any { return p.tags }, plain.Type[parameter]{
		Schema: resource.Schema{
			Name: "AWS::SSM::Parameter", Doc: "A value in the parameter store. Leaving the Advanced tier replaces it.",
			Properties: slices.Concat(
				plain.Required(plain.OneOf("Type", "String", "StringList"), plain.Text("Value")),
				plain.Default("text", plain.OneOf("DataType", "text", "aws:ec2:image")),
				plain.OneOf("Tier", "Standard", "Advanced", "Intelligent-Tiering"),
				plain.Text("Name", "Description", "AllowedPattern", "Policies"),
				plain.TextMap("Tags"),
			),
			Attributes: plain.Attributes("Type", "Value"),
			Validate:   checkTags,
			Effect: func(p resource.Property, before, after value.Value) resource.Effect {
				tier := after.Get("Tier").Str()
				if p.Name == "Tier" && before.Get("Tier").Str() == "Advanced" && tier != "Intelligent-Tiering" {
					return resource.Replace // AWS has no way back
				}
				return p.OnChange
			},
		},
		Name: plain.Name{Property: "Name", Longest: 128, Reserved: []string{"aws", "ssm"}},
		Create: func(ctx context.Context, obj resource.Object) (string, error) {
			request := &ssm.PutParameterInput{Name: api.Text(obj.Inputs.Get("Name")), Tags: plain.TagList[types.Tag](plain.Tags(obj))}
			return *request.Name, api.Err(api.Send(ctx, s.PutParameter, request, api.Pick(obj.Inputs, content...)))
		},
		Describe: func(_ resource.Object, p parameter) map[string]any {
			return map[string]any{"Type": p.Type, "Value": p.Value}
		},
		Steps: []plain.Step[parameter]{{Properties: content, Apply: s.overwrite}},
		Tags: &plain.Tagging[parameter]{
			Set: func(ctx context.Context, e plain.Edit[parameter], tags map[string]string) error {
				return api.Err(s.AddTagsToResource(ctx, &ssm.AddTagsToResourceInput{
					ResourceType: types.ResourceTypeForTaggingParameter, ResourceId: &e.ID, Tags: plain.TagList[types.Tag](tags),
				}))
			},
			Unset: func(ctx context.Context, e plain.Edit[parameter], keys []string) error {
				return api.Err(s.RemoveTagsFromResource(ctx, &ssm.RemoveTagsFromResourceInput{
					ResourceType: types.ResourceTypeForTaggingParameter, ResourceId: &e.ID, TagKeys: keys,
				}))
			},
		},
		Found: s.foundOnParameter, Compare: plain.Comparison{Unaudited: []string{"Tier", "Policies"}},
		Delete: func(ctx context.Context, e plain.Edit[parameter]) error {
			return api.Err(s.DeleteParameter(ctx, &ssm.DeleteParameterInput{Name: &e.ID}))
		},
	})
}

func checkTags(inputs value.Value) (problems []resource.Problem) {
	for _, key := range inputs.Get("Tags").Keys() {
		if err := plain.CheckTagKey(key); err != nil {
			problems = append(problems, resource.Problem{Path: []string{"Tags", key}, Message: "this tag cannot be set: " + err.Error()})
		}
	}
	return problems
}

func (s service) getParameter(ctx context.Context, name string) (*parameter, error) {
	out, err := s.GetParameter(ctx, &ssm.GetParameterInput{Name: &name})
	if err != nil {
		return nil, err
	}
	tags, err := s.ListTagsForResource(ctx, &ssm.ListTagsForResourceInput{ResourceType: types.ResourceTypeForTaggingParameter, ResourceId: &name})
	if err != nil {
		return nil, err
	}
	return &parameter{*out.Parameter, tags.TagList}, nil
}

// foundOnParameter leaves out the tier, which AWS may choose and cannot lower.
func (s service) foundOnParameter(ctx context.Context, p plain.Subject[parameter]) (value.Value, error) {
	found := plain.Told(plain.Held(p.Current, "Type", "DataType")).
		With("Value", api.ValueOf(p.Current.Value).SecretIf(p.Current.Type == types.ParameterTypeSecureString))
	if given := p.Inputs.Get("Name").Str(); strings.TrimPrefix(given, "/") != strings.TrimPrefix(p.ID, "/") { // both name one parameter
		found = found.With("Name", value.String(p.ID))
	}
	if !p.Gives("Description", "AllowedPattern") {
		return found, nil
	}
	request := &ssm.DescribeParametersInput{ParameterFilters: []types.ParameterStringFilter{{Key: new("Name"), Values: []string{p.ID}}}}
	listed, err := api.Pages(ctx, ssm.NewDescribeParametersPaginator(s, request), func(page *ssm.DescribeParametersOutput) []types.ParameterMetadata { return page.Parameters })
	if len(listed) == 0 {
		return found, err
	}
	return plain.Merge(found, plain.Held(listed[0], "Description", "AllowedPattern")), nil
}

// overwrite makes a new version and waits until it is read back, since AWS checks an image's id only after it replies.
func (s service) overwrite(ctx context.Context, e plain.Edit[parameter]) error {
	request := &ssm.PutParameterInput{Name: &e.ID, Overwrite: new(true)}
	fields := api.Pick(e.Inputs, content...)
	for name, none := range map[string]string{"Description": "", "AllowedPattern": "", "Policies": "[{}]"} {
		if e.Changed(name) { // what a request leaves out stays as it was
			fields = fields.With(name, value.String(cmp.Or(fields.Get(name).Str(), none)))
		}
	}
	put, err := api.Send(ctx, s.PutParameter, request, fields)
	if err != nil {
		return err
	}
	const lags = 6
	for range lags {
		shown, err := s.cloud.Soon(ctx, "the new value to become visible", func() (bool, error) {
			out, err := s.GetParameter(ctx, &ssm.GetParameterInput{Name: &e.ID})
			return err == nil && out.Parameter.Version >= put.Version, api.IgnoringNotFound(err)
		})
		if shown || err != nil {
			return err
		}
	}
	return errors.New("AWS has not taken the new value; see that it suits the data type " + aws.ToString(request.DataType))
}
