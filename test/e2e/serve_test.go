package e2e

import (
	"crypto/x509"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"testing"

	"anneal/test/proxy"
)

func TestARunThatSIGTERMStopsIsFinishedByTheNextServer(t *testing.T) {
	w := newWorld(t)
	first := w.serve()
	var once sync.Once
	told := make(chan error, 1)
	w.proxy.SetRule(func(r proxy.Request) proxy.Fault {
		if r.IsWrite() {
			once.Do(func() { told <- first.cmd.Process.Signal(syscall.SIGTERM) })
		}
		return nil
	})
	path := first.api.submit("web", machine("web"))
	must(t, <-told)
	must(t, first.cmd.Wait())
	w.contains("the log", first.log(), `"msg":"stopped"`)
	w.equal("servers when it stopped", w.made().counts()["server"], 0)

	second := w.serve()
	w.equal("statuses", second.api.settled(), counts{"CREATE_COMPLETE": 1})
	w.equal("objects", w.made().counts(), counts{"port": 1, "volume": 1, "server": 1})
	w.expectSettled("web")
	second.api.call("heat", http.MethodDelete, path, "", nil)
	w.equal("statuses", second.api.settled(), counts{})
	w.equal("the deleted stack", second.api.status(http.MethodGet, second.api.endpoints["heat"]+path), http.StatusNotFound)
	w.equal("the project afterwards", w.cloud.inventory(), w.found)
	second.stop()
}

func TestTheServerSpeaksTLS(t *testing.T) {
	w := newWorld(t)
	lender := httptest.NewTLSServer(nil) // of a certificate for loopback, and a client that trusts it
	defer lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	must(t, err)
	both := filepath.Join(w.dir, "tls.pem")
	must(t, os.WriteFile(both, append(
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...), 0o600))

	r := w.serve("--tls-cert", both, "--tls-key", both)
	w.contains("the log", r.log(), `"public_url":"https://`+r.address)
	for scheme, want := range map[string]int{"https": http.StatusOK, "http": http.StatusBadRequest} {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, scheme+"://"+r.address+"/readyz", nil)
		must(t, err)
		response, err := lender.Client().Do(request)
		must(t, err)
		must(t, response.Body.Close())
		w.equal(scheme, response.StatusCode, want)
	}
	r.stop()
}
