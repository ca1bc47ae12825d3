package view

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"

	"anneal/internal/engine"
	"anneal/internal/state"
)

const (
	frameTime   = 100 * time.Millisecond
	mostRunning = 12
)

// live prints each step as it ends, above a panel of those still running. It
// changes no mode of the terminal, so there is none to restore after a kill.
type live struct {
	plan     *engine.Plan
	terminal io.Writer
	close    func()

	mu       sync.Mutex
	steps    *tracker
	finished []string // not yet printed
	done     int
}

// Live shows a run on a terminal, until Close. A size of 0 is not known.
func Live(terminal io.Writer, size func() (width, height int), plan *engine.Plan) Progress {
	l := &live{plan: plan, terminal: terminal, steps: newTracker(plan.Stack)}
	stop := make(chan struct{})
	var frames sync.WaitGroup
	frames.Go(func() {
		for tick := time.Tick(frameTime); ; {
			select {
			case <-stop:
				l.paint(nil)
				return
			case now := <-tick:
				width, height := size()
				panel := l.panel(now, min(mostRunning, cmp.Or(height, 24)/2))
				for i, line := range panel {
					panel[i] = ansi.Truncate(line, cmp.Or(width, 80)-1, "…")
				}
				l.paint(panel)
			}
		}
	})
	l.close = sync.OnceFunc(func() {
		close(stop)
		frames.Wait()
	})
	return l
}

func (l *live) Close() { l.close() }

func (l *live) Observe(event state.Event) {
	l.mu.Lock()
	defer l.mu.Unlock()
	line := l.steps.track(event)
	switch {
	case event.Action == state.Hook:
	case event.Outcome == state.Waiting, event.Outcome == state.InProgress && event.Action != state.Rollback:
		return
	case event.Outcome == state.Complete && event.Address != "" && event.Message != engine.ReplacedObject:
		l.done++
	}
	l.finished = append(l.finished, line)
}

func (l *live) Notice(text string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.finished = append(l.finished, caution.Render(text))
}

// paint erases the last panel before any line can scroll it out of reach. The
// cursor rests on the panel's first line, which a resized window does not move.
func (l *live) paint(panel []string) {
	l.mu.Lock()
	finished := l.finished
	l.finished = nil
	l.mu.Unlock()

	frame := "\r" + ansi.EraseScreenBelow + strings.Join(append(finished, strings.Join(panel, "\n")), "\n") + "\r"
	if len(panel) > 1 {
		frame += ansi.CursorUp(len(panel) - 1)
	}
	fmt.Fprint(l.terminal, frame)
}

// panel returns the oldest running steps, and a total.
func (l *live) panel(now time.Time, height int) []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	var lines []string
	var began time.Time
	busy := 0
	for _, step := range slices.SortedFunc(maps.Values(l.steps.running), func(a, b *runningStep) int {
		return cmp.Or(a.Time.Compare(b.Time), a.Address.Compare(b.Address))
	}) {
		if step.Address == "" {
			began = step.Time
			continue
		}
		if _, isContainer := l.plan.Containers[step.Address]; isContainer && step.awaiting == "" {
			continue
		}
		if busy++; busy <= height {
			lines = append(lines, l.runningLine(step, now))
		}
	}
	if began.IsZero() {
		return nil
	}
	spinner := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	return append(lines, fmt.Sprintf("%c %d of %d done, %d running, %s", spinner[int(now.UnixMilli()/frameTime.Milliseconds())%len(spinner)],
		l.done, max(l.done, len(l.plan.Changes)), busy, brief(max(0, now.Sub(began)))))
}

func (l *live) runningLine(step *runningStep, now time.Time) string {
	line := fmt.Sprintf("%-9s %s %s", actions[step.Action].doing, l.steps.subject(step.Event), brief(max(0, now.Sub(step.Time))))
	if step.awaiting != "" {
		line += faint.Render("  waiting for " + step.awaiting)
	}
	return line
}
