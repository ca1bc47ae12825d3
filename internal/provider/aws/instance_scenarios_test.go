//go:build lab

package aws

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"anneal/test/awslab"
)

const (
	computeSubnet = groupVPC + `A: {Type: AWS::EC2::Subnet, Properties: {VpcId: !Ref VPC, CidrBlock: 10.0.1.0/24, AvailabilityZone: !Select [0, !GetAZs ""]}}` + "\n"
	computeDisks  = `
Disk: {Type: AWS::EC2::Volume, Properties: {Size: 1, AvailabilityZone: !GetAtt A.AvailabilityZone}}
Disk2: {Type: AWS::EC2::Volume, Properties: {Size: 1, AvailabilityZone: !GetAtt A.AvailabilityZone}}
`
	computeImage = `ImageId: ` + anyImage + `, `
	smallServer  = computeImage + `InstanceType: t3.micro, SubnetId: !Ref A`
	twoServers   = `
One: {Type: AWS::EC2::Instance, Properties: {` + smallServer + `}}
Two: {Type: AWS::EC2::Instance, Properties: {` + smallServer + `}}
`
)

var _ = register(withEC2Tags(scenario{
	typ: "AWS::EC2::Instance", support: computeSubnet + groupPeer + groupHost + computeDisks, unset: []string{"PublicIp", "PublicDnsName"},
	stages: []stage{
		{properties: smallServer, check: instanceHas("InstanceType", "t3.micro", "State.Name", "running", "SourceDestCheck", "true")},
		{
			properties: computeImage + `InstanceType: t3.small, SubnetId: !Ref A, UserData: !Base64 one, EbsOptimized: true, SecurityGroupIds: [!Ref Peer],
				SourceDestCheck: false, InstanceInitiatedShutdownBehavior: terminate, MetadataOptions: {HttpTokens: required},
				Volumes: [{Device: /dev/sdf, VolumeId: !Ref Disk}]`,
			check: func(w *world) {
				instanceHas("InstanceType", "t3.small", "State.Name", "running", "EbsOptimized", "true", "SourceDestCheck", "false",
					"SecurityGroups.GroupId", w.ref("Peer"), "MetadataOptions.HttpTokens", "required")(w)
				w.expect(instanceAttribute(w, "userData"), "UserData.Value", "b25l")
				w.expect(instanceAttribute(w, "instanceInitiatedShutdownBehavior"), "InstanceInitiatedShutdownBehavior.Value", "terminate")
				w.expect(volumeCalled(w, "Disk"), "Attachments.InstanceId", w.ref("It"))
			},
		},
		{
			properties: smallServer + `, UserData: !Base64 two, SecurityGroupIds: [!Ref Host], Volumes: [{Device: /dev/sdf, VolumeId: !Ref Disk2}]`,
			check: func(w *world) {
				instanceHas("State.Name", "running", "EbsOptimized", "false", "SourceDestCheck", "true",
					"SecurityGroups.GroupId", w.ref("Host"), "MetadataOptions.HttpTokens", "optional")(w)
				w.expect(instanceAttribute(w, "userData"), "UserData.Value", "dHdv")
				w.expect(instanceAttribute(w, "instanceInitiatedShutdownBehavior"), "InstanceInitiatedShutdownBehavior.Value", "stop")
				w.expect(volumeCalled(w, "Disk"), "Attachments.InstanceId")
				w.expect(volumeCalled(w, "Disk2"), "Attachments.InstanceId", w.ref("It"))
			},
		},
		{
			properties: computeImage + `InstanceType: t3.micro, Volumes: [{Device: /dev/sdf, VolumeId: !Ref Disk2}],
				BlockDeviceMappings: [{DeviceName: /dev/xvda, Ebs: {VolumeSize: 20, VolumeType: gp3}}, {DeviceName: /dev/sdb, NoDevice: {}}],
				NetworkInterfaces: [{DeviceIndex: 0, SubnetId: !Ref A, GroupSet: [!Ref Peer], PrivateIpAddress: 10.0.1.9, AssociatePublicIpAddress: true}]`,
			replaces: true,
			check: func(w *world) {
				instanceHas("PrivateIpAddress", "10.0.1.9", "NetworkInterfaces.Groups.GroupId", w.ref("Peer"), "PublicIpAddress", w.attribute("PublicIp"))(w)
				w.expect(volumesOf(w, "It"), "Volumes.Size", "20", "1")
			},
		},
	},
}))

