package source_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"anneal/internal/source"
)

func serve(t *testing.T, handler http.HandlerFunc) (host string) {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

func echo(w http.ResponseWriter, r *http.Request) {
	_, password, _ := r.BasicAuth()
	fmt.Fprintf(w, "password=%s query=%s referer=%s", password, r.URL.RawQuery, r.Referer())
}

func TestCredentialsGoOnlyWhereTheyBelong(t *testing.T) {
	other := serve(t, echo)
	own := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/moved" {
			http.Redirect(w, r, "http://"+other, http.StatusFound)
			return
		}
		echo(w, r)
	})
	files := source.FromDisk().Fetching(source.Web(t.Context(), time.Minute))
	for _, c := range []struct{ written, name, want string }{
		{"http://me:pw@" + own + "/a?sig=1", own + "/a?...", "password=pw query=sig=1 referer="},
		{"a?sig=2", own + "/a?...2", "password=pw query=sig=2 referer="},
		{"b", own + "/b", "password=pw query= referer="},
		{"moved?sig=3", own + "/moved?...", "password= query= referer="},
		{"//" + other + "/a", other + "/a", "password= query= referer="},
	} {
		name, _ := files.Locate("http://"+own+"/a?...", c.written)
		if got, err := files.Read(name); name != "http://"+c.name || string(got) != c.want {
			t.Errorf("%s is named %s and gives %q, %v", c.written, name, got, err)
		}
	}
}

func TestAFailedFetchNamesItsCauseAndNoCredential(t *testing.T) {
	host := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/endless":
			for r.Context().Err() == nil {
				_, _ = w.Write(make([]byte, 1<<16))
			}
		case "/stalled":
			_ = http.NewResponseController(w).Flush()
			<-r.Context().Done()
		case "/cut":
			w.Header().Set("Content-Length", "100")
		case "/loop":
			http.Redirect(w, r, r.URL.String(), http.StatusFound)
		case "/local", "/broken":
			w.Header().Set("Location", map[string]string{"/local": "file:///a", "/broken": "/%zz"}[r.URL.Path]+"?"+r.URL.RawQuery)
			w.WriteHeader(http.StatusFound)
		default:
			http.Error(w, r.URL.String(), http.StatusForbidden)
		}
	})
	for path, want := range map[string]string{
		"endless": "limit of 4 MiB", "stalled": "limit of 50ms", "cut": "unexpected EOF", "loop": "limit of 10 redirects",
		"local": `unsupported protocol scheme "file"`, "broken": "invalid URL", "private": "403 Forbidden",
	} {
		limit := time.Minute
		if path == "stalled" {
			limit = 50 * time.Millisecond
		}
		files := source.FromDisk().Fetching(source.Web(t.Context(), limit))
		name, _ := files.Locate("", "http://me:hunter2@"+host+"/"+path+"?token=hunter2")
		_, err := files.Read(name)
		if got := fmt.Sprint(name, err); !strings.Contains(got, want) || strings.Contains(got, "hunter2") {
			t.Errorf("got %s, want %q and no credential", got, want)
		}
	}
}

func TestTheWebHasNoS3(t *testing.T) {
	files := source.FromDisk().Fetching(source.Web(t.Context(), time.Minute))
	name, _ := files.Locate("s3://bucket/a/b", "../c")
	if _, err := files.Read(name); name != "s3://bucket/c" || !strings.Contains(fmt.Sprint(err), "only for a stack on AWS") {
		t.Errorf("%s gives %v", name, err)
	}
}
