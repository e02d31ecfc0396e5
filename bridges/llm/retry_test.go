package llm

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"
)

// inMemory stands in for the network, which the clock of a synctest bubble cannot wait for.
type inMemory func(*http.Request) *http.Response

func (f inMemory) RoundTrip(r *http.Request) (*http.Response, error) { return f(r), nil }

func over(t *testing.T, model string, transport inMemory) Model {
	m := (&player{url: "http://127.0.0.1"}).model(t, model)
	m.(chain)[0].client.Transport = transport
	return m
}

func (p *player) inMemory(r *http.Request) *http.Response {
	w := httptest.NewRecorder()
	p.ServeHTTP(w, r)
	return w.Result()
}

func TestTheServersWaitIsKept(t *testing.T) {
	for _, c := range []struct {
		header http.Header
		body   string
		want   time.Duration
	}{
		{http.Header{"Retry-After": {"7"}}, "", 7 * time.Second},
		{http.Header{"Retry-After": {"7"}, "Retry-After-Ms": {"6250"}}, "", 6250 * time.Millisecond},
		{http.Header{"Retry-After": {"Sat, 01 Jan 2000 00:00:09 GMT"}}, "", 9 * time.Second}, // the bubble starts in 2000
		{http.Header{"Retry-After": {"Tue, 01 Jan 2030 00:00:09 GMT"}, "Date": {"Tue, 01 Jan 2030 00:00:05 GMT"}}, "", 4 * time.Second},
		{http.Header{"Retry-After": {"Fri, 01 Jan 1999 00:00:00 GMT"}}, "", 0},
		{http.Header{"Retry-After": {"NaN"}}, `{"error":{"details":[{"@type":"type.googleapis.com/google.rpc.RetryInfo","retryDelay":"8.5s"}]}}`, 8500 * time.Millisecond},
	} {
		synctest.Test(t, func(t *testing.T) {
			p, start := &player{answers: []canned{{http.StatusTooManyRequests, c.header, c.body}, says("Hi")}}, time.Now()
			if mustComplete(t, over(t, "openai/m", p.inMemory), hello()); time.Since(start) != c.want {
				t.Errorf("%v: waited %v", c, time.Since(start))
			}
		})
	}
}

func TestAWaitThatIsTooLongIsNotBegun(t *testing.T) {
	for wait, deadline := range map[string]time.Duration{"61": time.Hour, "1e300": time.Hour, "20": 10 * time.Second} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), deadline)
			defer cancel()
			p, start := &player{answers: []canned{{status: http.StatusTooManyRequests, header: http.Header{"Retry-After": {wait}}}}}, time.Now()
			_, err := over(t, "openai/m", p.inMemory).Complete(ctx, hello(), nil)
			if e := wantError(t, err, RateLimited, "asks for a wait"); time.Since(start) > 0 {
				t.Errorf("%v, after %v", e, time.Since(start))
			}
		})
	}
}

func TestABrokenAnswerIsRetriedAndThenReported(t *testing.T) {
	for _, c := range []struct {
		model  string
		answer canned
		cause  Cause
		words  string
	}{
		{"anthropic/m", events(`{"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}`), Unavailable, "Overloaded"},
		{"openai/m", events(delta(`{"content":"a"}`), `{"error":{"message":"overloaded"}}`), Unavailable, "overloaded"},
		{"openai/m", canned{body: `{"error":"overloaded"}`}, Unavailable, "overloaded"},
		{"llamacpp/m", canned{body: "error: {\"code\":503,\"message\":\"busy\"}\n\n"}, Unavailable, "busy"},
		{"gemini/m", canned{body: events(`{}`).body + "{\n\"error\": {\"code\": 429,\n\"message\": \"later\"}}\n"}, RateLimited, "later"},
		{"gemini/m", events(`{"candidates":[{"finishReason":"MALFORMED_FUNCTION_CALL"}]}`), Unavailable, "MALFORMED"},
		{"gemini/m", events(`{"candidates":[{"content":{"parts":[{"text":"a"}]}}]}`), Cut, "cut short"},
		{"anthropic/m", events(`{"type":"message_start"}`), Cut, "cut short"},
		{"openai/m", events(delta(`{"content":"a"}`), "[DONE]"), Cut, "cut short"},
		{"openai/m", events("{oops"), Cut, "unreadable"},
		{"openai/m", canned{body: "{}"}, Cut, "no complete reply"},
		{"openai/m", canned{}, Cut, "cut short"},
	} {
		synctest.Test(t, func(t *testing.T) {
			p, start := &player{answers: []canned{c.answer}}, time.Now()
			_, err := over(t, c.model, p.inMemory).Complete(t.Context(), hello(), nil)
			if e := wantError(t, err, c.cause, c.words); len(p.heard()) != maxAttempts || time.Since(start) < 5*firstPause {
				t.Errorf("%v, after %d requests in %v", e, len(p.heard()), time.Since(start))
			}
		})
	}
}

