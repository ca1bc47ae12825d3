package play

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/crypto/ssh"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"
)

const (
	atOnce        = 64
	atOncePerJump = 8 // sshd starts to drop logins at 10 under way

	longestAttempt = time.Minute
	firstPause     = 500 * time.Millisecond
	longestPause   = 10 * time.Second // a server may shut out whoever fails too often
	reportEvery    = 2 * time.Second
	remindEvery    = 30 * time.Second
)

// probing makes ssh try once, on a connection of its own, ask nothing and say why it failed.
var probing = options("BatchMode=yes", "ConnectionAttempts=1", "ControlPath=none", "LogLevel=INFO", "RequestTTY=no")

// waiter is one host that is waited for.
type waiter struct {
	*route
	jump  *waiter
	slots *semaphore.Weighted // for the logins through this host
	ready chan struct{}

	mu     sync.Mutex
	reason string // "" once it is ready
}

func (w *waiter) setReason(reason string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.reason = reason
}

// newWaiters returns a waiter for each route and each jump on the way, jumps first.
func newWaiters(routes []*route) (all []*waiter) {
	made := map[*route]*waiter{}
	var add func(*route) *waiter
	add = func(to *route) *waiter {
		if to != nil && made[to] == nil {
			w := &waiter{route: to, jump: add(to.via), slots: semaphore.NewWeighted(atOncePerJump), ready: make(chan struct{}), reason: "no answer yet"}
			if w.jump != nil {
				w.reason = "it is reached through " + to.Via
			}
			made[to], all = w, append(all, w)
		}
		return made[to]
	}
	for _, to := range routes {
		add(to)
	}
	return all
}

// wait returns when a login has worked on every host, or when one never can.
func (r Request) wait(ctx context.Context, routes []*route) error {
	ctx, cancel := context.WithTimeout(ctx, r.Timeout)
	defer cancel()
	waiters := newWaiters(routes)
	direct := semaphore.NewWeighted(atOnce)
	group, groupCtx := errgroup.WithContext(ctx)
	for _, w := range waiters {
		group.Go(func() error { return w.wait(groupCtx, direct) })
	}
	done := make(chan error, 1)
	go func() { done <- group.Wait() }()

	ticker := time.NewTicker(reportEvery)
	defer ticker.Stop()
	said, saidAt := "", time.Now()
	for {
		select {
		case <-ticker.C:
			if now := pending(waiters); now != "" && (now != said || time.Since(saidAt) >= remindEvery) {
				said, saidAt = now, time.Now()
				r.Note("Waiting for SSH on " + now)
			}
		case err := <-done:
			if errors.Is(err, context.DeadlineExceeded) {
				return fmt.Errorf("timed out after %v, waiting for SSH on %s\nTo go on without them, add `-- --limit HOSTS`, or --no-wait", r.Timeout, pending(waiters))
			}
			return err
		}
	}
}

// pending says who is still waited for and why, or returns "".
func pending(waiters []*waiter) string {
	const most = 10
	var lines []string
	for _, w := range waiters {
		w.mu.Lock()
		if w.reason != "" {
			lines = append(lines, fmt.Sprintf("\n  %s: %s", w.Name, w.reason))
		}
		w.mu.Unlock()
	}
	if len(lines) == 0 {
		return ""
	}
	count := fmt.Sprintf("%d of %d hosts:", len(lines), len(waiters))
	if len(waiters) == 1 {
		count = "1 host:"
	}
	if len(lines) > most {
		lines = append(lines[:most], fmt.Sprintf("\n  and %d more", len(lines)-most))
	}
	return count + strings.Join(lines, "")
}

