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

// merger merges one file's values into the environment.
type merger struct {
	*compiler
	into       *environment
	declared   *source.Node
	strategies map[string]string // this file's
}

func (m merger) merge(into settings, pairs []source.Pair) {
	for _, pair := range pairs {
		v := pair.Value.Value()
		if v.IsNull() {
			continue
		}
		strategy, err := m.strategy(pair.Key)
		parameterType := m.declared.Get(pair.Key).Get("type").Value().Str()
		if old, ok := into[pair.Key]; err == nil && ok && strategy != overwrite && parameterType != "" {
			v, err = mergeValues(old.value, v, parameterType, strategy == deepMerge)
		}
		if err != nil {
			m.report(callSite{name: fmt.Sprintf("cannot merge parameter %q", pair.Key), pos: pair.KeyPos}.diagnose(err))
			v = value.Unknown()
		}
		into[pair.Key] = setting{v, pair.Value.Pos, pair.KeyPos}
	}
}

// strategy is settled by the first file that sets the parameter.
func (m merger) strategy(name string) (string, error) {
	settled := m.into.strategies[name]
	strategy := cmp.Or(m.strategies[name], settled, m.strategies["default"], overwrite)
	if settled != "" && strategy != settled {
		return "", mistakef("name the strategy in the first file that sets the parameter",
			"its strategy is %s here, but %s in an earlier environment", strategy, settled)
	}
	m.into.strategies[name] = strategy
	return strategy, nil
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
