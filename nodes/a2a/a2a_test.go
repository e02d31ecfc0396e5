package a2a

import (
	"bytes"
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"

	"agentkit/dataflow/node"
	"agentkit/dataflow/node/nodetest"
	pb "agentkit/proto/agentkit/v1"
)

func TestTasksOnBothBindings(t *testing.T) {
	for _, binding := range []sdk.TransportProtocol{sdk.TransportProtocolJSONRPC, sdk.TransportProtocolHTTPJSON} {
		t.Run(string(binding), func(t *testing.T) {
			agent := newAgent(t, binding)
			n := agent.node(t, object{})

			asked := call(t, n, "send", object{"text": "ask"})
			again := call(t, n, "send", object{"text": "ask", "task": asked.Task})
			if asked.State != "input_required" || asked.Text != "question 1" || again.Task != asked.Task || again.Text != "question 2" {
				t.Errorf("got %+v, and then %+v", asked, again)
			}
			done := call(t, n, "send", object{"text": "blue", "data": object{"n": 1}, "task": asked.Task})
			if done.State != "completed" || done.Text != "done\nyou said blue" || len(done.Data) != 1 || string(done.Data[0]) != `{"n":1}` ||
				done.Image.GetMime() != "image/png" || len(done.Links) != 1 || done.Truncated {
				t.Errorf("got %+v", done)
			}
			next := call(t, n, "send", object{"text": "more", "context": done.Context, "files": []*pb.Artifact{done.Image}})
			if next.Context != asked.Context || next.Task == asked.Task || len(next.Files) != 2 || next.Files[1].File.GetSha256() != done.Image.GetSha256() {
				t.Errorf("the follow-up is %+v", next)
			}
			if got := call(t, n, "get", object{"task": done.Task}); got.Text != done.Text {
				t.Errorf("get gives %+v", got)
			}
			if got := call(t, n, "send", object{"text": "chat"}); got.Task != "" || got.State != "completed" || got.Text != "hello" {
				t.Errorf("a plain answer gives %+v", got)
			}
			if got := call(t, n, "cancel", object{"task": call(t, n, "send", object{"text": "ask"}).Task}); got.State != "canceled" {
				t.Errorf("cancel gives %+v", got)
			}

			fails(t, n, "send", object{"text": "fail"}, node.Business, "failed, perhaps after doing a part; the agent says: the printer is on fire")
			fails(t, n, "send", object{"text": "reject"}, node.Business, "was rejected; the agent says: not my job")
			fails(t, n, "send", object{"text": "late", "task": done.Task}, node.Invalid, "has ended; to follow it up")
			fails(t, n, "send", object{"text": "x", "task": "none"}, node.Business, "not found")
			fails(t, n, "send", object{"text": " "}, node.Invalid, "give text, data or files")
			fails(t, n, "get", object{"task": "none"}, node.Business, "not found")
			fails(t, n, "cancel", object{"task": done.Task}, node.Business, "the agent says")
			if agent.messages.Load() != 8 {
				t.Errorf("the agent got %d messages", agent.messages.Load())
			}
		})
	}
}

// on answers the requests of one JSON-RPC method in the agent's place, and counts them.
func (s *scripted) on(method string, answer http.HandlerFunc) *atomic.Int32 {
	var count atomic.Int32
	s.divert.Store(new(func(w http.ResponseWriter, r *http.Request) bool {
		body, _ := io.ReadAll(r.Body)
		if r.Body = io.NopCloser(bytes.NewReader(body)); !strings.Contains(r.URL.Path+string(body), method) {
			return false
		}
		count.Add(1)
		answer(w, r)
		return true
	}))
	return &count
}

func status(code int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) }
}

func body(text string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, text) }
}

func TestAMessageIsNeverSentTwice(t *testing.T) {
	agent := newAgent(t, sdk.TransportProtocolJSONRPC)
	n := agent.node(t, object{})
	for _, c := range []struct {
		answer http.HandlerFunc
		class  node.Class
		words  string
	}{
		{func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, node.Unknown, "may have started a task"},
		{status(http.StatusBadGateway), node.Unknown, "502"},
		{status(http.StatusTooManyRequests), node.Transient, "429"},
		{status(http.StatusForbidden), node.Denied, "check the node's token"},
		{body(`{"error":{"code":-32603,"message":"oops"}}`), node.Unknown, "oops"},
		{body(`{"error":{"code":-32602,"message":"no such skill"}}`), node.Invalid, "the agent says: no such skill"},
		{body(`{"result":{"task":{}}}`), node.Unknown, "has no id"},
		{body(`<html>`), node.Unknown, "may have started a task"},
		{body(`{"result":"` + strings.Repeat("x", 17<<20)), node.Unknown, "limit of 16 MiB"},
		{http.RedirectHandler(untouched(t), http.StatusTemporaryRedirect).ServeHTTP, node.Denied, "not followed"},
	} {
		sent := agent.on("SendMessage", c.answer)
		if fails(t, n, "send", object{"text": "go"}, c.class, c.words); sent.Load() != 1 {
			t.Errorf("%s: it was sent %d times", c.words, sent.Load())
		}
	}
	agent.Close()
	fails(t, n, "send", object{"text": "go"}, node.Transient, "reading the agent's card")
}

