//go:build lab

package aws

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"anneal/internal/resource"
)

// published is one of AWS's resource schemas, or a part of one.
type published struct {
	Type                    any    // a name, or a list of them
	Ref                     string `json:"$ref"`
	Items                   *published
	Properties, Definitions map[string]*published
	Required                []string
	CreateOnly              []string `json:"createOnlyProperties"`
	ConditionalCreateOnly   []string `json:"conditionalCreateOnlyProperties"`
	ReadOnly                []string `json:"readOnlyProperties"`
}

// departures are the properties that anneal updates or replaces unlike the schema, by "Type.Property", with why.
var departures = map[string]string{}

func depart(property, reason string) bool {
	departures[property] = reason
	return true
}

// readPublished returns a type's schema from the copy that comes with the lab's cfn-lint.
func readPublished(t *testing.T, typ string) *published {
	folders, _ := filepath.Glob(filepath.Join(os.Getenv("LAB_AWS_BIN"), "../lib/python3.12/site-packages/cfnlint/data/schemas"))
	if len(folders) == 0 {
		t.Fatal(`there are no schemas: run test/lab/aws install, then eval "$(test/lab/aws env)"`)
	}
	index, err := os.ReadFile(filepath.Join(folders[0], "providers/us_east_1.py"))
	match := regexp.MustCompile(`"` + typ + `": "(\w+)"`).FindSubmatch(index)
	if match == nil {
		t.Fatalf("AWS publishes no %s: %v", typ, err)
	}
	var schema published
	text, err := os.ReadFile(filepath.Join(folders[0], "resources", string(match[1])+".json"))
	if err == nil {
		err = json.Unmarshal(text, &schema)
	}
	if err != nil {
		t.Fatal(err)
	}
	return &schema
}

func TestSchemaAgreesWithAWS(t *testing.T) {
	for _, name := range schemas.Names() {
		typ, isDriver := schemas.Type(name).(resource.Driver)
		if !isDriver || typ.Schema().Open {
			continue
		}
		t.Run(strings.ReplaceAll(strings.TrimPrefix(name, "AWS::"), "::", "."), func(t *testing.T) {
			ours, theirs := typ.Schema(), readPublished(t, name)
			for _, p := range ours.Properties {
				if theirs.Properties[p.Name] == nil {
					t.Errorf("AWS has no property %s", p.Name)
					continue
				}
				theirs.compareEffect(t, ours, p)
			}
			for _, attribute := range ours.Attributes {
				if top, _, _ := strings.Cut(attribute.Name, "."); theirs.Properties[top] == nil && theirs.Properties[attribute.Name] == nil {
					t.Errorf("AWS has no attribute %s", attribute.Name)
				}
			}
			t.Logf("not supported: %s", strings.Join(theirs.compareShape(t, theirs, &resource.Property{Type: resource.Map, Fields: ours.Properties}, ""), " "))
		})
	}
}

func (root *published) compareEffect(t *testing.T, ours *resource.Schema, p resource.Property) {
	pointer := "/properties/" + p.Name
	within := func(other string) bool { return strings.HasPrefix(other, pointer+"/") }
	replaces := slices.Contains(root.CreateOnly, pointer)
	either := slices.Contains(root.ConditionalCreateOnly, pointer) || slices.ContainsFunc(slices.Concat(root.CreateOnly, root.ConditionalCreateOnly), within)
	differs := !either && replaces != (p.OnChange == resource.Replace)
	switch _, excused := departures[ours.Name+"."+p.Name]; {
	case differs && !excused && p.Refused == "":
		t.Errorf("%s: whether a change replaces is %v on AWS, and the opposite here", p.Name, replaces)
	case excused && !differs:
		t.Errorf("%s is listed as a departure, but is none", p.Name)
	}
}

// compareShape holds what both have against each other, and returns what only AWS has.
func (root *published) compareShape(t *testing.T, theirs *published, ours *resource.Property, path string) (lacking []string) {
	for theirs.Ref != "" && root.Definitions[filepath.Base(theirs.Ref)] != nil {
		theirs = root.Definitions[filepath.Base(theirs.Ref)]
	}
	if kind, ok := theirs.Type.(string); ok && ours.Type != resource.Any &&
		((kind == "array") != (ours.Type == resource.List) || (kind == "object") != (ours.Type == resource.Map)) {
		t.Errorf("%s is %s on AWS, and %s here", path, kind, ours.Type)
	}
	if theirs.Items != nil && ours.Items != nil {
		return root.compareShape(t, theirs.Items, ours.Items, path)
	}
	for _, name := range slices.Sorted(maps.Keys(theirs.Properties)) {
		i := slices.IndexFunc(ours.Fields, func(p resource.Property) bool { return p.Name == name })
		switch at := strings.TrimPrefix(path+"."+name, "."); {
		case i >= 0:
			lacking = append(lacking, root.compareShape(t, theirs.Properties[name], &ours.Fields[i], at)...)
		case slices.Contains(theirs.Required, name) && ours.Fields != nil:
			t.Errorf("%s is required on AWS, and unknown here", at)
		case ours.Fields != nil && !slices.Contains(root.ReadOnly, "/properties/"+strings.ReplaceAll(at, ".", "/")):
			lacking = append(lacking, at)
		}
	}
	return lacking
}
