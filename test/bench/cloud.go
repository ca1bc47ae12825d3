//go:build linux

package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"anneal/test/proxy"
)

// cloud is an empty project to work in.
type cloud struct {
	account
	requestsSince func() (int, error) // the last call
}

const labAuthURL, labPassword = "http://127.0.0.1:15000/v3", "anneal-lab"

// labFile is a path within the lab's own folder.
func labFile(path ...string) string {
	return filepath.Join(cmp.Or(os.Getenv("LAB_DIR"), filepath.Join(os.TempDir(), "anneal-lab")), "openstack", filepath.Join(path...))
}

func openLab(ctx context.Context) (*cloud, error) {
	admin, err := login(ctx, account{labAuthURL, "admin", labPassword})
	if err != nil {
		return nil, fmt.Errorf("%w; run test/lab/openstack up", err)
	}
	a := account{labAuthURL, "bench-" + rand.Text()[:8], labPassword}
	project, err := admin.create(ctx, "identity", "project", fields{"name": a.name, "domain_id": "default"})
	if err != nil {
		return nil, err
	}
	user, err := admin.create(ctx, "identity", "user", fields{"name": a.name, "password": a.password, "domain_id": "default"})
	if err != nil {
		return nil, err
	}
	role, err := admin.named(ctx, "identity", "role", "member")
	if err != nil {
		return nil, err
	}
	if err := admin.call(ctx, http.MethodPut, "identity", "/projects/"+project+"/users/"+user+"/roles/"+role, nil); err != nil {
		return nil, err
	}
	lab := &cloud{a, accessLogs{"keystone": 0, "nova-api": 0, "neutron": 0, "glance": 0, "heat-api": 0}.requestsSince}
	return lab, lab.holds(ctx, 0) // Neutron sets a project up at its first request, which no tool should pay for
}

// accessLogs holds how far each service's log has been read. Only there do Heat's requests show.
type accessLogs map[string]int64

var requestLine = regexp.MustCompile(`=> generated \d+ bytes|HTTP/1\.1"`) // uWSGI's and eventlet's

func (logs accessLogs) requestsSince() (requests int, err error) {
	for service, offset := range logs {
		file, err := os.Open(labFile("log", service+".log"))
		if err != nil {
			return 0, err
		}
		defer file.Close()
		added, err := io.ReadAll(io.NewSectionReader(file, offset, 1<<62))
		if err != nil {
			return 0, err
		}
		logs[service], requests = offset+int64(len(added)), requests+len(requestLine.FindAllIndex(added, -1))
	}
	return requests, nil
}

// How the sandbox stands in for a distant cloud with real machines.
const (
	latency  = 100 * time.Millisecond
	bootTime = 30 * time.Second

	// criticalPath is a login, a network, its subnet, the router's interface, a port, a server, its boot and one look at it.
	criticalPath = 7*latency + bootTime
)

func (b *bench) openSandbox(ctx context.Context, folder string) (*cloud, error) {
	binary, err := b.annealBinary(ctx)
	if err != nil {
		return nil, err
	}
	address, err := freeAddress(ctx)
	if err != nil {
		return nil, err
	}
	cmd := command(ctx, nil, binary, "sandbox", "--listen", address, "--delay", bootTime.String(), "--state", filepath.Join(folder, "sandbox.db"))
	if err := startServer(ctx, cmd, address); err != nil {
		return nil, err
	}
	front := proxy.New(&url.URL{Scheme: "http", Host: address, Path: "/identity/v3"})
	context.AfterFunc(ctx, front.Close)
	front.SetRule(func(proxy.Request) proxy.Fault { return proxy.Delay(latency) })
	return &cloud{account{front.AuthURL(), "demo", "sandbox"}, func() (int, error) { return len(front.Drain()), nil }}, nil
}

// holds fails unless the project has a fleet of just so many running servers, or with 0, none.
func (on *cloud) holds(ctx context.Context, servers int) error {
	c, err := login(ctx, on.account)
	if err != nil {
		return err
	}
	own := "project_id=" + c.project
	for _, expected := range []struct {
		service, kind, query string
		count                int
	}{
		{"compute", "server", "", servers},
		{"compute", "server", "status=ACTIVE", servers},
		{"network", "floatingip", own, servers},
		{"network", "subnet", own + "&cidr=10.20.0.0/20", min(servers, 1)},
	} {
		found, err := c.list(ctx, expected.service, expected.kind, expected.query)
		if err != nil {
			return err
		}
		if len(found) != expected.count {
			return fmt.Errorf("the cloud lists %d of %s?%s, not %d", len(found), pathOf(expected.kind), expected.query, expected.count)
		}
	}
	_, err = c.list(ctx, "network", "security_group", own)
	return err
}
