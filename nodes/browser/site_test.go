package browser

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"agentkit/bridges/browser/chromium/chromiumtest"
	"agentkit/dataflow/node"
	"agentkit/dataflow/node/nodetest"
	"agentkit/nodes/internal/screen"
)

type object = map[string]any

// site is a web server on loopback that remembers who came.
type site struct {
	*httptest.Server
	*http.ServeMux
	mu          sync.Mutex
	requests    []string
	connections int
}

// newSite serves pages of HTML by their paths. Any other path is an empty page.
func newSite(t *testing.T, pages map[string]string) *site {
	s := &site{ServeMux: http.NewServeMux()}
	s.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		if strings.HasSuffix(r.URL.Path, ".js") {
			w.Header().Set("Content-Type", "text/javascript")
		}
		_, _ = io.WriteString(w, pages[r.URL.Path])
	})
	s.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.record(r.URL.RequestURI())
		s.ServeHTTP(w, r)
	}))
	s.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		s.mu.Lock()
		defer s.mu.Unlock()
		if state == http.StateNew {
			s.connections++
		}
	}
	s.Start()
	t.Cleanup(s.Close)
	return s
}

func (s *site) host() string { return s.Listener.Addr().String() }

func (s *site) record(request string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, request)
}

func (s *site) saw(request string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Contains(s.requests, request)
}

func (s *site) await(t *testing.T, request string) {
	t.Helper()
	eventually(t, "the site sees "+request, func() bool { return s.saw(request) })
}

func (s *site) untouched(t *testing.T) {
	t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.connections > 0 {
		t.Errorf("the forbidden server had %d connections, with %q", s.connections, s.requests)
	}
}

func eventually(t *testing.T, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !condition(); <-time.After(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("never happened: " + what)
		}
	}
}

// driver calls a browser node's actions.
type driver struct {
	t *testing.T
	*nodetest.Node
}

func open(t *testing.T, config object, protected ...string) driver {
	t.Helper()
	chromiumtest.Need(t)
	return driver{t, nodetest.Start(t, Kind, nodetest.Setup{Config: config, Protected: protected, Unheard: true})}
}

func call[R any](d driver, action string, params object) R {
	d.t.Helper()
	var result R // It may leave fields out, which nodetest would not allow.
	text, err := nodetest.Call[json.RawMessage](d.Node, action, params)
	if err == nil {
		err = json.Unmarshal(text, &result)
	}
	if err != nil {
		d.t.Fatalf("%s %v: %v", action, params, err)
	}
	return result
}

func (d driver) do(action string, params object) screen.Result {
	d.t.Helper()
	return call[screen.Result](d, action, params)
}

func named(name string) object { return object{"name": name} }

func (d driver) click(name string) screen.Result {
	d.t.Helper()
	return d.do("click", object{"target": named(name)})
}

func (d driver) sees(text string) {
	d.t.Helper()
	d.do("wait", object{"target": object{"contains": text}, "timeout": "25s"})
}

func (d driver) eval(script string) string {
	d.t.Helper()
	return string(call[evalResult](d, "eval", object{"script": script}).Value)
}

func (d driver) fails(action string, params object, class node.Class, text string) {
	d.t.Helper()
	_, err := nodetest.Call[any](d.Node, action, params)
	if err == nil || node.ClassOf(err) != class || !strings.Contains(err.Error(), text) {
		d.t.Errorf("%s %.200v: got %v (%v); want %v with %q", action, params, err, node.ClassOf(err), class, text)
	}
}

// tabs gives the titles of the tabs, with a star on the current one.
func (d driver) tabs() string {
	d.t.Helper()
	var titles []string
	for _, tab := range call[tabsResult](d, "tabs", nil).Tabs {
		if tab.Current {
			tab.Title += "*"
		}
		titles = append(titles, tab.Title)
	}
	return strings.Join(titles, " ")
}

// notes checks that a result, or one that follows it on a slow machine, has a note.
func (d driver) notes(r screen.Result, text string) {
	d.t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !strings.Contains(fmt.Sprint(r.Notes), text); {
		if time.Now().After(deadline) {
			d.t.Fatalf("no note says %q: %+v", text, r)
		}
		r.Notes = append(r.Notes, d.do("eval", object{"script": "0"}).Notes...)
	}
}

func has(t *testing.T, got any, want string) {
	t.Helper()
	if !strings.Contains(fmt.Sprint(got), want) {
		t.Errorf("got %v; want it to hold %q", got, want)
	}
}

func is[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %v; want %v", got, want)
	}
}
