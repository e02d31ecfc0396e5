package vendors

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"agentkit/bridges/llm"
)

const packages = "../../.cache/npm/vendors/node_modules"

// request is the one that clients.mjs writes in each vendor's terms.
func request() llm.Request {
	return llm.Request{
		System: "Be brief.", MaxTokens: 200, Temperature: new(0.5),
		Schema: json.RawMessage(`{"type":"object","properties":{"done":{"type":"boolean"}},"additionalProperties":false}`),
		Tools: []llm.Tool{
			{Name: "fan.set", Description: "Sets the fan.", Params: json.RawMessage(`{"type":"object","properties":{"on":{"type":"boolean"}},"required":["on"]}`)},
			{Name: "sensor.read", Description: "Reads."},
		},
		Messages: []llm.Message{
			{Text: "Cool the room."},
			{Role: llm.Assistant, Text: "Trying.", Calls: []llm.Call{
				{ID: "a", Name: "sensor.read", Signature: "gemini:c2ln"}, {ID: "b", Name: "fan.set", Args: json.RawMessage(`{"on":true}`)},
			}},
			{
				Results: []llm.Result{{CallID: "a", Name: "sensor.read", Text: "31"}, {CallID: "b", Name: "fan.set", Text: "stuck", Failed: true}},
				Images:  []llm.Image{{MIME: "image/png", Data: []byte("picture")}}, Text: "See.",
			},
		},
	}
}

// sent is what matters of a request on the wire.
type sent struct {
	Line    string
	Headers []string
	Body    any
}

// outcome is what a client made of a stream.
type outcome struct {
	Text, Stop, Error string
	Calls             []call
	Input, Output     int
}

type call struct {
	ID, Name string
	Args     any
}

func TestOurClientAgreesWithEachVendors(t *testing.T) {
	needClients(t)
	for _, vendor := range []string{"openai", "anthropic", "gemini"} {
		for _, name := range []string{"calls", "length", "error"} {
			t.Run(vendor+"/"+name, func(t *testing.T) {
				url, requests := serve(t, filepath.Join("testdata", vendor+"_"+name+".sse"))
				want, got := theirs(t, vendor, url, name), ours(t, vendor, url, name)
				if len(requests) != 2 {
					t.Fatalf("there were %d requests; they got %+v, and we %+v", len(requests), want, got)
				}
				if want, got := <-requests, <-requests; !reflect.DeepEqual(got, want) {
					t.Errorf("we send\n%v\nand they\n%v", got, want)
				}
				if name == "error" {
					if !strings.Contains(want.Error, "Overloaded") || !strings.Contains(got.Error, "Overloaded") {
						t.Errorf("we read %+v, and they %+v", got, want)
					}
					return
				}
				if len(want.Calls) == 0 {
					want.Calls = nil
				}
				if !reflect.DeepEqual(got, want) || got.Text == "" {
					t.Errorf("we read\n%+v\nand they\n%+v", got, want)
				}
			})
		}
	}
}

func needClients(t *testing.T) {
	_, err := os.Stat(packages)
	if err == nil {
		_, err = exec.LookPath("node")
	}
	if err != nil {
		const missing = "needs Node.js and the packages of e2e/vendors/npm, which make test installs"
		if os.Getenv("CI") == "true" && !testing.Short() {
			t.Fatal(missing)
		}
		t.Skip(missing)
	}
}

func serve(t *testing.T, path string) (string, chan sent) {
	stream, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	requests := make(chan sent, 16)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s := sent{Line: r.Method + " " + r.RequestURI}
		for _, name := range []string{"Content-Type", "Authorization", "X-Api-Key", "X-Goog-Api-Key", "Anthropic-Version", "Anthropic-Beta"} {
			s.Headers = append(s.Headers, r.Header.Get(name))
		}
		if body, _ := io.ReadAll(r.Body); json.Unmarshal(body, &s.Body) != nil {
			t.Errorf("the request is %q", body)
		}
		requests <- s
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = w.Write(stream) // a client that misses some gets another outcome
	}))
	t.Cleanup(server.Close)
	return server.URL, requests
}

func theirs(t *testing.T, vendor, url, name string) (o outcome) {
	cmd := exec.CommandContext(t.Context(), "node", "clients.mjs", vendor, url, name)
	// No real key, address or proxy may reach the client.
	cmd.Env = []string{"HOME=" + t.TempDir(), "OTEL_SDK_DISABLED=true"}
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil || json.Unmarshal(out, &o) != nil {
		t.Fatalf("%v\n%s%s", err, out, &stderr)
	}
	return o
}

func ours(t *testing.T, vendor, url, name string) (o outcome) {
	m, err := llm.New(llm.Config{Model: vendor + "/test-model", BaseURL: url, APIKeyEnv: "KEY"}, func(variable string) string {
		return map[string]string{"KEY": "test-key"}[variable]
	})
	if err != nil {
		t.Fatal(err)
	}
	r := request()
	if name == "length" {
		r.Schema = nil // with one, OpenAI's client gives an error in place of the reply
	}
	reply, err := m.Complete(t.Context(), r, func(text string) { o.Text += text })
	if err != nil {
		return outcome{Error: err.Error()}
	}
	o.Stop = map[llm.Stop]string{llm.Done: "done", llm.ToolUse: "tools", llm.Length: "length", llm.Refused: "refused"}[reply.Stop]
	o.Input, o.Output = reply.Usage.Input, reply.Usage.Output
	for _, c := range reply.Calls {
		wire := call{ID: c.ID, Name: strings.ReplaceAll(c.Name, ".", "__")}
		if err := json.Unmarshal(c.Args, &wire.Args); err != nil {
			t.Error(err)
		}
		o.Calls = append(o.Calls, wire)
	}
	return o
}