func instanceCalled(w *world, name string) types.Instance {
	return must(client(w, ec2.NewFromConfig).DescribeInstances(w.ctx, &ec2.DescribeInstancesInput{InstanceIds: []string{w.ref(name)}}))(w).Reservations[0].Instances[0]
}

// instanceHas takes paths, each followed by what should lie along it.
func instanceHas(pairs ...string) func(*world) {
	return func(w *world) {
		w.Helper()
		instance := instanceCalled(w, "It")
		for pair := range slices.Chunk(pairs, 2) {
			w.expect(instance, pair[0], pair[1])
		}
	}
}

func instanceAttribute(w *world, name types.InstanceAttributeName) any {
	return must(client(w, ec2.NewFromConfig).DescribeInstanceAttribute(w.ctx, &ec2.DescribeInstanceAttributeInput{InstanceId: new(w.ref("It")), Attribute: name}))(w)
}

func volumesOf(w *world, name string) any {
	filters := []types.Filter{{Name: new("attachment.instance-id"), Values: []string{w.ref(name)}}}
	return must(client(w, ec2.NewFromConfig).DescribeVolumes(w.ctx, &ec2.DescribeVolumesInput{Filters: filters}))(w)
}

func serverWith(properties string, more ...string) string {
	return stackOf(append(more, computeSubnet, "It: {Type: AWS::EC2::Instance, Properties: {"+computeImage+"SubnetId: !Ref A, "+properties+"}}")...)
}

// computeSent expects a parameter in one of the calls of an operation.
func computeSent(w *world, calls map[string][]url.Values, operation string, pairs ...string) {
	w.Helper()
	for pair := range slices.Chunk(pairs, 2) {
		if !slices.ContainsFunc(calls[operation], func(form url.Values) bool { return slices.Contains(form[pair[0]], pair[1]) }) {
			w.Errorf("no %s had %s=%s: %v", operation, pair[0], pair[1], calls[operation])
		}
	}
}

func TestARestartThatIsCutShortEndsRunning(t *testing.T) {
	w := newWorld(t)
	w.up(serverWith("InstanceType: t3.micro"))
	for _, c := range []struct{ after, then string }{{"StopInstances", "t3.small"}, {"ModifyInstanceAttribute", "t3.large"}, {"ModifyInstanceAttribute", "t3.large"}} {
		ctx, kill := context.WithCancel(w.ctx)
		w.wire.Inject(func(call awslab.Call, forward func() (*http.Response, error)) (*http.Response, error) {
			if call.Operation == c.after {
				kill()
			}
			return forward()
		})
		if _, err := w.engine.Up(ctx, w.request(serverWith("InstanceType: t3.medium"))); err == nil {
			t.Fatal("the run was not cut short")
		}
		kill()
		w.wire.Inject()
		instanceHas("State.Name", "stopped")(w)
		w.up(serverWith("InstanceType: " + c.then)) // the last goes back to what it was
		instanceHas("State.Name", "running", "InstanceType", c.then)(w)
	}
	w.down()
}

func TestARefusedChangeLeavesAnInstanceRunning(t *testing.T) {
	w := newWorld(t)
	w.up(serverWith("InstanceType: t3.micro"))
	computeCalls(w, map[string]string{"ModifyInstanceAttribute": "<Code>InvalidInstanceAttributeValue</Code>"}, func() {
		failsWith(w, w.try(serverWith("InstanceType: t4g.micro")), "InvalidInstanceAttributeValue")
	})
	instanceHas("State.Name", "running", "InstanceType", "t3.micro")(w)
	w.down()
}

