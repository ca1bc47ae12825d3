package view

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"anneal/internal/resource"
	"anneal/internal/state"
)

var serverTypes = []string{"OS::Nova::Server", "AWS::EC2::Instance"}

// GroupReport is a group as the last run left it. Its JSON fields are a promise.
type GroupReport struct {
	Stack   string           `json:"stack"`
	Status  string           `json:"status"` // of the stack
	Address resource.Address `json:"address"`
	Type    string           `json:"type"`
	Size    int              `json:"size"`
	Members []MemberReport   `json:"members"`

	unfinished bool
}

// MemberReport is one member of a group.
type MemberReport struct {
	Name string `json:"name"`
	ResourceReport
	Servers []string `json:"servers"` // the ids of those that it is or holds
}

// NewGroupReport describes one of a stack's objects, which is a group.
func NewGroupReport(stack *state.Stack, objects []state.Object, group state.Object) GroupReport {
	whole := NewStackReport(stack, objects)
	report := GroupReport{
		Stack: stack.Name, Status: whole.Status, Address: group.Address, Type: group.Type,
		Members: []MemberReport{}, unfinished: stack.Outcome != state.Complete,
	}
	var member *MemberReport
	for _, r := range whole.Resources { // a member's parts follow it
		if r.Address.Parent() == group.Address {
			if member == nil || member.Address != r.Address {
				report.Members = append(report.Members, MemberReport{Name: r.Address.Name(), Servers: []string{}})
				member = &report.Members[len(report.Members)-1]
			}
			member.ResourceReport = r // of an old object and its replacement, the newer
		}
		if member != nil && member.Address.Holds(r.Address) && r.ID != "" && slices.Contains(serverTypes, r.Type) {
			member.Servers = append(member.Servers, r.ID)
		}
	}
	report.Size = len(report.Members)
	return report
}

// Group prints a group's size and members.
func Group(w io.Writer, group GroupReport) {
	fmt.Fprintf(w, "%s  %s  size %d\n", strong.Render(oneLine(string(group.Address))), oneLine(group.Type), group.Size)
	if group.unfinished {
		fmt.Fprintln(w, caution.Render("The stack is "+group.Status+", so members may be yet to come or to go."))
	}
	if group.Size == 0 {
		return
	}
	rows := [][]string{{"MEMBER", "STATUS", "ID"}}
	for _, m := range group.Members {
		rows = append(rows, []string{m.Name, m.Status, cmp.Or(strings.Join(m.Servers, " "), m.ID)})
	}
	fmt.Fprintln(w)
	table(w, rows)
}
