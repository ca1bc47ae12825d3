package hot

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"anneal/internal/source"
	"anneal/internal/template"
	"anneal/internal/value"
)

// The ways in which a later environment's value may meet an earlier one's.
const (
	overwrite = "overwrite"
	merge     = "merge"
	deepMerge = "deep_merge"
)

func (c *compiler) readStrategies(section *source.Node) map[string]string {
	strategies, known := map[string]string{}, []string{overwrite, merge, deepMerge}
	for _, pair := range c.pairs(section, "parameter_merge_strategies") {
		if name := pair.Value.Value(); slices.Contains(known, name.Str()) {
			strategies[pair.Key] = name.Str()
		} else {
			c.report(template.Diagnose(pair.Value.Pos, undeclared("merge strategy", name, known)))
		}
	}
	return strategies
}

// merger takes one file's values into the environment.
type merger struct {
	*compiler
	into       *environment
	strategies map[string]string // this file's
}

func (m merger) merge(into settings, pairs []source.Pair) {
	for _, pair := range pairs {
		s := setting{value: pair.Value.Value(), pos: pair.Value.Pos, keyPos: pair.KeyPos}
		if s.value.IsNull() {
			continue
		}
		switch old, set := into[pair.Key]; {
		case !m.settle(pair):
			s.value = value.Unknown()
		case set && m.into.strategies[pair.Key] != overwrite:
			s.earlier = &old
		}
		into[pair.Key] = s
	}
}

// settle fixes a parameter's strategy, which the first file to set it chooses.
func (m merger) settle(pair source.Pair) bool {
	settled := m.into.strategies[pair.Key]
	strategy := cmp.Or(m.strategies[pair.Key], settled, m.strategies["default"], overwrite)
	if settled != "" && strategy != settled {
		m.cannotMerge(pair.Key, pair.KeyPos, mistakef("name the strategy in the first file that sets the parameter",
			"its strategy is %s here, but %s in an earlier environment", strategy, settled))
		return false
	}
	m.into.strategies[pair.Key] = strategy
	return true
}

// merged joins a setting to the earlier ones. How depends on the parameter's type,
// so it waits for a template, top or nested, that declares one.
func (c *compiler) merged(s setting, declared source.Pair) value.Value {
	if s.earlier == nil {
		return s.value
	}
	parameterType := declared.Value.Get("type").Value().Str()
	v, err := mergeValues(c.merged(*s.earlier, declared), s.value, parameterType, c.environment.strategies[declared.Key] == deepMerge)
	if err != nil {
		c.cannotMerge(declared.Key, s.keyPos, err)
		return value.Unknown()
	}
	return v
}

func (c *compiler) cannotMerge(name string, at source.Pos, err error) {
	c.report(callSite{name: fmt.Sprintf("cannot merge parameter %q", name), pos: at}.diagnose(err))
}

func mergeValues(old, next value.Value, parameterType string, deep bool) (value.Value, error) {
	both := value.List(old, next)
	switch {
	case both.HasUnknown():
		return value.Unknown(), nil
	case both.Size() > value.MaxSize:
		return value.Null, errTooLarge
	case parameterType == typeString:
		return value.String(old.Str() + next.Str()), wantEach(both, "each value", value.KindString)
	case parameterType == typeList:
		return mergeAs(toList, both, listConcat)
	case parameterType == typeJSON:
		return mergeAs(toJSON, both, func(maps value.Value) (value.Value, error) {
			if maps.Index(0).IsZero() {
				return maps.Index(1), nil
			}
			return mergeMaps(maps.Index(0), maps.Index(1), deep), wantEach(maps, "each value", value.KindMap)
		})
	}
	return value.Null, errors.New("only string, comma_delimited_list and json parameters merge")
}

// mergeAs coerces both values and combines them. They are taken as secret for the
// sake of the messages, since the parameter may be hidden.
func mergeAs(coerce pureFunc, both value.Value, combine pureFunc) (value.Value, error) {
	old, errOld := coerce(both.Index(0).AsSecret())
	next, errNext := coerce(both.Index(1).AsSecret())
	if err := cmp.Or(errOld, errNext); err != nil {
		return value.Null, err
	}
	return combine(value.List(old, next).Reveal())
}

// mergeMaps skips nulls. A deep merge also joins lists and strings.
func mergeMaps(old, next value.Value, deep bool) value.Value {
	entries := old.Entries()
	for key, item := range next.All() {
		switch earlier := old.Get(key); {
		case item.IsNull():
			continue
		case !deep || earlier.Kind() != item.Kind() || earlier.IsZero():
		case item.Kind() == value.KindMap:
			item = mergeMaps(earlier, item, deep)
		case item.Kind() == value.KindList:
			item = value.List(append(earlier.Items(), item.Items()...)...)
		case item.Kind() == value.KindString:
			item = value.String(earlier.Str() + item.Str())
		}
		entries = append(entries, value.Entry{Key: key, Value: item})
	}
	return value.Map(entries...)
}
