package autoscaling

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"anneal/internal/provider/aws/api"
)

// launchPatience is how many Lags a group's launches may fail for. It tries again by
// itself, and a new instance profile or a full zone can fail the first few.
const launchPatience = 18

// watch polls a group until done says so, or the group is gone.
func (s service) watch(ctx context.Context, name, what string, done func(group) (bool, error)) error {
	return s.cloud.Await(ctx, what, func() (bool, error) {
		groups, err := s.groupsNamed(ctx, []string{name})
		if len(groups) == 0 {
			return true, err
		}
		return done(groups[0])
	})
}

func (s service) awaitCapacity(ctx context.Context, e groupEdit) error {
	start := time.Now()
	return s.watch(ctx, e.ID, "its instances to be in service", func(g group) (bool, error) {
		if inService(g) >= int(aws.ToInt32(g.DesiredCapacity)) || suspends(g, "Launch") {
			return true, nil
		}
		if time.Since(start) < launchPatience*s.cloud.Lag {
			return false, nil
		}
		return false, s.launchFailure(ctx, e.ID)
	})
}

func inService(g group) (capacity int) {
	for _, instance := range g.Instances {
		if instance.LifecycleState == types.LifecycleStateInService {
			weight, _ := strconv.Atoi(aws.ToString(instance.WeightedCapacity)) // most have none
			capacity += max(weight, 1)
		}
	}
	return capacity
}

func suspends(g group, process string) bool {
	return slices.ContainsFunc(g.SuspendedProcesses, func(p types.SuspendedProcess) bool { return aws.ToString(p.ProcessName) == process })
}

// launchFailure returns why the group's latest activity failed, if it did.
func (s service) launchFailure(ctx context.Context, name string) error {
	out, err := s.DescribeScalingActivities(ctx, &autoscaling.DescribeScalingActivitiesInput{AutoScalingGroupName: &name, MaxRecords: aws.Int32(1)})
	if err != nil || len(out.Activities) == 0 {
		return err
	}
	if latest := out.Activities[0]; latest.StatusCode == types.ScalingActivityStatusCodeFailed || latest.StatusCode == types.ScalingActivityStatusCodeCancelled {
		return fmt.Errorf("it cannot launch instances: %s", aws.ToString(latest.StatusMessage))
	}
	return nil
}

// deleteGroup scales to nothing first, so that connections drain and lifecycle hooks run.
// The forced delete then takes what scaling in leaves: protected, standby and warm instances.
func (s service) deleteGroup(ctx context.Context, e groupEdit) error {
	none := aws.Int32(0)
	_, err := s.UpdateAutoScalingGroup(ctx, &autoscaling.UpdateAutoScalingGroupInput{AutoScalingGroupName: &e.ID, MinSize: none, MaxSize: none, DesiredCapacity: none})
	switch {
	case api.Is(err, "ValidationError"): // its launch template or subnet may be gone, which must not keep it alive
	case err != nil:
		return err
	default:
		if err := s.watch(ctx, e.ID, "its instances to drain", drained); err != nil {
			return err
		}
	}
	return api.Err(s.DeleteAutoScalingGroup(ctx, &autoscaling.DeleteAutoScalingGroupInput{AutoScalingGroupName: &e.ID, ForceDelete: new(true)}))
}

func drained(g group) (bool, error) {
	return suspends(g, "Terminate") || !slices.ContainsFunc(g.Instances, func(instance types.Instance) bool {
		return !aws.ToBool(instance.ProtectedFromScaleIn) && instance.LifecycleState != types.LifecycleStateStandby
	}), nil
}
