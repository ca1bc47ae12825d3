//go:build differential

package differential

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
)

// suite is what the samples of one test share.
type suite struct {
	binary   string
	projects *projects
}

// judgeEach gives each sample a subtest, the smallest first, and at the end lists them by verdict.
// It returns how many had each verdict.
func judgeEach(t *testing.T, samples []*sample, judge func(*suite, *testing.T, *sample) (verdict, detail string)) map[string]int {
	u := &suite{binary: compile(t), projects: newProjects(t)}
	var mu sync.Mutex
	lines := map[string][]string{}
	t.Cleanup(func() {
		for _, verdict := range slices.Sorted(maps.Keys(lines)) {
			slices.Sort(lines[verdict])
			fmt.Printf("%4d %s\n%s", len(lines[verdict]), verdict, strings.Join(lines[verdict], ""))
		}
	})

	sizes := map[*sample]int{}
	for _, s := range samples {
		found := surveyOf(s.bundle)
		sizes[s] = len(found.types) + 2*len(settingFor(found).Fixtures)
	}
	slices.SortStableFunc(samples, func(a, b *sample) int { return sizes[a] - sizes[b] })
	queue := make(chan *sample, len(samples))
	for _, s := range samples {
		queue <- s
	}
	close(queue)

	var workers sync.WaitGroup
	for range *atOnce {
		workers.Go(func() {
			for s := range queue {
				t.Run(s.testName(), func(t *testing.T) {
					verdict, detail := "broken run", ""
					defer func() {
						mu.Lock()
						defer mu.Unlock()
						lines[verdict] = append(lines[verdict], fmt.Sprintf("       %s  %.400s\n", s.name, strings.Join(strings.Fields(detail), " ")))
					}()
					verdict, detail = judge(u, t, s)
				})
			}
		})
	}
	workers.Wait()
	counts := map[string]int{}
	for verdict, samples := range lines {
		counts[verdict] = len(samples)
	}
	return counts
}
