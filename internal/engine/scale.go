package engine

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"anneal/internal/resource"
	"anneal/internal/source"
	"anneal/internal/state"
	"anneal/internal/template"
	"anneal/internal/value"
	"anneal/internal/words"
)

// Scaling is an ordinary run of a definition with a new template.Scale in it. So it
// is stored before anything changes, any later run finishes it, and a rollback undoes it.

// Scaling asks for a group's size to change, or for some of its members to go.
// Asking twice is the same as asking once.
type Scaling struct {
	Group  string   // its address, or the end of it
	Size   *int     // with none, the size falls by the number removed
	Remove []string // each as NAME, GROUP-NAME, GROUP/NAME, or the id of any part of the member
}

// NotScalableError is the refusal to scale a resource of some type.
type NotScalableError struct {
	Address resource.Address
	Type    string
	Advice  string
}

func (e *NotScalableError) Error() string {
	return fmt.Sprintf("%s is of the type %s, which anneal cannot scale; %s", e.Address, e.Type, e.Advice)
}

// FindGroup returns the group among a stack's objects that has a name as its address, or as the end of it.
func FindGroup(catalog *resource.Catalog, objects []state.Object, name string) (state.Object, error) {
	groups := map[resource.Address]state.Object{} // of two at one address, the newer
	var others []state.Object
	for _, o := range objects {
		if _, scalable := catalog.Type(o.Type).(resource.Scalable); scalable && o.Form == state.Group {
			groups[o.Address] = o
		} else if endsWith(o.Address, name) {
			others = append(others, o)
		}
	}
	all := slices.SortedFunc(maps.Keys(groups), resource.Address.Compare)
	fitting := slices.DeleteFunc(slices.Clone(all), func(a resource.Address) bool { return !endsWith(a, name) })
	choices := "the stack has no group that can be scaled"
	if len(all) > 0 {
		choices = "the stack's groups are " + enumerate(all)
	}
	switch group, exact := groups[resource.Address(name)]; {
	case exact:
		return group, nil
	case len(fitting) == 1:
		return groups[fitting[0]], nil
	case len(fitting) > 1:
		return state.Object{}, fmt.Errorf("several groups are named %s; give the whole address: %s", name, enumerate(fitting))
	case len(others) > 0:
		if _, isGroup := catalog.Type(others[0].Type).(resource.Group); isGroup {
			choices = "its template names each member, so change that and run up"
		}
		return state.Object{}, &NotScalableError{others[0].Address, others[0].Type, choices}
	case name == "":
		return state.Object{}, errors.New("name a group; " + choices)
	}
	var names []string
	for _, address := range all {
		names = append(names, string(address), address.Name())
	}
	if hint := source.Guess(name, names); hint != "" {
		choices = hint + " " + strings.ToUpper(choices[:1]) + choices[1:]
	}
	return state.Object{}, fmt.Errorf("there is no group %q; %s", name, choices)
}

func endsWith(address resource.Address, name string) bool {
	return strings.HasSuffix(resource.Separator+string(address), resource.Separator+name)
}

func enumerate[S ~string](names []S) string { return words.Some(names, 30) }

// inheritScales carries the stored scales into the wanted definition, whatever its
// files say, and finds the group that the request is to scale.
func (r *run) inheritScales(stored *template.Definition) error {
	scales := map[string]template.Scale{}
	if stored != nil {
		maps.Copy(scales, stored.Scales)
	}
	r.wantedDefinition.Scales = scales
	if r.request.Scale == nil {
		return nil
	}
	if stored == nil {
		return ErrNoSuchStack
	}
	var objects []state.Object
	for _, rec := range r.ledger.within("") {
		objects = append(objects, rec.Object)
	}
	group, err := FindGroup(r.Catalog, objects, r.request.Scale.Group)
	r.toScale = &group
	return err
}

