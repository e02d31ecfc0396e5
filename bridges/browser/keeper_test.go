package browser

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"agentkit/bridges/browser/chromium/chromiumtest"
	"agentkit/bridges/folder"
	"agentkit/bridges/uitree"
)

// serve starts a site whose every page is titled with its path and how many have been loaded.
// A request for /signal is passed to the channel.
func serve(t *testing.T) (url string, signals <-chan struct{}) {
	var loads atomic.Int32
	signal := make(chan struct{}, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/signal":
			signal <- struct{}{}
		case "/favicon.ico":
		default:
			_, _ = fmt.Fprintf(w, "<title>%s %d</title><input type=file aria-label=Papers>", r.URL.Path, loads.Add(1))
		}
	}))
	t.Cleanup(server.Close)
	return server.URL, signal
}

func open(t *testing.T, o Options) *Browser {
	t.Helper()
	chromiumtest.Need(t)
	var last atomic.Uint64
	o.NextID = func() uitree.ID { return uitree.ID(last.Add(1)) }
	o.Staging, o.Folder, o.Log = t.TempDir(), folder.Folder{Path: t.TempDir(), MaxSize: 1 << 20}, slog.New(slog.NewTextHandler(t.Output(), nil))
	if o.Patience == 0 {
		o.Patience = time.Minute
	}
	b, err := Open(t.Context(), o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := b.Close(); err != nil {
			t.Error(err)
		}
	})
	return b
}

// shows waits until the current tab's title begins with some text.
func shows(t *testing.T, b *Browser, title string) *uitree.Tree {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	for {
		tree, err := b.Look(ctx)
		if err == nil && strings.HasPrefix(tree.Root().Name, title) {
			return tree
		}
		if !sleep(ctx, 20*time.Millisecond) {
			t.Fatalf("never showed %q: %+v, %v", title, tree.Root(), err)
		}
	}
}

func notes(t *testing.T, b *Browser, want string) {
	t.Helper()
	if notes, _, err := b.Settle(t.Context()); err != nil || !strings.Contains(fmt.Sprint(notes), want) {
		t.Errorf("got %q, %v; want a note with %q", notes, err, want)
	}
}

func currentTab(t *testing.T, b *Browser) *tab {
	t.Helper()
	current, err := b.current(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return current
}

func TestRecovery(t *testing.T) {
	const forEver = `fetch('/signal'); new Promise(() => {})`
	for name, c := range map[string]struct {
		script, note string
		patience     time.Duration
		blow         func(*tab)
	}{
		"the browser is killed": {forEver, "the browser went away, so it was started again", 0, func(t *tab) {
			process, _ := os.FindProcess(t.link.process.PID())
			_ = process.Kill()
		}},
		"the tab crashes": {forEver, "tab t1 crashed", 0, func(t *tab) { t.session.Start("Page.crash", nil) }},
		"the tab hangs": {
			`fetch('/signal').then(() => { for (;;); }); new Promise(() => {})`, "tab t1 stopped answering", 8 * time.Second, func(*tab) {},
		},
	} {
		t.Run(name, func(t *testing.T) {
			url, signals := serve(t)
			b := open(t, Options{URL: url + "/start", Patience: c.patience})
			before := shows(t, b, "/start 1")
			victim := currentTab(t, b)
			go func() {
				<-signals
				c.blow(victim)
			}()
			_, err := b.Eval(t.Context(), c.script)
			if _, refused := errors.AsType[*uitree.Refusal](err); refused || !strings.Contains(fmt.Sprint(err), "may or may not have taken effect") {
				t.Errorf("the action in flight: %v", err)
			}
			if after := shows(t, b, "/start 2"); after.Root().ID == before.Root().ID {
				t.Error("an id was used again")
			}
			notes(t, b, c.note)
			if tabs, err := b.Tabs(t.Context()); len(tabs) != 1 {
				t.Errorf("got %v, %v", tabs, err)
			}
		})
	}
}

func TestALostPageIsNotPassedOffAsBlank(t *testing.T) {
	url, _ := serve(t)
	b := open(t, Options{})
	if _, err := b.Navigate(t.Context(), url); err != nil {
		t.Fatal(err)
	}
	_ = currentTab(t, b).session.Call(t.Context(), "Page.crash", nil, nil) // It fails with the tab.
	if _, err := b.Look(t.Context()); !strings.Contains(fmt.Sprint(err), "tab t1 crashed, and was replaced; navigate") {
		t.Errorf("got %v", err)
	}
	if _, err := b.Navigate(t.Context(), blankPage); err != nil {
		t.Fatal(err)
	}
	shows(t, b, "")
}

func TestTheLastTabClosesItself(t *testing.T) {
	url, _ := serve(t)
	b := open(t, Options{URL: url + "/start"})
	shows(t, b, "/start 1")
	last := currentTab(t, b)
	last.session.Start("Page.close", nil)
	shows(t, b, "/start 2")
}

func TestADialogIsNoHang(t *testing.T) {
	url, _ := serve(t)
	b := open(t, Options{URL: url})
	shows(t, b, "/")
	if _, err := b.Eval(t.Context(), `alert('Wait')`); err != nil {
		t.Fatal(err)
	}
	waiting := currentTab(t, b)
	var p probe
	for range 2 * rounds * navigationFactor {
		b.examine(waiting.link, &p)
	}
	if err := b.fateOf(waiting); err != nil {
		t.Error(err)
	}
}

func TestRestartsBackOff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var k backoff
		var pauses []time.Duration
		for i := range 11 {
			if i == 10 {
				time.Sleep(calm + time.Second)
			}
			began := time.Now()
			k.wait(t.Context())
			pauses = append(pauses, time.Since(began))
		}
		if got := fmt.Sprint(pauses); got != "[0s 250ms 500ms 1s 2s 4s 8s 16s 30s 30s 0s]" {
			t.Error(got)
		}
	})
}
