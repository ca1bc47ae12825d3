package cfn

import (
	"anneal/internal/template"
	"anneal/internal/value"
)

// stackID is the attribute of a nested stack that a Ref of it gives.
const stackID = "StackId"

// language is the template.Language of one template.
type language struct{ outputs []*template.Output }

func (language) Implement(_, typeName string) (template.Implementation, error) {
	return template.Implementation{Type: typeName}, nil
}

func (language) Reference(inner template.Scope) value.Value { return stackARN(inner.Stack()) }

// Attribute picks from StackId and each Outputs.NAME.
func (l language) Attribute(inner template.Scope, path []value.Value) (value.Value, error) {
	entries := []value.Entry{{Key: stackID, Value: l.Reference(inner)}}
	for _, output := range l.outputs {
		present := value.Bool(true)
		if output.Condition != nil {
			present = output.Condition.Eval(inner)
		}
		switch name := "Outputs." + output.Name; {
		case present.IsUnknown():
			entries = append(entries, value.Entry{Key: name, Value: value.Unknown()})
		case present.Bool():
			entries = append(entries, value.Entry{Key: name, Value: output.Value.Eval(inner)})
		}
	}
	return value.Map(entries...).Select(path...), nil
}
