package source

import (
	"strconv"

	"anneal/internal/value"
)

// Node is a piece of a parsed file, with aliases and merges already applied.
// A nil *Node stands for something absent, and its methods accept that.
type Node struct {
	Pos    Pos
	Kind   value.Kind
	Scalar value.Value // unless it is a list or map
	Items  []*Node     // of a list
	Pairs  []Pair      // of a map, in order, each key once
}

// Pair is one key of a map.
type Pair struct {
	Key    string
	KeyPos Pos
	Value  *Node
}

// Get returns the value of a map's key, or nil.
func (n *Node) Get(key string) *Node {
	_, child := n.child(key)
	return child
}

// Locate returns the position of the last key or index along the path that is
// written out in the file; the rest of the path may be computed.
func (n *Node) Locate(path ...string) Pos {
	if n == nil {
		return Pos{}
	}
	pos := n.Pos
	for _, step := range path {
		at, child := n.child(step)
		if child == nil {
			break
		}
		pos, n = at, child
	}
	return pos
}

func (n *Node) child(step string) (Pos, *Node) {
	if n == nil {
		return Pos{}, nil
	}
	for _, pair := range n.Pairs {
		if pair.Key == step {
			return pair.KeyPos, pair.Value
		}
	}
	if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(n.Items) {
		return n.Items[i].Pos, n.Items[i]
	}
	return Pos{}, nil
}

// Count returns the number of nodes and keys, with each alias counted in full.
func (n *Node) Count() int {
	if n == nil {
		return 0
	}
	count := 1 + len(n.Pairs)
	for _, item := range n.Items {
		count += item.Count()
	}
	for _, pair := range n.Pairs {
		count += pair.Value.Count()
	}
	return count
}

// Value returns the node as plain data.
func (n *Node) Value() value.Value {
	switch {
	case n == nil:
		return value.Null
	case n.Kind == value.KindList:
		items := make([]value.Value, len(n.Items))
		for i, item := range n.Items {
			items[i] = item.Value()
		}
		return value.List(items...)
	case n.Kind == value.KindMap:
		entries := make([]value.Entry, len(n.Pairs))
		for i, pair := range n.Pairs {
			entries[i] = value.Entry{Key: pair.Key, Value: pair.Value.Value()}
		}
		return value.Map(entries...)
	default:
		return n.Scalar
	}
}
