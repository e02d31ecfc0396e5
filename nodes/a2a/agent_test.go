package a2a

import (
	"context"
	"fmt"
	"iter"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2asrv"

	"agentkit/dataflow/node"
	"agentkit/dataflow/node/nodetest"
)

const (
	token = "s3cret-token"
	png   = "\x89PNG\r\n\x1a\n"
)

// scripted is an agent of the Go SDK that does what the first word of a message says.
type scripted struct {
	*httptest.Server
	messages           atomic.Int32
	working, cancelled chan sdk.TaskID
	released           chan struct{}
	// endpoint is what the card names. link is an address that an answer names.
	endpoint, link atomic.Value
	// divert may answer a request in the agent's place.
	divert atomic.Pointer[func(http.ResponseWriter, *http.Request) bool]
}

func newAgent(t *testing.T, binding sdk.TransportProtocol) *scripted {
	s := &scripted{working: make(chan sdk.TaskID, 8), cancelled: make(chan sdk.TaskID, 8), released: make(chan struct{})}
	mux := http.NewServeMux()
	if handler := a2asrv.NewHandler(s); binding == sdk.TransportProtocolJSONRPC {
		mux.Handle("/", a2asrv.NewJSONRPCHandler(handler))
	} else {
		mux.Handle("/", a2asrv.NewRESTHandler(handler))
	}
	mux.HandleFunc(a2asrv.WellKnownAgentCardPath, func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintf(w, `{"name":"scripted","supportedInterfaces":[null,{"url":%q,"protocolBinding":%q,"protocolVersion":"1.0"}]}`, s.endpoint.Load(), binding)
	})
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if divert := s.divert.Load(); r.Header.Get("Authorization") != "Bearer "+token {
			w.WriteHeader(http.StatusUnauthorized)
		} else if divert == nil || !(*divert)(w, r) {
			mux.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(s.Close)
	s.endpoint.Store(s.URL)
	s.link.Store(untouched(t))
	return s
}

// untouched returns the address of a server that no request may reach.
func untouched(t *testing.T) string {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("another server got %s %s", r.Method, r.URL) }))
	t.Cleanup(server.Close)
	return server.URL
}

func (s *scripted) Execute(ctx context.Context, c *a2asrv.ExecutorContext) iter.Seq2[sdk.Event, error] {
	return func(yield func(sdk.Event, error) bool) {
		s.messages.Add(1)
		status := func(state sdk.TaskState, text string) bool {
			return yield(sdk.NewStatusUpdateEvent(c, state, sdk.NewMessage(sdk.MessageRoleAgent, sdk.NewTextPart(text))), nil)
		}
		word := c.Message.Parts[0].Text()
		if word == "chat" {
			yield(sdk.NewMessage(sdk.MessageRoleAgent, sdk.NewTextPart("hello")), nil)
			return
		}
		if c.StoredTask == nil && !yield(sdk.NewSubmittedTask(c, c.Message), nil) {
			return
		}
		switch word {
		case "ask":
			status(sdk.TaskStateInputRequired, fmt.Sprint("question ", s.messages.Load()))
		case "fail":
			status(sdk.TaskStateFailed, "the printer is on fire")
		case "reject":
			status(sdk.TaskStateRejected, "not my job")
		case "work":
			status(sdk.TaskStateWorking, "busy")
			s.working <- c.TaskID
			<-ctx.Done()
		case "linger":
			<-s.released
			status(sdk.TaskStateCompleted, "done")
		default:
			parts := append(sdk.ContentParts{
				sdk.NewTextPart("you "), sdk.NewTextPart("said "), sdk.NewRawPart([]byte(png)), sdk.NewFileURLPart(sdk.URL(s.link.Load().(string)), ""),
			}, c.Message.Parts...)
			_ = yield(sdk.NewArtifactEvent(c, parts...), nil) && status(sdk.TaskStateCompleted, "done")
		}
	}
}

func (s *scripted) Cancel(_ context.Context, c *a2asrv.ExecutorContext) iter.Seq2[sdk.Event, error] {
	return func(yield func(sdk.Event, error) bool) {
		s.cancelled <- c.TaskID
		yield(sdk.NewStatusUpdateEvent(c, sdk.TaskStateCanceled, nil), nil)
	}
}

type object = map[string]any

func (s *scripted) node(t *testing.T, config object) *nodetest.Node {
	t.Helper()
	config["url"], config["token"] = s.URL, "{{secret.TOKEN}}"
	return nodetest.Start(t, Kind, nodetest.Setup{Config: config, Secrets: map[string]string{"TOKEN": token}})
}

func call(t *testing.T, n *nodetest.Node, action string, params object) result {
	t.Helper()
	r, err := nodetest.Call[result](n, action, params)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func fails(t *testing.T, n *nodetest.Node, action string, params object, class node.Class, words string) {
	t.Helper()
	if _, err := nodetest.Call[result](n, action, params); node.ClassOf(err) != class || !strings.Contains(fmt.Sprint(err), words) {
		t.Errorf("%s %v: got %v: %v; want %v with %q", action, params, node.ClassOf(err), err, class, words)
	}
}
