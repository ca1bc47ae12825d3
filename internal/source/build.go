package source

import (
	"slices"

	"go.yaml.in/yaml/v4"

	"anneal/internal/value"
)

// MaxNodes bounds the nodes of a file, and of all a stack's files, with each alias counted in full.
const MaxNodes = 1_000_000

// builder turns parsed YAML into Nodes. An alias shares its anchor's Node and is
// only charged for it, so a file that would explode is refused without growing.
type builder struct {
	dialect
	file        string
	anchors     map[*yaml.Node]anchor
	spent       cost
	stopped     bool
	diagnostics Diagnostics
}

type anchor struct {
	node *Node
	cost cost
}

type cost struct{ nodes, bytes int }

func (d dialect) build(file string, root *yaml.Node) (*Node, Diagnostics) {
	b := &builder{dialect: d, file: file, anchors: map[*yaml.Node]anchor{}}
	node := b.node(root)
	if b.stopped {
		return nil, b.diagnostics
	}
	return node, b.diagnostics
}

func (b *builder) pos(from *yaml.Node) Pos { return Pos{b.file, from.Line, from.Column} }

func (b *builder) report(d Diagnostic) { b.diagnostics = append(b.diagnostics, d) }

func (b *builder) stop(d Diagnostic) {
	if !b.stopped {
		b.report(d)
	}
	b.stopped = true
}

func (b *builder) charge(at *yaml.Node, c cost) {
	b.spent = cost{b.spent.nodes + c.nodes, b.spent.bytes + c.bytes}
	switch {
	case b.spent.nodes > MaxNodes:
		b.stop(Errorf(b.pos(at), "with its aliases expanded, the file is over the limit of a million nodes"))
	case b.spent.bytes > value.MaxSize:
		b.stop(Errorf(b.pos(at), "with its aliases expanded, the file is over the limit of %d MiB", value.MaxSize>>20))
	}
}

func (b *builder) node(from *yaml.Node) *Node {
	switch {
	case b.stopped:
		return &Node{}
	case from.Kind == yaml.AliasNode:
		return b.alias(from)
	case from.Anchor == "":
		return b.content(from)
	}
	before := b.spent
	node := b.content(from)
	b.anchors[from] = anchor{node, cost{b.spent.nodes - before.nodes, b.spent.bytes - before.bytes}}
	return node
}

func (b *builder) alias(from *yaml.Node) *Node {
	target, built := b.anchors[from.Alias]
	if !built {
		b.stop(Errorf(b.pos(from), "this alias is inside its own anchor, which makes a cycle"))
		return &Node{}
	}
	b.charge(from, target.cost)
	return target.node
}

func (b *builder) content(from *yaml.Node) *Node {
	b.charge(from, cost{1, value.String(from.Value).Size()})
	node := &Node{Pos: b.pos(from)}
	tagged := from.Style&yaml.TaggedStyle != 0
	if tagged && b.longForm != nil && isLocal(from.Tag) {
		return b.expand(from)
	}
	tagFits := !tagged
	switch {
	case from.Kind == yaml.SequenceNode:
		node.Kind, tagFits = value.KindList, tagFits || from.Tag == "!!seq"
		for _, item := range from.Content {
			node.Items = append(node.Items, b.node(item))
		}
	case from.Kind == yaml.MappingNode:
		node.Kind, tagFits = value.KindMap, tagFits || from.Tag == "!!map"
		node.Pairs = b.pairs(from)
	case tagged:
		node.Scalar, tagFits = taggedScalar(from.Tag, from.Value)
	case from.Style == 0:
		node.Scalar = plainScalar(from.Value)
	default:
		node.Scalar = value.String(from.Value)
	}
	if !tagFits {
		b.report(Errorf(node.Pos, "this YAML tag is not supported here").WithHint("remove the tag, or quote text that starts with !"))
		node.Scalar = value.Unknown()
	}
	if from.Kind == yaml.ScalarNode {
		if b.spelled {
			node.Scalar = spelling(node.Scalar, from.Value)
		}
		node.Kind = node.Scalar.Kind()
	}
	return node
}

func isLocal(tag string) bool { return len(tag) > 1 && tag[0] == '!' && tag[1] != '!' }

// expand returns the map of one key that a short tag stands for.
func (b *builder) expand(from *yaml.Node) *Node {
	bare := *from
	bare.Style = yaml.DoubleQuotedStyle // what follows a tag is text, even if it is empty
	pos := b.pos(from)
	return &Node{Pos: pos, Kind: value.KindMap, Pairs: []Pair{{b.longForm(from.Tag[1:]), pos, b.content(&bare)}}}
}

// pairs returns a map's entries in PyYAML's order: merged ones first, and a
// repeated key in its first place with its last value.
func (b *builder) pairs(from *yaml.Node) []Pair {
	var merged, own []Pair
	written := map[string]Pos{}
	for entry := range slices.Chunk(from.Content, 2) {
		key, item := b.node(entry[0]), b.node(entry[1])
		pair := Pair{value.Key(key.Scalar), b.pos(entry[0]), item}
		switch first, repeated := written[pair.Key]; {
		case b.stopped:
			return nil
		case pair.Key == "<<" && entry[0].Style == 0:
			merged = append(merged, b.merge(pair)...)
			continue
		case key.Kind == value.KindList || key.Kind == value.KindMap:
			b.report(Errorf(pair.KeyPos, "a key cannot be %s", key.Kind).WithHint("quote text that starts with { or ["))
			continue
		case repeated:
			b.report(Warnf(pair.KeyPos, "this key repeats the one on line %d, and replaces it", first.Line))
		}
		written[pair.Key], own = pair.KeyPos, append(own, pair)
	}
	return lastWins(append(merged, own...))
}

// merge returns the entries that << brings in, with the ones that win last.
func (b *builder) merge(pair Pair) []Pair {
	sources := []*Node{pair.Value}
	if pair.Value.Kind == value.KindList {
		sources = pair.Value.Items
	}
	var pairs []Pair
	for _, source := range slices.Backward(sources) {
		if source.Kind != value.KindMap {
			b.report(Errorf(pair.KeyPos, "<< merges maps, not %s", source.Kind))
		}
		pairs = append(pairs, source.Pairs...)
	}
	return pairs
}

func lastWins(pairs []Pair) []Pair {
	places := make(map[string]int, len(pairs))
	unique := pairs[:0]
	for _, pair := range pairs {
		if i, ok := places[pair.Key]; ok {
			unique[i] = pair
			continue
		}
		places[pair.Key], unique = len(unique), append(unique, pair)
	}
	return unique
}
