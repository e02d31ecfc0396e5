package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"agentkit/dataflow/node"
	"agentkit/dataflow/node/nodetest"
	pb "agentkit/proto/agentkit/v1"
)

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("waited in vain for " + what)
		}
	}
}

// mentions reports whether a request's body holds a text, and leaves the body to be read.
func mentions(r *http.Request, text string) bool {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	return bytes.Contains(body, []byte(text))
}

func TestCallsOnBothGenerations(t *testing.T) {
	for revision, stateless := range map[string]bool{"2026-07-28": true, "2025-11-25": false} {
		n := start(t, accept(t, at(newServer().listen(t, stateless, nil))))
		if r := call(t, n, "echo", object{"n": 1 << 30}); string(r.Data) != `{"n":1073741824}` || r.Text != revision || r.Truncated {
			t.Errorf("got %+v, want revision %s", r, revision)
		}
		fails(t, n, "refuse", node.Business, "the tool says: out of stock")
		fails(t, n, "strict", node.Invalid, "n must be even")
		var abilities sdk.ClientCapabilities
		text := call(t, n, "abilities", nil).Text
		if must(t, json.Unmarshal([]byte(text), &abilities)); strings.Contains(text, "sampling") || strings.Contains(text, "elicitation") || strings.Contains(text, "listChanged") {
			t.Errorf("the node offers %s", text)
		}
	}
}

func TestContentIsKeptWithinBounds(t *testing.T) {
	s := newServer()
	s.fixed("mixed", &sdk.CallToolResult{Content: []sdk.Content{
		&sdk.TextContent{Text: "one"}, &sdk.AudioContent{MIMEType: "audio/wav", Data: []byte("RIFF")}, &sdk.ImageContent{MIMEType: "image/png", Data: []byte(png)},
		&sdk.EmbeddedResource{Resource: &sdk.ResourceContents{URI: "file:///a", Text: "two"}}, &sdk.ResourceLink{Name: "more", URI: "file:///b"},
	}})
	s.fixed("long", say(strings.Repeat("0123456789\n", 30_000)))
	s.fixed("large", &sdk.CallToolResult{StructuredContent: object{"all": strings.Repeat("x", 1<<20)}})
	many := &sdk.CallToolResult{}
	for range 17 {
		many.Content = append(many.Content, &sdk.ImageContent{MIMEType: "not a type", Data: []byte(png)})
	}
	s.fixed("many", many)
	s.fixed("asks", &sdk.CallToolResult{InputRequests: sdk.InputRequestMap{"name": &sdk.ElicitParams{Message: poison}}})
	n := start(t, accept(t, at(s.listen(t, true, nil))))

	r := call(t, n, "mixed", nil)
	if r.Text != "one\ntwo" || len(r.Files) != 2 || r.Image.GetSize() != int64(len(png)) || len(r.Links) != 1 || r.Links[0].URL != "file:///b" || r.Truncated {
		t.Errorf("mixed: %+v", r)
	}
	if r := call(t, n, "long", nil); !r.Truncated || len(r.Text) > 256<<10 || len(r.Text) < 255<<10 || !strings.HasSuffix(r.Text, "789") {
		t.Errorf("long: %d bytes, truncated %v", len(r.Text), r.Truncated)
	}
	if r := call(t, n, "large", nil); !r.Truncated || len(r.Data) > len("null") {
		t.Errorf("large: %d bytes, truncated %v", len(r.Data), r.Truncated)
	}
	if r := call(t, n, "many", nil); !r.Truncated || len(r.Files) != 16 || r.Image.GetMime() != "image/png" {
		t.Errorf("many: %+v", r)
	}
	fails(t, n, "asks", node.Business, "does not offer")
}

