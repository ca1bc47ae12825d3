//go:build differential

package expressions

import (
	"cmp"
	"fmt"
	"hash/crc64"
	"math/rand/v2"
	"regexp"
	"strings"
)

var versions = []string{
	"2013-05-23", "2014-10-16", "2015-04-30", "2015-10-15", "2016-04-08", "2016-10-14",
	"2017-02-24", "2017-09-01", "2018-03-02", "2018-08-31", "2021-04-16",
}

// family is one function or feature. It is a rule of the grammar too.
type family struct {
	name         string
	since, until string // the versions that have it; the others get one sample each
	weight       int    // a factor on the number of samples
	depth        int    // of rules within rules, if not the usual
}

// sample is an output, and what it needs in other places. Its text is the output's
// value, then any sections, each after " ;NAME ". A # in it stands for its id.
type sample struct {
	id, version, text string
	heat, anneal      answer
}

var samplesMade int

func (f family) generate(version string, seed uint64, count int) []*sample {
	if count *= cmp.Or(f.weight, 1); version < f.since || f.until != "" && version >= f.until {
		count = 1
	}
	stream := crc64.Checksum([]byte(f.name+version), crc64.MakeTable(crc64.ISO))
	g := generator{rand.New(rand.NewPCG(seed, stream)), cmp.Or(f.depth, 4)}
	samples := make([]*sample, count)
	for i := range samples {
		samplesMade++
		samples[i] = &sample{id: fmt.Sprintf("_s%d_", samplesMade), version: version, text: g.expand(f.name, 0)}
	}
	return samples
}

type generator struct {
	*rand.Rand
	deepest int
}

var placeholder = regexp.MustCompile(`<[A-Za-z_]{2,}>`)

// expand picks one of a rule's choices, which get simpler with depth. Where the
// rule is written with a capital, it now and then gives a value of any type.
func (g generator) expand(rule string, depth int) string {
	const mistakeOdds = 12
	name := strings.ToLower(rule)
	if name != rule && g.IntN(mistakeOdds) == 0 {
		name = "any"
		if rule[0] == 'Y' {
			name = "y_any"
		}
	}
	choices := grammar[name]
	if len(choices) == 0 {
		panic("the grammar has no rule " + name)
	}
	if simple := grammar[name+"_atom"]; simple != nil && g.IntN(g.deepest) < depth {
		choices = simple
	}
	return placeholder.ReplaceAllStringFunc(choices[g.IntN(len(choices))], func(inner string) string {
		return g.expand(strings.Trim(inner, "<>"), depth+1)
	})
}

// rules reads lines of "NAME = CHOICE | CHOICE", where a line may go on from the last.
func rules(texts ...string) map[string][]string {
	all, name := map[string][]string{}, ""
	for line := range strings.Lines(strings.Join(texts, "\n")) {
		choices, continued := strings.CutPrefix(strings.TrimSpace(line), "| ")
		if !continued {
			name, choices, _ = strings.Cut(choices, " = ")
		}
		all[name] = append(all[name], strings.Split(choices, " | ")...)
	}
	return all
}

const top = "stack.yaml"

var environments = []string{"first.yaml", "second.yaml"}

// fixtures are the parameters that any sample may read.
const fixtures = `
  text: {type: string, default: "a,b c"}
  number: {type: number, default: 1}
  flag: {type: boolean, default: true}
  names: {type: comma_delimited_list, default: "b,a,b"}
  secret: {type: string, default: hidden, hidden: true}
  data: {type: json, default: &data {a: [x, {b: null}], b: {a: 1.5}, "0": ab, c: ""}}`

// stackFiles puts samples of one version into a template and its environments.
func stackFiles(samples []*sample) map[string]string {
	sections := map[string]string{"parameters": fixtures}
	for _, s := range samples {
		parts := strings.Split(strings.ReplaceAll(s.text, "#", s.id), " ;")
		sections["outputs"] += fmt.Sprintf("\n  o%s: {value: %s}", s.id, parts[0])
		for _, part := range parts[1:] {
			name, entry, _ := strings.Cut(part, " ")
			sections[name] += "\n  " + entry
		}
		if strings.Contains(s.text, "thing") {
			sections["resources"] = "\n  thing: {type: OS::Heat::Value, properties: {value: *data}}"
		}
	}
	section := func(key, name string) string {
		if sections[name] == "" {
			return ""
		}
		return key + ":" + sections[name] + "\n"
	}
	template := []string{"heat_template_version: " + samples[0].version + "\n"}
	for _, name := range []string{"parameters", "conditions", "resources", "outputs"} {
		template = append(template, section(name, name))
	}
	// Heat merges a later file only into a section that has something in it.
	sections["first"] += "\n  number: 1"
	return map[string]string{
		top:             strings.Join(template, ""),
		environments[0]: section("parameters", "first") + section("parameter_merge_strategies", "strategies"),
		environments[1]: "parameter_defaults: {}\n" + section("parameters", "second"),
	}
}
