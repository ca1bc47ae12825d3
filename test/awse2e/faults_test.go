//go:build lab

package awse2e

import (
	"time"

	"anneal/test/awslab"
)

// survives deploys and deletes stacks while AWS does all that it may and moto does not.
func (w *world) survives(stacks []stack, check func()) {
	var throttled, lagged, roles, full, lingered, early awslab.Injected
	w.wire.Inject(throttled.Throttle(5), roles.SlowRoles(3*time.Second), full.FullZone("", 3), lingered.Linger(2), early.Order(w.Account), lagged.Lag(time.Second))
	w.up(stacks...)
	check()
	for _, s := range stacks {
		w.expectSettled(s)
	}
	w.downAll()
	for name, fault := range map[string]*awslab.Injected{"throttling": &throttled, "lag": &lagged, "new roles": &roles, "full zone": &full, "lingering": &lingered} {
		w.equal(name+" struck", fault.Load() > 0, true)
	}
	w.equal("calls that AWS would have refused as too early", early.Load(), int64(0))
}