func TestATaskThatIsGivenUpIsCancelled(t *testing.T) {
	agent := newAgent(t, sdk.TransportProtocolJSONRPC)
	cancelled := func() {
		t.Helper()
		if working, cancelled := <-agent.working, <-agent.cancelled; working != cancelled {
			t.Errorf("task %s was at work, and %s was cancelled", working, cancelled)
		}
	}
	hasty := agent.node(t, object{"timeout": "1s"})
	_, err := nodetest.Call[result](hasty, "send", object{"text": "work"})
	for try := 0; try < 30 && node.ClassOf(err) == node.Transient; try++ { // a busy machine may use the time up before sending
		_, err = nodetest.Call[result](hasty, "send", object{"text": "work"})
	}
	if node.ClassOf(err) != node.Unknown || !strings.Contains(err.Error(), "no result within 1s; it was cancelled, which undoes nothing") {
		t.Fatalf("got %v", err)
	}
	cancelled()

	n := agent.node(t, object{})
	agent.on("GetTask", body(`{"error":{"code":-32001,"message":"what task?"}}`))
	fails(t, n, "send", object{"text": "work"}, node.Unknown, "the task was lost: what task?")
	cancelled()

	agent.on("Task\"", status(http.StatusUnauthorized))
	fails(t, n, "send", object{"text": "work"}, node.Unknown, "may still be at work, since cancelling failed")
	agent.divert.Store(nil)
	call(t, n, "cancel", object{"task": <-agent.working})
	if agent.messages.Load() != 3 {
		t.Errorf("the agent got %d messages", agent.messages.Load())
	}
}

func TestAnAgentThatIsAwayForAWhileIsWaitedFor(t *testing.T) {
	agent := newAgent(t, sdk.TransportProtocolJSONRPC)
	polls := agent.on("GetTask", func(http.ResponseWriter, *http.Request) {
		agent.divert.Store(nil)
		close(agent.released)
		panic(http.ErrAbortHandler)
	})
	if got := call(t, agent.node(t, object{}), "send", object{"text": "linger"}); got.State != "completed" || polls.Load() != 1 || agent.messages.Load() != 1 {
		t.Errorf("got %+v, after %d failed polls and %d messages", got, polls.Load(), agent.messages.Load())
	}
}

func TestACardCannotSteerTheNode(t *testing.T) {
	agent := newAgent(t, sdk.TransportProtocolJSONRPC)
	n, goal := agent.node(t, object{}), object{"text": "chat"}
	agent.endpoint.Store(untouched(t))
	fails(t, n, "send", goal, node.Fatal, "give that address as endpoint")
	call(t, agent.node(t, object{"endpoint": newAgent(t, sdk.TransportProtocolJSONRPC).URL}), "send", goal)
	agent.endpoint.Store("file:///card.json")
	fails(t, n, "send", goal, node.Fatal, "not an http or https address")

	agent.on("agent-card", http.RedirectHandler(untouched(t), http.StatusFound).ServeHTTP)
	fails(t, n, "send", goal, node.Denied, "not followed")
	agent.on("agent-card", body("<html>"))
	fails(t, n, "send", goal, node.Fatal, "not the JSON of an agent card")
	agent.on("agent-card", body(`{"url":"`+agent.URL+`","protocolVersion":"0.3.0"}`))
	fails(t, n, "send", goal, node.Fatal, "of A2A 1.0")
	if agent.messages.Load() != 0 {
		t.Errorf("the agent got %d messages", agent.messages.Load())
	}
}

func TestACertificateNeedsItsAuthority(t *testing.T) {
	agent := newAgent(t, sdk.TransportProtocolJSONRPC)
	secure := httptest.NewUnstartedServer(agent.Config.Handler)
	secure.Config.ErrorLog = log.New(io.Discard, "", 0)
	secure.StartTLS()
	defer secure.Close()
	authority := filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	fails(t, agent.node(t, object{"endpoint": secure.URL}), "send", object{"text": "chat"}, node.Fatal, "ca_file")
	call(t, agent.node(t, object{"endpoint": secure.URL, "ca_file": authority}), "send", object{"text": "chat"})
}

func TestMistakesInTheConfig(t *testing.T) {
	for want, config := range map[string]object{
		"must start with http": {"url": "file:///card.json"},
		"{{secret.NAME}}":      {"url": "http://a", "token": "abc"},
		"above zero":           {"url": "http://a", "timeout": 0},
		"it is empty":          {"url": ""},
	} {
		if _, err := nodetest.Try(t, Kind, nodetest.Setup{Config: config}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
