package source

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
)

// readJSON gives valid JSON the form of parsed YAML, so that one builder serves
// both. The YAML parser would misread it: 1e3 is a number only in JSON, and
// YAML has no surrogate pairs.
func readJSON(text []byte) *yaml.Node {
	reader := jsonReader{json.NewDecoder(bytes.NewReader(text)), newCursor(text)}
	reader.decoder.UseNumber()
	return reader.node()
}

type jsonReader struct {
	decoder *json.Decoder
	at      *cursor
}

func (r jsonReader) node() *yaml.Node {
	rest := bytes.TrimLeft(r.at.text[r.decoder.InputOffset():], " \t\r\n,:")
	r.at.advance(len(r.at.text) - len(rest))
	node := &yaml.Node{Kind: yaml.ScalarNode, Line: r.at.line, Column: r.at.column}

	switch token := r.token().(type) {
	case json.Delim:
		node.Kind = yaml.SequenceNode
		if token == '{' {
			node.Kind = yaml.MappingNode
		}
		for r.decoder.More() {
			node.Content = append(node.Content, r.node())
		}
		r.token()
	case string:
		node.Value, node.Style = token, yaml.DoubleQuotedStyle
	case json.Number:
		node.Value = token.String()
		if strings.ContainsAny(node.Value, ".eE") {
			node.Tag, node.Style = "!!float", yaml.TaggedStyle
		}
	case bool:
		node.Value = fmt.Sprint(token)
	}
	return node
}

func (r jsonReader) token() json.Token {
	token, _ := r.decoder.Token() // the text is known to be valid
	return token
}

// cursor turns rising offsets into lines and columns.
type cursor struct {
	text                 []byte
	offset, line, column int
}

func newCursor(text []byte) *cursor { return &cursor{text: text, line: 1, column: 1} }

func (c *cursor) advance(offset int) {
	passed := c.text[c.offset:offset]
	if last := bytes.LastIndexByte(passed, '\n'); last >= 0 {
		c.line, c.column = c.line+bytes.Count(passed, []byte("\n")), 1
		passed = passed[last+1:]
	}
	c.offset, c.column = offset, c.column+utf8.RuneCount(passed)
}
