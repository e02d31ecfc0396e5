//go:build linux

package e2e

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"html"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// No escaping changes the letters at the secret's ends, so a search for either
// finds it in any such encoding, and also when it has been cut.
const (
	secretHead = "Zq7Kx9Wm"
	secretTail = "Vb3Ty8Ln"
	oddSecret  = secretHead + ` "a" & 'b'<c>+/\ é ` + secretTail
)

const secretFlow = `
name: secrets
nodes:
  - {id: web, kind: http, config: {allow: [127.0.0.1]}}
  - {id: say, kind: notify}
  - id: hook
    kind: notify
    config:
      webhook:
        url: "${MOCK}/error/{{secret.KEY}}?q={{secret.KEY}}"
        headers: {X-Key: "{{secret.KEY}}"}
        body: "{{secret.KEY}}"
  - id: tools
    kind: command
    config:
      commands:
        echo:
          run: [sh, -c, 'printf %s "$1" >> argument; printf %s "$1"; printf %s "$1" >&2; exit $2', sh, "{{word}}", "{{code}}"]
          params: {word: {}, code: {type: integer, default: 0}}
        env: {run: [env]}
`

const secretSkill = `
x-call: &call
  query: {added: "{{secret.KEY}}"}
  headers: {X-Key: "{{secret.KEY}}"}
workflow:
  - step_id: short
    action: web.request
    params: {<<: *call, url: "${MOCK}/short/{{secret.KEY}}?q={{secret.KEY}}", body: "{{secret.KEY}}"}
  - step_id: long
    action: web.request
    params: {<<: *call, url: "${MOCK}/long/{{secret.KEY}}?q={{secret.KEY}}", json: {key: "{{secret.KEY}}"}}
  - step_id: refused
    action: web.request
    params: {<<: *call, url: "${MOCK}/error/{{secret.KEY}}?q={{secret.KEY}}", body: "{{secret.KEY}}"}
    expect_error: business
  - {step_id: hooked, action: hook.send, params: {text: hello}, expect_error: business}
  - {step_id: environment, action: tools.env}
  - {step_id: echoed, action: tools.echo, params: {word: "{{secret.KEY}}"}}
  - {step_id: logged, action: say.send, params: {text: "in the log: {{secret.KEY}}, {{short.body}}"}}
  - {step_id: failed, action: tools.echo, params: {word: "{{secret.KEY}}", code: 1}}
`

// heard is what a mock made of one request.
type heard struct {
	Path, Query, Header, Body string
	Added                     []string
}

// echoMock answers with what it heard: at length under /long, and as an error under /error.
func echoMock(t *testing.T) (url string, all func() []heard) {
	var mu sync.Mutex
	var requests []heard
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		kind, path, _ := strings.Cut(r.URL.Path[1:], "/")
		h := heard{Path: path, Query: r.URL.Query().Get("q"), Header: r.Header.Get("X-Key"), Body: string(body), Added: r.URL.Query()["added"]}
		var object struct{ Key string }
		if json.Unmarshal(body, &object) == nil {
			h.Body = object.Key
		}
		mu.Lock()
		requests = append(requests, h)
		mu.Unlock()

		w.Header().Set("X-Echo", h.Header)
		encoded, _ := json.Marshal(h)
		echo := fmt.Sprintf("%s\n%s\n%s\n%s\n%s\n%s\n", h.Header, r.RequestURI, body, encoded, html.EscapeString(h.Header),
			base64.StdEncoding.EncodeToString([]byte(h.Header)))
		switch kind {
		case "long":
			echo = strings.Repeat(echo, 300)
		case "error":
			w.WriteHeader(http.StatusBadRequest)
		}
		_, _ = io.WriteString(w, echo)
	}))
	t.Cleanup(server.Close)
	return server.URL, func() []heard {
		mu.Lock()
		defer mu.Unlock()
		return requests
	}
}

func secretWorld(t *testing.T, skill string) (example, func() []heard) {
	t.Parallel()
	url, requests := echoMock(t)
	e := example{testWorld(t, secretFlow), t}
	e.env = append(e.env, "MOCK="+url, "AGENTKIT_SECRET_KEY="+oddSecret)
	e.write("skills/it.yml", skill)
	return e, requests
}

