package source

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strings"

	"go.yaml.in/yaml/v4"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const saveAsUTF8 = "save the file as UTF-8"

// Parse reads a file as Heat does: as JSON if it is JSON, else as YAML 1.1. An
// empty file is a null node. The node is nil only if there is an error. No
// diagnostic repeats a value, since any may be a secret.
func Parse(file string, data []byte) (*Node, Diagnostics) {
	text, _, err := transform.Bytes(transform.Chain(unicode.BOMOverride(transform.Nop), encoding.UTF8Validator), data)
	if err != nil {
		at := newCursor(text)
		at.advance(len(text))
		return nil, Diagnostics{Errorf(Pos{file, at.line, at.column}, "this byte is not valid UTF-8").WithHint(saveAsUTF8)}
	}
	if json.Valid(text) {
		return build(file, readJSON(text))
	}
	documents, err := readYAML(text)
	switch {
	case err != nil:
		return nil, Diagnostics{syntaxError(file, text, err)}
	case len(documents) == 0:
		return &Node{Pos: Pos{file, 1, 1}}, nil
	case len(documents) > 1:
		pos := Pos{file, documents[1].Line, documents[1].Column}
		return nil, Diagnostics{Errorf(pos, "a second YAML document starts here").WithHint("remove the --- above, or split the file")}
	}
	return build(file, documents[0])
}

// readYAML returns the root of each document that has content.
func readYAML(text []byte) ([]*yaml.Node, error) {
	loader, err := yaml.NewLoader(bytes.NewReader(text))
	var roots []*yaml.Node
	for err == nil {
		var document yaml.Node
		err = loader.Load(&document)
		for _, root := range document.Content {
			if root.Kind != yaml.ScalarNode || root.Value != "" {
				roots = append(roots, root)
			}
		}
	}
	if errors.Is(err, io.EOF) {
		return roots, nil
	}
	return nil, err
}

func syntaxError(file string, text []byte, err error) Diagnostic {
	failure, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		return Errorf(Pos{File: file}, "invalid YAML: %v", err)
	}
	pos := Pos{file, failure.Mark.Line, failure.Mark.Column}
	diagnostic := Errorf(pos, "invalid YAML: %s", failure.Message)
	switch context := failure.ContextMark; {
	case failure.Stage == yaml.ReaderStage:
		at := newCursor(text)
		at.advance(min(failure.Mark.Index, len(text)))
		diagnostic.Pos = Pos{file, at.line, at.column}
		return diagnostic.WithHint(saveAsUTF8 + ", without control characters")
	case strings.HasPrefix(failure.Message, "unknown anchor"):
		// The library's message holds the text after the star, which may be a password.
		return Errorf(pos, "this alias has no anchor above it").WithHint("quote text that starts with *")
	case indentedWithTab(text, pos.Line):
		return diagnostic.WithHint("this line is indented with a tab; YAML needs spaces")
	case failure.ContextMsg != "" && context.Line > 0 && context.Line != pos.Line:
		return diagnostic.WithHint(failure.ContextMsg + " that starts at " + context.String())
	}
	return diagnostic
}

func indentedWithTab(text []byte, number int) bool {
	for line := range bytes.Lines(text) {
		if number--; number == 0 {
			return bytes.HasPrefix(bytes.TrimLeft(line, " "), []byte("\t"))
		}
	}
	return false
}
