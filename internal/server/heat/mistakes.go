package heat

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"strconv"
	"strings"

	"anneal/internal/source"
	"anneal/internal/template"
)

// invalid words the mistakes in a definition for a client. Any other error is returned as it is.
func invalid(definition *template.Definition, err error) error {
	diagnostics, mistaken := errors.AsType[source.Diagnostics](err)
	if !mistaken {
		return err
	}
	const most = 20
	var lines []string
	for _, d := range diagnostics {
		if d.Severity == source.Error && len(lines) < most {
			line := place(definition, d.Pos) + d.Message
			lines = append(lines, strings.TrimSuffix(line+"; "+d.Hint, "; "))
		}
	}
	return &fault{http.StatusBadRequest, "StackValidationFailed", strings.Join(lines, "\n")}
}

// place says where a mistake is. Clients turn templates into JSON, whose lines mean nothing to the user, so there it is a path.
func place(definition *template.Definition, pos source.Pos) string {
	if pos.File == "" {
		return ""
	}
	if data, _ := definition.Files.Read(pos.File); !json.Valid(data) {
		return pos.String() + ": "
	}
	before := func(other source.Pos) bool {
		return cmp.Or(cmp.Compare(other.Line, pos.Line), cmp.Compare(other.Column, pos.Column)) <= 0
	}
	var path []string
	for node := parsed(definition, pos.File); node != nil; {
		var step string
		var next *source.Node
		for _, pair := range node.Pairs {
			if before(pair.KeyPos) {
				step, next = pair.Key, pair.Value
			}
		}
		for i, item := range node.Items {
			if before(item.Pos) {
				step, next = strconv.Itoa(i), item
			}
		}
		if node = next; next != nil {
			path = append(path, step)
		}
	}
	return strings.TrimPrefix(strings.TrimSuffix(pos.File+": "+strings.Join(path, "."), ": ")+": ", rootName+": ")
}
