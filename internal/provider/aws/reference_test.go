package aws_test

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"anneal/internal/cli/view"
	"anneal/internal/provider/aws"
	"anneal/internal/resource"
)

const (
	referenceFile = "../../../docs/aws-types.md"
	regenerate    = "go test ./internal/provider/aws -run TypeReference -update"

	preface = `# AWS types

Generated from the types' declarations by ` + "`" + regenerate + "`" + `.

Properties and attributes mean what CloudFormation's reference says. One that is not listed is refused by
name. Those in bold are required. ` + "`anneal types TYPE`" + ` also shows the fields within each. Every type is
[tested on moto, and not yet on AWS](aws.md#how-it-is-tested).
`
)

var update = flag.Bool("update", false, "write docs/aws-types.md")

func TestTypeReference(t *testing.T) {
	var page strings.Builder
	page.WriteString(preface)
	catalog := aws.NewCatalog(nil)
	for _, name := range catalog.Names() {
		if schema := catalog.Type(name).Schema(); schema.Name == name {
			describe(&page, schema)
		}
	}
	if *update {
		if err := os.WriteFile(referenceFile, []byte(page.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if written, err := os.ReadFile(referenceFile); string(written) != page.String() {
		t.Errorf("docs/aws-types.md is out of date (%v); run: %s", err, regenerate)
	}
}

func describe(page *strings.Builder, schema *resource.Schema) {
	lists := map[string][]string{}
	for _, p := range view.NewTypeReport(schema.Name, schema).Properties {
		name := "`" + p.Name + "`"
		if p.Required {
			name = "**" + name + "**"
		}
		switch declared := schema.Property(p.Name); {
		case p.Refused != "":
			lists["Refused"] = append(lists["Refused"], name)
		case declared.OnChange == resource.Replace && p.OnChange == "replace":
			lists["A change replaces it"] = append(lists["A change replaces it"], name)
		case declared.OnChange == resource.Update && p.OnChange == "update":
			lists["Updated in place"] = append(lists["Updated in place"], name)
		default:
			lists["Either, by the values"] = append(lists["Either, by the values"], name)
		}
	}
	for _, attribute := range schema.Attributes {
		lists["Attributes"] = append(lists["Attributes"], "`"+attribute.Name+"`")
	}
	fmt.Fprintf(page, "\n## %s\n\n%s\n\n", schema.Name, schema.Doc)
	for _, title := range []string{"Updated in place", "A change replaces it", "Either, by the values", "Refused", "Attributes"} {
		if len(lists[title]) > 0 {
			fmt.Fprintf(page, "- %s: %s\n", title, strings.Join(lists[title], ", "))
		}
	}
}
