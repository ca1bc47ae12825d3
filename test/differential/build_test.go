//go:build differential

package differential

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
)

var (
	heatOnly = flag.Bool("heat-only", false, "fill the cache with Heat's side, and compare nothing")
	reuse    = flag.Bool("reuse", false, "take anneal's side from the cache too, if it was equal there")
)

// orchestrator is Heat or anneal, in a project of its own.
type orchestrator interface {
	up(s *sample, parameters map[string]string) error
	describe(b *build)
	down() error
}

const (
	equal   = "compared: equal, and down clean"
	differs = "compared: differs"

	mostThatDiffer = 0.05 // of those compared
)

func TestBuildsWhatHeatBuilds(t *testing.T) {
	counts := judgeEach(t, readCorpus(t), (*suite).compare)
	compared := counts[equal] + counts[differs]
	if !*heatOnly && (compared == 0 || float64(counts[differs]) > mostThatDiffer*float64(compared)) {
		t.Errorf("%d of %d templates differ", counts[differs], compared)
	}
}

// unbuildable says why a template is not for both sides to build on the lab, or gives "".
func (s *sample) unbuildable(found *survey) (why, detail string) {
	switch {
	case !s.builtin:
		return "needs a plug-in", ""
	case s.bundle.Unreadable != "" || found.fetches:
		return "names a URL, or a file that Heat's client cannot read", s.bundle.Unreadable
	case len(found.foreign()) > 0:
		return "has a type that anneal leaves out", strings.Join(found.foreign(), " ")
	case found.waits:
		return "waits for a guest", ""
	}
	return "", ""
}

func (u *suite) compare(t *testing.T, s *sample) (verdict, detail string) {
	found := surveyOf(s.bundle)
	if why, detail := s.unbuildable(found); why != "" {
		return "not compared: " + why, detail
	}
	c := settingFor(found)
	inputs := encode(t, []any{s.bundle, c})
	file := fmt.Sprintf("%s.%.6x", s.testName(), sha256.Sum256(inputs))

	want := load(t, file+".heat.json")
	if want == nil {
		u.projects.with(t, func(p *project) { want = observe(p, &heat{project: p}, s, c) })
		store(t, file+".heat.json", want)
	}
	switch {
	case want.UpError != "":
		return "not compared: Heat cannot build it on the lab", want.UpError
	case *heatOnly:
		return "built by Heat", ""
	}

	difference := func(got *build) string {
		return gocmp.Diff(normalize(want, string(inputs)), normalize(got, string(inputs)))
	}
	got := load(t, file+".anneal.json")
	if !*reuse || got == nil || got.UpError+got.DownError+difference(got) != "" {
		u.projects.with(t, func(p *project) { got = observe(p, newAnneal(t, u.binary, p.name), s, c) })
		store(t, file+".anneal.json", got)
	}
	if failure := cmp.Or(got.UpError, got.DownError); failure != "" {
		t.Error(failure)
		return "compared: anneal fails", ""
	}
	if diff := difference(got); diff != "" {
		t.Logf("-Heat +anneal:\n%s", diff)
		return differs, ""
	}
	if len(got.Left) > 0 {
		return "compared: equal, and both leave the same behind", fmt.Sprint(got.Left)
	}
	return equal, ""
}

// observe builds a template and takes it down.
func observe(p *project, o orchestrator, s *sample, c *setting) *build {
	parameters := p.furnish(c)
	b := &build{Labels: p.labels, Outputs: object{}, Left: map[string]int{}}
	before := p.inventory()
	if err := o.up(s, parameters); err != nil {
		b.UpError = err.Error()
	} else {
		o.describe(b)
		b.Objects = p.inventory()
	}
	if err := o.down(); err != nil {
		b.DownError = err.Error()
	}
	p.held = p.inventory()
	for _, k := range kinds {
		countAbsent(b.Left, k.name, p.held[k.name], before[k.name])
		countAbsent(b.Left, "lost "+k.name, before[k.name], p.held[k.name])
	}
	countAbsent(b.Left, "rule", rulesIn(p.held), rulesIn(before))

	var plain build // as the cache would give it
	must(p.t, json.Unmarshal(encode(p.t, b), &plain))
	return &plain
}

func rulesIn(held map[string][]object) (rules []object) {
	for _, group := range held["security_group"] {
		for _, rule := range asList(group["security_group_rules"]) {
			rules = append(rules, asObject(rule))
		}
	}
	return rules
}

func countAbsent(counts map[string]int, key string, objects, from []object) {
	for _, o := range objects {
		if !slices.ContainsFunc(from, func(other object) bool { return keyOf(other) == keyOf(o) }) {
			counts[key]++
		}
	}
}

func load(t *testing.T, file string) (b *build) {
	data, err := os.ReadFile(filepath.Join(*cacheDir, file))
	if *cacheDir == "" || os.IsNotExist(err) {
		return nil
	}
	must(t, err)
	must(t, json.Unmarshal(data, &b))
	return b
}

func store(t *testing.T, file string, b *build) {
	if *cacheDir != "" {
		must(t, os.MkdirAll(*cacheDir, 0o755))
		must(t, os.WriteFile(filepath.Join(*cacheDir, file), encode(t, b), 0o644))
	}
}
