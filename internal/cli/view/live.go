package view

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"

	"anneal/internal/engine"
	"anneal/internal/state"
)

const (
	frameTime   = 100 * time.Millisecond
	mostRunning = 12
)

// live prints each step as it ends, above a panel of those still running.
type live struct {
	plan    *engine.Plan
	program *tea.Program
	profile colorprofile.Profile
	close   func()

	mu       sync.Mutex
	steps    *tracker
	finished []string // not yet printed
	done     int
}

// Live shows a run on a terminal, until Close.
func Live(terminal *os.File, plan *engine.Plan) Progress {
	l := &live{plan: plan, steps: newTracker(plan.Stack), profile: colorprofile.Detect(terminal, os.Environ())}
	// With no input the terminal stays as it is, so Ctrl-C remains a signal.
	l.program = tea.NewProgram(panel{live: l}, tea.WithOutput(terminal), tea.WithInput(nil), tea.WithoutSignalHandler())

	stop, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		_, _ = l.program.Run() // progress is not worth failing a run for
	}()
	var frames sync.WaitGroup
	frames.Go(func() {
		for tick := time.Tick(frameTime); ; {
			select {
			case <-stop:
				return
			case now := <-tick:
				if text := l.takeFinished(); text != "" {
					l.program.Send(tea.Println(text)())
				}
				l.program.Send(now)
			}
		}
	})
	l.close = sync.OnceFunc(func() {
		close(stop)
		frames.Wait()
		l.program.Send(closing{})
		<-stopped
		if text := l.takeFinished(); text != "" {
			fmt.Fprintln(terminal, text)
		}
	})
	return l
}

func (l *live) Close() { l.close() }

func (l *live) Observe(event state.Event) {
	l.mu.Lock()
	defer l.mu.Unlock()
	line := l.steps.track(event)
	switch {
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

func (l *live) takeFinished() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	var text strings.Builder
	fmt.Fprint(&colorprofile.Writer{Forward: &text, Profile: l.profile}, strings.Join(l.finished, "\n"))
	l.finished = nil
	return text.String()
}

// draw returns the panel: the oldest running steps, and a total.
func (l *live) draw(now time.Time, height int) []string {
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

// panel is the Bubble Tea model of a live view.
type panel struct {
	live          *live
	width, height int
	text          string
}

type closing struct{}

func (p panel) Init() tea.Cmd  { return nil }
func (p panel) View() tea.View { return tea.NewView(p.text) }

func (p panel) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		p.width, p.height = msg.Width, msg.Height
	case time.Time:
		lines := p.live.draw(msg, min(mostRunning, p.height/2))
		for i, line := range lines {
			lines[i] = ansi.Truncate(line, p.width-1, "…")
		}
		p.text = strings.Join(lines, "\n")
	case closing:
		p.text = ""
		return p, tea.Quit
	}
	return p, nil
}
