package serve

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestSizes(t *testing.T) {
	r := newRig(t, func(_ *Config, l *limits) { l.body, l.openBytes, l.smallBody = 100, 150, 10 })
	good := r.bearer("ci")
	body := func(size int) io.Reader { return strings.NewReader(strings.Repeat("x", size)) }
	r.want(r.send("POST /", body(100), good), 200, "100 bytes")
	r.want(r.send("POST /", io.MultiReader(body(101)), good), 413, "limit of 100 bytes") // with no length given
	r.want(r.send("GET /", nil, good, "Cookie: "+strings.Repeat("x", 32<<10)), 431)

	// A refusal does not wait for the body.
	for header, want := range map[string]string{good: "HTTP/1.1 413", good + "x": "HTTP/1.1 401"} {
		got := make([]byte, len(want))
		if must(io.ReadFull(r.dial("POST / HTTP/1.1", "Host: localhost", header, "Content-Length: 101", ""), got)); string(got) != want {
			t.Errorf("want %s, got %s", want, got)
		}
	}

	stream := r.send("POST /stream", body(100), good)
	r.want(r.send("POST /", body(51), good), 429, "Retry-After: 1", "limit of 150 bytes")
	r.want(r.send("POST /", body(50), good), 200)
	_ = stream.Body.Close()
	r.eventually("the stream's body to be released", func() bool {
		response := r.send("POST /", body(100), good)
		return response.Body.Close() == nil && response.StatusCode == http.StatusOK
	})
}

func TestOpenRequestsAreCountedForEachToken(t *testing.T) {
	r := newRig(t, func(_ *Config, l *limits) { l.open = 2 })
	greedy := r.bearer("greedy")
	first, second := r.send("GET /stream", nil, greedy), r.send("GET /stream", nil, greedy)
	r.want(r.send("GET /", nil, greedy), 429, "Retry-After: 1", "2 requests and streams open")
	r.want(r.send("GET /", nil, r.bearer("other")), 200)
	_, _ = first.Body.Close(), second.Body.Close()
	r.eventually("room for one more", func() bool {
		response := r.send("GET /", nil, greedy)
		return response.Body.Close() == nil && response.StatusCode == http.StatusOK
	})
}

