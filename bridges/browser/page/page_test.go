package page

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"agentkit/bridges/browser/cdp"
	"agentkit/bridges/browser/chromium/chromiumtest"
	"agentkit/bridges/uitree"
)

// What a user sees of a page is tested through the browser node, in e2e/web.

func must[T any](v T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
}

// tab is a real tab, to which any number of pages can attach.
type tab struct {
	conn *cdp.Conn
	id   string
}

func newTab(t *testing.T) tab {
	conn := chromiumtest.Start(t)
	var made struct{ TargetID string }
	must(0, conn.Session("").Call(t.Context(), "Target.createTarget", cdp.Params{"url": "about:blank"}, &made))(t)
	return tab{conn, made.TargetID}
}

func (b tab) attach(t *testing.T) (p *Page, detach func()) {
	var attached struct{ SessionID string }
	browser := b.conn.Session("")
	must(0, browser.Call(t.Context(), "Target.attachToTarget", cdp.Params{"targetId": b.id, "flatten": true}, &attached))(t)
	var last atomic.Uint64
	p = Open(b.conn.Session(attached.SessionID), Options{NextID: func() uitree.ID { return uitree.ID(last.Add(1)) }})
	return p, func() {
		p.Close()
		browser.Start("Target.detachFromTarget", cdp.Params{"sessionId": attached.SessionID})
	}
}

func load(t *testing.T, p *Page, html string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		_, _ = fmt.Fprint(w, "<!doctype html>"+html)
	}))
	t.Cleanup(server.Close)
	must(p.Navigate(t.Context(), server.URL))(t)
	_, _, err := p.Settle(t.Context())
	must(0, err)(t)
}

// outline is all of a tree but its ids.
func outline(tree *uitree.Tree) []string {
	var lines []string
	for n := range tree.All() {
		lines = append(lines, fmt.Sprintf("%s %q %q %v %d children=%d %v", n.Role, n.Name, n.Value, n.State.Names(), n.Actions, len(n.Children), n.Bounds))
	}
	return lines
}

const churn = `<style id=sheet>.card { border: 1px solid; margin: 40px } .shut { height: 0; overflow: hidden }</style>
<main id=list></main><script>
let seed = 1, made = 0;
const roll = (n) => (seed = seed * 48271 % 2147483647) % n;
const any = (selector) => { const all = document.querySelectorAll(selector); return all[roll(all.length || 1)] ?? document.createElement("input") };
const card = () => {
  const n = made++, div = document.createElement("div");
  div.className = "card";
  div.innerHTML = ` + "`" + `<h3 id=h${n}>Card <b>${n}</b></h3><p class=c${n % 9}>Some <a href="#${n}">link</a> text</p><div><label for=f${n - 5}>Far ${n}</label></div>
    <div><input id=f${n}><input type=checkbox aria-labelledby=h${n - 7}><select><option>a<option>b</select><button><span>Go</span> <i>on</i></button></div>` + "`" + `;
  return div;
};
for (let i = 0; i < 40; i++) list.append(card());
const changes = [
  () => any(".card").after(card()),
  () => any(".card").remove(),
  () => list.insertBefore(any("main > .card"), any("main > .card")),
  () => any(".card").append(any("p")),
  () => any("b, label, a, span").textContent = "Text " + made++,
  () => any("input:not([type])").value = "v" + made++,
  () => any("[type=checkbox]").checked ^= true,
  () => any("select").selectedIndex = roll(2),
  () => any("option").textContent = "o" + made++,
  () => any("p, h3, .card, i").hidden ^= true,
  () => any(".card").classList.toggle("shut"),
  () => any("button").disabled ^= true,
  () => sheet.sheet.insertRule(".c" + roll(9) + "{ " + ["visibility: hidden", "opacity: 0", "visibility: visible; opacity: 1"][roll(3)] + " }", sheet.sheet.cssRules.length),
  () => scrollTo(0, roll(document.body.scrollHeight)),
  () => any("input").focus({ preventScroll: true }),
];
function change() { for (let i = 0; i < 4; i++) changes[roll(changes.length)]() }
</script>`

// A look reuses all that it can of the last one, so it is checked against one that starts from nothing.
func TestALookAfterChangesEqualsAFirstLook(t *testing.T) {
	tab := newTab(t)
	kept, _ := tab.attach(t)
	load(t, kept, churn)
	for round := range 40 {
		must(kept.Eval(t.Context(), "change()"))(t)
		_, _, err := kept.Settle(t.Context())
		must(0, err)(t)
		fresh, detach := tab.attach(t)
		got, want := outline(must(kept.Look(t.Context()))(t)), outline(must(fresh.Look(t.Context()))(t))
		detach()
		for i := range max(len(got), len(want)) {
			if i >= min(len(got), len(want)) || got[i] != want[i] {
				t.Fatalf("round %d, from node %d:\n%s\nwant\n%s", round, i,
					strings.Join(got[i:min(i+4, len(got))], "\n"), strings.Join(want[i:min(i+4, len(want))], "\n"))
			}
		}
	}
}

func TestAPageThatRanBeforeTheAttachIsSeenWhole(t *testing.T) {
	tab := newTab(t)
	first, detach := tab.attach(t)
	load(t, first, `<div id=host></div><script>
		const root = host.attachShadow({mode: "closed"});
		root.innerHTML = "<div>Inside</div>";
		root.firstChild.addEventListener("click", () => {});
	</script>`)
	detach()
	late, _ := tab.attach(t)
	found := must(must(late.Look(t.Context()))(t).One(uitree.Locator{Name: "Inside"}, nil))(t)
	if found.Actions&uitree.Click == 0 {
		t.Errorf("its listener was missed: %+v", found)
	}
}

func TestALookThatWasGivenUpLosesNothing(t *testing.T) {
	p, _ := newTab(t).attach(t)
	load(t, p, `<p id=text>Before</p>`)
	before := must(p.Look(t.Context()))(t)
	must(p.Eval(t.Context(), `text.textContent = "After"`))(t)
	// The helper answers a look that Go never applies.
	top := p.view.latest().shown[0]
	must(0, top.ask(context.Background(), nil, "look", top.request))(t)
	after := must(p.Look(t.Context()))(t)
	if text := after.Text(after.Root().ID); !strings.Contains(text, "After") || after.Root().ID != before.Root().ID {
		t.Errorf("got %q", text)
	}
}

func TestEveryCharacterOfAKeyboardHasAKey(t *testing.T) {
	p, _ := newTab(t).attach(t)
	load(t, p, `<input aria-label=Field onkeydown="keys += event.code && event.keyCode && !event.ctrlKey ? event.key : ''"><script>keys = ""</script>`)
	var all strings.Builder
	for r := ' '; r <= '~'; r++ {
		all.WriteRune(r)
	}
	field := must(must(p.Look(t.Context()))(t).One(uitree.Locator{Name: "Field"}, nil))(t).ID
	must(0, p.Type(t.Context(), field, all.String(), false))(t)
	heard := must(p.Eval(t.Context(), `keys === document.querySelector("input").value`))(t)
	if held := must(p.Held(t.Context(), field))(t); held != all.String() || string(heard) != "true" {
		t.Errorf("the field holds %q, and its listener heard the same: %s", held, heard)
	}
}
