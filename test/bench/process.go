//go:build linux

package main

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// command leads a process group, and has no credentials but those given.
func command(ctx context.Context, environment []string, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Env = append(slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "OS_") }), environment...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	return cmd
}

// runMeasured runs a command, and returns the most memory that it held, with its children.
func runMeasured(cmd *exec.Cmd) (int64, error) {
	output, err := os.CreateTemp("", "anneal-bench-output") // held in memory, it would count towards each later child's peak
	if err != nil {
		return 0, err
	}
	defer output.Close()
	cmd.Stdout, cmd.Stderr = output, output
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	peak := watchMemory(cmd.Process.Pid)
	err = cmd.Wait()
	sampled := peak()
	if err != nil {
		return 0, fmt.Errorf("%s: %w; its output is in %s", cmd, err, output.Name())
	}
	return max(sampled, cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss<<10), os.Remove(output.Name())
}

// watchMemory samples the process groups each second, until the function that it returns is called for the peak.
func watchMemory(groups ...int) func() int64 {
	stop, peak := make(chan struct{}), make(chan int64)
	go func() {
		var most int64
		for {
			select {
			case <-time.After(time.Second):
				most = max(most, memoryOf(groups))
			case <-stop:
				peak <- max(most, memoryOf(groups))
				return
			}
		}
	}()
	return func() int64 {
		close(stop)
		return <-peak
	}
}

// memoryOf adds up proportional set sizes, so that a page that workers share counts once.
func memoryOf(groups []int) (total int64) {
	paths, _ := filepath.Glob("/proc/[0-9]*") // the pattern is sound
	for _, path := range paths {
		pid, _ := strconv.Atoi(filepath.Base(path))
		if group, err := syscall.Getpgid(pid); err != nil || !slices.Contains(groups, group) {
			continue
		}
		text, _ := os.ReadFile(path + "/smaps_rollup") // a process that has just ended holds nothing
		_, rest, _ := bytes.Cut(text, []byte("\nPss:"))
		var kibibytes int64
		_, _ = fmt.Sscan(string(rest), &kibibytes)
		total += kibibytes << 10
	}
	return total
}

// awaitQuiet waits, but not for ever, until the machine is nearly idle: the cloud works on after a step's last reply.
func awaitQuiet(ctx context.Context) {
	const look, patience = 500 * time.Millisecond, 10 * time.Second
	for range patience / look {
		busyBefore, idleBefore := cpuTicks()
		time.Sleep(look)
		if busy, idle := cpuTicks(); ctx.Err() != nil || (busy-busyBefore)*5 <= idle-idleBefore {
			return
		}
	}
}

func cpuTicks() (busy, idle int64) {
	text, _ := os.ReadFile("/proc/stat") // with none, nothing is waited for
	var user, nice, system int64
	_, _ = fmt.Sscanf(string(text), "cpu %d %d %d %d", &user, &nice, &system, &idle)
	return user + nice + system, idle
}

func freeAddress(ctx context.Context) (string, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}

// startServer returns once the command listens. It runs until its context ends.
func startServer(ctx context.Context, cmd *exec.Cmd, address string) error {
	var output bytes.Buffer
	cmd.Stderr = &output
	if err := cmd.Start(); err != nil {
		return err
	}
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	for {
		select {
		case err := <-ended:
			return fmt.Errorf("%s: %w\n%s", cmd, err, &output)
		case <-time.After(50 * time.Millisecond):
		}
		if connection, err := new(net.Dialer).DialContext(ctx, "tcp", address); err == nil {
			return connection.Close()
		}
	}
}
