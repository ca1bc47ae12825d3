package ec2

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"anneal/internal/provider/aws/api"
	"anneal/internal/provider/aws/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

// VetChange implements resource.ChangeVetter.
func (d volumes) VetChange(ctx context.Context, obj resource.Object, change resource.Change) ([]resource.Problem, error) {
	size := obj.Inputs.Get("Size")
	if !size.IsNumber() || !slices.Contains(change.Properties, "Size") {
		return nil, nil
	}
	volume, exists, err := d.Look(ctx, obj)
	if has := aws.ToInt32(volume.Size); exists && size.Int() < int64(has) {
		return []resource.Problem{{
			Path: []string{"Size"}, Message: fmt.Sprintf("the volume has %d GiB, and cannot shrink", has),
			Hint: fmt.Sprintf("give %d or more, or copy its data to a new volume", has),
		}}, nil
	}
	return nil, err
}

// modifyVolume returns once the new settings are in use, while EBS goes on optimizing. EBS
// allows few modifications a day, so one that is under way already is not asked for again.
func (s service) modifyVolume(ctx context.Context, e plain.Edit[types.Volume]) error {
	wanted := api.Pick(e.Inputs, modifiable...)
	if wanted.Get("VolumeType").Str() == "gp3" {
		baseline := value.Of(map[string]any{"Iops": 3000, "Throughput": 125})
		wanted = overlay(api.Pick(baseline, slices.DeleteFunc(baseline.Keys(), func(name string) bool { return !e.Changed(name) })...), wanted)
	}
	// A size that the template has not changed may have been outgrown.
	has := overlay(value.Null.With("MultiAttachEnabled", value.Bool(false)), api.ValueOf(e.Current))
	differing := slices.DeleteFunc(wanted.Keys(), func(name string) bool {
		return value.Equal(wanted.Get(name), has.Get(name)) || name == "Size" && !e.Changed(name)
	})
	if len(differing) == 0 {
		return nil
	}
	if slices.Contains(differing, "VolumeType") {
		differing = append(differing, "Iops", "Throughput") // the new type would otherwise choose its own
	}
	wanted = api.Pick(wanted, differing...)

	modification, err := s.modificationTo(ctx, e.ID, wanted)
	if state := modification.ModificationState; err == nil && state != types.VolumeModificationStateModifying && state != types.VolumeModificationStateOptimizing {
		_, err = api.Send(ctx, s.ModifyVolume, &ec2.ModifyVolumeInput{VolumeId: &e.ID}, wanted)
	}
	if err != nil && !errors.Is(err, resource.ErrOutcomeUnknown) {
		return err
	}
	return s.awaitModification(ctx, e.ID, wanted, err)
}

// awaitModification waits for a modification. doubt is the error to give if it never shows.
func (s service) awaitModification(ctx context.Context, id string, wanted value.Value, doubt error) error {
	start := time.Now()
	return s.cloud.Await(ctx, "the volume to be modified", func() (bool, error) {
		fresh := time.Since(start) > s.cloud.Lag
		modification, err := s.modificationTo(ctx, id, wanted)
		switch state := modification.ModificationState; {
		case err != nil:
			return false, err
		case fresh && state == "":
			return true, doubt
		case fresh && state == types.VolumeModificationStateFailed:
			return false, fmt.Errorf("its modification failed: %s", aws.ToString(modification.StatusMessage))
		default:
			return state == types.VolumeModificationStateOptimizing || state == types.VolumeModificationStateCompleted, nil
		}
	})
}

// modificationTo returns a volume's latest modification if it has these targets, and otherwise an empty one.
func (s service) modificationTo(ctx context.Context, id string, wanted value.Value) (latest types.VolumeModification, err error) {
	out, err := s.DescribeVolumesModifications(ctx, &ec2.DescribeVolumesModificationsInput{Filters: []types.Filter{filter("volume-id", id)}})
	if err != nil {
		return latest, api.IgnoringNotFound(err)
	}
	for _, modification := range out.VolumesModifications {
		if !aws.ToTime(modification.StartTime).Before(aws.ToTime(latest.StartTime)) {
			latest = modification
		}
	}
	for name, v := range wanted.All() {
		if !value.Equal(api.ValueOf(latest).Get("Target"+name), v) {
			return types.VolumeModification{}, nil
		}
	}
	return latest, nil
}
