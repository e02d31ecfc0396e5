package cdp

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/coder/websocket"
)

// peer is the browser's end of the pipes, played by the test.
type peer struct {
	t   *testing.T
	in  *bufio.Reader
	out io.WriteCloser
}

func connect(t *testing.T) (*Conn, peer) {
	from, out := io.Pipe()
	in, to := io.Pipe()
	c := OverPipes(from, to)
	t.Cleanup(c.Close)
	return c, peer{t, bufio.NewReader(in), out}
}

func (p peer) expect(want string) {
	p.t.Helper()
	if got, err := p.in.ReadString(0); got != want+"\x00" {
		p.t.Fatalf("got %q, %v; want %q", got, err, want)
	}
}

func (p peer) say(text string) { _, _ = io.WriteString(p.out, text+"\x00") }

func TestCallsAndEventsKeepTheirOrder(t *testing.T) {
	c, browser := connect(t)
	tab := c.Session("S")
	var heard []string
	tab.Listen(func(method string, params json.RawMessage) { heard = append(heard, method+string(params)) })
	tab.Listen(func(string, json.RawMessage) { t.Error("a stopped listener ran") })()
	first, second := tab.Start("A.one", Params{"x": 1}), c.Session("").Start("A.two", nil)
	browser.expect(`{"id":1,"method":"A.one","sessionId":"S","params":{"x":1}}`)
	browser.expect(`{"id":2,"method":"A.two"}`)
	browser.say(`{"id":2,"error":{"code":-32601,"message":"not found"}}`)
	browser.say(`{"method":"A.other","params":{},"sessionId":"T"}`)
	browser.say(`{"method":"A.event","params":{"n":1},"sessionId":"S"}`)
	browser.say(`{"id":1,"result":{"y":2},"sessionId":"S"}`)

	var result struct{ Y int }
	if err := first.Wait(t.Context(), &result); err != nil || result.Y != 2 || fmt.Sprint(heard) != `[A.event{"n":1}]` {
		t.Errorf("got %v, %v after %v", result, err, heard)
	}
	err := second.Wait(t.Context(), nil)
	if refusal, ok := errors.AsType[*Error](err); !ok || refusal.Code != -32601 || errors.Is(err, ErrGone) {
		t.Errorf("got %v", err)
	}
}

func TestCallsFailWithTheirSession(t *testing.T) {
	for name, end := range map[string]func(peer){
		"parent detaches": func(p peer) { p.say(`{"method":"Target.detachedFromTarget","params":{"sessionId":"TAB"}}`) },
		"crash":           func(p peer) { p.say(`{"method":"Inspector.targetCrashed","params":{},"sessionId":"FRAME"}`) },
		"unknown session": func(p peer) { p.say(`{"id":1,"error":{"code":-32001,"message":"Session with given id not found."}}`) },
		"pipe closes":     func(p peer) { _ = p.out.Close() },
		"nonsense":        func(p peer) { p.say(`hello`) },
	} {
		t.Run(name, func(t *testing.T) {
			c, browser := connect(t)
			browser.say(`{"method":"Target.attachedToTarget","params":{"sessionId":"FRAME"},"sessionId":"TAB"}`)
			call := c.Session("FRAME").Start("A.one", nil)
			end(browser)
			if err := call.Wait(t.Context(), nil); !errors.Is(err, ErrGone) {
				t.Errorf("got %v", err)
			}
			c.mu.Lock()
			defer c.mu.Unlock()
			if len(c.pending) > 0 {
				t.Error("the call is still held")
			}
		})
	}
}

func TestEveryCallHasADeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, _ := connect(t)
		began := time.Now()
		if err := c.Session("").Call(t.Context(), "A.one", nil, nil); !errors.Is(err, context.DeadlineExceeded) || time.Since(began) != defaultTimeout {
			t.Errorf("got %v after %v", err, time.Since(began))
		}
		cause := errors.New("a dialog opened")
		ctx, cancel := context.WithTimeoutCause(t.Context(), time.Hour, cause)
		defer cancel()
		if err := c.Session("").Call(ctx, "A.two", nil, nil); !errors.Is(err, cause) {
			t.Errorf("got %v", err)
		}
	})
}

func TestAStuckBrowserFillsNoMemory(t *testing.T) {
	c, _ := connect(t)
	for range maxPending {
		c.Session("").Start("A.one", nil)
	}
	if err := c.Session("").Call(t.Context(), "A.one", nil, nil); err == nil || !strings.Contains(err.Error(), "too far behind") {
		t.Errorf("got %v", err)
	}
}

func TestAHugeReplyFailsOnlyItsCall(t *testing.T) {
	c, browser := connect(t)
	huge, large := c.Session("").Start("A.huge", nil), c.Session("").Start("A.large", nil)
	browser.say(`{"id":1,"result":{"x":"` + strings.Repeat("x", maxMessage) + `"}}`)
	browser.say(`{"id":2,"result":{"x":"` + strings.Repeat("x", 1<<20) + `"}}`)
	if err := huge.Wait(t.Context(), nil); err == nil || !strings.Contains(err.Error(), "over the limit of 64 MiB") {
		t.Errorf("got %v", err)
	}
	var result struct{ X string }
	if err := large.Wait(t.Context(), &result); err != nil || len(result.X) != 1<<20 {
		t.Errorf("got %d bytes, %v", len(result.X), err)
	}
}

func TestDial(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/json/version": // As behind a forwarded port, the browser names an address that is not the one to use.
			_, _ = io.WriteString(w, `{"Browser":"Chrome/1","webSocketDebuggerUrl":"ws://`+strings.Replace(r.Host, "127.0.0.1", "localhost", 1)+`/devtools/browser/X"}`)
		case "/devtools/browser/X":
			if ws, err := websocket.Accept(w, r, nil); err == nil {
				_, _, _ = ws.Read(r.Context())
				_ = ws.Write(r.Context(), websocket.MessageText, []byte(`{"id":1,"result":{"host":"`+r.Host+`","pad":"`+strings.Repeat("x", 1<<20)+`"}}`))
				_, _, _ = ws.Read(r.Context())
			}
		default:
			http.NotFound(w, r)
		}
	}))
	defer server.Close()
	host := server.Listener.Addr().String()
	for _, address := range []string{host, server.URL, "ws://" + host + "/devtools/browser/X"} {
		c, err := Dial(t.Context(), address)
		if err != nil {
			t.Fatal(err)
		}
		var result struct{ Host string }
		if err := c.Session("").Call(t.Context(), "A.one", nil, &result); err != nil || result.Host != host {
			t.Errorf("%s: got %v, %v", address, result, err)
		}
		c.Close()
	}
	if _, err := Dial(t.Context(), server.URL+"/other"); err == nil || !strings.Contains(err.Error(), "404") {
		t.Errorf("got %v", err)
	}
	for _, address := range []string{"", "9222", "localhost", ":9222", "ftp://localhost:9222"} {
		if _, err := ParseAddress(address); err == nil {
			t.Errorf("%q passed", address)
		}
	}
}
