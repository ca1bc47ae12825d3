package yaql_test

import (
	"errors"
	"strings"
	"testing"

	"anneal/internal/template/hot/yaql"
	"anneal/internal/value"
)

var data, _ = value.ParseJSON([]byte(`{
	"tag": "v3.26.1", "ports": [443, 22, 80], "none": null,
	"nodes": [{"name": "b", "zone": "x", "set": {"l": [1], "k": 1}}, null, {"name": "a", "zone": "x", "set": {"l": [2, 1]}}]
}`))

func evaluate(text string, data value.Value) (value.Value, error) {
	expression, err := yaql.Parse(text)
	if err != nil {
		return value.Null, err
	}
	return expression.Eval(data)
}

var values = map[string]string{
	`$.data.tag.startsWith("v3.26.")`:                                               `true`,
	`[1 + 2 * -3, -7 / 2, 7 mod -2, 7 / 2.0, not 1 = 2]`:                            `[-5, -4, -1, 3.5, true]`,
	`[0 or x, 1 and null, null < 0, 1 = 1.0, b in abc]`:                             `["x", null, true, true, true]`,
	`[$.data.none?.a, $.data.get(no, 1), $.data.ports[-1], $unset]`:                 `[null, 1, 80, null]`,
	`$.data.nodes.where($ != null).name.orderBy($).join(",")`:                       `"a,b"`,
	`coalesce($.data.none, $.data.nodes).where($).set.reduce($1.mergeWith($2), {})`: `{"l": [1, 2], "k": 1}`,
	`dict($.data.nodes.where($).groupBy($.zone, $.name))`:                           `{"x": ["b", "a"]}`,
	`[[a, 1], [b, 2], [a, 3]].groupBy($[0], $[1], [$[0], $[1].sum()])`:              `[["a", 4], ["b", 2]]`,
	`[[a, b, a, c].lastIndexOf(a), [a].lastIndexOf(b)]`:                             `[2, -1]`,
	`dict($.data.ports.zip(open.repeat()))`:                                         `{"443": "open", "22": "open", "80": "open"}`,
	`let(n => 2) -> range($n).select("node-{0:02d}".format($ + $n))`:                `["node-02", "node-03"]`,
	`switch($.data.ports.max() > 1024 => high, true => low)`:                        `"low"`,
	`[list([1], range(2)), [[1, [2]], 1].flatten().distinct()]`:                     `[[[1], 0, 1], [1, 2]]`,
	`$.data.ports.toSet().intersect(set(80, 8080))`:                                 `[80]`,
	`[$.data.tag.rightSplit(".", 1), " a b ".split(), été.substring(-2)]`:           `[["v3.26", "1"], ["a", "b"], "té"]`,
	"regex(`v(\\d+)\\..*`).replace($.data.tag, `<\\1>`)":                            `"<3>"`,
	`[str([1]), str(null), int("1_0"), '\x41\'']`:                                   `["(1,)", "null", 10, "A'"]`,
	`$.data.nodes.select($.name).first()`:                                           `"b"`,
	`let(once => range(2)) -> [$once.len(), $once.len()]`:                           `[2, 0]`,
	`[range(4000000000, 3999999996, -2), [a].enumerate(4000000000)]`:                `[[4000000000, 3999999998], [[4000000000, "a"]]]`,
	`range(200).sum()`: `19900`,
}

func TestExpressionsGiveHeatsValues(t *testing.T) {
	for text, want := range values {
		if got, err := evaluate(text, data); got.String() != want {
			t.Errorf("%s: got %v, %v, want %s", text, got, err, want)
		}
	}
}

