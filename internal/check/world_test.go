package check_test

import (
	"context"
	"strings"
	"testing"

	"anneal/internal/check"
)

const (
	prod, other  = "kubernetes.io/cluster/prod", "kubernetes.io/cluster/other"
	elb, private = "kubernetes.io/role/elb", "kubernetes.io/role/internal-elb"

	vpc                      = "vpc-00000001"
	publicA, publicB         = "subnet-0000000a", "subnet-0000000b"
	privateA, privateB       = "subnet-000000aa", "subnet-000000bb"
	spare                    = "subnet-000000cc"
	openTable, closedTable   = "rtb-00000001", "rtb-00000002"
	nodeGroup, sshGroup      = "sg-00000001", "sg-00000002"
	defaultGroup             = "sg-00000003"
	nodeA, nodeB, newcomer   = "i-0000000a", "i-0000000b", "i-0000000c"
	zoneA, zoneB, zoneOfEdge = "us-east-1a", "us-east-1b", "us-east-1-nyc-1a"
)

var (
	lbc = check.Options{Controller: check.LoadBalancerController}
	old = check.Options{Version: 20}
)

// tags reads KEY or KEY=VALUE.
func tags(texts ...string) check.Tags {
	found := check.Tags{}
	for _, text := range texts {
		key, value, _ := strings.Cut(text, "=")
		found[key] = value
	}
	return found
}

type edit func(*check.AWS)

// healthy is a cluster of two private nodes in two zones, with nothing else tagged.
func healthy(edits ...edit) *check.AWS {
	a := check.NewAWS()
	a.VPCs[vpc] = &check.VPC{MainTable: closedTable, InternetGateway: true}
	a.Routes[openTable], a.Routes[closedTable] = check.Routes{"10.0.0.0/16": false, "0.0.0.0/0": true}, check.Routes{"0.0.0.0/0": false}
	a.Groups[nodeGroup], a.Groups[sshGroup] = &check.SecurityGroup{Tags: tags()}, &check.SecurityGroup{Tags: tags()}
	a.Groups[defaultGroup] = &check.SecurityGroup{Tags: tags(), Default: true, Admits: []string{defaultGroup}}
	for _, e := range append([]edit{
		subnet(publicA, zoneA, openTable), subnet(publicB, zoneB, openTable), subnet(privateA, zoneA, ""), subnet(privateB, zoneB, ""),
		instance(nodeA, privateA, nodeGroup, prod), instance(nodeB, privateB, nodeGroup, prod),
	}, edits...) {
		e(a)
	}
	return a
}

func subnet(id, zone, table string, texts ...string) edit {
	return func(a *check.AWS) {
		a.Subnets[id] = &check.Subnet{VPC: vpc, Zone: zone, Table: table, Free: 100, Tags: tags(texts...)}
	}
}

func instance(id, subnet, groups string, texts ...string) edit {
	return func(a *check.AWS) {
		a.Instances[id] = &check.Instance{Subnets: []string{subnet}, Groups: strings.Fields(groups), Tags: tags(texts...)}
	}
}

// tag adds one tag to subnets and groups.
func tag(text string, ids ...string) edit {
	return func(a *check.AWS) {
		key, value, _ := strings.Cut(text, "=")
		for _, id := range ids {
			if a.Groups[id] != nil {
				a.Groups[id].Tags[key] = value
			} else {
				a.Subnets[id].Tags[key] = value
			}
		}
	}
}

func tagAll(text string) edit { return tag(text, publicA, publicB, privateA, privateB) }

func free(n int, id string) edit { return func(a *check.AWS) { a.Subnets[id].Free = n } }

func without(ids ...string) edit {
	return func(a *check.AWS) {
		for _, id := range ids {
			delete(a.Subnets, id)
			delete(a.Instances, id)
		}
	}
}

func noGateway(a *check.AWS) { a.VPCs[vpc].InternetGateway = false }

func checkerOf(t *testing.T, options check.Options, read func() (*check.AWS, error)) *check.Checker {
	t.Helper()
	checker, err := check.OnAWS(func(context.Context, []string) (*check.AWS, error) { return read() }, options)
	if err != nil {
		t.Fatal(err)
	}
	return checker
}

// expect holds each text against its want: parts that it must contain, between bars. A part after ! must be absent.
func expect(t *testing.T, got []string, want ...string) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("got %d, want %d:\n%s", len(got), len(want), strings.Join(got, "\n"))
	}
	for i, text := range got {
		t.Log(text)
		for part := range strings.SplitSeq(want[i], "|") {
			if absent, negated := strings.CutPrefix(part, "!"); strings.Contains(text, absent) == negated {
				t.Errorf("want %q of: %s", part, text)
			}
		}
	}
}

func findingsOf(t *testing.T, checker *check.Checker, stacks ...check.Stack) (texts []string) {
	t.Helper()
	report, err := checker.Networks(t.Context(), []string{vpc}, stacks)
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range report.Findings {
		texts = append(texts, f.Rule+" at "+f.Address+": "+f.Message)
	}
	return texts
}
