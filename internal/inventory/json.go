package inventory

import (
	"bytes"
	"encoding/json"

	"anneal/internal/value"
)

// writeJSON writes the shape that -i reads. That of `ansible-inventory --list` is only for scripts to print.
func writeJSON(tree value.Value) ([]byte, error) {
	var out bytes.Buffer
	err := json.Indent(&out, []byte(value.PythonJSON(markUnsafe(tree), false)+"\n"), "", "  ")
	return out.Bytes(), err
}

func markUnsafe(v value.Value) value.Value {
	if isTemplate(v.Str()) {
		return value.Null.With("__ansible_unsafe", v)
	}
	return v.Transform(markUnsafe)
}
