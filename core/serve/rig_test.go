package serve

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"agentkit/core/client"
	"agentkit/core/gate"
	"agentkit/core/token"
	"agentkit/internal/home"
)

// patience bounds every wait. It is only ever used up by a test that fails.
const patience = time.Minute

// rig is a server on loopback whose flow and routes are played by the test.
type rig struct {
	*Server
	t      *testing.T
	client *http.Client
	// dismissed gets each guest whose tasks are cancelled, and ended each path that has been served.
	dismissed chan client.Identity
	ended     chan string

	mu    sync.Mutex
	lines []string
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// newRig calls tune, which may be nil, with the config and the limits before they are used.
func newRig(t *testing.T, tune func(*Config, *limits)) *rig {
	config, small := Config{Address: "127.0.0.1:0", Tokens: token.Open(home.Home(t.TempDir()))}, standardLimits()
	if tune != nil {
		tune(&config, &small)
	}
	r := &rig{
		Server: must(Listen(config)), t: t, client: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 100}, Timeout: patience},
		dismissed: make(chan client.Identity, 100), ended: make(chan string, 100),
	}
	r.limits = small
	r.open(r, r.note, r, func() {})
	t.Cleanup(func() { r.client.CloseIdleConnections(); r.Close() })
	return r
}

type playedGuest struct {
	client.Guest
	rig *rig
	as  client.Identity
}

func (r *rig) Guest(as client.Identity) client.Guest { return playedGuest{rig: r, as: as} }

func (g playedGuest) Attend(ctx context.Context) error {
	<-ctx.Done()
	g.rig.dismissed <- g.as
	return nil
}

// ServeHTTP streams at /stream until it is told to end, and at /flood until it cannot. Elsewhere it says what it got.
func (r *rig) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	switch request.URL.Path {
	case "/stream":
		_ = http.NewResponseController(w).Flush()
		<-request.Context().Done()
		_, _ = io.WriteString(w, context.Cause(request.Context()).Error())
	case "/flood":
		for piece, err := make([]byte, 1<<20), error(nil); err == nil; {
			_, err = w.Write(piece)
		}
	default:
		as, _ := client.IdentityOf(request.Context())
		size, _ := io.Copy(io.Discard, request.Body)
		_, _ = fmt.Fprintf(w, "[%s] (%s) %d bytes%s", as.Name, as.Scope, size, request.Header.Get("Authorization"))
		return
	}
	r.ended <- request.URL.Path
}

func (r *rig) note(_, message string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.lines = append(r.lines, message)
}

func (r *rig) log() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return strings.Join(r.lines, "\n")
}

// bearer adds a token, and returns its header.
func (r *rig) bearer(name string, globs ...string) string {
	return "Authorization: Bearer " + must(r.config.Tokens.Add(r.t.Context(), name, gate.Scope{Globs: globs}))
}

// send makes a request such as "GET /", with headers such as "Host: pi".
func (r *rig) send(line string, body io.Reader, headers ...string) *http.Response {
	method, path, _ := strings.Cut(line, " ")
	request := must(http.NewRequest(method, r.Serving().URL+path, body))
	for _, header := range headers {
		if name, value, _ := strings.Cut(header, ": "); name == "Host" {
			request.Host = value
		} else {
			request.Header.Set(name, value)
		}
	}
	return must(r.client.Do(request))
}

// want checks a response's status, and that each text is in its headers or body. It returns those.
func (r *rig) want(response *http.Response, status int, texts ...string) string {
	r.t.Helper()
	var whole strings.Builder
	_ = response.Header.Write(&whole)
	_, _ = io.Copy(&whole, response.Body)
	_ = response.Body.Close()
	wrong := response.StatusCode != status
	for _, text := range texts {
		wrong = wrong || !strings.Contains(whole.String(), text)
	}
	if wrong {
		r.t.Errorf("want %d with %q, got %d:\n%s", status, texts, response.StatusCode, &whole)
	}
	return whole.String()
}

// dial connects, and sends the lines of a request's beginning.
func (r *rig) dial(lines ...string) net.Conn {
	conn := must(net.Dial("tcp", r.bound().String()))
	r.t.Cleanup(func() { _ = conn.Close() })
	must(0, conn.SetDeadline(time.Now().Add(patience)))
	for _, line := range lines {
		must(io.WriteString(conn, line+"\r\n"))
	}
	return conn
}

func (r *rig) eventually(what string, holds func() bool) {
	r.t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.t.Fatalf("waited in vain for %s; the log is:\n%s", what, r.log())
		}
	}
}

func next[T any](t *testing.T, from <-chan T) T {
	t.Helper()
	select {
	case v := <-from:
		return v
	case <-time.After(patience):
		t.Fatal("nothing came")
		panic("unreachable")
	}
}
