package hot

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"anneal/internal/value"
)

// repeating is one flavour of repeat.
type repeating struct {
	overMaps bool // a variable may range over the keys of a map
	mayPair  bool // "permutations: false" walks the lists side by side
}

// binding is one variable of a repeat with its value for one round.
type binding = value.Entry

func (r repeating) call(args value.Value) (value.Value, error) {
	variables, permutations := args.Get("for_each"), value.Bool(true)
	if r.mayPair && args.Has("permutations") {
		permutations = args.Get("permutations")
	}
	if err := cmp.Or(
		wantKeys(args, "for_each", "template"),
		want(variables, "for_each", value.KindMap),
		want(permutations, "permutations", value.KindBool),
	); err != nil || variables.IsUnknown() || permutations.IsUnknown() {
		return unknownFrom(args), err
	}
	paired := !permutations.Bool()
	lists, err := r.lists(variables, paired)
	if err != nil || slices.ContainsFunc(lists, value.Value.IsUnknown) {
		return unknownFrom(args), err
	}

	if count := countRounds(lists, paired); count*float64(value.Null.Size()) > value.MaxSize {
		return value.Null, errTooLarge
	} else if count*float64(len(lists)) > maxBindings {
		return value.Null, fmt.Errorf("its rounds times its variables are over the limit of %d", maxBindings)
	}

	var results []value.Value
	copier := copier{room: value.MaxSize}
	for copier.bindings = range rounds(variables.Keys(), lists, paired) {
		if results = append(results, copier.copy(args.Get("template"))); copier.err != nil {
			return value.Null, copier.err
		}
	}
	return value.List(results...).SecretIf(variables.IsSecret()), nil
}

// lists returns what each variable ranges over.
func (r repeating) lists(variables value.Value, paired bool) ([]value.Value, error) {
	kinds := []value.Kind{value.KindList, value.KindNull}
	if r.overMaps && !paired {
		kinds = append(kinds, value.KindMap)
	}
	if variables.Len() == 0 {
		return nil, errors.New("for_each is empty")
	}
	if err := wantEach(variables, "each value of for_each", kinds...); err != nil {
		return nil, err
	}
	lists, lengths := variables.Items(), map[int]bool{}
	for i, list := range lists {
		switch list.Kind() {
		case value.KindMap:
			lists[i] = value.Of(list.Keys()).SecretIf(list.IsSecret())
		case value.KindList:
			lengths[list.Len()] = true
		}
	}
	if paired && len(lengths) > 1 {
		return nil, errors.New("without permutations, the lists of for_each must be equally long")
	}
	return lists, nil
}

// maxBindings bounds the work of a repeat whose result is small.
const maxBindings = 10_000_000

func countRounds(lists []value.Value, paired bool) float64 {
	count := float64(lists[0].Len())
	for _, list := range lists[1:] {
		if !paired {
			count *= float64(list.Len())
		}
	}
	return count
}

// rounds counts through the lists like an odometer, or all at once if paired.
func rounds(names []string, lists []value.Value, paired bool) iter.Seq[[]binding] {
	return func(yield func([]binding) bool) {
		if slices.ContainsFunc(lists, value.Value.IsZero) {
			return
		}
		at, round := make([]int, len(lists)), make([]binding, len(lists))
		for more := true; more; {
			for i, list := range lists {
				round[i] = binding{Key: names[i], Value: list.Index(at[i])}
			}
			if !yield(round) {
				return
			}
			for i := range slices.Backward(lists) {
				at[i] = (at[i] + 1) % lists[i].Len()
				if more = at[i] != 0; more && !paired {
					break
				}
			}
		}
	}
}

// copier fills in repeat's template, within a budget for all rounds.
type copier struct {
	bindings []binding
	room     int
	err      error
}

func (c *copier) spend(size int) {
	if c.room -= size; c.room < 0 {
		c.err = cmp.Or(c.err, errTooLarge)
	}
}

func (c *copier) copy(v value.Value) value.Value {
	c.spend(value.Null.Size())
	switch {
	case c.err != nil:
		return value.Null
	case v.Kind() == value.KindString:
		return c.text(v)
	case v.Kind() != value.KindMap:
		return v.Transform(c.copy)
	}
	var entries []value.Entry
	secret, keysKnown := v.IsSecret(), true
	for key, item := range v.All() {
		name := c.text(value.String(key))
		secret, keysKnown = secret || name.IsSecret(), keysKnown && !name.IsUnknown()
		entries = append(entries, value.Entry{Key: name.Str(), Value: c.copy(item)})
	}
	result := value.Map(entries...).SecretIf(secret)
	if !keysKnown {
		return unknownFrom(result)
	}
	return result
}

// text replaces one variable after another, so a value may hold a later variable.
func (c *copier) text(v value.Value) value.Value {
	for _, b := range c.bindings {
		if err := want(b.Value, "each item of for_each", value.KindString); err != nil {
			c.err = cmp.Or(c.err, orHint(err, "quote it, or pass the list as a comma_delimited_list"))
		}
		count := strings.Count(v.Str(), b.Key)
		switch {
		case c.err != nil:
			return value.Null
		case v.IsUnknown():
			v = v.SecretIf(b.Value.IsSecret())
		case count == 0:
		case v.Str() == b.Key:
			v = b.Value.SecretIf(v.IsSecret()) // an unknown id keeps its identity
		case b.Value.IsUnknown():
			v = unknownFrom(value.List(v, b.Value))
		case len(v.Str())+count*(len(b.Value.Str())-len(b.Key)) > c.room:
			c.err = errTooLarge
		default:
			v = value.String(strings.ReplaceAll(v.Str(), b.Key, b.Value.Str())).SecretIf(v.IsSecret() || b.Value.IsSecret())
		}
	}
	c.spend(len(v.Str()))
	return v
}
