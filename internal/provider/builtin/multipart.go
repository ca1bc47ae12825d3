package builtin

import (
	"cmp"
	"errors"
	"path"
	"strconv"
	"strings"
	"unicode"

	"anneal/internal/resource"
	"anneal/internal/value"
)

var multipartMime = config{render: asText(renderMultipart), schema: resource.Schema{
	Name: "OS::Heat::MultipartMime", Content: "config",
	Doc: "Several configurations as one MIME message, for a server's `user_data`. The same parts always give the same text.",
	Properties: []resource.Property{
		{
			Name: "parts", Doc: "The parts, in order.", Type: resource.List, Default: []any{},
			Items: &resource.Property{Type: resource.Map, Fields: []resource.Property{
				{Name: "config", Doc: "Text, or a reference to a configuration.", Type: resource.String, Required: true},
				{Name: "filename", Doc: "A name for the part.", Type: resource.String, Check: fitsHeader},
				{
					Name: "subtype", Doc: "What follows `text/` in its type. By default the filename less its extension, or `plain`.",
					Type: resource.String, Check: fitsHeader,
				},
				{
					Name: "type", Doc: "`multipart` takes the parts of a MIME message, and nothing of any other text.",
					Type: resource.String, Default: "text", Allowed: []any{"text", "multipart"},
				},
			}},
		},
		groupProperty,
	},
	Attributes: []resource.Attribute{{Name: "config", Doc: "The message."}, showConfig},
	Validate: checkParts(func(written value.Value) error {
		_, err := partsOf(written)
		return err
	}),
	Warn: checkParts(func(written value.Value) error {
		if parts, err := partsOf(written); err == nil && len(parts) == 0 && written.Get("config").Str() != "" {
			return errors.New("this part's type is multipart, but its config has no MIME parts, so nothing of it is sent")
		}
		return nil
	}),
	Embed: func(inputs value.Value, content func(value.Value) value.Value) value.Value {
		if !inputs.Has("parts") {
			return inputs
		}
		return inputs.With("parts", inputs.Get("parts").Transform(func(part value.Value) value.Value {
			if !part.Has("config") {
				return part
			}
			return part.With("config", content(part.Get("config")))
		}))
	},
}}

func fitsHeader(text value.Value) error {
	if strings.ContainsFunc(text.Str(), unicode.IsControl) {
		return errors.New("it goes in a header, so it must be one line with no control characters")
	}
	return nil
}

func renderMultipart(inputs value.Value) (string, error) {
	var all []mimePart
	for _, written := range inputs.Get("parts").Items() {
		parts, err := partsOf(written)
		if err != nil {
			return "", err
		}
		all = append(all, parts...)
	}
	return joinMessage(all), nil
}

// partsOf returns what one item of parts puts in the message.
func partsOf(written value.Value) ([]mimePart, error) {
	content, filename := written.Get("config"), written.Get("filename").Str()
	switch {
	case content.Kind() == value.KindMap || content.Kind() == value.KindList:
		return nil, errors.New("only a configuration that is text can be a part")
	case written.Get("type").Str() == "multipart":
		return splitMessage(content.Str())
	default:
		return []mimePart{{cmp.Or(written.Get("subtype").Str(), stem(filename), "plain"), filename, content.Str()}}, nil
	}
}

// checkParts gathers what check has to say of each item of parts.
func checkParts(check func(written value.Value) error) func(value.Value) []resource.Problem {
	return func(inputs value.Value) (problems []resource.Problem) {
		for i, written := range inputs.Get("parts").Items() {
			if err := check(written); err != nil {
				problems = append(problems, resource.Problem{Path: []string{"parts", strconv.Itoa(i)}, Message: err.Error()})
			}
		}
		return problems
	}
}

// stem is a filename less its extension. Leading dots start none.
func stem(filename string) string {
	_, name := path.Split(filename)
	return strings.TrimSuffix(filename, path.Ext(strings.TrimLeft(name, ".")))
}