func TestOnlyAHaltGetsPastATokensLimits(t *testing.T) {
	const halt = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"halt"}}`
	for limit, tune := range map[string]func(*limits){
		"1 requests and streams open": func(l *limits) { l.open = 1 },
		"requests a second":           func(l *limits) { l.rate, l.burst = 1e-6, 1 },
	} {
		r := newRig(t, func(_ *Config, l *limits) { l.openBytes, l.spare = 1, 1; tune(l) })
		good := r.bearer("ci")
		post := func(path, body string) *http.Response { return r.send("POST "+path, strings.NewReader(body), good) }
		stream := r.send("GET /stream", nil, good)
		r.want(post("/mcp", halt), 200, "[token:ci]")
		r.want(post("/a2a", halt), 429, limit)
		for _, other := range []string{"{", "[" + halt + "]", strings.Replace(halt, `"name"`, `"name":"call","Name"`, 1), halt + strings.Repeat(" ", 4<<10)} {
			r.want(post("/mcp", other), 429, limit)
		}

		// Bodies that never come cannot take up more than the spare places.
		answers := make(chan string, 2)
		for range cap(answers) {
			conn := r.dial("POST /mcp HTTP/1.1", "Host: localhost", good, "Content-Length: 9", "")
			go func() {
				line, _ := bufio.NewReader(conn).ReadString('\n')
				answers <- line
			}()
		}
		if got := next(t, answers); !strings.HasPrefix(got, "HTTP/1.1 429") {
			t.Errorf("one more than the spare places got %q", got)
		}
		_ = stream.Body.Close()
	}
}

func TestClientsThatWaitForAnswersArePacedAndAFloodIsRefused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		standard := standardLimits()
		g := guard{limits: &standard, next: http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})}
		who := newCallers(context.Background(), nil, nil, &standard, nil).anyone
		hammer := func(clients, each int) (refused int64) {
			var count atomic.Int64
			var all sync.WaitGroup
			for range clients {
				all.Go(func() {
					for range each {
						w := httptest.NewRecorder()
						if g.pass(w, &http.Request{}, who); strings.Contains(w.Body.String(), "2000 requests a second") {
							count.Add(1)
						} else if w.Code != http.StatusOK {
							t.Errorf("got %d: %s", w.Code, w.Body)
						}
					}
				})
			}
			all.Wait()
			return count.Load()
		}
		began := time.Now()
		if refused, took := hammer(150, 40), time.Since(began).Round(10*time.Millisecond); refused > 0 || took != time.Second {
			t.Errorf("of 2,000 more than the burst, %d were refused, and all took %s", refused, took)
		}
		if refused := hammer(250, 1); refused < 49 || refused > 51 {
			t.Errorf("of 50 more than may be held back, %d were refused", refused)
		}
	})
}

func TestFailedLoginsNeverLockOutAGoodToken(t *testing.T) {
	r := newRig(t, func(_ *Config, l *limits) { l.failRate, l.failBurst = 0, 2 })
	good := r.bearer("ci")
	r.want(r.send("GET /", nil), 401)
	r.want(r.send("GET /", nil, good+"x"), 401)
	r.want(r.send("GET /", nil, good+"x"), 429, "Retry-After: 1", "too many failed logins")
	r.want(r.send("GET /", nil, good), 200)
	r.want(r.send("GET /.well-known/agent.json", nil), 200)
}

func TestFailedLoginsAreCountedByAddressInBoundedMemory(t *testing.T) {
	s := newStrangers(&limits{failBurst: 1, addresses: 3}, func(_, _ string) {})
	for _, try := range []struct {
		from   string
		within bool
	}{
		{"192.0.2.1:1", true}, {"[::ffff:192.0.2.1]:2", false}, {"192.0.2.2:1", true},
		{"[2001:db8::1]:1", true}, {"[2001:db8::2]:1", false}, {"[2001:db8:1::1]:1", true},
	} {
		if got := s.fail(addressOf(try.from)); got != try.within || len(s.failed) > 3 {
			t.Errorf("%s: %v, with %d addresses kept", try.from, got, len(s.failed))
		}
	}
}

func wantClosed(t *testing.T, conn net.Conn) string {
	t.Helper()
	got, err := io.ReadAll(conn)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		t.Error("the connection is still open")
	}
	return string(got)
}

func TestStrangersConnectionsMakeWayForAToken(t *testing.T) {
	r := newRig(t, func(_ *Config, l *limits) { l.connections, l.headerWait = 4, time.Hour })
	good := r.bearer("ci")
	stream, oldest := r.send("GET /stream", nil, good), r.dial("GET / HTTP/1.1")
	for range 10 {
		r.dial()
	}
	wantClosed(t, oldest)
	r.want(r.send("GET /", nil, good), 200)
	must(0, r.config.Tokens.Revoke(t.Context(), "ci"))
	r.want(stream, 200, "revoked") // so it had not been displaced
}

func TestTheBusiestAddressLosesAConnection(t *testing.T) {
	l := newListener(nil, &limits{connections: 3})
	from := func(last byte) *connection { return &connection{from: netip.AddrFrom4([4]byte{192, 0, 2, last})} }
	l.open = []*connection{from(1), from(2), from(2)}
	if spare := l.add(from(3)); spare != l.open[1] {
		t.Errorf("%+v has to go", spare)
	}
	for _, c := range l.open {
		c.busy = true
	}
	if late := from(4); l.add(late) != late {
		t.Error("a connection that serves a token has to go")
	}
}

func TestSlowClientsAreDroppedButLongStreamsAreNot(t *testing.T) {
	const short = 50 * time.Millisecond
	r := newRig(t, func(_ *Config, l *limits) { l.headerWait = short })
	wantClosed(t, r.dial("GET / HTTP/1.1"))

	r = newRig(t, func(_ *Config, l *limits) { l.writeWait = short })
	r.dial("GET /flood HTTP/1.1", "Host: localhost", r.bearer("ci"), "")
	next(t, r.ended)

	r = newRig(t, func(_ *Config, l *limits) { l.requestWait = short })
	good := r.bearer("ci")
	stream := r.send("GET /stream", nil, good)
	if got := wantClosed(t, r.dial("POST / HTTP/1.1", "Host: localhost", good, "Content-Length: 9", "", "{")); !strings.Contains(got, "did not arrive whole within 50ms") {
		t.Errorf("half a body gets:\n%s", got)
	}
	must(0, r.config.Tokens.Revoke(t.Context(), "ci"))
	r.want(stream, 200, "revoked")
}