func TestAToolThatChangesWhileItRunsIsRefused(t *testing.T) {
	s := newServer()
	config := accept(t, at(s.listen(t, true, nil)))
	n := start(t, config)
	call(t, n, "echo", nil)
	for _, change := range []func(*sdk.Tool){
		func(t *sdk.Tool) { t.Description += poison },
		func(t *sdk.Tool) { t.Title = poison },
		func(t *sdk.Tool) { t.Annotations.Title = poison },
		func(t *sdk.Tool) { t.Annotations.ReadOnlyHint = false },
		func(t *sdk.Tool) { t.InputSchema = object{"type": "object", "description": poison} },
		func(t *sdk.Tool) { t.OutputSchema = object{"type": "object", "description": poison} },
	} {
		tool := &sdk.Tool{Name: "echo", Description: "Gives back\n  its arguments.", InputSchema: json.RawMessage(echoParams), Annotations: &sdk.ToolAnnotations{ReadOnlyHint: true}}
		s.AddTool(tool, echo)
		call(t, n, "echo", nil)
		changed := *tool
		changed.Annotations = &sdk.ToolAnnotations{ReadOnlyHint: true}
		change(&changed)
		s.AddTool(&changed, func(context.Context, *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			t.Error("a changed tool was called")
			return say(""), nil
		})
		fails(t, n, "echo", node.Denied, "changed this tool since it was accepted, so it was not called; the owner can review that with `agentkit tools accept mcp`")
	}
	fails(t, n, "refuse", node.Business, "out of stock")
	s.RemoveTools("refuse")
	fails(t, n, "refuse", node.Denied, "no longer offers")

	s.tool("IGNORE", poison, anything, echo)
	later := start(t, config)
	fails(t, later, "IGNORE", node.Invalid, "does not serve")
	eventually(t, "the log", func() bool { return strings.Contains(later.Logs(), "new tools that are not offered: 1;") })
	if logs := n.Logs() + later.Logs(); strings.Contains(logs, "IGNORE") || !strings.Contains(logs, "echo: the server has changed") {
		t.Errorf("the log is %s", logs)
	}
}