func TestTextIsNeverDeliveredTwice(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cut := events(delta(`{"content":"Hel"}`))
		p := &player{answers: []canned{events(delta(`{"role":"assistant"}`)), cut, cut, says("Hello")}}
		m, text := over(t, "openai/m", p.inMemory), ""
		_, err := append(m.(chain), m.(chain)...).Complete(t.Context(), hello(), func(s string) { text += s })
		if e := wantError(t, err, Cut, "cut short"); text != "Hel" || len(p.heard()) != 2 {
			t.Errorf("got %q and %v after %d requests", text, e, len(p.heard()))
		}
		if reply := mustComplete(t, m, hello()); reply.Text != "Hello" {
			t.Errorf("with no listener, got %q", reply.Text)
		}
	})
}

// dripping sends text once a minute, for ever.
func dripping(text string) inMemory {
	return func(r *http.Request) *http.Response {
		body, w := io.Pipe()
		go func() {
			for {
				select {
				case <-time.After(time.Minute):
					_, _ = io.WriteString(w, text)
				case <-r.Context().Done():
					_ = w.CloseWithError(r.Context().Err())
					return
				}
			}
		}()
		return &http.Response{StatusCode: http.StatusOK, Body: body}
	}
}

func TestAnIdleOrEndlessStreamIsLeft(t *testing.T) {
	for _, c := range []struct {
		drip  string
		cause Cause
		after time.Duration
	}{
		{"\n", Unavailable, defaultTimeout},
		{": keep-alive\n\n" + events(delta("{}")).body, Unavailable, defaultTimeout},
		{events(delta(`{"reasoning_content":"hm"}`)).body, Cut, wholeTimeouts * defaultTimeout},
	} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			_, err := over(t, "openai/m", dripping(c.drip)).Complete(t.Context(), hello(), nil)
			if e := wantError(t, err, c.cause, "model_timeout"); time.Since(start) != c.after {
				t.Errorf("%v, after %v", e, time.Since(start))
			}
		})
	}
}

func TestCancellingClosesTheConnection(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		_, _ = io.WriteString(w, events(delta(`{"content":"a"}`)).body)
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	}))
	defer server.Close() // which waits for the handler
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if _, err := (&player{url: server.URL}).model(t, "openai/m").Complete(ctx, hello(), func(string) { cancel() }); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestFallbacksAreTriedInOrder(t *testing.T) {
	first := play(t, refuses(http.StatusServiceUnavailable, "down"))
	second := play(t, says("Hi"), refuses(http.StatusBadRequest, "m does not support tools"))
	m := first.model(t, "anthropic/m", Fallback{Model: "ollama/org/m:1b", BaseURL: second.url})
	if reply := mustComplete(t, m, hello()); reply.Model != "ollama/org/m:1b" || len(first.heard()) != maxAttempts {
		t.Errorf("got %+v", reply)
	}
	wantIn(t, second.heard()[0].body+second.heard()[0].header.Get("Authorization"), `"model":"org/m:1b"`, "!"+testKey)
	_, err := m.Complete(t.Context(), hello(), nil)
	wantIn(t, wantError(t, err, NoTools, "; then ollama/org/m:1b: ").Message, "anthropic/m: ", "down (tried 4 times)")
}
