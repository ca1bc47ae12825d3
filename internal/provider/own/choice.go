package own

import (
	"anneal/internal/resource"
	"anneal/internal/value"
)

type choice struct{}

var choiceSchema = resource.Schema{
	Name: "Anneal::Choice",
	Doc:  "Keeps what anneal chose, such as a flavor, so that it stands until something else is asked for.",
	Properties: []resource.Property{
		// Replacing keeps the old choice until the run succeeds, so that a rollback finds it.
		{Name: "asked", Doc: "What the cluster file asks for.", Type: resource.Any},
		{Name: "chosen", Doc: "What anneal chose for it.", Type: resource.Any, OnChange: resource.Update},
	},
	Attributes: []resource.Attribute{{Name: "chosen", Doc: "What anneal chose."}},
}

func (choice) Schema() *resource.Schema { return &choiceSchema }

func (choice) Attributes(obj resource.Object, _ resource.Place) value.Value { return obj.Inputs }