func (w *waiter) wait(ctx context.Context, slots *semaphore.Weighted) error {
	if w.jump != nil {
		select {
		case <-w.jump.ready:
			w.setReason("no answer yet")
			slots = w.jump.slots
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	for pause := firstPause; ; pause = min(pause*3/2, longestPause) {
		if err := slots.Acquire(ctx, 1); err != nil {
			return err
		}
		reason, err := w.probe(ctx)
		slots.Release(1)
		if ctx.Err() != nil || err != nil {
			return cmp.Or(ctx.Err(), err)
		}
		if w.setReason(reason); reason == "" {
			close(w.ready)
			return nil
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// probe logs in once. It returns why to try again, or "", or what no wait will mend.
func (r *route) probe(ctx context.Context) (reason string, err error) {
	const sshFailed = 255 // any other code comes from the host
	ctx, cancel := context.WithTimeout(ctx, longestAttempt)
	defer cancel()
	_, stderr, err := capture(ctx, nil, append(r.command(probing), "--", r.login.Address, "exit")...)
	switch exit, ran := errors.AsType[*exec.ExitError](err); {
	case ctx.Err() != nil:
		return "the login does not finish", nil
	case !ran:
		return "", err
	case exit.Exited() && exit.ExitCode() != sshFailed:
		return "", nil
	default:
		return r.judge(cmp.Or(stderr, exit.Error()))
	}
}

// judge reads what ssh said of a login that failed.
func (r *route) judge(stderr string) (reason string, err error) {
	says := func(texts ...string) bool {
		return slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(stderr, text) })
	}
	switch refused := says("Host key verification failed"); {
	case r.HostKey != "" && (refused || says("no matching host key type")):
		key, _, _, _, _ := ssh.ParseAuthorizedKey([]byte(r.HostKey)) // newRoutes has read it
		why := "its host_key is wrong or out of date"
		if r.Built {
			why = "its image ignores ssh_keys in the user data"
		}
		return "", fmt.Errorf("wrong host key: the server at %s does not hold the key of %s, %s\n"+
			"Another machine has its address, or %s. No playbook was run", r.login.place(), r.Name, ssh.FingerprintSHA256(key), why)
	case refused && says("HAS CHANGED"):
		return "", fmt.Errorf("wrong host key: %s, at %s, does not hold the key that your known_hosts has for it\n"+
			"If the machine was replaced, remove the old key with `ssh-keygen -R`. No playbook was run", r.Name, r.login.place())
	case refused:
		return "", fmt.Errorf("the host key of %s, at %s, is not in your known_hosts\n"+
			"Log in once with ssh to check and keep it. Or trust each new host's first answer, by adding\n"+
			"`-- --ssh-extra-args='-o StrictHostKeyChecking=accept-new'`", r.Name, r.login.place())
	case says("command-line", "bad configuration options", "Bad owner or permissions", "Can't open user config file", "Cannot specify -J", "usage: ssh"):
		first, _, _ := strings.Cut(stderr, "\n")
		return "", fmt.Errorf("ssh refuses its settings for %s: %s", r.Name, strings.TrimSpace(first))
	case says("Permission denied (") && r.login.KeyFile != "" && !r.Built && says("no such identity: "+r.login.KeyFile+":", "Load key "+quoted(r.login.KeyFile)):
		return "", fmt.Errorf("ssh cannot use the key %s for %s; it must exist, and be a private key that only you can read", r.login.KeyFile, r.Name)
	case says("Permission denied (") && (r.login.Password || r.login.User == ""):
		return "", nil // only the playbook's run has what this login needs
	default:
		return cause(stderr), nil
	}
}

func (l login) place() string {
	if l.Port == "" {
		return l.Address
	}
	return l.Address + " port " + l.Port
}

// cause picks ssh's last line that is more than the echo of an earlier failure.
func cause(stderr string) string {
	lines := strings.FieldsFunc(stderr, func(r rune) bool { return r == '\n' || r == '\r' })
	for _, line := range slices.Backward(lines) {
		echoes := []string{"UNKNOWN port 65535", "_exchange_identification", "stdio forwarding failed", "Disconnected from"}
		if !slices.ContainsFunc(echoes, func(echo string) bool { return strings.Contains(line, echo) }) {
			return strings.TrimPrefix(line, "ssh: ")
		}
	}
	return lines[0]
}
