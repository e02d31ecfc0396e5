//go:build linux

package agents

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"
	"testing"

	"agentkit/bridges/browser/chromium/chromiumtest"
	"agentkit/bridges/llm"
	"agentkit/bridges/llm/llmtest"
)

// The node test has the two tools that the conformance suite asks for by name, and that a command can be.
const mcpFlow = `name: office
policy: {allow: [led.set]}
nodes:
  - {id: sensor, kind: temperature, config: {driver: ds18b20}}
  - {id: led, kind: led, config: {line: GPIO17}}
  - {id: pump, kind: relay, config: {line: GPIO27}}
  - {id: planner, kind: planner}
  - id: test
    kind: command
    config:
      commands:
        echo: {run: [echo, "{{word}}"], risk: read, params: {word: {}}}
        simple_text: {run: [echo, hello], risk: read}
        error_handling: {run: ["false"], risk: read}
`

const heatFlow = `name: heat
policy: {allow: [led.set, desk.*]}
nodes:
  - {id: sensor, kind: temperature, config: {driver: ds18b20}}
  - {id: led, kind: led, config: {line: GPIO17}}
  - {id: desk, kind: browser, config: {allow: [127.0.0.1]}}
`

func skillOf(id string, steps ...string) string {
	return fmt.Sprintf("schema_version: \"1.1\"\nskill_id: %s\nworkflow:\n  - %s\n", id, strings.Join(steps, "\n  - "))
}

// withSite starts the site of examples/ticket, and readies the world for Chromium.
func (w *world) withSite() (site string) {
	chromiumtest.Need(w.t)
	// The test's own folder has too long a path for Chromium's socket.
	temp, err := os.MkdirTemp("", "e2e")
	check(w.t, err)
	w.t.Cleanup(func() { _ = os.RemoveAll(temp) })
	w.start("site", "site", "-port", "0")
	check(w.t, until(func() error {
		if line, whole := strings.CutSuffix(w.read("site.log"), "\n"); whole {
			site = line
			return nil
		}
		return errors.New("the site has not printed its address")
	}))
	w.env = append(w.env, "TMPDIR="+temp, "SITE="+site)
	return site
}

func TestMCPClientsCompleteTheHeatTask(t *testing.T) {
	needClients(t)
	w := newWorld(t, map[string]string{"dataflow.yml": heatFlow})
	site := w.withSite()
	w.env = append(w.env, "TOKEN="+w.token("assistant"))
	address, _ := w.serve()
	_, err := w.try("node", w.script("mcp.mjs"), address, "heat")
	check(t, err)

	answer, err := http.Get(site + "/tickets")
	check(t, err)
	defer func() { _ = answer.Body.Close() }()
	page, _ := io.ReadAll(answer.Body)
	for celsius := 31.5; celsius < 36; celsius++ {
		if strings.Count(string(page), fmt.Sprintf("High: The room is at %g °C", celsius)) != 1 {
			t.Errorf("want one ticket for %g °C:\n%s", celsius, page)
		}
	}
}

func TestMCP(t *testing.T) {
	needClients(t)
	w := newWorld(t, map[string]string{
		"dataflow.yml":      mcpFlow,
		"skills/water.yml":  skillOf("water", "{step_id: pour, action: pump.set, params: {state: true}}"),
		"skills/linger.yml": skillOf("linger", "{step_id: light, action: led.set, params: {state: true}}", "{step_id: rest, action: core.sleep, params: {for: 10m}}"),
	})
	moves := [][2]string{
		{"core.ask", `{"question":"On or off?"}`}, {"test.error_handling", `{}`}, {"led.set", `{"state":true}`},
		{"finish", `{"answer":"All went well.","checks":[{"action":"led.get","condition":"result.state"}]}`},
	}
	model := llmtest.Start(t, func(turn llmtest.Turn) llmtest.Answer {
		move := moves[min(turn.Index, len(moves)-1)]
		return llmtest.Answer{Calls: []llm.Call{{Name: move[0], Args: json.RawMessage(move[1])}}}
	})
	token := w.token("assistant")
	w.env = append(append(w.env, model.Env()...), "TOKEN="+token, "READER="+w.token("reader", "--read-only"), "LAMP="+w.token("lamp", "--scope", "led.*"))
	address, _ := w.serve()

	t.Run("conformance", func(t *testing.T) { passConformance(t, w, address, token) })
	t.Run("clients", func(t *testing.T) {
		_, err := w.try("node", w.script("mcp.mjs"), address, "rights", "approval", "cancelling", "planner", "crowd", "changes", "halt")
		check(t, err)
	})
}

// passConformance runs the whole suite. Its other scenarios need fixtures for what is not
// offered: resources, prompts, completion, sampling, elicitation, audio and log messages.
func passConformance(t *testing.T, w *world, address, token string) {
	node := w.script("../../.cache/tools/node22/bin/node")
	_, err := os.Stat(node)
	need(t, err, "Node.js 22 from e2e/node22.sh")
	// The suite takes only a URL, so a proxy shows the token. Host and Origin pass as they are.
	target, err := url.Parse(address)
	check(t, err)
	proxy := httptest.NewServer(&httputil.ReverseProxy{FlushInterval: -1, Rewrite: func(r *httputil.ProxyRequest) {
		// The proxy's server closes the body once an answer begins, which would break off one that is still being forwarded.
		if r.Out.Body != nil {
			body, _ := io.ReadAll(r.Out.Body) // a part of one is refused
			r.Out.Body = io.NopCloser(bytes.NewReader(body))
		}
		r.SetURL(target)
		r.Out.Host = r.In.Host
		r.Out.Header.Set("Authorization", "Bearer "+token)
	}})
	defer proxy.Close()
	out, err := w.try("env", node, w.script(packages+"/.bin/conformance"), "server", "--url", proxy.URL+"/mcp")
	for _, scenario := range strings.Fields(`server-initialize ping logging-set-level tools-list tools-call-simple-text tools-call-error
		resources-list prompts-list server-sse-multiple-streams dns-rebinding-protection`) {
		if !strings.Contains(out, "✓ "+scenario+": ") || strings.Contains(out, scenario+": 0 passed") {
			t.Fatalf("%s has not passed: %v\n%s", scenario, err, out)
		}
	}
}
