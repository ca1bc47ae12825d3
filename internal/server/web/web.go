// Package web is the read-only page: a project's stacks, and for each its graph, its last run and its events.
// All of it is drawn on the server, by html/template, which keeps users' text as text.
package web

import (
	"bytes"
	"embed"
	"errors"
	"html/template"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"time"

	"anneal/internal/resource"
	"anneal/internal/server/access"
	"anneal/internal/state"
)

var (
	//go:embed assets
	assets embed.FS

	//go:embed pages.html
	pagesText string

	pages = template.Must(template.New("").Funcs(template.FuncMap{
		"status": state.Status, "tone": tone, "clock": func(t time.Time) string { return t.UTC().Format(time.DateTime) },
	}).Parse(pagesText))
)

const (
	cookieName  = "anneal_token"
	policy      = "default-src 'none'; style-src 'self'; script-src 'self'; connect-src 'self'; img-src 'self' data:; form-action 'self'; frame-ancestors 'none'; base-uri 'none'"
	shownEvents = 200
)

// Page serves /ui/. Every page is in that one folder and links by relative URLs, so it works under any prefix.
type Page struct {
	Store     *state.Store
	Gate      *access.Gate
	Log       *slog.Logger
	PublicURL string
}

// Handler serves everything under /ui/.
func (p *Page) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /ui/assets/{file}", http.StripPrefix("/ui/", http.FileServerFS(assets)))
	mux.Handle("GET /ui/{$}", p.guarded(p.list))
	mux.Handle("GET /ui/stack", p.guarded(p.show))
	mux.HandleFunc("POST /ui/login", p.logIn)
	mux.HandleFunc("POST /ui/logout", func(w http.ResponseWriter, r *http.Request) { p.keep(w, r, "") })
	return http.NewCrossOriginProtection().Handler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", policy)
		mux.ServeHTTP(w, r)
	}))
}

// view is what a page is drawn from.
type view struct {
	Title  string
	Caller *access.Caller
	Body   any
}

func (p *Page) draw(w http.ResponseWriter, status int, name string, v view) {
	var text bytes.Buffer
	if err := pages.ExecuteTemplate(&text, name, v); err != nil {
		p.Log.Error("cannot draw a page", "page", name, "error", err)
		status = http.StatusInternalServerError
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = text.WriteTo(w) // it fails only when the client has gone
}

func (p *Page) refuse(w http.ResponseWriter, err error) {
	switch {
	case errors.Is(err, access.ErrUnauthorized):
		p.draw(w, http.StatusUnauthorized, "login", view{Title: "Sign in", Body: "The token is not valid, or has expired."})
	case errors.Is(err, access.ErrForbidden):
		p.draw(w, http.StatusForbidden, "login", view{Title: "Sign in", Body: "This token is " + err.Error() + "."})
	default:
		p.Log.Error("a page failed", "error", err)
		p.draw(w, http.StatusServiceUnavailable, "notice", view{Title: "Unavailable", Body: "The server cannot reach its state or Keystone."})
	}
}

func (p *Page) logIn(w http.ResponseWriter, r *http.Request) {
	token := strings.TrimSpace(r.PostFormValue("token"))
	if _, err := p.Gate.Admit(r.Context(), token); err != nil {
		p.refuse(w, err)
		return
	}
	p.keep(w, r, token)
}

// keep has the browser hold a token for this folder alone. The API takes no cookie.
func (p *Page) keep(w http.ResponseWriter, r *http.Request, token string) {
	cookie := &http.Cookie{Name: cookieName, Value: token, HttpOnly: true, SameSite: http.SameSiteStrictMode}
	if cookie.Secure = r.TLS != nil || strings.HasPrefix(p.PublicURL, "https://"+r.Host); token == "" {
		cookie.MaxAge = -1
	}
	http.SetCookie(w, cookie)
	w.Header().Set("Location", "./")
	w.WriteHeader(http.StatusSeeOther)
}

func (p *Page) guarded(handle func(http.ResponseWriter, *http.Request, *access.Caller) error) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		token := r.Header.Get("X-Auth-Token")
		if cookie, err := r.Cookie(cookieName); err == nil && token == "" {
			token = cookie.Value
		}
		if token == "" {
			p.draw(w, http.StatusUnauthorized, "login", view{Title: "Sign in"})
			return
		}
		caller, err := p.Gate.Admit(r.Context(), token)
		if err == nil {
			err = handle(w, r, caller)
		}
		if err != nil {
			p.refuse(w, err)
		}
	})
}

func (p *Page) list(w http.ResponseWriter, r *http.Request, caller *access.Caller) error {
	stacks, err := p.Store.StacksIn(r.Context(), caller.Scope)
	if err == nil {
		p.draw(w, http.StatusOK, "stacks", view{"Stacks", caller, stacks})
	}
	return err
}

// detail is one stack's page.
type detail struct {
	*state.Stack
	Within   resource.Address   // the nested stack or group whose graph is shown
	Trail    []resource.Address // the way to it
	Failures []*state.Standing
	Waits    []*state.Standing
	Graph    graph
	Timeline timeline
	Events   []state.Event // the newest first
}

func (p *Page) show(w http.ResponseWriter, r *http.Request, caller *access.Caller) error {
	stack, err := p.Store.Find(r.Context(), caller.Scope, r.FormValue("name"))
	if stack == nil {
		if err == nil {
			p.draw(w, http.StatusNotFound, "notice", view{"No such stack", caller, "This project has no stack of that name."})
		}
		return err
	}
	standings, err := p.Store.Standings(r.Context(), stack)
	if err != nil {
		return err
	}
	events, err := p.Store.Events(r.Context(), stack)
	if err != nil {
		return err
	}
	d := detail{Stack: stack, Within: resource.Address(r.FormValue("within")), Timeline: newTimeline(events, standings, stack.Outcome == state.InProgress, time.Now())}
	d.Graph, d.Events = newGraph(standings, d.Within), events[max(0, len(events)-shownEvents):]
	if slices.Reverse(d.Events); d.Within != "" {
		d.Trail = slices.Insert(slices.Collect(d.Within.Ancestors()), 0, d.Within)
		slices.Reverse(d.Trail)
	}
	for _, at := range standings {
		if at.Awaiting != "" {
			d.Waits = append(d.Waits, at)
		} else if at.Outcome == state.Failed && !isContainer(at) {
			d.Failures = append(d.Failures, at)
		}
	}
	p.draw(w, http.StatusOK, "stack", view{stack.Name, caller, d})
	return nil
}

func isContainer(at *state.Standing) bool { return at.Object != nil && at.Object.Form != state.Plain }

// tone is the class that colours a status.
func tone(action state.Action, outcome state.Outcome) string {
	switch {
	case action == state.Init:
		return "idle"
	case outcome == state.Failed:
		return "bad"
	case outcome == state.InProgress:
		return "busy"
	case outcome == state.Interrupted || action == state.Rollback || action == state.Suspend:
		return "halted"
	default:
		return "good"
	}
}

// shorten cuts text to a number of characters, keeping its end, which tells names apart.
func shorten(text string, most int) string {
	if runes := []rune(text); len(runes) > most {
		return "…" + string(runes[len(runes)-most+1:])
	}
	return text
}
