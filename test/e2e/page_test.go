//go:build services

package e2e

import (
	"context"
	"flag"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/remote"
)

const chromiumURL = "http://127.0.0.1:29222"

var screenshot = flag.String("screenshot", "", "a `file` for a PNG of a stack's page")

// tab is a page in the lab's Chromium, with cookies of its own.
type tab struct {
	*world
	ctx context.Context //nolint:containedctx // chromedp keeps the tab in it
}

func (w *world) browse() tab {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(w.Context()), 3*time.Minute)
	w.Cleanup(cancel)
	ctx, cancel = remote.NewAllocator(ctx, chromiumURL)
	w.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	w.Cleanup(cancel)
	must(w.T, chromedp.Do(ctx))
	ctx, cancel = chromedp.NewContext(ctx, chromedp.WithNewBrowserContext())
	w.Cleanup(cancel)
	return tab{w, ctx}
}

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	must(b.T, chromedp.Do(b.ctx, steps...))
}

// follow clicks something that leads to another page.
func (b tab) follow(selector chromedp.CSS) {
	b.Helper()
	_, err := chromedp.RunResponse(b.ctx, chromedp.Click(selector))
	must(b.T, err)
}

func (b tab) texts(selector string) []string {
	b.Helper()
	texts, err := chromedp.Run(b.ctx, chromedp.Evaluate[[]string](fmt.Sprintf(`[...document.querySelectorAll(%q)].map(e => e.textContent)`, selector)))
	must(b.T, err)
	return texts
}

func (b tab) signIn(token string) {
	b.Helper()
	b.do(chromedp.SendKeys(chromedp.CSS("#token"), token))
	b.follow("#login button")
}

const markup = `<img src=x onerror=document.title=1><script>document.title=2</script>`

const shownOnThePage = `description: "` + markup + `"
resources:
  "<b>port": {type: OS::Neutron::Port, properties: {network: demo-net}}
  aside: {type: OS::Heat::None}
  group: {type: OS::Heat::ResourceGroup, properties: {count: 2, resource_def: {type: OS::Heat::None}}}
  handle: {type: OS::Heat::WaitConditionHandle}
  server: {type: OS::Nova::Server, properties: {image: cirros, flavor: t1, networks: [{port: {get_resource: "<b>port"}}]}}
  wait: {type: OS::Heat::WaitCondition, depends_on: server, properties: {handle: {get_resource: handle}, timeout: 600}}
  after: {type: OS::Heat::None, depends_on: wait}
`

func TestThePageFollowsARunInChromium(t *testing.T) {
	w := newWorld(t)
	r, b := w.serve(), w.browse()
	w.stacks["web"] = true
	r.api.submit("web", shownOnThePage)

	b.do(chromedp.EmulateViewport(1200, 900), chromedp.Navigate("http://"+r.address+"/ui/"))
	b.signIn("made-up")
	w.equal("a wrong token", b.texts(".problem"), []string{"The token is not valid, or has expired."})
	b.signIn(w.cloud.token)
	b.follow("#stacks a")
	b.do(chromedp.WaitVisible(chromedp.CSS("#waits")))
	w.contains("the wait", fmt.Sprint(b.texts("#waits")), "wait is waiting for 1 of 1 reports")
	w.equal("busy boxes", b.texts(".box.busy .name"), []string{"wait"})

	// From here the page is not loaded again: it has to follow by itself.
	w.succeeds("signal", "web", "handle", "--data", `{"status": "FAILURE", "reason": "`+markup+`"}`)
	b.do(chromedp.WaitVisible(chromedp.CSS("h1 .status.bad")))
	w.contains("why it failed", fmt.Sprint(b.texts("#why")), "wait", "says FAILURE: "+markup)
	w.contains("the newest event", fmt.Sprint(b.texts("#events tr:nth-child(2)")), "CREATE_FAILED")
	w.equal("failed and unreached boxes", append(b.texts(".box.bad .name"), b.texts(".box.idle .name")...), []string{"wait", "after"})
	w.equal("the critical path", b.texts(".bar.critical .label"), []string{"<b>port", "server", "wait"})
	w.equal("the description", b.texts("#summary > .text"), []string{markup})
	w.equal("elements that users' text has made", b.texts("main img, main script, main svg b"), []string{})
	colours, err := chromedp.Run(b.ctx, chromedp.Evaluate[int](`new Set([...document.querySelectorAll(".box rect")].map(e => getComputedStyle(e).fill)).size`))
	must(t, err)
	w.equal("colours, for complete, failed and unreached", colours, 3)
	if *screenshot != "" {
		picture, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
		must(t, err)
		must(t, os.WriteFile(*screenshot, picture, 0o600))
	}

	b.follow("#graph svg a")
	w.equal("the group's members", b.texts(".box .name"), []string{"0", "1"})
	b.follow("header button")
	w.equal("after signing out", b.texts("h1"), []string{"Sign in"})
	w.down("web")
}