func wantNoSecret(t *testing.T, where, text string) {
	t.Helper()
	for _, trace := range []string{
		secretHead, secretTail, hex.EncodeToString([]byte(secretHead)), base64.StdEncoding.EncodeToString([]byte(secretHead[:6])),
	} {
		if at := strings.Index(text, trace); at >= 0 {
			t.Errorf("%s holds the secret: %q", where, text[max(0, at-60):min(len(text), at+120)])
			return
		}
	}
}

// searchState returns how many artifacts are among the files that it searched.
func searchState(e example) (artifacts int) {
	e.t.Helper()
	check(e.t, filepath.WalkDir(e.home, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		if strings.Contains(strings.TrimPrefix(path, e.home), "artifacts") {
			artifacts++
		}
		content, err := os.ReadFile(path)
		wantNoSecret(e.t, path, string(content))
		return err
	}))
	return artifacts
}

func TestSecretReachesItsTargetAndNothingElse(t *testing.T) {
	e, requests := secretWorld(t, secretSkill)
	e.serve()
	run := e.runSkill(1, "it")
	e.wantStory(run, `short: web.request`, `{{secret.KEY}}`, `long: web.request`, `400 Bad Request`, `400 Bad Request`, `exited with code 1`, `verdict +fail`)
	if got := e.read("argument"); got != oddSecret+oddSecret {
		t.Errorf("the program got %q", got)
	}
	for i, h := range requests() {
		if h.Path != oddSecret || h.Query != oddSecret || h.Header != oddSecret || h.Body != oddSecret || i < 3 && strings.Join(h.Added, "") != oddSecret {
			t.Errorf("request %d arrived as %q", i+1, h)
		}
	}
	if len(requests()) != 4 {
		t.Errorf("%d requests arrived", len(requests()))
	}

	for line, code := range map[string]int{
		"skill run it": 1, "skill run it --json": 1, "runs": 0, "runs --json": 0, "runs show " + run: 0, "runs show --json " + run: 0,
		"logs": 0, "status --json": 0, "actions --json": 0,
	} {
		r := e.agentkit(code, strings.Fields(line)...)
		wantNoSecret(t, "the output of "+line, r.stdout+r.stderr)
	}
	searchState(e) // with the journal's write-ahead log
	flow := e.stop()
	if !strings.Contains(flow.stdout+flow.stderr, "in the log: ") {
		t.Errorf("the message was not logged:\n%s%s", flow.stdout, flow.stderr)
	}
	wantNoSecret(t, "the flow's output", flow.stdout+flow.stderr)
	if searchState(e) == 0 {
		t.Error("the long answer left no artifact")
	}
}

func TestSecretNamedByAnInputStaysText(t *testing.T) {
	const input = "{{secret.KEY}} {{1+1}} \"a\" &added=b#/\nX-Key: c"
	e, requests := secretWorld(t, `
inputs: {word: {type: string}}
workflow:
  - step_id: whole
    action: web.request
    params: &call
      url: "${MOCK}/short/{{word}}?q={{word}}"
      query: {added: "{{word}}"}
      headers: {X-Key: "{{word}}"}
      json: {key: "{{word}}"}
  - step_id: beside
    action: web.get
    params: {url: "${MOCK}/short/?q={{word}}{{secret.KEY}}", headers: {X-Key: "{{secret.KEY}} {{word}}"}}
  - {step_id: argument, action: tools.echo, params: {word: "{{word}}"}}
  - {step_id: again, action: tools.echo, params: {word: "{{argument.stdout}}"}}
`)
	e.runSkill(0, "it", "word="+input, "-f", "dataflow.yml")
	header := strings.ReplaceAll(input, "\n", " ")
	want := []heard{
		{Path: input, Query: input, Header: header, Body: input, Added: []string{input}},
		{Query: input + oddSecret, Header: oddSecret + " " + header},
	}
	if got := requests(); fmt.Sprintf("%q", got) != fmt.Sprintf("%q", want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
	if got := e.read("argument"); got != input+input {
		t.Errorf("the program got %q", got)
	}
}
