package cli_test

import (
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"anneal/internal/sandbox"
)

// watchedCloud is a sandbox that counts writes, and can hold their replies back.
type watchedCloud struct {
	*sandbox.Cloud
	down   atomic.Bool
	writes atomic.Int64
	gate   atomic.Pointer[gate]
}

type gate struct {
	reached, opened chan struct{}
	reach, open     func()
}

func (c *watchedCloud) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if c.down.Load() {
		panic(http.ErrAbortHandler)
	}
	if r.Method == http.MethodGet || strings.HasPrefix(r.URL.Path, sandbox.IdentityPath) {
		c.Cloud.ServeHTTP(w, r)
		return
	}
	c.writes.Add(1)
	c.Cloud.ServeHTTP(w, r) // a short reply stays in the buffer until this handler returns
	if g := c.gate.Load(); g != nil {
		g.reach()
		<-g.opened
	}
}

var clouds sync.Map // by script

// controlCloud is the script command "cloud":
//
//	cloud start     serve a sandbox, and point the OS_* variables at it
//	cloud stop      drop every connection
//	cloud writes N  it has had N writes since the last such check
//	cloud hold      carry writes out, but keep their replies
//	cloud held      wait until a reply is being kept
//	cloud release   send the replies
func controlCloud(ts *testscript.TestScript, _ bool, args []string) {
	if args[0] == "start" {
		clouds.Store(ts, startCloud(ts))
		return
	}
	started, _ := clouds.Load(ts)
	switch c := started.(*watchedCloud); args[0] {
	case "stop":
		c.down.Store(true)
	case "writes":
		if got := strconv.FormatInt(c.writes.Swap(0), 10); got != args[1] {
			ts.Fatalf("the cloud had %s writes, want %s", got, args[1])
		}
	case "hold":
		g := &gate{reached: make(chan struct{}), opened: make(chan struct{})}
		g.reach, g.open = sync.OnceFunc(func() { close(g.reached) }), sync.OnceFunc(func() { close(g.opened) })
		ts.Defer(g.open)
		c.gate.Store(g)
	case "held":
		select {
		case <-c.gate.Load().reached:
		case <-time.After(patience):
			ts.Fatalf("no write came")
		}
	case "release":
		c.gate.Swap(nil).open()
	default:
		ts.Fatalf("no such command: cloud %s", args[0])
	}
}

func startCloud(ts *testscript.TestScript) *watchedCloud {
	cloud, err := sandbox.New(sandbox.Options{})
	ts.Check(err)
	c := &watchedCloud{Cloud: cloud}
	server := httptest.NewServer(c)
	ts.Defer(server.Close)
	for name, text := range map[string]string{
		"OS_AUTH_URL": server.URL + sandbox.IdentityPath, "OS_USERNAME": sandbox.Username,
		"OS_PASSWORD": sandbox.Password, "OS_PROJECT_NAME": sandbox.Project,
	} {
		ts.Setenv(name, text)
	}
	return c
}
