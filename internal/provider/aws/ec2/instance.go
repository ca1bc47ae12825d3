package ec2

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"anneal/internal/provider/aws/api"
	"anneal/internal/provider/aws/plain"
	"anneal/internal/resource"
)

type instanceEdit = plain.Edit[types.Instance]

// instances is the driver of instances. One that AWS terminated is Broken, so that
// AWS's reason is told; to remover it is gone, like any that is terminated.
type instances struct {
	*plain.Driver[types.Instance]
	remover *plain.Driver[types.Instance]
	service service
}

func (s service) instance() resource.Type {
	l := listing[types.Instance]{s.listInstances, "instance-id", func(i types.Instance) *string { return i.InstanceId }}
	t := plain.Type[types.Instance]{
		Schema: resource.Schema{
			Name:       "AWS::EC2::Instance",
			Doc:        "A server. A change of InstanceType, UserData or EbsOptimized stops and starts it, which gives it another public address.",
			Properties: instanceProperties(),
			Attributes: slices.Concat(
				plain.Attributes("InstanceId", "AvailabilityZone", "VpcId", "PrivateIp", "PrivateDnsName"),
				plain.ChangingWith(needingRestart, "PublicIp", "PublicDnsName"),
			),
			HoldsData: resource.Always, Validate: validateInstance, Effect: instanceEffect, Claims: instanceClaims, After: afterGateway,
		},
		Create: s.runInstance,
		State:  instanceState,
		Describe: func(_ resource.Object, i types.Instance) map[string]any {
			return map[string]any{
				"InstanceId": i.InstanceId, "AvailabilityZone": api.ValueOf(i.Placement).Get("AvailabilityZone"), "VpcId": i.VpcId,
				"PrivateIp": i.PrivateIpAddress, "PrivateDnsName": aws.ToString(i.PrivateDnsName),
				"PublicIp": aws.ToString(i.PublicIpAddress), "PublicDnsName": aws.ToString(i.PublicDnsName),
			}
		},
		Steps:   s.instanceSteps(),
		Found:   s.foundOnInstance,
		Compare: instanceComparison,
		Delete: func(ctx context.Context, e instanceEdit) error {
			return api.Err(s.TerminateInstances(ctx, &ec2.TerminateInstancesInput{InstanceIds: []string{e.ID}}))
		},
	}
	remover := tagged(s, l, t)
	t.State = func(i types.Instance) (plain.Phase, string) {
		phase, why := instanceState(i)
		if (phase == plain.Leaving || phase == plain.Gone) && !wasShutDown(i) {
			return plain.Broken, why
		}
		return phase, why
	}
	return instances{tagged(s, l, t), remover, s}
}

// Delete implements resource.Driver.
func (d instances) Delete(ctx context.Context, obj resource.Object) error {
	return d.remover.Delete(ctx, obj)
}

func instanceState(i types.Instance) (plain.Phase, string) {
	why := string(i.State.Name)
	if reason := api.ValueOf(i.StateReason).Get("Message").Str(); reason != "" && reason != why {
		why += " (" + reason + ")"
	}
	switch i.State.Name {
	case types.InstanceStateNameRunning, types.InstanceStateNameStopped:
		return plain.Ready, why
	case types.InstanceStateNameShuttingDown:
		return plain.Leaving, why
	case types.InstanceStateNameTerminated:
		return plain.Gone, why
	default:
		return plain.Pending, why
	}
}

func isAlive(i types.Instance) bool {
	return i.State != nil && i.State.Name != types.InstanceStateNameTerminated && i.State.Name != types.InstanceStateNameShuttingDown
}

func endReason(i types.Instance) string { return api.ValueOf(i.StateReason).Get("Code").Str() }

// wasShutDown reports whether an instance's end was asked for, from outside or within.
func wasShutDown(i types.Instance) bool {
	code := endReason(i)
	return code == "" || code == "Client.UserInitiatedShutdown" || code == "Client.InstanceInitiatedShutdown"
}
