package own

import (
	"anneal/internal/resource"
	"anneal/internal/value"
)

type choice struct{}

var choiceSchema = resource.Schema{
	Name: ChoiceType,
	Doc:  "Keeps what anneal chose, such as a flavor, so that it stands until something else is asked for. Each property is an attribute too.",
	Open: true, AnyAttribute: true,
}

func (choice) Schema() *resource.Schema { return &choiceSchema }

func (choice) Attributes(obj resource.Object, _ resource.Place) value.Value { return obj.Inputs }
