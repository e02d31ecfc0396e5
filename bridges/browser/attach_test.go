package browser

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/coder/websocket"

	"agentkit/bridges/browser/chromium"
	"agentkit/bridges/uitree"
)

// theirs starts a browser that listens on a loopback port, as a user's would, and returns
// its address and path. The test works it through the Browser, as that user.
func theirs(t *testing.T, url string) (user *Browser, address, path string) {
	profile := t.TempDir()
	user = open(t, Options{URL: url, Launch: chromium.Options{Profile: profile, Flags: []string{"--remote-debugging-port=0"}}})
	shows(t, user, "/")
	text, err := os.ReadFile(filepath.Join(profile, "DevToolsActivePort"))
	if err != nil {
		t.Fatal(err)
	}
	port, path, _ := strings.Cut(string(text), "\n")
	return user, "127.0.0.1:" + port, path
}

func TestAnAttachedBrowserIsLeftOpen(t *testing.T) {
	url, _ := serve(t)
	user, address, _ := theirs(t, url+"/theirs")
	b := open(t, Options{Connect: address})
	tree := shows(t, b, "/theirs 1")

	field, err := tree.One(uitree.Locator{Name: "Papers"}, nil)
	if err != nil {
		t.Fatal(err)
	}
	path, _ := b.Stage("a.txt", []byte("one"))
	if err := b.Upload(t.Context(), uitree.Spot{ID: field.ID}, []string{path}); err != nil {
		t.Error(err)
	}
	if text, err := user.Eval(t.Context(), `document.querySelector('input').files[0].text()`); string(text) != `"one"` {
		t.Errorf("got %s, %v", text, err)
	}
	if err := b.Close(); err != nil {
		t.Error(err)
	}

	// A start page gets a tab of its own.
	shows(t, open(t, Options{Connect: "http://" + address, URL: url + "/ours"}), "/ours")
	if tabs, err := user.Tabs(t.Context()); len(tabs) != 2 || tabs[0].Title != "/theirs 1" {
		t.Errorf("got %v, %v", tabs, err)
	}
}

func TestAnAttachedBrowserIsHeldToItsHosts(t *testing.T) {
	var seen atomic.Int32
	forbidden := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { seen.Add(1) }))
	defer forbidden.Close()
	url, _ := serve(t)
	_, address, _ := theirs(t, url+"/theirs")

	b := open(t, Options{Connect: address, Reach: Reach{Hosts: hosts(t, strings.TrimPrefix(url, "http://"))}})
	shows(t, b, "/theirs")
	script := fmt.Sprintf(`Promise.all(['%s', '/'].map(url => fetch(url, {mode: 'no-cors'}).then(() => 'sent', () => 'blocked')))`, forbidden.URL)
	if got, err := b.Eval(t.Context(), script); string(got) != `["blocked","sent"]` || seen.Load() > 0 {
		t.Errorf("got %s, %v, and the server saw %d requests", got, err, seen.Load())
	}

	// A page that was already open on another host is not shown.
	b = open(t, Options{Connect: address, Reach: Reach{Hosts: hosts(t, "localhost")}})
	_, lookErr := b.Look(t.Context())
	_, pictureErr := b.Screenshot(t.Context())
	_, evalErr := b.Eval(t.Context(), "1")
	for _, err := range []error{lookErr, pictureErr, evalErr} {
		if !strings.Contains(fmt.Sprint(err), "is not an allowed host") {
			t.Errorf("got %v", err)
		}
	}
}

// simulateWebView relays to a real browser, but refuses the commands that a WebView may lack.
// cut drops the latest connection.
func simulateWebView(t *testing.T, browser string) (address string, cut func()) {
	var latest atomic.Pointer[websocket.Conn]
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx := context.WithoutCancel(r.Context())
		client, err := websocket.Accept(w, r, nil)
		if err != nil {
			return
		}
		defer client.CloseNow() //nolint:errcheck // It may have been cut.
		upstream, _, err := websocket.Dial(ctx, browser, nil)
		if err != nil {
			return
		}
		defer upstream.CloseNow() //nolint:errcheck // It may have gone.
		client.SetReadLimit(-1)
		upstream.SetReadLimit(-1)
		latest.Store(client)
		go func() {
			for kind, text, err := upstream.Read(ctx); err == nil; kind, text, err = upstream.Read(ctx) {
				_ = client.Write(ctx, kind, text)
			}
		}()
		for kind, text, err := client.Read(ctx); err == nil; kind, text, err = client.Read(ctx) {
			var c struct {
				ID                int
				Method, SessionID string
			}
			_ = json.Unmarshal(text, &c)
			if strings.HasPrefix(c.Method, "Browser.") || c.Method == "Target.createTarget" || c.Method == "Target.setAutoAttach" && c.SessionID == "" {
				_ = client.Write(ctx, kind, fmt.Appendf(nil, `{"id":%d,"error":{"code":-32000,"message":"Not supported"}}`, c.ID))
			} else {
				_ = upstream.Write(ctx, kind, text)
			}
		}
	}))
	t.Cleanup(server.Close)
	return "ws://" + server.Listener.Addr().String(), func() { _ = latest.Load().CloseNow() }
}

func TestASimulatedWebView(t *testing.T) {
	url, _ := serve(t)
	_, address, path := theirs(t, url+"/app")
	webView, cut := simulateWebView(t, "ws://"+address+path)
	b := open(t, Options{Connect: webView, URL: url + "/start"})
	shows(t, b, "/start 2")
	if status, err := b.Navigate(t.Context(), url+"/next"); status != 200 {
		t.Errorf("got %d, %v", status, err)
	}
	notes(t, b, "")
	_, _, openErr := b.OpenTab(t.Context(), "")
	for _, err := range []error{openErr, b.CloseTab(t.Context(), ""), b.MayDownload(t.Context())} {
		if !strings.Contains(fmt.Sprint(err), "Not supported") {
			t.Errorf("got %v", err)
		}
	}

	before := currentTab(t, b)
	cut()
	b.await(t.Context(), time.Minute, func() bool { return before.fate != nil })
	shows(t, b, "/next 3")
	notes(t, b, "so it was connected to again")
}
