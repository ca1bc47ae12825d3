package view

import (
	"fmt"
	"io"
	"strconv"
	"time"

	"anneal/internal/state"
)

// TransferReport is what an export holds. Its JSON fields are a promise.
type TransferReport struct {
	ExportedAt time.Time          `json:"exported_at"`
	Stacks     []TransferredStack `json:"stacks"`
	Documents  int                `json:"documents"`
}

// TransferredStack is one stack of an export.
type TransferredStack struct {
	StackSummary
	Objects   int `json:"objects"`
	Revisions int `json:"revisions"`
}

// NewTransferReport describes an export.
func NewTransferReport(export *state.Export) TransferReport {
	report := TransferReport{ExportedAt: export.Time(), Stacks: []TransferredStack{}, Documents: export.Documents()}
	for _, stack := range export.Stacks() {
		report.Stacks = append(report.Stacks, TransferredStack{NewStackSummary(stack.Stack), stack.Objects, stack.Revisions})
	}
	return report
}

// Transfer prints the stacks of an export.
func Transfer(w io.Writer, report TransferReport) {
	rows := [][]string{{"NAME", "STATUS", "OBJECTS", "REVISIONS", "WHERE"}}
	for _, stack := range report.Stacks {
		rows = append(rows, []string{stack.Name, stack.Status, strconv.Itoa(stack.Objects), strconv.Itoa(stack.Revisions), Scope(stack.Scope)})
	}
	table(w, rows)
	if report.Documents > 0 {
		fmt.Fprintf(w, "Software configurations and deployments: %d.\n", report.Documents)
	}
}