func TestAMistakeNamesItsCause(t *testing.T) {
	for text, want := range map[string]string{
		`$.data.tag.`:                   "ends too soon",
		`1 == 1`:                        "cannot have = at character 4",
		`'é' & 1`:                       "from character 5",
		`not(true)`:                     "needs a space",
		`$.data.tags`:                   "no key 'tags'",
		`$.data.ports[3]`:               "no item 3",
		`$.data.tag + 1`:                "the operator + cannot take a string and an integer",
		`range(2)[0]`:                   "add .toList()",
		`[].first()`:                    "empty",
		`1 mod 0`:                       "by zero",
		`9223372036854775807 + 1`:       "64 bits",
		`range(201).sum()`:              "Heat's limit of 200 items",
		`1.repeat()`:                    "Heat's limit of 200 items",
		`a * 1000000000000`:             "Heat's limit of 10000 bytes",
		`(a*99).replace(a, a*999)`:      "Heat's limit of 10000 bytes",
		`range(99).aggregate([$1, $1])`: "steps",
		`range(200).select(range(200).select(range(200).sum()).sum())`:       "steps",
		`range(200).aggregate([[[$1]]])`:                                     "nested deeper",
		`(a * 64) =~ '^(a+ ?)+(?<!a)$'`:                                      "limit of 1s",
		strings.Repeat("(", 20_000):                                          "tokens",
		`let(q => [null].select($q)) -> $q.select($.len())`:                  "cannot take null",
		`range(200).select(range(200).select(range(9).first()).sum()).sum()`: "unfinished",
	} {
		if _, err := evaluate(text, data); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s: got %v, want %q", text, err, want)
		}
	}
}

func TestWhatIsLackingIsRefusedByNameWhenParsing(t *testing.T) {
	for text, want := range map[string]string{
		`false and now()`:       "the function now is",
		`[].select($.cycle())`:  "the method cycle is",
		`select([], $)`:         "the function select is",
		`a.split(sep => ",")`:   "the method split is not supported with these arguments",
		`regex(a).search(a, $)`: "the method search is not supported with these arguments",
	} {
		if _, err := yaql.Parse(text); !errors.Is(err, yaql.ErrUnsupported) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestOnlyLookingAtAnUnknownMakesTheResultUnknown(t *testing.T) {
	for text, want := range map[string]string{
		`$.data.tag.len()`:             `7`,
		`[$.data.id, 1]`:               `[?, 1]`,
		`[$.data.id, 1].len()`:         `2`,
		`{a => $.data.id}.get(a)`:      `?`,
		`[$.data.id].where($ != null)`: `?`,
		`[$.data.id].flatten()`:        `?`,
		`[$.data.id].distinct()`:       `?`,
		`coalesce($.data.id, 1)`:       `?`,
		`$.data.id?.a`:                 `?`,
		`isString($.data.id)`:          `?`,
		`str([$.data.id])`:             `?`,
		`{$.data.id => 1}`:             `?`,
	} {
		got, err := evaluate(text, data.With("id", value.Unknown()))
		if shown := strings.ReplaceAll(got.String(), value.NotYetKnown, "?"); shown != want || err != nil {
			t.Errorf("%s: got %s, %v, want %s", text, shown, err, want)
		}
	}
}

// FuzzEval holds that no secret shows, and that a result computed beside an unknown
// is one that its value bears out.
func FuzzEval(f *testing.F) {
	for text := range values {
		f.Add(text)
	}
	for _, text := range []string{`$.data[$.data.tag]`, `int($.data.tag)`, `regex($.data.tag + "(")`, `("{" + $.data.tag + "}").format()`} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, err := evaluate(text, data.With("tag", value.String("hunter2").AsSecret()))
		if err == nil && !got.IsSecret() || err != nil && strings.Contains(err.Error(), "hunter2") && !strings.Contains(text, "hunter2") {
			t.Fatalf("the secret shows in %v, %v", got, err)
		}
		early, earlyErr := evaluate(text, data.With("tag", value.Unknown()))
		if err == nil && (earlyErr != nil || !value.MayEqual(early, got) && !strings.Contains(value.Text(got), "nan")) {
			t.Fatalf("it gives %v, but %v, %v while the tag is unknown", got.Reveal(), early, earlyErr)
		}
	})
}
