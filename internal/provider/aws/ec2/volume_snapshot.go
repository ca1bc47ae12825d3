package ec2

import (
	"context"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"anneal/internal/provider/aws/api"
	"anneal/internal/provider/aws/plain"
	"anneal/internal/resource"
)

// Snapshot implements resource.Snapshotter.
func (d volumes) Snapshot(ctx context.Context, obj resource.Object) error {
	s := d.service
	if _, exists, err := d.Look(ctx, obj); !exists || err != nil {
		return err
	}
	// CreateSnapshot takes no token, so one that an earlier attempt asked for is given the time to show.
	err := s.cloud.Repeat(ctx, func() error {
		var found []types.Snapshot
		err := s.outwaitLag(ctx, "any snapshot that was begun to show", func() (_ bool, err error) {
			found, err = s.markedSnapshots(ctx, obj.Marker)
			return len(found) > 0, err
		})
		if len(found) > 0 || err != nil {
			return err
		}
		return api.Err(s.CreateSnapshot(ctx, &ec2.CreateSnapshotInput{
			VolumeId: &obj.ID, TagSpecifications: tagsFor(obj, types.ResourceTypeSnapshot),
			Description: new(fmt.Sprintf("%s of the stack %s, as it was when deleted", obj.Label, obj.Stack.Name)),
		}))
	})
	if err != nil {
		return err
	}
	return s.cloud.Await(ctx, "its snapshot to complete", func() (bool, error) {
		found, err := s.markedSnapshots(ctx, obj.Marker)
		if len(found) > 0 && found[0].State == types.SnapshotStateError {
			return false, fmt.Errorf("%s is in error: %s", aws.ToString(found[0].SnapshotId), aws.ToString(found[0].StateMessage))
		}
		return len(found) > 0 && found[0].State == types.SnapshotStateCompleted, err
	})
}

func (s service) markedSnapshots(ctx context.Context, marker resource.Marker) ([]types.Snapshot, error) {
	request := &ec2.DescribeSnapshotsInput{OwnerIds: []string{"self"}, Filters: []types.Filter{filter("tag:"+plain.MarkerKey, string(marker))}}
	return api.Pages(ctx, ec2.NewDescribeSnapshotsPaginator(s, request), func(page *ec2.DescribeSnapshotsOutput) []types.Snapshot { return page.Snapshots })
}
