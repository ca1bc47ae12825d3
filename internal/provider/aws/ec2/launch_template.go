package ec2

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"anneal/internal/provider/aws/api"
	"anneal/internal/provider/aws/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

type templateEdit = plain.Edit[types.LaunchTemplate]

var versioned = []string{"LaunchTemplateData", "VersionDescription"}

func (s service) launchTemplate() resource.Type {
	l := listing[types.LaunchTemplate]{s.listLaunchTemplates, "", func(t types.LaunchTemplate) *string { return t.LaunchTemplateId }}
	return tagged(s, l, plain.Type[types.LaunchTemplate]{
		Schema: resource.Schema{
			Name: "AWS::EC2::LaunchTemplate", Doc: "Settings to launch instances with. A change adds a version, and leaves the default version as it is.",
			Properties: slices.Concat(
				plain.Text("LaunchTemplateName", "VersionDescription"), plain.Required(launchTemplateData()),
				plain.Structs("TagSpecifications", plain.OneOf("ResourceType", string(types.ResourceTypeLaunchTemplate)), plain.TagsProperty("Tags")),
			),
			Attributes: append(plain.Attributes("LaunchTemplateId", "DefaultVersionNumber"), plain.ChangingWith(versioned, "LatestVersionNumber")...),
		},
		Name: plain.Name{Property: "LaunchTemplateName", Longest: 128},
		Create: func(ctx context.Context, obj resource.Object) (string, error) {
			request := &ec2.CreateLaunchTemplateInput{ClientToken: new(string(obj.Marker)), TagSpecifications: tagsFor(withOwnTags(obj), types.ResourceTypeLaunchTemplate)}
			out, err := api.Send(ctx, s.CreateLaunchTemplate, request, versionFields(obj.Inputs).With("LaunchTemplateName", obj.Inputs.Get("LaunchTemplateName")))
			if err != nil {
				return "", err
			}
			return aws.ToString(out.LaunchTemplate.LaunchTemplateId), nil
		},
		Read: func(ctx context.Context, _ []resource.Object) (map[string]types.LaunchTemplate, error) {
			all, err := s.listLaunchTemplates(ctx) // there is no filter by id
			return plain.Index(all, l.id), err
		},
		Describe: func(obj resource.Object, t types.LaunchTemplate) map[string]any {
			return map[string]any{
				"LaunchTemplateId": obj.ID, "DefaultVersionNumber": fmt.Sprint(aws.ToInt64(t.DefaultVersionNumber)), "LatestVersionNumber": fmt.Sprint(aws.ToInt64(t.LatestVersionNumber)),
			}
		},
		Steps: []plain.Step[types.LaunchTemplate]{
			{Properties: versioned, Apply: s.addTemplateVersion},
			{Properties: []string{"TagSpecifications"}, Apply: s.setTemplateTags},
		},
		Tags: &plain.Tagging[types.LaunchTemplate]{
			Get: func(ctx context.Context, id string, _ types.LaunchTemplate) (any, error) { return s.tagsOf(ctx, id) },
			Set: func(ctx context.Context, e templateEdit, _ map[string]string) error {
				return s.setTags(ctx, e.ID, plain.Tags(withOwnTags(e.Object)))
			},
			Unset: func(ctx context.Context, e templateEdit, keys []string) error { return s.unsetTags(ctx, e.ID, keys) },
		},
		Found: s.foundOnLaunchTemplate, Compare: launchComparison, Identify: l.idOr("lt-", "launch-template-name"),
		Delete: func(ctx context.Context, e templateEdit) error {
			return api.Err(s.DeleteLaunchTemplate(ctx, &ec2.DeleteLaunchTemplateInput{LaunchTemplateId: &e.ID}))
		},
	})
}

func launchTemplateData() []resource.Property {
	return plain.Struct("LaunchTemplateData",
		plain.Like[types.RequestLaunchTemplateData]("UserData", "BlockDeviceMappings", "TagSpecifications", "ElasticGpuSpecifications", "ElasticInferenceAccelerators", "Operator"),
		[]resource.Property{{Name: "UserData", Type: resource.String, Check: checkBase64}},
		plain.Structs("BlockDeviceMappings", plain.Text("DeviceName", "VirtualName", "NoDevice"), plain.Struct("Ebs",
			plain.Like[types.LaunchTemplateEbsBlockDeviceRequest]("DeleteOnTermination"), plain.Default(true, plain.Boolean("DeleteOnTermination")))),
		plain.Structs("TagSpecifications", plain.Text("ResourceType"), plain.TagsProperty("Tags")),
	)
}

