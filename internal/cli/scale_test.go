package cli

import (
	"fmt"
	"strings"
	"testing"

	"anneal/internal/engine"
	"anneal/internal/resource"
	"anneal/internal/state"
)

func TestAWSScalesItsOwnGroups(t *testing.T) {
	objects := []state.Object{{Address: "Nodes/Workers", Form: state.Plain, Object: resource.Object{Type: "AWS::AutoScaling::AutoScalingGroup"}}}
	_, err := engine.FindGroup(offline(awsProvider).catalog(), objects, "Workers")
	if got := fmt.Sprint(adviseOnScaling(err)); !strings.HasPrefix(got, "Nodes/Workers ") || !strings.Contains(got, "DesiredCapacity") {
		t.Errorf("got %s", got)
	}
}
