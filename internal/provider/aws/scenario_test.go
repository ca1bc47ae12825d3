//go:build lab

package aws

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"anneal/internal/provider/aws/plain"
	"anneal/internal/resource"
	"anneal/internal/state"
	"anneal/test/awslab"
)

// scenario is one type's part in the tests that every type takes.
type scenario struct {
	typ, variant string

	// support is the YAML of the resources that it needs, with no indent. The one under test is called It.
	support string

	// stages are its forms, from the smallest on. Each is reached from the one before.
	stages []stage

	// tags returns the tags that AWS shows for It, as a map or a list, and addTag adds one
	// from outside. A type that takes tags must have both.
	tags   func(w *world) any
	addTag func(w *world, key, text string)

	// unset names the attributes that moto leaves empty, or that the first stage cannot have.
	unset []string

	// mend does what AWS does and moto leaves out, where finding a lost create depends on it.
	mend func(w *world) awslab.Fault
}

type stage struct {
	properties string // a YAML flow map, less its braces
	replaces   bool
	check      func(w *world) // asks AWS whether the properties have had their effect
}

var scenarios []scenario

// register returns a value only so that a declaration can call it.
func register(more ...scenario) any { //nolint:unparam // as above
	scenarios = append(scenarios, more...)
	return nil
}

// anyImage is an image that both moto and AWS have.
const anyImage = `"{{resolve:ssm:/aws/service/ami-amazon-linux-latest/amzn2-ami-hvm-x86_64-gp2}}"`

// twoSubnets is the support that many types need.
const twoSubnets = `
VPC: {Type: AWS::EC2::VPC, Properties: {CidrBlock: 10.0.0.0/16, EnableDnsHostnames: true}}
A: {Type: AWS::EC2::Subnet, Properties: {VpcId: !Ref VPC, CidrBlock: 10.0.1.0/24, AvailabilityZone: !Select [0, !GetAZs ""]}}
B: {Type: AWS::EC2::Subnet, Properties: {VpcId: !Ref VPC, CidrBlock: 10.0.2.0/24, AvailabilityZone: !Select [1, !GetAZs ""]}}
`

func TestEveryTypeHasAScenario(t *testing.T) {
	catalog := NewCatalog(nil)
	for _, name := range catalog.Names() {
		typ, isDriver := catalog.Type(name).(resource.Driver)
		if isDriver && !typ.Schema().Remembers && !slices.ContainsFunc(scenarios, func(s scenario) bool { return s.typ == name }) {
			t.Errorf("%s has none", name)
		}
	}
}

func TestType(t *testing.T) {
	for _, s := range scenarios {
		name := strings.ReplaceAll(strings.TrimPrefix(s.typ, "AWS::"), "::", ".") + strings.TrimSuffix("-"+s.variant, "-")
		t.Run(name+"/life", func(t *testing.T) { s.life(newWorld(t)) })
		t.Run(name+"/each", func(t *testing.T) { s.eachFromNothing(newWorld(t)) })
		t.Run(name+"/lost", func(t *testing.T) { s.withLostReplies(newWorld(t)) })
		t.Run(name+"/drift", func(t *testing.T) { s.drifting(newWorld(t)) })
		t.Run(name+"/import", func(t *testing.T) { s.importing(newWorld(t)) })
	}
}

func (s scenario) schema() *resource.Schema { return schemas.Type(s.typ).Schema() }

var schemas = NewCatalog(nil)

func (s scenario) supportAlone() string {
	return "Resources:\n  " + strings.ReplaceAll(strings.TrimSpace(s.support), "\n", "\n  ") + "\n"
}

// stackOf returns a template of resources that are written with no indent.
func stackOf(resources ...string) string {
	return scenario{support: strings.Join(resources, "\n")}.supportAlone()
}

func (s scenario) template(st stage) string {
	properties := strings.Join(strings.Fields(st.properties), " ")
	var text strings.Builder
	fmt.Fprintf(&text, "%s  It: {Type: %q, Properties: {%s}}\nOutputs:\n  Reference: {Value: !Ref It}\n", s.supportAlone(), s.typ, properties)
	for _, attribute := range s.schema().Attributes {
		fmt.Fprintf(&text, "  %s: {Value: !GetAtt It.%s}\n", strings.ReplaceAll(attribute.Name, ".", ""), attribute.Name)
	}
	return text.String()
}

