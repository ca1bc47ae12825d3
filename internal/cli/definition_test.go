package cli_test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// In these scripts $HOST serves the directory www, to those who have the password.
func TestDefinitionsByURL(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/url",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if _, password, _ := r.BasicAuth(); password != "hunter2" {
					w.WriteHeader(http.StatusUnauthorized)
					return
				}
				http.FileServer(http.Dir(env.WorkDir+"/www")).ServeHTTP(w, r)
			}))
			env.Defer(server.Close)
			env.Setenv("HOST", server.Listener.Addr().String())
			env.Setenv("ANNEAL_STATE", env.WorkDir+"/state/state.db")
			return nil
		},
	})
}