// rescale turns the request into the group's scale, given the layout that it would have without.
func (t *tree) rescale(s *scope, properties value.Value) {
	n, g, asked := s.node, s.node.group, t.request.Scale
	t.toScale = nil
	if g.layout.Undecided {
		s.Report(source.Errorf(n.decl.Pos, "the members of %s are known only during apply", n.address).WithHint("run up first"))
		return
	}
	scale, before := t.wantedDefinition.Scales[n.step.object.ID], len(g.layout.Members)
	size, retired := before, len(scale.Removed)
	for _, given := range asked.Remove {
		name, byID := t.findMember(n, given, scale.Removed)
		switch {
		case name == "" && !slices.Contains(scale.RemovedIDs, given):
			s.Report(source.Errorf(source.Pos{}, "%s has no member %q", n.address, given).WithHint(listMembers(g.layout.Members)))
		case name == "" || slices.Contains(scale.Removed[:retired], name):
			s.Report(source.Warnf(source.Pos{}, "the removal of %s from %s was asked for before, and does not count twice", given, n.address))
		case !slices.Contains(scale.Removed, name):
			if scale.Removed = append(slices.Clip(scale.Removed), name); slices.Contains(g.layout.Members, name) {
				size--
			}
		}
		if byID {
			scale.RemovedIDs = union(scale.RemovedIDs, []string{given})
		}
	}
	if asked.Size != nil {
		size = *asked.Size
	}
	if size == before && len(scale.Removed) == retired {
		return
	}
	if problem := g.checkSize(n.step.inputs, size); problem != nil {
		if asked.Size == nil {
			problem.Hint = fmt.Sprintf("give the size %d as well, and new members make up the count; or %s", before, problem.Hint)
		}
		problem.Message = fmt.Sprintf("%s cannot have the size %d: %s", n.address, size, problem.Message)
		s.reportProblems([]resource.Problem{*problem})
		return
	}

	scale.Serial, scale.Size, scale.Declared = scale.Serial+1, size, int(n.step.inputs.Get(g.sizeProperty()).Int())
	maps.DeleteFunc(t.wantedDefinition.Scales, func(id string, _ template.Scale) bool { return t.ledger.withID(id) == nil })
	t.wantedDefinition.Scales[n.step.object.ID] = scale
	g.layout = s.arrange(properties)
	if size != before && n.step.action != state.Create {
		n.step.action, n.step.diffs = state.Update, append(n.step.diffs, newDiff("members", value.Int(before), value.Int(size)))
	}
}

func (g *grouping) sizeProperty() string { return g.Group.(resource.Scalable).SizeProperty() }

func (g *grouping) checkSize(inputs value.Value, size int) *resource.Problem {
	if size < 0 || size > resource.MaxResources {
		return &resource.Problem{Message: fmt.Sprintf("it must be from 0 to %d", resource.MaxResources)}
	}
	if bounded, ok := g.Group.(resource.Bounded); ok {
		return bounded.CheckSize(inputs, size)
	}
	return nil
}

// findMember returns the name of a member that the group has, is to have or has lost to a removal; or "".
func (t *tree) findMember(n *node, given string, removed []string) (name string, byID bool) {
	names := slices.Concat(n.group.layout.Members, removed)
	for _, existing := range n.group.roster.Existing {
		names = append(names, existing.Name)
	}
	for _, name := range names {
		if given == n.address.Name()+"-"+name || endsWith(n.address.Child(name), given) {
			return name, false
		}
	}
	for _, rec := range t.ledger.within(n.address) {
		// An external object is only read, and may be part of every member.
		if rec.Address != n.address && given != "" && rec.ID == given && rec.OnDelete != template.External {
			name, _, _ = strings.Cut(strings.TrimPrefix(string(rec.Address), string(n.address)+resource.Separator), resource.Separator)
			return name, true
		}
	}
	return "", false
}

func listMembers(names []string) string {
	if len(names) == 0 {
		return "it is empty"
	}
	return "its members are " + enumerate(names)
}

// applyScale puts the group's scale into a roster. A scale's size lapses for good
// once the template's own size changes, or the template's bounds exclude it.
func (s *scope) applyScale(roster *resource.Roster) {
	g := s.node.group
	scale, scaled := s.tree.wantedDefinition.Scales[s.node.step.object.ID]
	if !scaled {
		return
	}
	stands := roster.Memory.Get(lapsedKey).Int() != int64(scale.Serial) &&
		roster.Inputs.Get(g.sizeProperty()).Int() == int64(scale.Declared) && g.checkSize(roster.Inputs, scale.Size) == nil
	if roster.Removed, g.lapsed = scale.Removed, scale.Serial; stands {
		roster.Size, g.lapsed = &scale.Size, 0
	}
}

// explainScale says why a group's size is not its template's, or is about to be again.
func (t *tree) explainScale(s *scope) {
	n, g := s.node, s.node.group
	scale, scaled := t.wantedDefinition.Scales[n.step.object.ID]
	if !scaled || g.layout.Undecided || t.request.Scale != nil {
		return
	}
	declared, size := n.step.inputs.Get(g.sizeProperty()), len(g.layout.Members)
	switch at := n.locate(g.sizeProperty()); {
	case g.lapsed == 0 && !declared.IsNull() && size != scale.Declared:
		s.Report(source.Warnf(at, "%s has the size %d, as set by scale, and not the template's %s", n.address, size, declared).
			WithHint("that stands until it is scaled again, or the template's size changes"))
	case g.lapsed != 0 && g.roster.Memory.Get(lapsedKey).Int() != int64(g.lapsed) && size != scale.Size:
		s.Report(source.Warnf(at, "the template has changed, so %s gets the size %d in place of the %d set by scale", n.address, size, scale.Size))
	}
}
