package engine

import (
	"fmt"
	"slices"

	"anneal/internal/resource"
	"anneal/internal/value"
)

// alteration is a step that changes attributes of another node's object.
type alteration struct {
	by         *node
	attributes []string
}

// noteAlterations tells the objects that the node's step will alter.
func (t *tree) noteAlterations(n *node) {
	alters := n.typ.Schema().Alters
	if alters == nil || n.step.action == "" {
		return
	}
	ids, attributes := alters(n.step.inputs)
	for _, id := range ids {
		for _, other := range t.referredToBy(id) {
			other.alterations = append(other.alterations, alteration{n, attributes})
		}
	}
}

// referredToBy returns the nodes planned so far that have the reference. Few stacks ask, so it indexes them only then.
func (t *tree) referredToBy(reference value.Value) []*node {
	if t.byReference == nil {
		t.byReference = map[any][]*node{}
	}
	for _, n := range t.nodes[t.indexed:] {
		if identity := n.reference.Identity(); identity != nil {
			t.byReference[identity] = append(t.byReference[identity], n)
		}
	}
	t.indexed = len(t.nodes)
	return t.byReference[reference.Identity()]
}

// seesAltered reports whether an attribute will have been altered by the time of this evaluation.
func (s *scope) seesAltered(n *node, attribute string) bool {
	if s.node == nil && s.tree.applying {
		return false // the outputs read everything afresh
	}
	return slices.ContainsFunc(n.alterations, func(a alteration) bool {
		return slices.Contains(a.attributes, attribute) && (s.node == nil || s.node.follows(a.by, map[*node]bool{}))
	})
}

// follows reports whether the node waits for another, directly or not.
func (n *node) follows(other *node, seen map[*node]bool) bool {
	for at := range n.lineage {
		for _, dependency := range slices.Concat(at.after, at.implied) {
			if !seen[dependency] {
				if seen[dependency] = true; dependency.address.Holds(other.address) || dependency.follows(other, seen) {
					return true
				}
			}
		}
	}
	return false
}

// reread returns the attributes of a node's object as they are now.
func (s *scope) reread(n *node) (value.Value, error) {
	if !s.tree.applying {
		return value.Unknown(), nil
	}
	object := n.record.Object.Object
	seen, err := n.typ.(resource.Driver).Read(s.ctx, []resource.Object{object})
	if err != nil {
		return value.Unknown(), fmt.Errorf("read %s again: %w", n.address, redact(err, object.Inputs))
	}
	if _, exists := seen[object.ID]; !exists {
		return value.Unknown(), fmt.Errorf("%s has vanished from the cloud; run up again to make another", n.address)
	}
	return value.Taint(seen[object.ID].Attributes, object.Inputs), nil
}
