package cfn

import (
	"cmp"

	"anneal/internal/source"
	"anneal/internal/value"
)

func (c *compiler) declareMappings(pairs []source.Pair) {
	entries := make([]value.Entry, len(pairs))
	for i, mapping := range pairs {
		before := len(c.diagnostics)
		for _, row := range c.pairs(mapping.Value, "mapping "+mapping.Key) {
			for _, cell := range c.pairs(row.Value, "each entry of a mapping") {
				c.checkMapped(cell.Value)
			}
		}
		entries[i] = value.Entry{Key: mapping.Key, Value: mapping.Value.Value()}
		if len(c.diagnostics) > before {
			entries[i].Value = value.Unknown()
		}
	}
	c.mappings = value.Map(entries...)
}

func (c *compiler) checkMapped(node *source.Node) {
	switch node.Kind {
	case value.KindNull:
		c.fail(node.Pos, `write "" for empty text`, "a value is missing here: CloudFormation has no null")
	case value.KindList:
		for _, item := range node.Items {
			c.checkMapped(item)
		}
	default:
		c.expect(node, value.KindString, "a value in a mapping")
	}
}

func (c *compiler) findInMap(s site) expr {
	items, mappings := s.args.Items, c.mappings
	if len(items) > 3 {
		c.refuse("a DefaultValue in Fn::FindInMap", items[3].Pos, refusedFunctions)
		return broken
	}
	name := c.apply(s, func(args []value.Value) (value.Value, error) {
		_, err := entry(mappings, args[0], "mapping")
		return args[0], err
	}, items[0])
	return s.ask(func(_ *evaluation, args []value.Value) (value.Value, error) {
		mapping, _ := entry(mappings, args[0], "mapping")
		row, rowErr := entry(mapping, args[1], "entry of mapping "+args[0].String()+" named")
		cell, cellErr := entry(row, args[2], "key under "+args[1].String()+" in mapping "+args[0].String()+" named")
		return cell, cmp.Or(rowErr, cellErr)
	}, name, c.apply(s, oneString("a key"), items[1]), c.apply(s, oneString("a key"), items[2]))
}

// entry returns the value of a key that a map must have.
func entry(of, key value.Value, what string) (value.Value, error) {
	if err := want(key, "a key", value.KindString); err != nil || key.IsUnknown() || of.IsUnknown() {
		return value.Unknown(), err
	}
	if !of.Has(key.Str()) {
		return value.Unknown(), undeclared(what, key, of.Keys())
	}
	return of.Get(key.Str()), nil
}
