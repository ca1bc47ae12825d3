package nova

import (
	"encoding/base64"
	"fmt"

	"anneal/internal/provider/openstack/api"
	"anneal/internal/provider/openstack/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

// injectedFiles returns personality in Nova's words. Nova takes it below microversion 2.57.
func injectedFiles(inputs value.Value) value.Value {
	var files []value.Value
	for path, text := range inputs.Get("personality").All() {
		contents := value.String(base64.StdEncoding.EncodeToString([]byte(text.Str()))).SecretIf(text.IsSecret())
		files = append(files, value.Of(api.Fields{"path": path, "contents": contents}))
	}
	return value.List(files...)
}

func validatePersonality(in value.Value) []resource.Problem {
	for _, text := range in.Get("personality").Items() {
		if !text.IsNull() && !text.IsUnknown() && text.Kind() != value.KindString {
			return plain.Problem("personality", fmt.Sprintf("each file of personality must be a string, not %s", text.Kind()), "put its text in quotes")
		}
	}
	return nil
}