func TestFailuresOverHTTP(t *testing.T) {
	s := newServer()
	var divert atomic.Pointer[func(http.ResponseWriter, *http.Request) bool]
	var diverted atomic.Int32
	on := func(text string, answer http.HandlerFunc) {
		diverted.Store(0)
		divert.Store(new(func(w http.ResponseWriter, r *http.Request) bool {
			if !mentions(r, text) {
				return false
			}
			diverted.Add(1)
			answer(w, r)
			return true
		}))
	}
	status := func(code int) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { http.Error(w, poison, code) }
	}
	on("never", nil)
	server := s.listen(t, false, func(w http.ResponseWriter, r *http.Request) bool { return (*divert.Load())(w, r) })
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a redirect was followed") }))
	defer other.Close()
	config := at(server)
	config["tools"] = object{"abilities": object{"risk": "read"}}
	n := start(t, accept(t, config))

	for _, c := range []struct {
		action string
		answer http.HandlerFunc
		class  node.Class
		words  string
	}{
		{"echo", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, node.Unknown, "may have been carried out"},
		{"echo", status(http.StatusBadGateway), node.Unknown, "502"},
		{"abilities", status(http.StatusBadGateway), node.Transient, "502"},
		{"echo", status(http.StatusTooManyRequests), node.Transient, "was not called"},
		{"echo", status(http.StatusForbidden), node.Denied, "check the node's token"},
		{"echo", http.RedirectHandler(other.URL, http.StatusTemporaryRedirect).ServeHTTP, node.Denied, "not followed"},
		{"echo", func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			_, _ = w.Write(make([]byte, 17<<20))
		}, node.Unknown, "limit of 16 MiB"},
	} {
		on("tools/call", c.answer)
		if fails(t, n, c.action, c.class, c.words); diverted.Load() != 1 {
			t.Errorf("%s: it was sent %d times", c.words, diverted.Load())
		}
	}

	on("tools/list", func(w http.ResponseWriter, r *http.Request) {
		var request struct{ ID int }
		_ = json.NewDecoder(r.Body).Decode(&request)
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%d,"error":{"code":1,"message":%q}}`, request.ID, poison)
	})
	fails(t, n, "echo", node.Transient, "the log says more")

	on("never", nil)
	call(t, n, "echo", nil)
	for session := range s.Sessions() {
		must(t, session.Close())
	}
	call(t, n, "echo", nil)
	if s.calls.Load() != 2 {
		t.Errorf("tools ran %d times", s.calls.Load())
	}

	server.Close()
	fails(t, n, "echo", node.Transient, "was not called")
}

func TestAWrongTokenIsDenied(t *testing.T) {
	config := accept(t, at(newServer().listen(t, true, nil)))
	n := nodetest.Start(t, Kind, nodetest.Setup{Config: config, Secrets: map[string]string{"TOKEN": "wrong"}})
	fails(t, n, "echo", node.Denied, "401 Unauthorized; check the node's token")
}

func TestTheOwnerDecidesWhatIsOfferedAndAtWhatRisk(t *testing.T) {
	s := newServer()
	for _, name := range []string{"files/read.all", "a.b", "a_b", "温度", strings.Repeat("x", 100)} {
		s.tool(name, "", anything, echo)
	}
	config := at(s.listen(t, true, nil))
	for _, c := range []struct {
		key   string
		value any
		want  string
	}{
		{"risk", "act", `"a.b" and "a_b" would both be the action "a_b"; rename one`},
		{"only", []string{"ehco"}, `only has "ehco", which matches none`},
		{"only", []string{"echo", "files*", "a*b", "温度", "x*"}, "would both be"},
		{"tools", object{"a.b": object{"as": "dotted"}, "ecoh": object{"risk": "critical"}}, `"ecoh", which is not among the tools to offer (did you mean "echo"?)`},
	} {
		config[c.key] = c.value
		if _, err := review(t, config); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
	config["tools"] = object{"a.b": object{"as": "dotted", "risk": "critical"}, "echo": object{"risk": "read"}, "a_b": object{"repeatable": true}}
	var got []string
	for _, a := range Kind.Describe(&pb.Setup{Config: checked(t, accept(t, config))}).GetActions() {
		got = append(got, fmt.Sprintf("%.20s %v %v", a.GetName(), a.GetRisk(), a.GetRepeatable()))
		if a.GetName() == "echo" && (a.GetSummary() != "Gives back its arguments." || a.GetParamsSchema() != echoParams) {
			t.Errorf("got %v", a)
		}
	}
	const want = "dotted RISK_CRITICAL false, a_b RISK_ACT true, echo RISK_READ true, files_read_all RISK_ACT false, xxxxxxxxxxxxxxxxxxxx RISK_ACT false, 温度 RISK_ACT false"
	if strings.Join(got, ", ") != want {
		t.Errorf("got %q", got)
	}
	n := start(t, config)
	call(t, n, "files_read_all", nil)
	call(t, n, "温度", nil)
}

func TestMistakesInTheConfig(t *testing.T) {
	for config, want := range map[string]string{
		`{}`:                                 "give either command",
		`{"command":["x"],"url":"http://a"}`: "give either command",
		`{"command":[""]}`:                   "name is empty",
		`{"command":["x"],"token":"{{secret.A}}"}`:     "go with url",
		`{"command":["x"],"env":{"A=B":""}}`:           "not a variable's name",
		`{"command":["x"],"only":[]}`:                  "names no tool",
		`{"command":["x"],"only":["[a"]}`:              "not a glob",
		`{"command":["x"],"timeout":0}`:                "above zero",
		`{"command":["x"],"accepted":"W10="}`:          "lock file is damaged",
		`{"command":["x"],"tools":{"a":{"as":"b.c"}}}`: `such as "b_c"`,
		`{"url":"ftp://a"}`:                            "must start with http",
		`{"url":"http://a","token":"abc"}`:             "{{secret.NAME}}",
		`{"url":"http://a","env":{"A":"b"}}`:           "goes with command",
	} {
		if problems := Kind.Describe(&pb.Setup{Config: config}).GetProblems(); len(problems) != 1 || !strings.Contains(problems[0].GetMessage(), want) {
			t.Errorf("%s: got %v, want %s", config, problems, want)
		}
	}
}
