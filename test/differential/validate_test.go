//go:build differential

package differential

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

var urlPattern = regexp.MustCompile(`https?://`)

func TestValidatesWhatHeatValidates(t *testing.T) {
	judgeEach(t, slices.DeleteFunc(readCorpus(t), func(s *sample) bool { return !s.builtin }), (*suite).validate)
}

func (u *suite) validate(t *testing.T, s *sample) (verdict, detail string) {
	found := surveyOf(s.bundle)
	if found.fetches || urlPattern.MatchString(s.bundle.Unreadable) {
		return "not tried: names a URL", s.bundle.Unreadable
	}
	program := newAnneal(t, u.binary, "")
	output, err := program.run(append([]string{"validate", "--json"}, s.flags(nil)...)...)
	if err == nil {
		return "validates", ""
	}
	var complaints []string
	for _, diagnostic := range asList(parse(output)["diagnostics"]) {
		if d := asObject(diagnostic); d.text("severity") == "error" {
			complaints = append(complaints, d.text("message"))
		}
	}
	if len(complaints) == 0 {
		t.Fatal(err)
	}
	complaints = slices.DeleteFunc(complaints, func(message string) bool {
		return slices.ContainsFunc(found.foreign(), func(name string) bool { return strings.Contains(message, name) })
	})
	if len(complaints) == 0 {
		return "refused by name: has a type that anneal leaves out", strings.Join(found.foreign(), " ")
	}

	// Both reasons are given, since Heat may have rejected it for another.
	both := func(reason string) string { return "anneal: " + complaints[0] + " | Heat: " + reason }
	if s.bundle.Unreadable != "" {
		return "Heat rejects it too", both(s.bundle.Unreadable)
	}
	var parameters map[string]string
	u.projects.with(t, func(p *project) {
		parameters = p.furnish(settingFor(found))
		err = (&heat{project: p}).validate(s, parameters)
	})
	if err != nil {
		return "Heat rejects it too", both(err.Error())
	}
	if _, err := program.run(append([]string{"validate"}, s.flags(parameters)...)...); err == nil {
		return "validates once its placeholders are replaced, as they were for Heat", complaints[0]
	}
	t.Errorf("Heat accepts it, but anneal says:\n%s", strings.Join(complaints, "\n"))
	return "only anneal rejects it", complaints[0]
}