func versionFields(inputs value.Value) value.Value {
	return api.Pick(inputs, "VersionDescription").With("LaunchTemplateData", withoutEmpty(inputs.Get("LaunchTemplateData")))
}

func (s service) listLaunchTemplates(ctx context.Context, filters ...types.Filter) ([]types.LaunchTemplate, error) {
	return api.Pages(ctx, ec2.NewDescribeLaunchTemplatesPaginator(s, &ec2.DescribeLaunchTemplatesInput{Filters: filters, MaxResults: new(int32(200))}),
		func(page *ec2.DescribeLaunchTemplatesOutput) []types.LaunchTemplate { return page.LaunchTemplates })
}

// templateVersion returns a version of the launch template that is named by its LaunchTemplateId or LaunchTemplateName.
func (s service) templateVersion(ctx context.Context, named value.Value, version string) (types.LaunchTemplateVersion, error) {
	out, err := api.Send(ctx, s.DescribeLaunchTemplateVersions, &ec2.DescribeLaunchTemplateVersionsInput{Versions: []string{version}}, named)
	if err != nil || len(out.LaunchTemplateVersions) == 0 {
		return types.LaunchTemplateVersion{}, err
	}
	return out.LaunchTemplateVersions[0], nil
}

// addTemplateVersion adds no version if the latest is the wanted one, as after a lost reply. Should
// a stale read hide that one, the request has the same token as before, and EC2 adds none either.
func (s service) addTemplateVersion(ctx context.Context, e templateEdit) error {
	wanted := versionFields(e.Inputs)
	var latest types.LaunchTemplateVersion
	isWanted := func() bool { return value.Equal(pruned(wanted), pruned(api.Pick(api.ValueOf(latest), versioned...))) }
	err := s.outwaitLag(ctx, "its latest version to be certain", func() (_ bool, err error) {
		latest, err = s.templateVersion(ctx, value.Of(map[string]string{"LaunchTemplateId": e.ID}), "$Latest")
		return !isWanted(), err
	})
	if err != nil || isWanted() {
		return err
	}
	token := sha256.Sum256(fmt.Append(nil, e.Marker, aws.ToInt64(latest.VersionNumber), *api.Document(wanted)))
	request := &ec2.CreateLaunchTemplateVersionInput{LaunchTemplateId: &e.ID, ClientToken: new(fmt.Sprintf("%x", token))}
	out, err := api.Send(ctx, s.CreateLaunchTemplateVersion, request, wanted)
	if err != nil {
		return err
	}
	return s.cloud.Await(ctx, "its new version to show", func() (bool, error) {
		listed, err := s.listLaunchTemplates(ctx, filter("launch-template-name", aws.ToString(e.Current.LaunchTemplateName)))
		return len(listed) == 0 || aws.ToInt64(listed[0].LatestVersionNumber) >= aws.ToInt64(out.LaunchTemplateVersion.VersionNumber), err
	})
}

// pruned drops what is empty at any depth, which a request and its echo in a reply spell differently.
func pruned(v value.Value) value.Value {
	v = v.Transform(pruned)
	for name, field := range v.All() {
		if field.Kind() == value.KindMap && field.Len() == 0 {
			v = v.Without(name)
		}
	}
	return withoutEmpty(v)
}

// withOwnTags gives a launch template the Tags that other types have.
func withOwnTags(obj resource.Object) resource.Object {
	obj.Inputs = obj.Inputs.With("Tags", value.Of(specifiedTags(obj.Inputs.Get("TagSpecifications").Items())))
	return obj
}

func specifiedTags(specifications []value.Value) map[string]string {
	tags := map[string]string{}
	for _, specification := range specifications {
		maps.Copy(tags, plain.TagMap(specification.Get("Tags")))
	}
	return tags
}

func (s service) setTemplateTags(ctx context.Context, e templateEdit) error {
	wanted, stale := plain.Tags(withOwnTags(e.Object)), specifiedTags(e.Dropped("TagSpecifications"))
	for key := range wanted {
		delete(stale, key)
	}
	if len(stale) > 0 {
		if err := s.unsetTags(ctx, e.ID, slices.Sorted(maps.Keys(stale))); err != nil {
			return err
		}
	}
	return s.setTags(ctx, e.ID, wanted)
}
