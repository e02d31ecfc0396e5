package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"agentkit/core/client"
	"agentkit/core/gate"
	"agentkit/core/task"
)

const ping = `{"jsonrpc":"2.0","id":9,"method":"ping"}`

func TestALineThatIsNoMessageDoesNotEndTheSession(t *testing.T) {
	p := connect(t, &scripted{})
	for line, code := range map[string]int{
		"hello": jsonrpc.CodeParseError, ping + ping: jsonrpc.CodeParseError, strings.Repeat("[", 100_000): jsonrpc.CodeParseError,
		"[" + ping + "]": jsonrpc.CodeInvalidRequest, `{"id":1}`: jsonrpc.CodeInvalidRequest, "null": jsonrpc.CodeInvalidRequest,
		ping + strings.Repeat(" ", maxMessage): jsonrpc.CodeInvalidRequest, "\r\n" + ping + "\r": 0,
	} {
		if got := p.ask(line).Error.Code; got != code {
			t.Errorf("%.40q gave the code %d", line, got)
		}
	}
}

// serveText gives the server all its input at once, as a shell's pipe does.
func serveText(t *testing.T, flow *scripted, input string) string {
	var out bytes.Buffer
	find := func(context.Context) (client.Host, error) { return scriptedHost{flow}, nil }
	if err := Serve(t.Context(), find, gate.Scope{}, strings.NewReader(input), &out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestAtTheEndOfInputQuickWorkIsAnsweredAndSlowWorkCancelled(t *testing.T) {
	for takes, cancels := range map[time.Duration]int32{time.Second: 0, time.Hour: 1} {
		synctest.Test(t, func(t *testing.T) {
			flow := &scripted{script: []stage{{0, task.Task{State: task.Working}}, {takes, task.Task{State: task.Completed}}}}
			out := serveText(t, flow, initialize+"\n"+toolCall("run_skill", `{"skill":"s"}`))
			if flow.cancels.Load() != cancels || strings.Contains(out, `"completed"`) != (cancels == 0) || time.Since(flow.began) != min(takes, lastWords) {
				t.Errorf("%d cancels after %s:\n%s", flow.cancels.Load(), time.Since(flow.began), out)
			}
		})
	}
}

func FuzzSift(f *testing.F) {
	for _, seed := range []string{initialize + "\n" + ping, "[]\n{}", `{"jsonrpc":"2.0","id":{},"method":1}`, "\xff\r\n\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, input string) {
		synctest.Test(t, func(t *testing.T) {
			var passed, refusals bytes.Buffer
			if err := (&wire{out: &refusals}).sift(strings.NewReader(input), &passed); !errors.Is(err, io.EOF) {
				t.Fatal(err)
			}
			for line := range strings.Lines(passed.String()) {
				if _, err := jsonrpc.DecodeMessage([]byte(line)); err != nil {
					t.Errorf("%q was passed on: %v", line, err)
				}
			}
			for line := range strings.Lines(refusals.String()) {
				if !json.Valid([]byte(line)) {
					t.Errorf("%q was sent", line)
				}
			}
		})
	})
}
