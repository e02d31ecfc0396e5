//go:build linux

package agents

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"
)

// An assistant holds the other ends of the streams of `agentkit mcp`. Any line on them that is no message fails the test.
type assistant struct {
	*job
	stdin  io.WriteCloser
	stdout *os.File
	lines  *bufio.Reader
	// changes counts the notices that the tools have changed.
	changes int
}

type toolResult struct {
	IsError           bool
	Content           []struct{ Text string }
	StructuredContent struct{ Task, State string }
	Tools             []struct{ Name string }
}

// assistant starts the command in the root folder, as a desktop program does.
func (w *world) assistant(name string, flags ...string) *assistant {
	cmd := w.command(w.t.Context(), "agentkit", append([]string{"mcp"}, flags...)...)
	stdin, err := cmd.StdinPipe()
	check(w.t, err)
	stdout, theirs, err := os.Pipe()
	check(w.t, err)
	defer theirs.Close()
	cmd.Dir, cmd.Stdout, cmd.Cancel = "/", theirs, nil
	a := &assistant{job: w.launch(name, cmd), stdin: stdin, stdout: stdout, lines: bufio.NewReader(stdout)}
	w.t.Cleanup(func() { _ = stdout.Close() })
	a.send(`"id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"test","version":"1"}}`)
	return a
}

func (a *assistant) greet() *assistant {
	a.answer()
	a.send(`"method":"notifications/initialized"`)
	return a
}

func (a *assistant) send(fields string) {
	_, err := fmt.Fprintf(a.stdin, `{"jsonrpc":"2.0",%s}`+"\n", fields)
	check(a.w.t, err)
}

// next returns nil for a notification.
func (a *assistant) next() *toolResult {
	a.w.t.Helper()
	check(a.w.t, a.stdout.SetReadDeadline(time.Now().Add(patience)))
	var message struct {
		Method string
		Result *toolResult
	}
	line, err := a.lines.ReadBytes('\n')
	if err != nil || json.Unmarshal(line, &message) != nil || message.Method == "" && message.Result == nil {
		a.w.t.Fatalf("got %q (%v)", line, err)
	}
	if message.Method == "notifications/tools/list_changed" {
		a.changes++
	}
	return message.Result
}

func (a *assistant) answer() toolResult {
	a.w.t.Helper()
	for {
		if result := a.next(); result != nil {
			return *result
		}
	}
}

func (a *assistant) tools() string {
	a.send(`"id":2,"method":"tools/list"`)
	return fmt.Sprint(a.answer().Tools)
}

// use wants the text of the result to match a pattern, and returns the result with the pattern's last group.
func (a *assistant) use(tool, arguments, pattern string) (toolResult, string) {
	a.w.t.Helper()
	a.send(fmt.Sprintf(`"id":3,"method":"tools/call","params":{"name":%q,"arguments":%s}`, tool, arguments))
	result := a.answer()
	if result.StructuredContent.State == "working" {
		return a.use("get_task", fmt.Sprintf(`{"task":%q}`, result.StructuredContent.Task), pattern)
	}
	match := regexp.MustCompile(pattern).FindStringSubmatch(result.Content[0].Text)
	if match == nil {
		a.w.t.Fatalf("%s gave %q, and not %s", tool, result.Content[0].Text, pattern)
	}
	return result, match[len(match)-1]
}

// readmeFlags returns the flags in the README's lines for an MCP client.
func readmeFlags(t *testing.T) []string {
	readme, err := os.ReadFile("../../README.md")
	check(t, err)
	var config struct {
		MCPServers struct{ AgentKit struct{ Args []string } }
	}
	check(t, json.Unmarshal(regexp.MustCompile(`\{"mcpServers"[^`+"`"+`]*`).Find(readme), &config))
	return config.MCPServers.AgentKit.Args[1:]
}

func TestTwoAssistantsEachHaveABrowser(t *testing.T) {
	w := newWorld(t, nil)
	site := w.withSite()
	trusted, asking := w.assistant("trusted", readmeFlags(t)...), w.assistant("asking", "--with", "browser")
	trusted.greet().use("browser_navigate", fmt.Sprintf(`{"url":"%s/tickets"}`, site), `^Done`)
	waiting, command := asking.greet().use("browser_navigate", fmt.Sprintf(`{"url":"%s/"}`, site), "^NOT DONE.*`agentkit (approve \\w+)`")
	if _, err := w.try("agentkit", "deny", "nosuch"); err == nil || !strings.Contains(err.Error(), "is waiting in mcp-browser, mcp-browser-2") {
		t.Errorf("an unknown id gave %v", err)
	}
	w.agentkit(strings.Fields(command)...)
	asking.use("get_task", fmt.Sprintf(`{"task":%q}`, waiting.StructuredContent.Task), `^Done`)
	asking.use("snapshot", `{}`, `^document "Dashboard"`)
	trusted.use("snapshot", `{}`, `^document "Tickets"`)
	third := w.assistant("third").greet()
	third.use("inspect", `{}`, "no flow is running for this client")
	third.stop()

	check(t, trusted.stdin.Close())
	check(t, asking.Process.Signal(syscall.SIGTERM))
	if atEOF, atSignal := trusted.wait(), asking.wait(); atEOF != 0 || atSignal != 0 {
		t.Errorf("they ended with %d and %d", atEOF, atSignal)
	}
	check(t, until(func() error {
		if left := w.processes(); len(left) != 1 {
			return fmt.Errorf("more than the site is running: %v", left)
		}
		return nil
	}))
}

