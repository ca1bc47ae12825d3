package hot

import (
	"cmp"
	"errors"
	"strings"

	"anneal/internal/template/hot/yaql"
	"anneal/internal/value"
)

// compileYAQL parses an expression that is written out at once, so that what anneal
// lacks is refused in any branch. One that is computed is parsed when it is known.
func compileYAQL(d *builder, site callSite) expr {
	if written := site.args.Get("expression"); written != nil && written.Kind == value.KindString {
		if _, err := parseYAQL(written.Scalar); errors.Is(err, yaql.ErrUnsupported) {
			site.pos = written.Pos
			hint := "compute the value another way; anneal's yaql has " + strings.Join(yaql.Functions(), ", ")
			d.report(site.diagnose(orHint(err, hint)))
			return unknown
		}
	}
	return call{site, d.expr(site.args), func(args value.Value) (value.Value, error) {
		text, data := args.Get("expression"), value.Map()
		if args.Has("data") {
			data = args.Get("data")
		}
		if err := cmp.Or(
			want(args, "its argument", value.KindMap), onlyKeys(args, "expression", "data"),
			wantKeys(args, "expression"), want(text, "expression", value.KindString),
		); err != nil || text.IsUnknown() {
			return unknownFrom(args), orHint(err, "write yaql: {expression: TEXT, data: VALUE}")
		}
		expression, err := parseYAQL(text)
		if err != nil {
			return value.Null, err
		}
		return expression.Eval(data.SecretIf(text.IsSecret()))
	}}
}

func parseYAQL(text value.Value) (*yaql.Expression, error) {
	expression, err := yaql.Parse(text.Str())
	if err != nil && text.IsSecret() { // the message quotes it
		err = errors.New("the expression is not valid, or has a function that is not supported")
	}
	return expression, err
}
