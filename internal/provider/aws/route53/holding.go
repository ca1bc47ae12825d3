package route53

import (
	"slices"

	"anneal/internal/value"
)

// holding is what an object has a right to.
type holding struct {
	settled   []record
	attempted []record // by updates that did not finish
}

func (d *records) holdingOf(settledInputs, private value.Value) (h holding, err error) {
	if h.settled, err = parse(d.list(settledInputs)); err == nil {
		h.attempted, err = parse(private)
	}
	return h, err
}

func (h holding) all() []record { return slices.Concat(h.settled, h.attempted) }

func (h holding) owns(present record) bool {
	return hasPlace(h.settled, placeOf(present)) || slices.ContainsFunc(h.attempted, func(r record) bool { return alike(r, present) })
}

// among returns those of a zone's records that are ours.
func (h holding) among(present map[place]record) (ours []record) {
	for _, r := range h.all() {
		if found, exists := present[placeOf(r)]; exists && h.owns(found) && !hasPlace(ours, placeOf(r)) {
			ours = append(ours, found)
		}
	}
	return ours
}

func hasPlace(list []record, p place) bool {
	return slices.ContainsFunc(list, func(r record) bool { return placeOf(r) == p })
}

// lacking names the property of a group that has lost some of its records, unless an unfinished update may account for that.
func (h holding) lacking(ours []record) []string {
	if len(h.attempted) > 0 || !slices.ContainsFunc(h.settled, func(r record) bool { return !hasPlace(ours, placeOf(r)) }) {
		return nil
	}
	return []string{"RecordSets"}
}
