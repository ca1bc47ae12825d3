package cfn

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"anneal/internal/source"
	"anneal/internal/value"
)

// concatenate joins strings, and never builds one that is over the limit.
func concatenate(parts []value.Value, delimiter, what string) (value.Value, error) {
	size := 0
	for _, part := range parts {
		if err := want(part, what, value.KindString); err != nil {
			return value.Null, err
		}
		size += len(part.Str()) + len(delimiter)
	}
	switch all := value.List(parts...); {
	case size > value.MaxSize:
		return value.Null, errTooLarge
	case len(parts) == 1:
		return parts[0], nil // an id that is not known yet stays that id
	case all.HasUnknown():
		return unknownFrom(all), nil
	default:
		return value.String(strings.Join(all.Strings(), delimiter)).SecretIf(all.HasSecret()), nil
	}
}

func join(args []value.Value) (value.Value, error) {
	delimiter, list := args[0], args[1]
	if err := cmp.Or(want(delimiter, "the delimiter", value.KindString), want(list, "what it joins", value.KindList)); err != nil {
		return value.Null, err
	}
	joined, err := concatenate(list.Items(), delimiter.Str(), "each item")
	if delimiter.IsUnknown() || list.IsUnknown() {
		return unknownFrom(args...), err
	}
	return joined, err
}

func split(args []value.Value) (value.Value, error) {
	delimiter, text := args[0], args[1]
	switch err := cmp.Or(want(delimiter, "the delimiter", value.KindString), want(text, "what it splits", value.KindString)); {
	case err != nil:
		return value.Null, err
	case delimiter.IsZero():
		return value.Null, errors.New("the delimiter cannot be empty")
	case delimiter.IsUnknown() || text.IsUnknown():
		return value.Unknown(), nil
	case strings.Count(text.Str(), delimiter.Str()) > value.MaxSize/value.Null.Size():
		return value.Null, errTooLarge
	}
	return value.Of(strings.Split(text.Str(), delimiter.Str())), nil
}

func encodeBase64(args []value.Value) (value.Value, error) {
	if err := want(args[0], "its argument", value.KindString); err != nil || args[0].IsUnknown() {
		return value.Unknown(), err
	}
	return value.String(base64.StdEncoding.EncodeToString([]byte(args[0].Str()))), nil
}

// wholeNumber reads an argument that must lie within bounds. An unknown one gives the lower.
func wholeNumber(v value.Value, what string, least, most int) (int, error) {
	if err := want(v, what, value.KindString); err != nil || v.IsUnknown() {
		return least, err
	}
	n, err := strconv.Atoi(strings.TrimSpace(v.Str()))
	if err != nil || n < least || n > most {
		return least, fmt.Errorf("%s must be a whole number from %d to %d, not %s", what, least, most, v)
	}
	return n, nil
}

func selectItem(args []value.Value) (value.Value, error) {
	index, list := args[0], args[1]
	i, err := wholeNumber(index, "the index", 0, source.MaxNodes)
	switch err = cmp.Or(err, want(list, "what it selects from", value.KindList)); {
	case err != nil:
		return value.Null, err
	case index.IsUnknown() || list.IsUnknown():
		return unknownFrom(args...), nil
	case i >= list.Len():
		return value.Null, mistakef("the first item has the index 0", "there is no item %s in a list of %d", index, list.Len())
	}
	return list.Index(i), nil
}

var (
	placeholder  = regexp.MustCompile(`\$\{!|\$\{[^}]*\}`)
	variableName = regexp.MustCompile(`^[\w.:-]+$`)
)

func (c *compiler) sub(s site) expr {
	text, variables := s.args, map[string]int{}
	var args []expr // the variables, and then what else the text names
	if items := s.args.Items; len(items) == 2 {
		text = items[0]
		for _, pair := range c.pairs(items[1], "the variables of Fn::Sub") {
			variables[pair.Key], args = len(args), append(args, c.apply(s, variable(pair.Key), pair.Value))
		}
	} else if len(items) == 1 {
		text = items[0]
	}
	if text.Kind != value.KindString {
		return c.reject(s, mistakef("write the text, or [text, {name: value}]", "its text must be written out, not %s", text.Kind))
	}
	if c.refuseSecretsManager(text) {
		return broken
	}

	var order []int // of the parts, as indexes into args
	for _, piece := range pieces(text.Scalar.Str()) {
		i, named := variables[piece.text]
		switch {
		case !piece.isName:
			i, args = len(args), append(args, literal(value.String(piece.text)))
		case !named:
			i, args = len(args), append(args, c.substitute(s, piece.text))
			variables[piece.text] = i
		}
		order = append(order, i)
	}
	return func(e *evaluation) value.Value {
		values, parts := make([]value.Value, len(args)), make([]value.Value, len(order))
		for i, arg := range args {
			values[i] = arg(e)
		}
		for i, from := range order {
			parts[i] = values[from]
		}
		v, err := concatenate(parts, "", "each variable")
		return s.result(e, v, err)
	}
}

// piece is a part of Fn::Sub's text.
type piece struct {
	text   string
	isName bool
}

func pieces(text string) []piece {
	var all []piece
	start := 0
	for _, at := range placeholder.FindAllStringIndex(text, -1) {
		if at[0] > start {
			all = append(all, piece{text: text[start:at[0]]})
		}
		if found := text[at[0]:at[1]]; found == "${!" {
			all = append(all, piece{text: "${"})
		} else {
			all = append(all, piece{strings.TrimSpace(found[len("${") : len(found)-1]), true})
		}
		start = at[1]
	}
	if start < len(text) {
		all = append(all, piece{text: text[start:]})
	}
	return all
}

// substitute compiles a name in Fn::Sub's text that is not one of its variables.
func (c *compiler) substitute(s site, name string) expr {
	if !variableName.MatchString(name) {
		return c.reject(s, mistakef("to keep it as text, as for a shell, start it with ${!", "%.40q is not the name of a variable", name))
	}
	var named expr
	if resource, attribute, dotted := strings.Cut(name, "."); dotted {
		named = c.attribute(s, resource, literal(value.String(attribute)))
	} else {
		named = c.reference(s, name)
	}
	return s.ask(func(_ *evaluation, args []value.Value) (value.Value, error) { return variable(name)(args) }, named)
}

// variable passes on what stands for a name in Fn::Sub's text.
func variable(name string) pure {
	return func(args []value.Value) (value.Value, error) {
		if args[0].IsNull() {
			return value.String(""), nil
		}
		return args[0], want(args[0], "${"+name+"}", value.KindString)
	}
}
