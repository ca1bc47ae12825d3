package engine

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"anneal/internal/source"
	"anneal/internal/state"
	"anneal/internal/template"
	"anneal/internal/value"
	"anneal/internal/words"
)

// feeding is the work of filling a definition's parameters from other stacks' outputs.
type feeding struct {
	*run
	before, fed map[string]template.Fed
}

// feed reads the outputs that the definition asks for, into its Fed.
func (r *run) feed() {
	if r.template == nil {
		return
	}
	d := r.wantedDefinition
	f := feeding{run: r, before: d.Fed, fed: map[string]template.Fed{}}
	var names []string
	for _, p := range r.template.Parameters {
		names = append(names, p.Name)
	}
	for name, written := range d.Feeds {
		if !slices.Contains(names, name) {
			f.complain(source.Errorf(source.Pos{}, "the template has no parameter %q", name).WithHint(source.Suggest(name, names)))
		} else if !r.offline {
			f.feedOne(name, written)
		}
	}
	for _, stack := range d.From {
		if !r.offline {
			f.feedFrom(stack)
		}
	}
	d.Fed = f.fed
}

func (f feeding) complain(d source.Diagnostic) { f.mistakes = append(f.mistakes, d) }

var feedForm = regexp.MustCompile(`^(.*?)(?:\[(\d+)\])?$`)

const literalAt = "write @STACK.OUTPUT or @STACK.OUTPUT[N], or @@ for a value that starts with @"

// feedOne fills a parameter from STACK.OUTPUT[N]. What names no stack is not repeated
// in messages, since it may be a password that starts with @.
func (f feeding) feedOne(parameter, written string) {
	match := append(feedForm.FindStringSubmatch(written), "", "", "")
	path, index := match[1], match[2]
	var feeder *state.Stack
	var output string
	for _, other := range f.neighbours { // both names may hold dots
		if rest, ok := strings.CutPrefix(path, other.Name+"."); ok && (feeder == nil || !feeder.Outputs.Has(output)) {
			feeder, output = other, rest
		}
	}
	fail := func(hint, format string, args ...any) {
		f.complain(source.Errorf(source.Pos{}, "-p %s: %s", parameter, fmt.Sprintf(format, args...)).WithHint(hint))
	}
	if last, ok := f.before[parameter]; ok && last.Feed == written && !hasOutputs(feeder) {
		f.keepLast(parameter, last)
		return
	}
	if feeder == nil {
		stack, _, _ := strings.Cut(path, ".")
		fail(strings.TrimPrefix(source.Suggest(stack, f.neighbours.Names(hasOutputs))+"; "+literalAt, "; "), "it names no output of another stack in this region")
		return
	}
	if !f.usable(feeder) {
		return
	}
	v := feeder.Outputs.Get(output)
	items := itemsOf(v)
	n, err := strconv.Atoi(index)
	switch {
	case !feeder.Outputs.Has(output):
		fail(source.Suggest(output, feeder.Outputs.Keys()), "stack %s has no output %q", feeder.Name, output)
	case v.IsNull():
		fail("`anneal show "+feeder.Name+"` may say why", "the output %s is null", path)
	case index == "":
		f.fed[parameter] = newFed(feeder, written, v)
	case err != nil || n >= len(items):
		fail("items count from 0", "the output %s has %s, so there is no [%s]", path, words.Count(len(items), "item"), index)
	default:
		f.fed[parameter] = newFed(feeder, written, items[n])
	}
}

// itemsOf returns the items of a list, or of text that is joined with commas.
func itemsOf(v value.Value) (items []value.Value) {
	if v.Kind() == value.KindList {
		return v.Items()
	}
	if v.Kind() != value.KindMap && value.Text(v) != "" {
		for item := range strings.SplitSeq(value.Text(v), ",") {
			items = append(items, value.String(strings.TrimSpace(item)).SecretIf(v.IsSecret()))
		}
	}
	return items
}

// feedFrom fills the parameters that are not given otherwise from one stack's outputs.
func (f feeding) feedFrom(name string) {
	var feeder *state.Stack
	if i := slices.IndexFunc(f.neighbours, func(s *state.Stack) bool { return s.Name == name }); i >= 0 {
		feeder = f.neighbours[i]
	}
	open := slices.DeleteFunc(slices.Clone(f.template.Parameters), func(p *template.Parameter) bool {
		_, isFed := f.wantedDefinition.Feeds[p.Name]
		return isFed || !p.Given.IsNull()
	})
	switch {
	case !hasOutputs(feeder) && f.stored && slices.Contains(f.stack.FedBy, name) && f.before != nil:
		for _, p := range open {
			if last := f.before[p.Name]; last.Stack == name {
				f.keepLast(p.Name, last)
			}
		}
	case feeder == nil:
		f.complain(source.Errorf(source.Pos{}, "--from: there is no other stack %q in this region", name).
			WithHint(source.Suggest(name, f.neighbours.Names(hasOutputs))))
	case f.usable(feeder):
		for _, p := range open {
			f.offer(p, feeder)
		}
	}
}

func (f feeding) offer(p *template.Parameter, feeder *state.Stack) {
	v := feeder.Outputs.Get(p.Name)
	switch first, taken := f.fed[p.Name]; {
	case v.IsNull():
	case !taken:
		f.fed[p.Name] = newFed(feeder, "", v)
	case !value.Equal(fedValue(first), v):
		f.complain(source.Errorf(p.Pos, "parameter %q could come from %s or from %s, whose outputs differ", p.Name, first.Stack, feeder.Name).
			WithHint(fmt.Sprintf("choose with -p %s=@%s.%s", p.Name, feeder.Name, p.Name)))
	}
}

// keepLast lets a stack outlive its feeder.
func (f feeding) keepLast(parameter string, last template.Fed) {
	f.fed[parameter] = last
	f.complain(source.Warnf(source.Pos{}, "the stack %s is gone, so the parameters that it fed keep their last values", last.Stack))
}

func hasOutputs(s *state.Stack) bool {
	return s != nil && s.GoodRevision > 0 && s.Action != state.Delete
}

func (f feeding) usable(feeder *state.Stack) bool {
	status := state.Status(feeder.Action, feeder.Outcome)
	switch {
	case !hasOutputs(feeder):
		f.complain(source.Errorf(source.Pos{}, "stack %s has no outputs to feed from; it is %s", feeder.Name, status))
	case feeder.Outcome != state.Complete:
		f.complain(source.Warnf(source.Pos{}, "stack %s is %s, so its outputs are those of an earlier run", feeder.Name, status))
	}
	return hasOutputs(feeder)
}

func newFed(feeder *state.Stack, feed string, v value.Value) template.Fed {
	text, _ := v.Reveal().MarshalJSON() // it never fails
	return template.Fed{Stack: feeder.Name, Feed: feed, Value: text, Secret: v.HasSecret()}
}

func fedValue(fed template.Fed) value.Value {
	v, _ := value.ParseJSON(fed.Value) // newFed wrote it
	return v.SecretIf(fed.Secret)
}

func feeders(d *template.Definition) (names []string) {
	for fed := range maps.Values(d.Fed) {
		names = append(names, fed.Stack)
	}
	return union(names)
}

// given returns what the user gave a parameter of the top stack, or null.
func (r *run) given(p *template.Parameter) value.Value {
	if fed, ok := r.wantedDefinition.Fed[p.Name]; ok {
		return fedValue(fed)
	}
	if _, unresolved := r.wantedDefinition.Feeds[p.Name]; unresolved {
		return value.Unknown()
	}
	return p.Given
}
