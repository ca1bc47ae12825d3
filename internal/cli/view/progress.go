package view

import (
	"encoding/json"
	"fmt"
	"io"
	"sync"
	"time"

	"al.essio.dev/pkg/shellescape"

	"anneal/internal/resource"
	"anneal/internal/state"
)

// Progress shows a run as it goes. Its methods may be called from any goroutine.
type Progress interface {
	Observe(state.Event)
	Notice(text string)
	Close()
}

// stream prints each event on a line.
type stream struct {
	mu     sync.Mutex
	event  func(state.Event)
	notice func(string)
}

func (s *stream) Observe(event state.Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.event(event)
}

func (s *stream) Notice(text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.notice(text)
}

// Close silences a notice that would come after the run's last words.
func (s *stream) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.notice = func(string) {}
}

// JSONLines shows each event as a line of JSON.
func JSONLines(w io.Writer) Progress {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return &stream{
		event:  func(event state.Event) { _ = encoder.Encode(event) }, // progress is not worth failing a run for
		notice: func(text string) { Note(w, text) },
	}
}

// Lines shows each event as a line of text, for a log.
func Lines(w io.Writer, stack string) Progress {
	steps := newTracker(stack)
	return &stream{
		event: func(event state.Event) {
			fmt.Fprintln(w, faint.Render(event.Time.Format(time.TimeOnly)), steps.track(event))
		},
		notice: func(text string) { Note(w, text) },
	}
}

// tracker follows which steps are running, and words their events.
type tracker struct {
	stack   string
	running map[stepKey]*runningStep
}

// stepKey tells an address's new object from the old ones that are deleted beside it.
type stepKey struct {
	address resource.Address
	action  state.Action
	id      string
}

type runningStep struct {
	state.Event
	awaiting string
}

func newTracker(stack string) *tracker {
	return &tracker{stack: stack, running: map[stepKey]*runningStep{}}
}

func keyOf(event state.Event) stepKey {
	key := stepKey{address: event.Address, action: event.Action}
	if event.Action == state.Delete {
		key.id = event.ID
	}
	return key
}

func (t *tracker) subject(event state.Event) string {
	if event.Address == "" {
		return "stack " + t.stack
	}
	return oneLine(string(event.Address))
}

// track notes an event and returns its line.
func (t *tracker) track(event state.Event) string {
	switch {
	case event.Action == state.Signal || event.Action == state.Hook:
		return t.aside(event)
	case event.Action.IsEdit():
		return t.edit(event)
	case event.Action == state.Adopt:
		return fmt.Sprintf("%-9s %s: %s", actions[state.Adopt].done, t.subject(event), oneLine(event.Message))
	}
	key, action, subject := keyOf(event), actions[event.Action], t.subject(event)
	step := t.running[key]
	if step == nil {
		step = &runningStep{Event: event}
	}
	if step.Message != "" && step.Outcome == state.InProgress {
		subject += " (" + oneLine(step.Message) + ")"
	}
	took := faint.Render("in " + brief(event.Time.Sub(step.Time)))

	delete(t.running, key)
	switch event.Outcome {
	case state.InProgress:
		t.running[key] = step
		return fmt.Sprintf("%-9s %s", action.doing, subject)
	case state.Waiting:
		if step.awaiting = oneLine(event.Message); step.Outcome == state.InProgress {
			t.running[key] = step
		}
		return fmt.Sprintf("%-9s %s: for %s", "waiting", subject, step.awaiting)
	case state.Complete:
		if event.Message != step.Message {
			took += ": " + caution.Render(oneLine(event.Message))
		}
		return fmt.Sprintf("%s %s %s", action.style.Render(fmt.Sprintf("%-9s", action.done)), subject, took)
	case state.Interrupted:
		return fmt.Sprintf("%s %s", caution.Render("stopped  "), subject)
	default:
		if event.Message != "" {
			subject += ": " + oneLine(event.Message)
		}
		return fmt.Sprintf("%s %s", alarm.Render("failed   "), subject)
	}
}

// aside words an event that is no step.
func (t *tracker) aside(event state.Event) string {
	subject := oneLine(string(event.Address))
	switch {
	case event.Action == state.Signal:
		return fmt.Sprintf("%-9s %s: %s", "signal", subject, oneLine(event.Message))
	case event.Outcome == state.InProgress:
		return fmt.Sprintf(`%s %s, until: anneal signal %s %s --data '{"unset_hook": %q}'`, caution.Render("paused   "), subject, t.stack, shellescape.Quote(subject), event.Message)
	default:
		return fmt.Sprintf("%-9s %s: the hook %s is cleared", "going on", subject, event.Message)
	}
}

// brief writes a duration with the precision that a person wants.
func brief(d time.Duration) string {
	if d < 10*time.Second {
		return fmt.Sprintf("%.1fs", d.Seconds())
	}
	return d.Round(time.Second).String()
}
