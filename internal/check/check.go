// Package check tells whether Kubernetes will get its load balancer. It holds
// the rules by which Kubernetes' controllers place one, over plain models of a
// network that the providers fill in. It calls no cloud itself.
package check

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"anneal/internal/resource"
	"anneal/internal/value"
)

// Report is the outcome of a check. Its JSON fields are a promise.
type Report struct {
	Findings []Finding `json:"findings"`
	Checked  []string  `json:"checked"` // a sentence for each cluster or network
}

// Finding is one thing that will fail.
type Finding struct {
	Address string `json:"address"` // of the stack's resource, or else the id
	Message string `json:"message"` // Effect, Cause and Fix together
	Rule    string `json:"rule"`
	ID      string `json:"id"`
	Stack   string `json:"stack,omitempty"`

	Effect string `json:"-"`
	Cause  string `json:"-"`
	Fix    string `json:"-"`
}

// fault is a finding as the rules give it, in ids.
type fault struct {
	rule               string
	effect, cause, fix string

	objects []string // where to look, the best place first; never empty
	nodes   []string // of the cluster that suffers

	// topic and extent tell a fault that is known already from one that is new or has spread.
	topic  string
	extent []string // zones or ids

	presumed bool // nothing says for sure that there is a cluster
}

// verdict is what the rules make of a model.
type verdict struct {
	faults  []fault
	checked []string
}

// model is what a cloud holds in some networks.
type model interface {
	judge(Options) verdict

	// lay makes the model what it will be after a plan.
	lay(*change)

	// maker returns the id of the object that a stack would hold for this one.
	maker(id string) string
}

// cloud is what differs between AWS and OpenStack.
type cloud interface {
	// clues returns the ids that may lead from an object to its network.
	clues(Object) []string

	// read returns the networks that the clues lead to. cluster names the stacks that are said to be one.
	read(ctx context.Context, clues []string, stacks []Stack, cluster []string) (model, error)

	// stake says what a change can have to do with a cluster, with no call to the cloud.
	stake(*change, Options) stake
}

// Stack is a stored stack.
type Stack struct {
	Name       string
	Parameters value.Value
	Objects    []Object
}

// Object is a resource of a stack.
type Object struct {
	Address resource.Address
	Type    string // the schema's own name
	ID      string
	Inputs  value.Value
}

// Checker checks the networks of one account or project.
type Checker struct {
	cloud   cloud
	options Options
}

// Stacks judges the networks that the named stacks are in or refer to. All the
// stacks serve to name objects, and to tell what is secret.
func (c *Checker) Stacks(ctx context.Context, names []string, all []Stack) (Report, error) {
	var clues []string
	for _, stack := range all {
		if slices.Contains(names, stack.Name) {
			clues = append(clues, c.cluesIn(stack.Objects)...)
		}
	}
	return c.report(ctx, clues, all, names)
}

// Networks judges the networks that the ids name or lie in. If there are none, Checked is empty.
func (c *Checker) Networks(ctx context.Context, ids []string, stacks []Stack) (Report, error) {
	return c.report(ctx, ids, stacks, nil)
}

func (c *Checker) report(ctx context.Context, clues []string, stacks []Stack, cluster []string) (Report, error) {
	m, err := c.cloud.read(ctx, sorted(clues), stacks, cluster)
	if err != nil {
		return Report{}, err
	}
	v, names := m.judge(c.options), newDirectory(m, stacks)
	report := Report{Findings: []Finding{}, Checked: []string{}}
	for _, f := range v.faults {
		report.Findings = append(report.Findings, names.finding(f))
	}
	for _, sentence := range v.checked {
		report.Checked = append(report.Checked, names.mask(sentence))
	}
	return report, nil
}

func (c *Checker) cluesIn(objects []Object) (clues []string) {
	for _, object := range objects {
		clues = append(clues, c.cloud.clues(object)...)
	}
	return clues
}

// directory knows whose the objects are, and what must not be shown.
type directory struct {
	model   model
	places  map[string]place // by id
	secrets []value.Value
}

// subjects are the types that findings are about. Another, such as a custom resource, may go by one of their ids.
var subjects = []string{
	vpcType, subnetType, groupType, instanceType, scalingGroupType,
	netType, providerNetType, neutronSubnetType, routerType, serverType,
}

type place struct {
	stack   string
	address resource.Address
}

func newDirectory(m model, stacks []Stack) *directory {
	d := &directory{model: m, places: map[string]place{}}
	for _, stack := range stacks {
		d.secrets = append(d.secrets, stack.Parameters)
		for _, object := range stack.Objects {
			d.add(stack.Name, object)
		}
	}
	return d
}

func (d *directory) add(stack string, object Object) {
	d.secrets = append(d.secrets, object.Inputs)
	if slices.Contains(subjects, object.Type) && object.ID != "" {
		d.places[object.ID] = place{stack, object.Address}
	}
}

func (d *directory) place(id string) place { return d.places[d.model.maker(id)] }

func (d *directory) mask(text string) string { return value.Redact(text, d.secrets...) }

func (d *directory) finding(f fault) Finding {
	at, id := d.place(f.objects[0]), d.mask(f.objects[0])
	finding := Finding{
		Address: cmp.Or(string(at.address), id), Stack: at.stack, ID: id, Rule: f.rule,
		Effect: d.mask(f.effect), Cause: d.mask(f.cause), Fix: d.mask(f.fix),
	}
	finding.Message = fmt.Sprintf("%s: %s. To fix it, %s.", finding.Effect, finding.Cause, finding.Fix)
	return finding
}
