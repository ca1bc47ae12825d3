package cfn

import (
	"regexp"
	"strings"

	"anneal/internal/value"
)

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
