package ec2

import (
	"context"
	"net/http"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"anneal/internal/provider/aws/api"
	"anneal/internal/provider/aws/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

// sparing is a driver some of whose objects need no delete, and would not be unlisted by one.
type sparing[T any] struct {
	*plain.Driver[T]
	spared func(T) bool
}

// Delete implements resource.Driver.
func (d sparing[T]) Delete(ctx context.Context, obj resource.Object) error {
	if obj.ID == "" {
		return nil
	}
	if current, exists, err := d.Look(ctx, obj); !exists || err != nil || d.spared(current) {
		return err
	}
	return d.Driver.Delete(ctx, obj)
}

// refusalAmong returns the first failure of a batch call, which succeeds whatever becomes of its items.
func refusalAmong(unsuccessful []types.UnsuccessfulItem) error {
	for _, item := range unsuccessful {
		if item.Error != nil {
			return &api.Error{Code: aws.ToString(item.Error.Code), Message: aws.ToString(item.Error.Message), Status: http.StatusOK}
		}
	}
	return nil
}

// alters returns the Alters of a type that changes attributes of the object that a property names.
func alters(property string, attributes ...string) func(value.Value) ([]value.Value, []string) {
	return func(inputs value.Value) ([]value.Value, []string) {
		return []value.Value{inputs.Get(property)}, attributes
	}
}

// idAs returns the Describe of a type whose one attribute is its id.
func idAs[T any](attribute string) func(resource.Object, T) map[string]any {
	return func(obj resource.Object, _ T) map[string]any { return map[string]any{attribute: obj.ID} }
}

// usualPhase reads the words that EC2's network objects share for their states.
// An endpoint's pendingAcceptance counts as ready, and a peering's pending-acceptance does not.
func usualPhase[State ~string](state State) plain.Phase {
	switch strings.ToLower(string(state)) { // the SDK has some with capitals, which EC2 sends without
	case "pending", "associating", "initiating-request", "pending-acceptance", "provisioning":
		return plain.Pending
	case "failing", "failed", "failed-insufficient-capacity", "rejected", "expired":
		return plain.Broken
	case "deleting", "disassociating":
		return plain.Leaving
	case "deleted", "disassociated":
		return plain.Gone
	}
	return plain.Ready
}

// withReason returns a state with EC2's word on it, if there is any.
func withReason[State ~string](state State, reason *string) string {
	return strings.TrimSuffix(string(state)+": "+aws.ToString(reason), ": ")
}