// endFirstInstance terminates the first instance that is asked after, as AWS would for a reason of its own.
func endFirstInstance(w *world, reason string) awslab.Fault {
	var launched atomic.Bool
	return func(call awslab.Call, forward func() (*http.Response, error)) (*http.Response, error) {
		if id := call.Form().Get("Filter.1.Value.1"); call.Operation == "DescribeInstances" && strings.HasPrefix(id, "i-") && !launched.Swap(true) {
			if _, err := client(w, ec2.NewFromConfig).TerminateInstances(w.ctx, &ec2.TerminateInstancesInput{InstanceIds: []string{id}}); err != nil {
				return nil, err
			}
		}
		response, err := forward()
		if err != nil || call.Operation != "DescribeInstances" {
			return response, err
		}
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		reworded := *response
		reworded.Body = io.NopCloser(strings.NewReader(strings.ReplaceAll(string(body), "Client.UserInitiatedShutdown", reason)))
		return &reworded, err
	}
}

func TestAnInstanceThatAWSTerminatesGivesTheReason(t *testing.T) {
	w := newWorld(t)
	const full = "Server.InsufficientInstanceCapacity"
	w.wire.Inject(endFirstInstance(w, full))
	failsWith(w, w.try(serverWith("InstanceType: t3.micro")), full)
	w.up(serverWith("InstanceType: t3.micro"))
	instanceHas("State.Name", "running")(w)
	w.down()
}

func TestAFixedAddressIsFreedBeforeItIsTakenAgain(t *testing.T) {
	w := newWorld(t)
	w.up(serverWith("InstanceType: t3.micro, PrivateIpAddress: 10.0.1.9"))
	writes := w.wire.WritesDuring(func() {
		w.up(stackOf(computeSubnet, `It: {Type: AWS::EC2::NetworkInterface, Properties: {SubnetId: !Ref A, PrivateIpAddress: 10.0.1.9}}`))
	})
	if want := []string{"ec2 TerminateInstances", "ec2 CreateNetworkInterface"}; !slices.Equal(writes, want) {
		t.Errorf("wrote %q, want %q", writes, want)
	}
	w.down()
}

func TestAnInstancesTagsReachItsVolumesOnlyIfAsked(t *testing.T) {
	w := newWorld(t)
	const tagged = "InstanceType: t3.micro, Tags: [{Key: role, Value: web}]"
	w.up(serverWith(tagged, `Other: {Type: AWS::EC2::Instance, Properties: {`+computeImage+`SubnetId: !Ref A, PropagateTagsToVolumeOnCreation: true, `+tagged+`}}`))
	w.expect(volumesOf(w, "It"), "Volumes.Tags.Key")
	w.expect(volumesOf(w, "Other"), "Volumes.Tags.Key", "role")
	w.down()
}

func TestADroppedSettingReturnsToTheLaunchTemplates(t *testing.T) {
	w := newWorld(t)
	const (
		template = `T: {Type: AWS::EC2::LaunchTemplate, Properties: {LaunchTemplateData: {InstanceType: t3.small}}}`
		launched = `LaunchTemplate: {LaunchTemplateId: !Ref T, Version: !GetAtt T.LatestVersionNumber}`
	)
	w.up(serverWith(launched+", InstanceType: t3.micro", template))
	w.up(serverWith(launched, template))
	instanceHas("InstanceType", "t3.small", "State.Name", "running")(w)
	w.down()
}

