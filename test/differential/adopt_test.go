//go:build differential

package differential

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"
	"testing"
)

const (
	adopted      = "adopted: plans empty, no drift, released whole, and down clean"
	leastAdopted = 20
)

func TestAdoptsWhatHeatBuilds(t *testing.T) {
	if counts := judgeEach(t, readCorpus(t), (*suite).adopt); counts[adopted] < leastAdopted {
		t.Errorf("%d templates were adopted, want at least %d", counts[adopted], leastAdopted)
	}
}

func (u *suite) adopt(t *testing.T, s *sample) (verdict, detail string) {
	found := surveyOf(s.bundle)
	if why, detail := s.unbuildable(found); why != "" {
		return "not tried: " + why, detail
	}
	u.projects.with(t, func(p *project) {
		parameters := p.furnish(settingFor(found))
		before, h := p.inventory(), &heat{project: p}
		if err := h.up(s, parameters); err != nil {
			verdict, detail = "not tried: Heat cannot build it on the lab", err.Error()
			_ = h.down() // the project is swept anyway
			return
		}
		if err := takeOver(h, newAnneal(t, u.binary, p.name), s, parameters, before); err != nil {
			t.Error(err)
			verdict = "anneal fails"
			if len(h.list("orchestration", "/stacks", "stacks")) > 0 {
				_ = h.down()
			}
			return
		}
		verdict = adopted
	})
	return verdict, detail
}

func takeOver(h *heat, a *anneal, s *sample, parameters map[string]string, before map[string][]object) error {
	built := h.inventory()
	adopt := []string{"adopt", stackName, "--from-heat", "--yes"}
	for _, file := range s.Environments {
		adopt = append(adopt, "-e", file)
	}
	for name, shown := range h.call("orchestration", http.MethodGet, h.path+"/environment", nil).child("parameters") {
		if text, given := parameters[name]; given && shown == "******" {
			adopt = append(adopt, "-p", name+"="+text)
		}
	}
	plan := []string{"plan", stackName, "--detailed-exitcode"}
	for _, command := range [][]string{adopt, plan, append(plan, s.flags(parameters)...), {"drift", stackName}, append(adopt, "--release"), plan} {
		// An alarm keeps Heat's signal URL until it is repaired.
		if stdout, err := a.run(command...); err != nil && (command[0] != "drift" || !strings.Contains(string(stdout), "alarm_actions")) {
			return fmt.Errorf("%w\n%s", err, stdout)
		}
	}
	h.await("Heat to list no stack", func() bool { return len(h.list("orchestration", "/stacks?show_nested=true", "stacks")) == 0 })
	if lost := absent(built, h.inventory()); len(lost) > 0 {
		return fmt.Errorf("the release has lost %v", lost)
	}
	err := a.down()
	h.held = h.inventory()
	if left := absent(h.held, before); len(left) > 0 && !strings.Contains(string(s.bundle.Template), "deletion_policy") {
		err = cmp.Or(err, fmt.Errorf("down has left %v", left))
	}
	return err
}

// absent counts, by kind, the objects of one inventory that another lacks.
func absent(held, from map[string][]object) map[string]int {
	counts := map[string]int{}
	for kind, objects := range held {
		countAbsent(counts, kind, objects, from[kind])
	}
	countAbsent(counts, "rule", rulesIn(held), rulesIn(from))
	return counts
}
