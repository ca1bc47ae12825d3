package ec2

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"anneal/internal/provider/aws/api"
	"anneal/internal/provider/aws/plain"
)

// needingRestart are the properties that only a stopped instance can change.
var needingRestart = []string{"InstanceType", "UserData", "EbsOptimized"}

// restartInstance stops an instance, changes it and starts it. It does so whatever state
// it finds the instance in, since an earlier run may have been killed half-way.
func (s service) restartInstance(ctx context.Context, e instanceEdit) error {
	ids := []string{e.ID}
	err := s.bringInstanceTo(ctx, e.ID, types.InstanceStateNameStopped, func() error {
		return api.Err(s.StopInstances(ctx, &ec2.StopInstancesInput{InstanceIds: ids}))
	})
	if err != nil {
		return err
	}
	refusal := s.cloud.Repeat(ctx, func() error {
		return s.setInstanceValues(ctx, e, map[string]any{"InstanceType": "m1.small", "UserData": "", "EbsOptimized": false})
	})
	// A change that EC2 refuses must not leave the server down.
	return errors.Join(refusal, s.bringInstanceTo(ctx, e.ID, types.InstanceStateNameRunning, func() error {
		return api.Err(s.StartInstances(ctx, &ec2.StartInstancesInput{InstanceIds: ids}))
	}))
}

// bringInstanceTo asks for a state and waits for it. An instance that rests in another
// for longer than a read can lag has fallen back, as one does when its zone is full.
func (s service) bringInstanceTo(ctx context.Context, id string, goal types.InstanceStateName, ask func() error) error {
	if err := s.cloud.Repeat(ctx, ask); err != nil {
		return err
	}
	const patience = 6 // in Lags
	moving := time.Now()
	return s.cloud.Await(ctx, "the instance to be "+string(goal), func() (bool, error) {
		listed, err := s.listInstances(ctx, filter("instance-id", id))
		if err != nil {
			return false, err
		}
		phase, why := plain.Ready, "not listed"
		if len(listed) > 0 {
			if listed[0].State.Name == goal {
				return true, nil
			}
			phase, why = instanceState(listed[0])
		}
		if phase == plain.Pending {
			moving = time.Now()
		} else if phase != plain.Ready || time.Since(moving) > patience*s.cloud.Lag {
			return false, fmt.Errorf("it should be %s, but is %s", goal, why)
		}
		return false, nil
	})
}
