package api

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestALoginThatTimesOutSaysWhereAndWhy(t *testing.T) {
	for _, c := range []struct {
		timeout  time.Duration
		failures int // before Keystone falls silent
		want     string
	}{
		{time.Second, 0, "logging in: check the auth URL and that the cloud is up (Keystone login at http://u:xxxxx@127.0.0.1:1: "},
		{time.Second, 1, "login at http://u:xxxxx@127.0.0.1:1: 503 Service Unavailable: starting"},
		{time.Hour, 0, "login at http://u:xxxxx@127.0.0.1:1: no answer in 40s"},
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), c.timeout)
			defer cancel()
			auth := login
			auth.IdentityEndpoint = "http://u:hunter2@127.0.0.1:1"
			_, err := Login(ctx, Options{Auth: auth, Transport: script(func(r *http.Request) (*http.Response, error) {
				if c.failures--; c.failures >= 0 {
					return answer(503, "starting")
				}
				<-r.Context().Done()
				return nil, context.Cause(r.Context())
			})})
			if !strings.Contains(fmt.Sprint(err), c.want) {
				t.Errorf("got %v, want %q", err, c.want)
			}
		})
	}
}
