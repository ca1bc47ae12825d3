package source

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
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
func Parse(file string, data []byte) (*Node, Diagnostics) { return dialect{}.parse(file, data) }

// ParseTemplate is Parse without the white space that ends the file, which Heat's
// client drops. So a block of text that ends a template has no last newline.
func ParseTemplate(file string, data []byte) (*Node, Diagnostics) {
	return dialect{trailing: " \t\r\n"}.parse(file, data)
}

// ParseText is Parse for a language whose every scalar is text or null: a number
// keeps its spelling, and a boolean is "true" or "false". If there is a longForm,
// a tag such as !Name is short for a map with the one key longForm("Name").
func ParseText(file string, data []byte, longForm func(tag string) string) (*Node, Diagnostics) {
	return dialect{spelled: true, longForm: longForm}.parse(file, data)
}

// dialect is how a language reads YAML and JSON.
type dialect struct {
	trailing string // what is dropped from the end of the file
	spelled  bool
	longForm func(tag string) string
}

func (d dialect) parse(file string, data []byte) (*Node, Diagnostics) {
	text, _, err := transform.Bytes(transform.Chain(unicode.BOMOverride(transform.Nop), encoding.UTF8Validator), data)
	if err != nil {
		return nil, Diagnostics{Errorf(posAt(file, text, len(text)), "this byte is not valid UTF-8").WithHint(saveAsUTF8)}
	}
	text = bytes.TrimRight(text, d.trailing)
	if json.Valid(text) {
		return d.build(file, readJSON(text))
	}
	read := readYAML
	if d.spelled {
		read = readLoneDashes
	}
	documents, err := read(text)
	switch {
	case err != nil:
		return nil, Diagnostics{syntaxError(file, text, err)}
	case len(documents) == 0:
		return &Node{Pos: Pos{file, 1, 1}}, nil
	case len(documents) > 1:
		pos := Pos{file, documents[1].Line, documents[1].Column}
		return nil, Diagnostics{Errorf(pos, "a second YAML document starts here").WithHint("remove the --- above, or split the file")}
	}
	return d.build(file, documents[0])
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
	if start := bytes.TrimSpace(text); bytes.IndexAny(start, "{/") == 0 {
		// A brace or a // comment: it was meant as JSON. The library's message
		// quotes the text, so only the place is kept.
		if failure, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text, new(any))); ok {
			return Errorf(posAt(file, text, int(failure.Offset)-1), "invalid JSON").
				WithHint("look for a missing comma, quote or bracket, or a comment, which JSON does not allow")
		}
	}
	failure, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		return Errorf(Pos{File: file}, "invalid YAML: %v", err)
	}
	pos := Pos{file, failure.Mark.Line, failure.Mark.Column}
	switch {
	case failure.Stage == yaml.ReaderStage:
		return Errorf(posAt(file, text, failure.Mark.Index), "invalid YAML: %s", failure.Message).
			WithHint(saveAsUTF8 + ", without control characters")
	case strings.HasPrefix(failure.Message, "unknown anchor"):
		// The library's message holds the text after the star, which may be a password.
		return Errorf(pos, "this alias has no anchor above it").WithHint("quote text that starts with *")
	}
	return Errorf(pos, "invalid YAML: %s", failure.Message).WithHint(likelyCause(text, failure))
}

// likelyCause names what an editor hides or a paste brings along. The parser
// often notices a line late.
func likelyCause(text []byte, failure *yaml.LoadError) string {
	number := 0
	for line := range strings.Lines(string(text)) {
		switch number++; {
		case number != failure.Mark.Line && number != failure.Mark.Line-1 && number != failure.ContextMark.Line:
		case strings.HasPrefix(strings.TrimLeft(line, " "), "\t"):
			return fmt.Sprintf("line %d is indented with a tab; YAML needs spaces", number)
		case strings.Contains(line, "\u00a0"):
			return fmt.Sprintf("line %d has a no-break space; retype it as a plain one", number)
		case strings.HasPrefix(line, "```"):
			return fmt.Sprintf("line %d is a Markdown fence; remove it", number)
		}
	}
	if start := failure.ContextMark; start.Line > 0 && start.Line != failure.Mark.Line {
		return failure.ContextMsg + " that starts at " + start.String()
	}
	return ""
}

func posAt(file string, text []byte, offset int) Pos {
	at := newCursor(text)
	at.advance(max(0, min(offset, len(text))))
	return Pos{file, at.line, at.column}
}
