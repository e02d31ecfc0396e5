package serve

import (
	"io"
	"net/http"
	"os"
	"strings"
	"testing"
)

func TestOnlyAGoodTokenGetsThrough(t *testing.T) {
	r := newRig(t, nil)
	r.want(r.send("GET /", nil, "Authorization: Bearer akt_NONEYET"), 401, `error="invalid_token"`)
	good := r.bearer("ci", "lamp.*")
	secret := strings.TrimPrefix(good, "Authorization: Bearer ")

	seen := r.want(r.send("POST /", strings.NewReader("four"), good), 200, "[token:ci] (lamp.*) 4 bytes")
	seen += r.want(r.send("GET /", nil, "Authorization: bearer  "+secret), 200, "[token:ci]")
	for _, header := range []string{"Authorization: Bearer", "Authorization: " + secret, "Authorization: Basic " + secret, "Cookie: token=" + secret} {
		seen += r.want(r.send("GET /?access_token="+secret, nil, header), 401, "Www-Authenticate: Bearer realm=\"agentkit\"\r\n", "token add")
	}
	seen += r.want(r.send("GET /", nil, good+"x"), 401, `error="invalid_token"`, `"class":"denied"`)
	if seen += r.log(); strings.Contains(seen, secret) {
		t.Errorf("the secret was passed on, sent back or logged:\n%s", seen)
	}
	if n := strings.Count(r.log(), "no valid token"); n == 0 || n > 2 {
		t.Errorf("six refusals were logged as:\n%s", r.log())
	}

	const card = "/.well-known/agent-card.json"
	r.want(r.send("GET "+card, nil), 200, "[]")
	r.want(r.send("GET "+card, nil, good), 200, "[token:ci]")
	r.want(r.send("GET "+card, nil, good+"x"), 401)
	r.want(r.send("POST "+card, nil), 401)
	r.want(r.send("GET "+card, strings.NewReader("body")), 401)
}

func TestNoPathLeadsFromThePublicOnesToAnother(t *testing.T) {
	r := newRig(t, nil)
	r.Close()
	r.Server = must(Listen(r.config))
	r.Open(r, r.note)
	for path, status := range map[string]int{
		"/.well-known/oauth-protected-resource": 404, "/.well-known/%2e%2e/api/tasks/x": 404, "/.well-known/..%2fmcp": 404,
		"/.well-known/../api/tasks/x": 401, "/.well-known/../mcp": 401, "/.well-known%2f/a2a": 401, "/a2a": 401, "/": 401,
	} {
		r.want(r.send("GET "+path, nil), status)
	}
}

func TestRevokingEndsStreamsAndTasksOfThatTokenAlone(t *testing.T) {
	r := newRig(t, nil)
	old, other := r.bearer("ci"), r.bearer("other")
	stream, spared := r.send("GET /stream", nil, old), r.send("GET /stream", nil, other)
	must(0, r.config.Tokens.Revoke(t.Context(), "ci"))
	fresh := r.bearer("ci")

	r.want(stream, 200, "revoked") // with no request to prompt it
	first := next(t, r.dismissed)
	if again := next(t, r.dismissed); first.Name != "token:ci" || first.Connection != "" || again.Credential != first.Credential {
		t.Errorf("dismissed %+v, and after its last request %+v", first, again)
	}
	r.want(r.send("GET /", nil, old), 401)
	r.want(r.send("GET /", nil, fresh), 200, "[token:ci]")

	must(0, r.config.Tokens.Revoke(t.Context(), "ci"))
	r.want(r.send("GET /", nil, fresh), 401) // with no time to poll
	if second := next(t, r.dismissed); second.Name != "token:ci" || second.Credential == first.Credential {
		t.Errorf("dismissed %+v after %+v", second, first)
	}
	r.Close()
	r.want(spared, 200, "the flow is stopping")
}

func TestATokenRevokedWhileItsBodyArrivesStartsNothing(t *testing.T) {
	r := newRig(t, nil)
	conn := r.dial("POST / HTTP/1.1", "Host: localhost", r.bearer("ci"), "Content-Length: 2", "Expect: 100-continue", "")
	must(io.ReadFull(conn, make([]byte, len("HTTP/1.1 100 Continue\r\n\r\n"))))
	must(0, r.config.Tokens.Revoke(t.Context(), "ci"))
	next(t, r.dismissed)
	_, _ = io.WriteString(conn, "{}") // on a slow machine it has been cut off, and gets nothing
	if got, _ := io.ReadAll(conn); len(got) > 0 && !strings.HasPrefix(string(got), "HTTP/1.1 401") {
		t.Errorf("got:\n%s", got)
	}
}

func TestADamagedTokenFileRefusesEveryone(t *testing.T) {
	r := newRig(t, nil)
	good, file := r.bearer("ci"), r.config.Tokens.File()
	stream, whole := r.send("GET /stream", nil, good), must(os.ReadFile(file))
	must(0, os.WriteFile(file, nil, 0o600))
	for range 2 {
		if told := r.want(r.send("GET /", nil, good), http.StatusServiceUnavailable, "Retry-After", "token list"); strings.Contains(told, file) {
			t.Errorf("the caller learns a path: %s", told)
		}
	}
	r.want(stream, 200, "cannot read its tokens")
	if strings.Count(r.log(), file+" is damaged") != 1 {
		t.Errorf("the log is:\n%s", r.log())
	}
	must(0, os.WriteFile(file, whole, 0o600))
	r.want(r.send("GET /", nil, good), 200)
}