func TestAnInstancesProfileChangesInPlace(t *testing.T) {
	w := newWorld(t)
	const profiles = `
Role: {Type: AWS::IAM::Role, Properties: {AssumeRolePolicyDocument: {Version: "2012-10-17", Statement: [{Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: ec2.amazonaws.com}}]}}}
P: {Type: AWS::IAM::InstanceProfile, Properties: {Roles: [!Ref Role]}}
Q: {Type: AWS::IAM::InstanceProfile, Properties: {Roles: [!Ref Role]}}`
	for _, name := range []string{"P", "Q", "", "P"} {
		property, want := `""`, []string{}
		if name != "" {
			property = "!Ref " + name
		}
		w.wire.Inject(awslab.LoseFirstReplies())
		if w.up(serverWith("InstanceType: t3.micro, IamInstanceProfile: "+property, profiles)); name != "" {
			want = append(want, w.ref(name))
		}
		request := &ec2.DescribeIamInstanceProfileAssociationsInput{Filters: []types.Filter{{Name: new("instance-id"), Values: []string{w.ref("It")}}}}
		var got []string
		for _, association := range must(client(w, ec2.NewFromConfig).DescribeIamInstanceProfileAssociations(w.ctx, request))(w).IamInstanceProfileAssociations {
			got = append(got, (*association.IamInstanceProfile.Arn)[strings.LastIndex(*association.IamInstanceProfile.Arn, "/")+1:])
		}
		if !slices.Equal(got, want) {
			t.Errorf("its profiles are %q, want %q", got, want)
		}
	}
	w.down()
}

// Moto shows none of these, so the requests are the witness.
func TestAnInstancesOtherSettingsAreSent(t *testing.T) {
	w := newWorld(t)
	answers := map[string]string{
		"MonitorInstances": "", "UnmonitorInstances": "", "ModifyInstanceCreditSpecification": "",
		"GetDefaultCreditSpecification": "<instanceFamilyCreditSpecification><cpuCredits>unlimited</cpuCredits></instanceFamilyCreditSpecification>",
	}
	const (
		fixed = `InstanceType: t3.micro, Tenancy: default, CpuOptions: {CoreCount: 1, ThreadsPerCore: 1}, EnclaveOptions: {Enabled: false}, `
		plain = fixed + `BlockDeviceMappings: [{DeviceName: /dev/xvda, Ebs: {VolumeSize: 9}}]`
		full  = fixed + `BlockDeviceMappings: [{DeviceName: /dev/xvda, Ebs: {VolumeSize: 9, DeleteOnTermination: false}}], ` +
			`Monitoring: true, DisableApiTermination: true, CreditSpecification: {CPUCredits: standard}, UserData: b25l, SecurityGroupIds: [!Ref Peer]`
	)
	calls := computeCalls(w, answers, func() { w.up(serverWith(full, groupPeer)) })
	computeSent(w, calls, "RunInstances", "Placement.Tenancy", "default", "CpuOptions.CoreCount", "1", "EnclaveOptions.Enabled", "false", "Monitoring.Enabled", "true",
		"DisableApiTermination", "true", "CreditSpecification.CpuCredits", "standard", "ClientToken", string(w.object("It").Marker))

	calls = computeCalls(w, answers, func() { w.up(serverWith(plain, groupPeer)) })
	computeSent(w, calls, "UnmonitorInstances", "InstanceId.1", w.ref("It"))
	computeSent(w, calls, "ModifyInstanceCreditSpecification", "InstanceCreditSpecification.1.CpuCredits", "unlimited")
	computeSent(w, calls, "ModifyInstanceAttribute", "DisableApiTermination.Value", "false", "UserData.Value", "", "BlockDeviceMapping.1.Ebs.DeleteOnTermination", "true")
	instanceHas("SecurityGroups.GroupName", "default")(w)

	calls = computeCalls(w, answers, func() { w.up(serverWith(full, groupPeer)) })
	computeSent(w, calls, "MonitorInstances", "InstanceId.1", w.ref("It"))
	computeSent(w, calls, "ModifyInstanceCreditSpecification", "InstanceCreditSpecification.1.CpuCredits", "standard")
	computeSent(w, calls, "ModifyInstanceAttribute", "DisableApiTermination.Value", "true", "BlockDeviceMapping.1.Ebs.DeleteOnTermination", "false")

	computeCalls(w, answers, func() { w.up(serverWith(plain, groupPeer)) })
	w.down()
}