func TestAnAssistantOutlivesTheFlow(t *testing.T) {
	const flow = "name: %s\nnodes: [{id: led, kind: led, config: {line: %s}}]\npolicy: {allow: [led.set]}\n"
	w := newWorld(t, map[string]string{"dataflow.yml": fmt.Sprintf(flow, "home", "GPIO17"), "other.yml": fmt.Sprintf(flow, "other", "GPIO27")})
	a := w.assistant("assistant").greet()
	if tools := a.tools(); !strings.Contains(tools, "{call}") || strings.Contains(tools, "led_set") {
		t.Errorf("with no flow, the tools are %s", tools)
	}
	a.use("inspect", `{}`, `^Error \(transient\): no flow is running`)

	_, running := w.serve()
	for a.changes == 0 {
		a.next()
	}
	a.use("led_set", `{"state":true}`, `^Done`)

	// A flow that ran beside it does not take its place.
	other := w.assistant("other", "-f", w.path("other.yml"), "--sim").greet()
	running.stop()
	check(t, until(func() error {
		if _, class := a.use("led_set", `{"state":true}`, `^Error \((\w+)\)`); class != "transient" {
			return fmt.Errorf("the class is %s", class)
		}
		return nil
	}))
	a.use("led_set", `{"state":true}`, `flow "home" has ended; start it again`)
	if w.agentkit("stop"); other.wait() != 0 {
		t.Error("the command of a flow that was stopped has failed")
	}

	w.serve()
	a.use("led_set", `{"state":true}`, `^Done`)
	if level := strings.TrimSpace(w.read("state/sim/gpio/GPIO17")); level != "1" {
		t.Errorf("the LED is at %q", level)
	}
}

func TestTheOwnersVerbsWorkBesideAnAssistantsFlow(t *testing.T) {
	w := newWorld(t, map[string]string{"dataflow.yml": "name: home\nnodes: [{id: led, kind: led, config: {line: GPIO17}}]"})
	_, flow := w.serve()
	a := w.assistant("assistant", "--with", "i2c", "--sim").greet()
	waiting, _ := a.use("i2c_scan", `{}`, `^NOT DONE`)
	for _, step := range [][2]string{
		{"call led.set state=true hold=1h", `"state":true`}, {"approvals", "in mcp-i2c: "}, {"halt", "home, mcp-i2c: halted"}, {"call led.get", `"cause":"halt"`},
	} {
		if got := w.agentkit(strings.Fields(step[0])...); !strings.Contains(got, step[1]) {
			t.Errorf("%s printed %s", step[0], got)
		}
	}
	a.use("get_task", fmt.Sprintf(`{"task":%q}`, waiting.StructuredContent.Task), `^Error`)
	a.use("i2c_scan", `{}`, `^Error \(denied\).*halted`)
	w.agentkit("stop")
	flow.wait()
	a.use("inspect", `{}`, `mcp-i2c`)
}

func TestAnAssistantIsToldWhenAProgramDeclaresItself(t *testing.T) {
	w := newWorld(t, map[string]string{"dataflow.yml": "nodes: [{id: late, path: dynamic, config: {driver: ds18b20}}]"})
	a := w.assistant("assistant", "-f", w.path("dataflow.yml"), "--sim").greet()
	if tools := a.tools(); strings.Contains(tools, "late_read") {
		t.Fatalf("before the program has joined, the tools are %s", tools)
	}
	w.start("program", "env", "AGENTKIT_NODE=late", "agentkit", "node", "temperature")
	for a.changes == 0 {
		a.next()
	}
	if tools := a.tools(); !strings.Contains(tools, "late_read") {
		t.Errorf("the tools are %s", tools)
	}
}

func TestAnAssistantIsToldWhyItsFlowFailed(t *testing.T) {
	w := newWorld(t, map[string]string{"dataflow.yml": "nodes: [{id: web, kind: browser, config: {executable: ./absent}}]"})
	a := w.assistant("assistant", "-f", w.path("dataflow.yml")).greet()
	check(t, until(func() error {
		if _, text := a.use("inspect", `{}`, `(?s).*`); !strings.Contains(text, `Error (fatal): node "web" failed`) {
			return fmt.Errorf("got %s", text)
		}
		return nil
	}))
	if check(t, a.stdin.Close()); a.wait() != 1 {
		t.Errorf("it ended with %d", a.wait())
	}
}
