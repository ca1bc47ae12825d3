package heat

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
)

func TestPlansBeyondTheCapWaitTheirTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api, finish := &API{plans: make(chan struct{}, mostPlans)}, make(chan struct{})
		var begun atomic.Int32
		plan := inTurn(func(*call) error {
			begun.Add(1)
			<-finish
			return errors.New("a plan that fails gives its turn back too")
		})
		for range mostPlans + 2 {
			go func() { _ = plan(&call{API: api, ctx: t.Context()}) }()
		}
		for finished := range int32(3) {
			if synctest.Wait(); begun.Load() != mostPlans+finished {
				t.Errorf("with %d finished, %d have begun", finished, begun.Load())
			}
			finish <- struct{}{}
		}
		close(finish)
	})
}

func TestEveryRouteThatPlansWaitsForATurnUntilItsClientGoes(t *testing.T) {
	planning := []string{
		"POST /stacks", "POST /stacks/preview", "POST /validate",
		"PUT " + stackPath, "PATCH " + stackPath, "PUT " + stackPath + "/preview", "PATCH " + stackPath + "/preview",
	}
	gone, cancel := context.WithCancel(t.Context())
	cancel()
	full := &API{plans: make(chan struct{})} // and has no state, so a handler that ran would panic
	for _, name := range planning {
		routes := Routes()
		route := routes[slices.IndexFunc(routes, func(r Route) bool { return r.Method+" "+r.Path == name })]
		if err := route.handle(&call{API: full, ctx: gone}); !errors.Is(err, context.Canceled) {
			t.Errorf("%s gives %v", name, err)
		}
	}
}
