//go:build lab

package aws

import (
	"cmp"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
)

var _ = register(withEC2Tags(scenario{
	typ: "AWS::EC2::LaunchTemplate",
	stages: []stage{
		{properties: `LaunchTemplateData: {InstanceType: t3.micro}`, check: launchTemplateHas("t3.micro")},
		{
			properties: `VersionDescription: bigger, TagSpecifications: [{ResourceType: launch-template, Tags: [{Key: own, Value: a}]}],
				LaunchTemplateData: {` + computeImage + `InstanceType: t3.small, UserData: !Base64 one, MetadataOptions: {HttpTokens: required, HttpPutResponseHopLimit: 2},
					BlockDeviceMappings: [{DeviceName: /dev/xvda, Ebs: {VolumeSize: 20, Encrypted: true}}], NetworkInterfaces: [{DeviceIndex: 0, AssociatePublicIpAddress: false}],
					TagSpecifications: [{ResourceType: instance, Tags: [{Key: role, Value: web}]}]}`,
			check: func(w *world) {
				launchTemplateHas("t3.small", "a")(w)
				latest := launchTemplateVersions(w)[0]
				w.expect(latest, "VersionDescription", "bigger")
				w.expect(latest, "LaunchTemplateData.UserData", "b25l")
				w.expect(latest, "LaunchTemplateData.BlockDeviceMappings.Ebs.VolumeSize", "20")
				w.expect(latest, "LaunchTemplateData.MetadataOptions.HttpPutResponseHopLimit", "2")
			},
		},
		{
			properties: `LaunchTemplateData: {InstanceType: t3.large}`,
			check: func(w *world) {
				launchTemplateHas("t3.large")(w)
				w.expect(launchTemplateVersions(w)[0], "LaunchTemplateData.UserData")
			},
		},
		{properties: `LaunchTemplateName: anneal-test, LaunchTemplateData: {InstanceType: t3.large}`, replaces: true, check: launchTemplateHas("t3.large")},
	},
}))

// launchTemplateVersions returns the latest first.
func launchTemplateVersions(w *world) []types.LaunchTemplateVersion {
	request := &ec2.DescribeLaunchTemplateVersionsInput{LaunchTemplateId: new(w.ref("It"))}
	versions := must(client(w, ec2.NewFromConfig).DescribeLaunchTemplateVersions(w.ctx, request))(w).LaunchTemplateVersions
	slices.SortFunc(versions, func(a, b types.LaunchTemplateVersion) int { return cmp.Compare(*b.VersionNumber, *a.VersionNumber) })
	return versions
}

// launchTemplateHas expects the latest version, and no other, to have the type. own is the value of the tag of that name.
func launchTemplateHas(instanceType types.InstanceType, own ...string) func(*world) {
	return func(w *world) {
		w.Helper()
		versions := slices.DeleteFunc(launchTemplateVersions(w), func(v types.LaunchTemplateVersion) bool { return v.LaunchTemplateData.InstanceType != instanceType })
		if w.repaired { // which adds a version
			versions = versions[:min(1, len(versions))]
		}
		w.expect(versions, "VersionNumber", w.attribute("LatestVersionNumber"))
		tags := withEC2Tags(scenario{}).tags(w).([]types.TagDescription)
		w.expect(slices.DeleteFunc(tags, func(tag types.TagDescription) bool { return *tag.Key != "own" }), "Value", own...)
	}
}
