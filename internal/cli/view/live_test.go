package view

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/charmbracelet/x/ansi"

	"anneal/internal/engine"
	"anneal/internal/resource"
	"anneal/internal/state"
)

// screen is a terminal with scrollback, which the cursor cannot reach.
type screen struct {
	mu            sync.Mutex
	width, height int
	rows          []string
	row, top      int
}

var screenToken = regexp.MustCompile(`(?s)\x1b\[([0-9;]*)(.)|.`)

func (s *screen) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, token := range screenToken.FindAllStringSubmatch(string(p), -1) {
		switch {
		case token[2] == "A":
			n, _ := strconv.Atoi(token[1])
			s.row = max(s.top, s.row-max(n, 1))
		case token[2] == "J":
			s.rows = append(s.rows[:s.row], "")
		case token[2] == "m", token[0] == "\r":
		case token[0] == "\n":
			s.newRow()
		default:
			if ansi.StringWidth(s.rows[s.row]) == s.width {
				s.newRow()
			}
			s.rows[s.row] += token[0]
		}
	}
	return len(p), nil
}

func (s *screen) newRow() {
	s.rows, s.row = append(s.rows, ""), s.row+1
	s.top = max(s.top, s.row-s.height+1)
}

func (s *screen) text() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return strings.Join(s.rows, "\n")
}

func TestTheLiveViewLeavesOnlyFinishedSteps(t *testing.T) {
	for _, size := range [][2]int{{120, 40}, {30, 6}, {80, 1}} {
		synctest.Test(t, func(t *testing.T) {
			const steps = 50
			terminal := &screen{width: size[0], height: size[1], rows: []string{""}}
			live := Live(terminal, func() (int, int) { return size[0], size[1] }, &engine.Plan{Stack: "web", Changes: make([]engine.Change, steps)})
			observe := func(address string, outcome state.Outcome) {
				live.Observe(state.Event{Time: time.Now(), Address: resource.Address(address), Action: state.Create, Outcome: outcome, Message: map[state.Outcome]string{state.Waiting: "the server to leave BUILD"}[outcome]})
			}
			observe("", state.InProgress)
			var want []string
			for i := range steps {
				observe(fmt.Sprint(i), state.InProgress)
				want = append(want, fmt.Sprintf("created   %d in 2.0s", i))
			}
			observe("0", state.Waiting)
			time.Sleep(2*time.Second + frameTime/4) // on the test's own clock

			panel := terminal.text()
			if !strings.Contains(panel, "0 of 50 done, 50 running") || size[0] == 120 && !strings.HasPrefix(panel, "creating  0 2.0s  waiting for the server to leave BUILD\n") {
				t.Errorf("at %v the panel is:\n%s", size, panel)
			}
			for i := range steps - 1 {
				observe(fmt.Sprint(i), state.Complete)
			}
			time.Sleep(frameTime)
			live.Notice("stopping")
			live.Close()
			if got := terminal.text(); got != strings.Join(slices.Concat(want[:steps-1], []string{"stopping", ""}), "\n") {
				t.Errorf("at %v the terminal is left with:\n%s", size, got)
			}
		})
	}
}
