package cli

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"anneal/internal/engine"
	"anneal/internal/resource"
	"anneal/internal/server"
	"anneal/internal/source"
)

// listenFlags are how serve and up take requests.
type listenFlags struct {
	address, certificate, key string
	limits                    server.Limits
}

func (f *listenFlags) register(cmd *cobra.Command, address, usage string) {
	f.limits = server.DefaultLimits
	cmd.Flags().StringVar(&f.address, "listen", address, usage)
	cmd.Flags().StringVar(&f.certificate, "tls-cert", "", "a PEM `file` with the certificate and its chain, to speak TLS")
	cmd.Flags().StringVar(&f.key, "tls-key", "", "a PEM `file` with the certificate's key")
	cmd.MarkFlagsRequiredTogether("tls-cert", "tls-key")
}

func (f *listenFlags) open(ctx context.Context) (listener net.Listener, config *tls.Config, err error) {
	if f.certificate != "" {
		pair, err := tls.LoadX509KeyPair(f.certificate, f.key)
		if err != nil {
			return nil, nil, fmt.Errorf("--tls-cert and --tls-key: %w", err)
		}
		config = &tls.Config{Certificates: []tls.Certificate{pair}}
	}
	if _, _, err := net.SplitHostPort(f.address); err != nil {
		return nil, nil, fmt.Errorf("--listen must be HOST:PORT, or :PORT for all addresses, not %q", f.address)
	}
	listener, err = new(net.ListenConfig).Listen(ctx, "tcp", f.address)
	return listener, config, err
}

func onLoopback(listener net.Listener) bool { return listener.Addr().(*net.TCPAddr).IP.IsLoopback() }

// reachedAt returns the public URL that was given, or else the listener's own. It guesses none of a machine's addresses.
func (f *listenFlags) reachedAt(given string, listener net.Listener) (string, error) {
	switch {
	case given != "":
		return strings.TrimRight(given, "/"), nil
	case listener.Addr().(*net.TCPAddr).IP.IsUnspecified():
		return "", errors.New("--listen names every address, so say with --public-url at which one guests reach it")
	case f.certificate != "":
		return "https://" + listener.Addr().String(), nil
	default:
		return "http://" + listener.Addr().String(), nil
	}
}

func checkPublicURL(text string) error {
	u, err := url.Parse(text)
	if text != "" && (err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.User != nil || u.RawQuery != "" || u.Fragment != "") {
		return errors.New("--public-url must be like https://HOST[:PORT][/PATH]")
	}
	return nil
}

// listen hears guests for as long as the command runs, if that was asked for.
func (op *operation) listen(ctx context.Context) error {
	f := &op.listening
	if f.address == "" {
		if f.certificate != "" {
			return errors.New("--tls-cert is for --listen")
		}
		return nil
	}
	listener, config, err := f.open(ctx)
	if err != nil {
		return err
	}
	op.definition.firstURL = func() (string, error) { return f.reachedAt("", listener) }
	store, err := op.openSharedState(ctx)
	if err != nil {
		return errors.Join(err, listener.Close())
	}
	hearing, stop := context.WithCancel(context.WithoutCancel(ctx))
	ended := make(chan error, 1)
	go func() {
		ended <- server.Hear(hearing, server.Listening{Listener: listener, TLS: config, Limits: f.limits, Log: slog.New(slog.DiscardHandler)}, store)
	}()
	op.closers = append(op.closers, func() error { stop(); return <-ended })
	return nil
}

// warnOfSilence tells of guests that the run may wait for in vain.
func (op *operation) warnOfSilence(plan *engine.Plan) (warnings source.Diagnostics) {
	at := slices.IndexFunc(plan.Resources, func(r engine.Planned) bool {
		deployment := strings.HasSuffix(r.Type, "Deployment") && r.Inputs.Get("signal_transport").Str() != "NO_SIGNAL"
		return r.Action != "" && (deployment || r.Type == "OS::Heat::WaitCondition")
	})
	signalled := slices.IndexFunc(plan.Resources, func(r engine.Planned) bool { return r.Inputs.Has(resource.PublicURL) })
	if at < 0 || signalled < 0 {
		return nil
	}
	waiter, address := plan.Resources[at], plan.Resources[signalled].Inputs.Get(resource.PublicURL).Str()
	if op.listening.address == "" {
		warnings = append(warnings, source.Warnf(waiter.Pos, "%s waits for a signal to %s, so `anneal serve` must be there, on this state", waiter.Address, address).
			WithHint("or have up hear it with --listen, or send it by hand with `anneal signal`"))
	}
	if u, err := url.Parse(address); err == nil && (u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback()) {
		warnings = append(warnings, source.Warnf(waiter.Pos, "no guest can reach %s", address).WithHint("give one that they can with --public-url"))
	}
	return warnings
}