// reach runs a stage, and sees that the plan had the action and the cloud has the result.
func (s scenario) reach(w *world, i int, action state.Action) {
	w.Helper()
	w.Logf("stage %d, by %s", i, action)
	if w.up(s.template(s.stages[i])); w.planned("It") != action {
		w.Errorf("stage %d was planned as %q, want %q", i, w.planned("It"), action)
	}
	s.stages[i].check(w)
	s.expectNoDrift(w)
}

// step goes between two stages that are next to each other.
func (s scenario) step(w *world, from, to int) {
	w.Helper()
	before, action := w.object("It"), state.Update
	if s.stages[max(from, to)].replaces {
		action = state.Replace
	}
	if s.reach(w, to, action); (w.object("It").Key == before.Key) != (action == state.Update) {
		w.Errorf("going to stage %d was no %s", to, action)
	}
}

// life takes an object through its stages, a change of tags and a delete from outside.
func (s scenario) life(w *world) {
	if s.schema().Tagged {
		w.tags = map[string]string{"team": "a", "dropped": "soon"}
	}
	s.reach(w, 0, state.Create)
	for _, attribute := range s.schema().Attributes {
		if w.attribute(attribute.Name) == "" && !slices.Contains(s.unset, attribute.Name) {
			w.Errorf("the attribute %s is empty", attribute.Name)
		}
	}
	if s.schema().Tagged {
		s.retag(w)
	}
	for i := range s.stages {
		if i > 0 {
			s.step(w, i-1, i)
		}
		if writes := w.wire.WritesDuring(func() { w.up(s.template(s.stages[i])) }); len(writes)+len(w.plan.Changes) > 0 {
			w.Errorf("at stage %d an unchanged up planned %v and wrote %q", i, w.plan.Changes, writes)
		}
	}
	if err := w.engine.Catalog.Type(s.typ).(resource.Driver).Delete(w.ctx, w.object("It").Object); err != nil {
		w.Fatalf("delete from outside: %v", err)
	}
	s.reach(w, len(s.stages)-1, state.Create)
	w.down()
}

func (s scenario) retag(w *world) {
	s.addTag(w, "kubernetes.io/cluster/other", "shared")
	w.tags = map[string]string{"team": "b"}
	s.reach(w, 0, state.Update)
	got := plain.HeldTags(s.tags(w))
	want := map[string]string{"team": "b", "kubernetes.io/cluster/other": "shared", plain.MarkerKey: string(w.object("It").Marker)}
	maps.DeleteFunc(got, func(key, _ string) bool { return want[key] == "" && key != "dropped" })
	if !maps.Equal(got, want) {
		w.Errorf("its tags are %v, want %v", got, want)
	}
}

// eachFromNothing makes each later stage outright, since a create and an update are different calls.
func (s scenario) eachFromNothing(w *world) {
	for i := min(1, len(s.stages)-1); i < len(s.stages); i++ {
		s.reach(w, i, state.Create)
		if s.support == "" {
			w.down()
		} else {
			w.up(s.supportAlone())
		}
	}
	if s.support != "" {
		w.down()
	}
}

// withLostReplies goes through the stages while replies are dropped.
func (s scenario) withLostReplies(w *world) {
	if s.support != "" {
		w.up(s.supportAlone())
	}
	lose := func() {
		faults := []awslab.Fault{awslab.LoseFirstReplies()}
		if s.mend != nil {
			faults = append(faults, s.mend(w))
		}
		w.wire.Inject(faults...)
	}
	lose()
	s.reach(w, 0, state.Create)
	for i := 1; i < len(s.stages); i++ {
		lose()
		s.step(w, i-1, i)
	}
	lose()
	w.down()
}

// stackWith returns a template of the support and one resource called It.
func stackWith(support, typ, properties string) string {
	return scenario{typ: typ, support: support}.template(stage{properties: properties})
}
