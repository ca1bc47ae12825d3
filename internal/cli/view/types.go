package view

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"anneal/internal/resource"
	"anneal/internal/value"
)

// TypeSummary is a type's line in the list. Its JSON fields are a promise.
type TypeSummary struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	RunsAs      string `json:"runs_as,omitempty"` // if the name is an alias
}

// TypeReport is the reference for one type.
type TypeReport struct {
	TypeSummary
	Properties []PropertyReport  `json:"properties"`
	Attributes []AttributeReport `json:"attributes"`
}

// PropertyReport describes a property, or a field of one.
type PropertyReport struct {
	Name        string            `json:"name"`
	Type        resource.DataType `json:"type"`
	Description string            `json:"description"`
	Required    bool              `json:"required"`
	OnChange    string            `json:"on_change,omitempty"`
	Default     any               `json:"default,omitempty"`
	Allowed     []any             `json:"allowed,omitempty"`
	OldNames    []string          `json:"old_names,omitempty"`
	Refused     string            `json:"refused,omitempty"`
	Fields      []PropertyReport  `json:"fields,omitempty"` // of a map, or of each item of a list
}

// AttributeReport describes an attribute.
type AttributeReport struct {
	Name        string `json:"name"`
	Description string `json:"description"`
}

var effects = map[resource.Effect]string{
	resource.Replace: "replace", resource.Update: "update", resource.Wipe: "update, losing data", resource.Ignore: "ignore",
}

// NewTypeSummary summarises a type under one of its names.
func NewTypeSummary(name string, schema *resource.Schema) TypeSummary {
	summary := TypeSummary{Name: name, Description: schema.Doc}
	if name != schema.Name {
		summary.RunsAs = schema.Name
	}
	return summary
}

// NewTypeReport describes a type under one of its names.
func NewTypeReport(name string, schema *resource.Schema) TypeReport {
	report := TypeReport{NewTypeSummary(name, schema), describeProperties(schema.Properties), []AttributeReport{}}
	defaults := schema.WithDefaults(value.Map())
	for i, p := range report.Properties {
		if p.Refused == "" {
			report.Properties[i].OnChange = effects[schema.EffectOf(p.Name, defaults, defaults.With(p.Name, value.Unknown()))]
		}
	}
	for _, attribute := range schema.Attributes {
		report.Attributes = append(report.Attributes, AttributeReport{attribute.Name, attribute.Doc})
	}
	return report
}

func describeProperties(properties []resource.Property) []PropertyReport {
	reports := []PropertyReport{}
	for _, p := range properties {
		fields := p.Fields
		if p.Items != nil {
			fields = p.Items.Fields
		}
		reports = append(reports, PropertyReport{
			Name: p.Name, Type: p.Type, Description: p.Doc, Required: p.Required, Default: p.Default,
			Allowed: p.Allowed, OldNames: p.OldNames, Refused: p.Refused, Fields: describeProperties(fields),
		})
	}
	return reports
}

// Types prints a list of types, each with its first sentence.
func Types(w io.Writer, types []TypeSummary) {
	var rows [][]string
	for _, t := range types {
		sentence, _, _ := strings.Cut(t.Description, ". ")
		if t.RunsAs != "" {
			sentence = "Runs as " + t.RunsAs
		}
		rows = append(rows, []string{t.Name, strings.TrimSuffix(sentence, ".")})
	}
	table(w, rows)
}

// Type prints the reference for one type.
func Type(w io.Writer, t TypeReport) {
	fmt.Fprintln(w, strong.Render(t.Name))
	if t.RunsAs != "" {
		paragraph(w, "", "Runs as "+t.RunsAs+".")
	}
	paragraph(w, "", t.Description)
	if len(t.Properties) > 0 {
		fmt.Fprintf(w, "\n%s\n", strong.Render("Properties:"))
		printProperties(w, "  ", t.Properties)
	}
	if len(t.Attributes) > 0 {
		fmt.Fprintf(w, "\n%s\n", strong.Render("Attributes:"))
	}
	for _, attribute := range t.Attributes {
		fmt.Fprintln(w, " ", attribute.Name)
		paragraph(w, "      ", attribute.Description)
	}
}

func printProperties(w io.Writer, margin string, properties []PropertyReport) {
	for _, p := range properties {
		if p.Refused != "" {
			fmt.Fprintf(w, "%s%s  %s\n", margin, p.Name, bad.Render("not supported"))
			paragraph(w, margin+"    ", p.Refused)
			continue
		}
		fmt.Fprintf(w, "%s%s  %s\n", margin, p.Name, faint.Render(strings.Join(p.traits(), "; ")))
		paragraph(w, margin+"    ", p.Description)
		printProperties(w, margin+"    ", p.Fields)
	}
}

func (p PropertyReport) traits() []string {
	trait := func(applies bool, text string) string {
		if applies {
			return text
		}
		return ""
	}
	return slices.DeleteFunc([]string{
		string(p.Type),
		trait(p.Required, "required"),
		trait(p.Default != nil, "default "+value.Of(p.Default).String()),
		trait(p.Allowed != nil, "one of "+value.Of(p.Allowed).String()),
		trait(p.OldNames != nil, "also "+strings.Join(p.OldNames, ", ")),
		trait(p.OnChange != "", "on change: "+p.OnChange),
	}, func(text string) bool { return text == "" })
}

func paragraph(w io.Writer, margin, text string) {
	const width = 80
	if text != "" {
		fmt.Fprintln(w, margin+indent(ansi.Wordwrap(text, width-len(margin), ""), margin))
	}
}
