package ec2

import (
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"anneal/internal/provider/aws/api"
	"anneal/internal/value"
)

func versionFields(inputs value.Value) value.Value {
	return api.Pick(inputs, "VersionDescription").With("LaunchTemplateData", withoutEmpty(inputs.Get("LaunchTemplateData")))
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
