package openstack_test

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"anneal/internal/cli/view"
	"anneal/internal/provider/builtin"
	"anneal/internal/provider/openstack"
	"anneal/internal/resource"
	"anneal/internal/state"
	"anneal/internal/value"
)

// The reference is made here because only the scenarios know where each type is tested.
const (
	referenceFile = "../../../docs/types.md"
	regenerate    = "go test ./internal/provider/openstack -run TypeReference -update"

	preface = `# Types

Generated from the types' declarations and test scenarios. To change it, change those and run:

` + "```sh\n" + regenerate + "\n```" + `

` + "`anneal types TYPE`" + ` shows the same. [Resources](resources.md) covers what the types have in common.
"On change" is what a new value does when the other properties have their defaults.
[The lab](testing.md#the-lab) runs real services, [the sandbox](sandbox.md) simulates some, and a stub
is written from a service's API reference.

| Type | Is | Tested on |
| --- | --- | --- |
`
)

var update = flag.Bool("update", false, "write docs/types.md")

func TestTypeReference(t *testing.T) {
	catalog := resource.NewCatalog()
	builtin.Register(catalog, nil, state.Scope{})
	openstack.Register(catalog, nil)
	page := reference(catalog)
	if *update {
		if err := os.WriteFile(referenceFile, []byte(page), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if written, err := os.ReadFile(referenceFile); string(written) != page {
		t.Errorf("docs/types.md is out of date (%v); run: %s", err, regenerate)
	}
}

func reference(catalog *resource.Catalog) string {
	var index, sections strings.Builder
	for _, name := range catalog.Names() {
		schema := catalog.Type(name).Schema()
		if schema.Name != name {
			continue
		}
		sentence, _, _ := strings.Cut(schema.Doc, ". ")
		anchor := strings.ToLower(strings.ReplaceAll(name, ":", ""))
		row(&index, "["+name+"](#"+anchor+")", prose(strings.TrimSuffix(sentence, ".")), cmp.Or(openstack.TestedOn(name), "needs no cloud"))
		section(&sections, schema)
	}
	return preface + index.String() + sections.String()
}

func section(page *strings.Builder, schema *resource.Schema) {
	fmt.Fprintf(page, "\n## %s\n\n%s\n", schema.Name, prose(schema.Doc))
	if len(schema.Aliases) > 0 {
		fmt.Fprintf(page, "\nAlso named %s.\n", codes(schema.Aliases))
	}
	if schema.Caveat != "" {
		fmt.Fprintf(page, "\nPlans warn: %s.\n", prose(strings.TrimSuffix(schema.Caveat, ".")))
	}
	if where := openstack.TestedOn(schema.Name); strings.Contains(where, "stub") {
		fmt.Fprintf(page, "\nTested on %s.\n", where)
	}
	report := view.NewTypeReport(schema.Name, schema)
	if len(report.Properties) > 0 {
		page.WriteString("\n| Property | Type | On change | Meaning |\n| --- | --- | --- | --- |\n")
		propertyRows(page, "", report.Properties)
	}
	if len(report.Attributes) > 0 {
		page.WriteString("\n| Attribute | Meaning |\n| --- | --- |\n")
	}
	for _, attribute := range report.Attributes {
		row(page, code(attribute.Name), prose(attribute.Description))
	}
}

func propertyRows(page *strings.Builder, parent string, properties []view.PropertyReport) {
	for _, p := range properties {
		if p.Refused != "" {
			row(page, code(parent+p.Name), string(p.Type), "", "**Not supported:** "+prose(p.Refused)+".")
			continue
		}
		kind, meaning := string(p.Type), prose(p.Description)
		if p.Required {
			kind += ", required"
		}
		if p.Allowed != nil {
			meaning += " One of " + codes(value.Of(p.Allowed).Transform(func(v value.Value) value.Value { return value.String(literal(v)) }).Strings()) + "."
		}
		if p.Default != nil {
			meaning += " Default: " + code(literal(value.Of(p.Default))) + "."
		}
		if p.OldNames != nil {
			meaning += " Also named " + codes(p.OldNames) + "."
		}
		row(page, code(parent+p.Name), kind, p.OnChange, meaning)
		path := parent + p.Name
		if p.Type == resource.List {
			path += "[]"
		}
		propertyRows(page, path+".", p.Fields)
	}
}

func row(page *strings.Builder, cells ...string) {
	for _, cell := range cells {
		page.WriteString("| " + strings.ReplaceAll(cell, "|", `\|`) + " ")
	}
	page.WriteString("|\n")
}

var prose = strings.NewReplacer("*", `\*`, "<", "&lt;", "\n", " ").Replace

func literal(v value.Value) string { return cmp.Or(v.Str(), v.String()) }

func code(text string) string { return "`" + text + "`" }

func codes(texts []string) string { return code(strings.Join(texts, "`, `")) }
