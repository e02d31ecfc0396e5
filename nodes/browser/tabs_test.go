package browser

import (
	"net/http"
	"strings"
	"testing"

	"agentkit/dataflow/node"
)

func TestNavigate(t *testing.T) {
	s := newSite(t, map[string]string{"/": `<title>Home</title><h1>Welcome</h1>`})
	s.Handle("/old", http.RedirectHandler("/", http.StatusFound))
	s.Handle("/missing", http.NotFoundHandler())
	s.HandleFunc("/broken", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	d := open(t, nil)

	r := call[navigateResult](d, "navigate", object{"url": s.URL + "/old"})
	if r.Status != 200 || r.URL != s.URL+"/" || r.Title != "Home" || !strings.Contains(r.Changes, "Welcome") || len(r.Notes) > 0 {
		t.Errorf("got %+v", r)
	}
	is(t, d.eval(`[innerWidth, innerHeight, document.hasFocus()]`), `[1280,720,true]`)
	is(t, call[navigateResult](d, "navigate", object{"url": s.URL + "/missing"}).Status, 404)
	d.fails("navigate", object{"url": s.URL + "/broken"}, node.Transient, "ERR_EMPTY_RESPONSE")
	is(t, d.do("navigate", object{"url": "about:blank"}).URL, "about:blank")

	for _, action := range []string{"navigate", "open_tab", "download"} {
		for _, url := range []string{"javascript:alert(1)", " JavaScript:1", "data:text/html,x", "chrome://version", "view-source:" + s.URL, "about:version", "file:///"} {
			d.fails(action, object{"url": url}, node.Denied, "")
		}
		d.fails(action, object{"url": s.host()}, node.Invalid, "")
	}
	is(t, d.tabs(), "about:blank*")
}

func TestTabs(t *testing.T) {
	s := newSite(t, map[string]string{
		"/": `<title>Home</title><a href=/report target=_blank>Report</a> <a href=/report>Plain</a>
			<button onclick="open('/login', '', 'width=400,height=300')">Log in</button>
			<script>onmessage = e => document.body.append(e.data)</script>`,
		"/report": `<title>Report</title><h1>All is well</h1>`,
		"/login":  `<title>Login</title><button onclick="opener.postMessage('Logged in'); window.close()">Done</button>`,
	})
	d := open(t, object{"url": s.URL, "width": 800, "height": 600})

	r := d.click("Report")
	has(t, r.Notes, "tab t2 opened, and is now the current tab")
	has(t, r.Changes, "All is well")
	is(t, d.tabs(), "Home Report*")
	is(t, d.eval(`[innerWidth, innerHeight]`), `[800,600]`)
	is(t, d.do("switch_tab", object{"tab": "t1"}).Title, "Home")

	is(t, d.click("Log in").Title, "Login")
	d.notes(d.click("Done"), "tab t3 closed; the current tab is now t1")
	d.sees("Logged in")
	d.fails("switch_tab", object{"tab": "t3"}, node.Perception, "the open ones are t1, t2")

	is(t, d.do("click", object{"target": named("Plain"), "button": "middle"}).Title, "Report")
	is(t, d.do("close_tab", nil).Title, "Home")
	opened := call[openTabResult](d, "open_tab", object{"url": s.URL + "/login"})
	if opened.Tab != "t5" || opened.Status != 200 || opened.Title != "Login" {
		t.Errorf("got %+v", opened)
	}
	d.do("close_tab", object{"tab": "t1"})
	is(t, d.tabs(), "Report Login*")
	d.do("close_tab", nil)
	is(t, d.do("close_tab", nil).URL, "about:blank")
	is(t, d.tabs(), "about:blank*")
}

func TestATabThatNoGestureOpenedIsNotCurrent(t *testing.T) {
	s := newSite(t, map[string]string{"/": `<title>Home</title><script>open('/advert')</script>`, "/advert": `<title>Advert</title>`})
	d := open(t, object{"url": s.URL})
	eventually(t, "the advert loads", func() bool { return d.tabs() == "Home* Advert" })
	has(t, d.do("eval", object{"script": "0"}).Notes, "opened in the background: tab t2;")
}

func TestTabsAreCapped(t *testing.T) {
	s := newSite(t, map[string]string{"/": `<button onclick="for (let i = 0; i < 22; i++) window.open()">Flood</button>`})
	d := open(t, object{"url": s.URL})
	d.notes(d.click("Flood"), "a new tab was closed, because 20 are open")
	is(t, len(call[tabsResult](d, "tabs", nil).Tabs), 20)
	d.fails("open_tab", nil, node.Business, "20 tabs are open")
}
