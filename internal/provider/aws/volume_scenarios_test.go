//go:build lab

package aws

import (
	"slices"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"anneal/test/awslab"
)

const (
	volumeZone    = `AvailabilityZone: !Select [0, !GetAZs ""], `
	volumeIsFixed = "no call changes it, and CloudFormation fails the update"
)

var _ = depart("AWS::EC2::Volume.AvailabilityZone", volumeIsFixed) && depart("AWS::EC2::Volume.SnapshotId", volumeIsFixed) &&
	depart("AWS::EC2::Volume.Encrypted", volumeIsFixed) && depart("AWS::EC2::Volume.KmsKeyId", volumeIsFixed)

var _ = register(withEC2Tags(scenario{
	typ: "AWS::EC2::Volume",
	stages: []stage{
		{properties: volumeZone + `Size: 8`, check: volumeHas("Size", "8", "VolumeType", "gp2", "Encrypted", "false")},
		{properties: volumeZone + `Size: 10, VolumeType: gp3, Iops: 4000, Throughput: 200`, check: volumeHas("Size", "10", "VolumeType", "gp3", "Iops", "4000", "Throughput", "200")},
		{properties: volumeZone + `Size: 4, VolumeType: io2, Iops: 100, MultiAttachEnabled: true, Encrypted: true`, replaces: true, check: volumeHas("Size", "4", "Encrypted", "true", "MultiAttachEnabled", "true")},
	},
}), scenario{
	typ: "AWS::EC2::VolumeAttachment", support: computeSubnet + twoServers + computeDisks,
	stages: []stage{
		{properties: `VolumeId: !Ref Disk, InstanceId: !Ref One, Device: /dev/sdf`, check: volumeIsIn("Disk", "One", "/dev/sdf")},
		{properties: `VolumeId: !Ref Disk, InstanceId: !Ref One, Device: /dev/sdg`, replaces: true, check: volumeIsIn("Disk", "One", "/dev/sdg")},
		{properties: `VolumeId: !Ref Disk, InstanceId: !Ref Two, Device: /dev/sdg`, replaces: true, check: volumeIsIn("Disk", "Two", "/dev/sdg")},
		{properties: `VolumeId: !Ref Disk2, InstanceId: !Ref Two, Device: /dev/sdg`, replaces: true, check: volumeIsIn("Disk2", "Two", "/dev/sdg")},
	},
})

func volumeCalled(w *world, name string) types.Volume {
	return must(client(w, ec2.NewFromConfig).DescribeVolumes(w.ctx, &ec2.DescribeVolumesInput{VolumeIds: []string{w.ref(name)}}))(w).Volumes[0]
}

func volumeHas(pairs ...string) func(*world) {
	return func(w *world) {
		w.Helper()
		volume := volumeCalled(w, "It")
		for pair := range slices.Chunk(pairs, 2) {
			w.expect(volume, pair[0], pair[1])
		}
	}
}

func volumeIsIn(volume, instance, device string) func(*world) {
	return func(w *world) {
		w.expect(volumeCalled(w, volume), "Attachments.InstanceId", w.ref(instance))
		w.expect(volumeCalled(w, volume), "Attachments.Device", device)
	}
}

func volumeWith(policy, properties string) string {
	return stackOf("It: {Type: AWS::EC2::Volume, DeletionPolicy: " + policy + ", Properties: {" + volumeZone + properties + "}}")
}

func TestAVolumeCannotShrink(t *testing.T) {
	w := newWorld(t)
	w.up(volumeWith("Delete", "Size: 8"))
	if writes := w.wire.WritesDuring(func() { failsWith(w, w.try(volumeWith("Delete", "Size: 4")), "has 8 GiB, and cannot shrink") }); len(writes) > 0 {
		t.Errorf("wrote %q", writes)
	}
	w.down()
}

func TestAVolumeReturnsToItsBaselineWithOneModification(t *testing.T) {
	w := newWorld(t)
	w.up(volumeWith("Delete", "Size: 10, VolumeType: gp3, Iops: 4000, Throughput: 200"))
	w.wire.Inject(awslab.LoseFirstReplies())
	if writes := w.wire.WritesDuring(func() { w.up(volumeWith("Delete", "Size: 10, VolumeType: gp3")) }); !slices.Equal(writes, []string{"ec2 ModifyVolume"}) {
		t.Errorf("wrote %q", writes)
	}
	volumeHas("Iops", "3000", "Throughput", "125")(w)
	calls := computeCalls(w, map[string]string{"ModifyVolumeAttribute": ""}, func() { w.up(volumeWith("Delete", "Size: 10, VolumeType: gp3, AutoEnableIO: true")) })
	computeSent(w, calls, "ModifyVolumeAttribute", "AutoEnableIO.Value", "true") // moto lacks the call
	w.down()
}

func TestThePolicySnapshotLeavesOneToRestoreFrom(t *testing.T) {
	w := newWorld(t)
	w.up(volumeWith("Snapshot", "Size: 3"))
	c, filters := client(w, ec2.NewFromConfig), []types.Filter{{Name: new("volume-id"), Values: []string{w.ref("It")}}}
	w.wire.Inject(awslab.LoseFirstReplies())
	w.down()
	snapshots := must(c.DescribeSnapshots(w.ctx, &ec2.DescribeSnapshotsInput{Filters: filters}))(w).Snapshots
	if len(snapshots) != 1 {
		t.Fatalf("there are %d snapshots", len(snapshots))
	}
	w.up(volumeWith("Delete", "SnapshotId: "+*snapshots[0].SnapshotId))
	volumeHas("Size", "3", "SnapshotId", *snapshots[0].SnapshotId)(w)
	w.down()
	must(c.DeleteSnapshot(w.ctx, &ec2.DeleteSnapshotInput{SnapshotId: snapshots[0].SnapshotId}))(w)
}
