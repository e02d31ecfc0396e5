package llm

import (
	"cmp"
	"encoding/json"
	"errors"
	"flag"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
)

// TestMain makes the property tests repeatable. Pass -rapid.seed=0 to try new cases.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

const testKey = "sk-test-0123456789"

type env map[string]string

func (e env) get(name string) string { return e[name] }

// canned is an answer, byte for byte.
type canned struct {
	status int
	header http.Header
	body   string
}

func events(data ...string) canned {
	return canned{body: "data: " + strings.Join(data, "\n\ndata: ") + "\n\n"}
}

func delta(text string) string { return `{"choices":[{"delta":` + text + `}]}` }

const stopped = `{"choices":[{"delta":{},"finish_reason":"stop"}]}`

func says(text string) canned { return events(delta(`{"content":"`+text+`"}`), stopped, "[DONE]") }

// refuses asks for no wait, so that retries take no time.
func refuses(status int, message string) canned {
	body, _ := json.Marshal(object{"error": object{"message": message}})
	return canned{status, http.Header{"Retry-After": {"0"}}, string(body)}
}

type heard struct {
	header http.Header
	body   string
}

// player gives its answers in turn, and repeats the last.
type player struct {
	url      string
	answers  []canned
	mu       sync.Mutex
	requests []heard
}

func play(t *testing.T, answers ...canned) *player {
	p := &player{answers: answers}
	server := httptest.NewServer(p)
	t.Cleanup(server.Close)
	p.url = server.URL
	return p
}

func (p *player) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	p.mu.Lock()
	answer := p.answers[min(len(p.requests), len(p.answers)-1)]
	p.requests = append(p.requests, heard{r.Header, string(body)})
	p.mu.Unlock()
	maps.Copy(w.Header(), answer.header)
	w.WriteHeader(cmp.Or(answer.status, http.StatusOK))
	_, _ = io.WriteString(w, answer.body)
}

func (p *player) heard() []heard {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.requests)
}

func (p *player) model(t *testing.T, name string, fallback ...Fallback) Model {
	t.Helper()
	m, err := New(Config{Model: name, BaseURL: p.url, APIKeyEnv: "KEY", Fallback: fallback}, env{"KEY": testKey}.get)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func hello() Request {
	return Request{Messages: []Message{{Text: "Hello"}}, Tools: []Tool{{Name: "fan.set"}, {Name: "sensor.read"}}}
}

func mustComplete(t *testing.T, m Model, r Request) Reply {
	t.Helper()
	reply, err := m.Complete(t.Context(), r, nil)
	if err != nil {
		t.Fatal(err)
	}
	return reply
}

// followUp returns the request that answers a reply's calls.
func followUp(r Request, reply Reply) Request {
	var results Message
	for _, c := range reply.Calls {
		results.Results = append(results.Results, Result{CallID: c.ID, Name: c.Name, Text: "ok"})
	}
	r.Messages = append(slices.Clone(r.Messages), reply.Message, results)
	return r
}

func wantError(t *testing.T, err error, cause Cause, words string) *Error {
	t.Helper()
	e, ok := errors.AsType[*Error](err)
	if !ok || e.Cause != cause || !strings.Contains(e.Message, words) {
		t.Fatalf("got %#v; want cause %d and %q", err, cause, words)
	}
	return e
}

func wantIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if absent, ok := strings.CutPrefix(part, "!"); ok == strings.Contains(text, absent) {
			t.Errorf("want %s in %s", part, text)
		}
	}
}

func callsOf(reply Reply) string {
	var calls []string
	for _, c := range reply.Calls {
		calls = append(calls, c.Name+string(c.Args))
	}
	return strings.Join(calls, " ")
}
