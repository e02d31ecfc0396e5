package web

import (
	"bytes"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

const (
	patience = 20 * time.Second
	packages = "../../.cache/npm/web/node_modules"
)

// site serves testdata on loopback, and keeps what its pages report.
type site struct {
	t *testing.T
	// home and other are the same server under two host names, which Chromium
	// puts in different processes.
	home, other string
	// orders go to the page that listens to /orders.
	orders chan string

	mu    sync.Mutex
	heard []string
}

func newSite(t *testing.T) *site {
	s := &site{t: t, orders: make(chan string, 1)}
	mux := http.NewServeMux()
	mux.HandleFunc("/", s.servePage)
	mux.HandleFunc("/bundle/{file}", s.serveBundle)
	mux.Handle("/npm/", http.StripPrefix("/npm", http.FileServer(http.Dir(packages))))
	mux.HandleFunc("/orders", s.serveOrders)
	mux.HandleFunc("/slow", serveSlowly)
	mux.HandleFunc("/poll", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	mux.HandleFunc("/tell", func(_ http.ResponseWriter, r *http.Request) { s.note(body(r)) })
	mux.HandleFunc("/submit", func(w http.ResponseWriter, r *http.Request) {
		s.note(r.URL.RawQuery + body(r))
		reply(w, "text/html", "<title>Received</title><p>Thank you")
	})
	mux.HandleFunc("/api/", func(w http.ResponseWriter, r *http.Request) {
		name, password, _ := r.BasicAuth()
		s.note(fmt.Sprintf("%s:%s %s %s %s", name, password, r.Method, r.URL, body(r)))
		reply(w, "application/json", `{"receipt": "R-4711"}`)
	})
	server := httptest.NewServer(mux)
	t.Cleanup(func() { _ = server.Config.Close() }) // server.Close would wait for the long polls
	s.home, s.other = server.URL, strings.Replace(server.URL, "127.0.0.1", "localhost", 1)
	return s
}

func body(r *http.Request) string {
	text, _ := io.ReadAll(r.Body) // a report that is cut short matches nothing
	return string(text)
}

func reply(w http.ResponseWriter, mime, text string) {
	w.Header().Set("Content-Type", mime+"; charset=utf-8")
	_, _ = io.WriteString(w, text) // the browser may have left the page
}

func (s *site) servePage(w http.ResponseWriter, r *http.Request) {
	if !strings.HasSuffix(r.URL.Path, ".html") {
		http.FileServer(http.Dir("testdata")).ServeHTTP(w, r)
		return
	}
	page, err := os.ReadFile(filepath.Join("testdata", r.URL.Path))
	if err != nil {
		http.NotFound(w, r)
		return
	}
	if r.URL.Path == "/strict.html" {
		w.Header().Set("Content-Security-Policy",
			"default-src 'none'; script-src 'self'; connect-src 'self'; img-src 'self'; require-trusted-types-for 'script'; trusted-types 'none'")
	}
	reply(w, "text/html", strings.NewReplacer("{{home}}", s.home, "{{other}}", s.other).Replace(string(page)))
}

// bundles holds, by file name, a function that bundles it once.
var bundles sync.Map

// serveBundle serves a module of testdata as one script with the packages that it imports.
func (s *site) serveBundle(w http.ResponseWriter, r *http.Request) {
	file := r.PathValue("file")
	build, _ := bundles.LoadOrStore(file, sync.OnceValues(func() ([]byte, error) {
		esbuild := exec.Command(filepath.Join(packages, ".bin/esbuild"), filepath.Join("testdata", file),
			"--bundle", `--define:process.env.NODE_ENV="production"`)
		var complaint bytes.Buffer
		esbuild.Env, esbuild.Stderr = append(os.Environ(), "NODE_PATH="+packages), &complaint
		script, err := esbuild.Output()
		if err != nil {
			return nil, fmt.Errorf("bundling %s: %w\n%s", file, err, &complaint)
		}
		return script, nil
	}))
	script, err := build.(func() ([]byte, error))()
	if err != nil {
		s.t.Error(err)
	}
	reply(w, "text/javascript", string(script))
}

func needPackages(t *testing.T) {
	t.Helper()
	if _, err := os.Stat(packages); err != nil {
		const missing = "needs the packages of e2e/web/npm, which make test installs"
		if os.Getenv("CI") == "true" && !testing.Short() {
			t.Fatal(missing)
		}
		t.Skip(missing)
	}
}

func serveSlowly(w http.ResponseWriter, r *http.Request) {
	ms, _ := strconv.Atoi(r.FormValue("ms")) // none is no delay
	select {
	case <-time.After(time.Duration(ms) * time.Millisecond):
		reply(w, "text/html", html.EscapeString(r.FormValue("say")))
	case <-r.Context().Done():
	}
}

func (s *site) serveOrders(w http.ResponseWriter, r *http.Request) {
	for {
		select {
		case order := <-s.orders:
			reply(w, "text/event-stream", "data: "+order+"\n\n")
			_ = http.NewResponseController(w).Flush() // as in reply
		case <-r.Context().Done():
			return
		}
	}
}

func (s *site) note(report string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.heard = append(s.heard, report)
}

// eventually reports whether a condition comes to hold before patience runs out.
func eventually(holds func() bool) bool {
	tick := time.NewTicker(5 * time.Millisecond)
	defer tick.Stop()
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); <-tick.C {
		if holds() {
			return true
		}
	}
	return false
}

// take returns the reports since the last take, once they are enough or patience has run out.
func (s *site) take(enough func([]string) bool) (heard []string) {
	eventually(func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		heard, s.heard = append(heard, s.heard...), nil
		return enough(heard)
	})
	return heard
}

// hears checks that the next reports are exactly these. A page reports in order,
// so this also proves that nothing happened before them.
func (s *site) hears(want ...string) {
	s.t.Helper()
	if got := s.take(func(got []string) bool { return len(got) >= len(want) }); !slices.Equal(got, want) {
		s.t.Fatalf("the server heard %q, want %q", got, want)
	}
}

// hearsAtLast waits for a report, after any others.
func (s *site) hearsAtLast(want string) {
	s.t.Helper()
	if got := s.take(func(got []string) bool { return slices.Contains(got, want) }); !slices.Contains(got, want) {
		s.t.Fatalf("the server heard %q, and never %q", got, want)
	}
}
