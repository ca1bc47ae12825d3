package resource

import (
	"context"

	"anneal/internal/value"
)

// Auditor is a Driver that can tell how its objects depart from their inputs.
//
// A repair is an Update whose Change names the drifted properties, and has what
// was found in Before. If a property cannot be updated, the object is replaced.
type Auditor interface {
	// Audit reads many objects with few requests, and writes nothing. The result is by
	// id, and lacks the objects that are gone. stack is all of the stack's objects,
	// since one may rightly change another, as an association does a floating IP.
	Audit(ctx context.Context, objs, stack []Object) (map[string][]Drift, error)
}

// Drift is a property that was changed outside anneal. What the cloud chose for a
// property that is not given is no drift, and neither are markers or others' tags.
type Drift struct {
	Property string
	Found    value.Value // all of it, as inputs would say what the cloud holds; null if it is unset

	// Wanted is set where the inputs do not say it all, as with a generated name.
	Wanted value.Value

	// InPlace is set if an Update puts it back and loses nothing, whatever a change in the
	// template would do. Such a repair is not journaled: if it stops, Audit finds the rest.
	InPlace bool

	// Irreparable, if set, is why a repair leaves the property as it was found.
	Irreparable string
}

// PartialAuditor is an Auditor that cannot read every property back.
type PartialAuditor interface {
	// Unaudited names the properties that are sent to the cloud, and that Audit does not compare.
	Unaudited() []string
}
