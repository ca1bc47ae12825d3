package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"

	"anneal/internal/cli/view"
)

var errInterrupted = errors.New("interrupted")

// interrupts turns the first Ctrl-C into a clean stop, and the second into an exit.
type interrupts struct {
	progress atomic.Pointer[view.Progress] // of the run under way, if there is one
	signals  chan os.Signal
}

func watchInterrupts(ctx context.Context, stderr io.Writer) (context.Context, *interrupts) {
	signals := make(chan os.Signal, 2)
	i := &interrupts{signals: signals}
	ctx, cancel := context.WithCancelCause(ctx)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		<-signals
		cancel(errInterrupted)
		if progress := i.progress.Load(); progress != nil {
			(*progress).Notice("Stopping once the requests in flight are answered. Press Ctrl-C again to exit at once.")
		}

		<-signals
		if progress := i.progress.Load(); progress != nil {
			(*progress).Close()
		}
		view.Note(stderr, "Exiting at once. Nothing is lost: run the command again to go on.")
		os.Exit(1)
	}()
	return ctx, i
}

// release leaves the signals to a command that must never exit at once.
func (i *interrupts) release() { signal.Stop(i.signals) }

// outliveReaders keeps a closed pipe, as after `| head -1`, from killing a run half-way.
func outliveReaders() { signal.Ignore(syscall.SIGPIPE) }
