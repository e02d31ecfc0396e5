package a2a

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"agentkit/core/catalog"
	"agentkit/core/client"
	"agentkit/core/task"
)

// TestMain makes the property tests repeatable. Pass -rapid.seed=0 to try new cases.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// scripted stands in for the core, which e2e/agents uses for real. It has one task, and each Await moves that on.
type scripted struct {
	unscripted
	offer client.Offer
	// life is what is left of the task's revisions. Await at the last one lasts until its context ends.
	life  []task.Task
	files map[string][]byte
	// err is that of Start, Reply and Cancel.
	err error

	as      client.Identity
	started []task.Request
	replies []task.Reply
	filter  task.Filter
}

// unscripted makes any other method panic.
type unscripted interface{ client.Guest }

func newScripted(states ...task.State) *scripted {
	s := &scripted{offer: client.Offer{Flow: "room", Planners: []string{"planner"}, Skills: []client.OfferedSkill{
		{ID: "measure", Inputs: json.RawMessage(`{"type":"object"}`)},
		{ID: "cool", Name: "Cool", Description: "Runs the fan.", Keywords: []string{"heat"}, Inputs: json.RawMessage(`{"properties":{"limit":{}}}`)},
	}}}
	for i, state := range states {
		s.life = append(s.life, task.Task{ID: "t1", Context: "c1", Key: "m1", Work: task.Work{Skill: "cool"}, State: state, Summary: string(state), Revision: i + 1})
	}
	return s
}

func (s *scripted) Guest(as client.Identity) client.Guest {
	s.as = as
	return s
}

func (s *scripted) Offer(context.Context, string) (client.Offer, error) { return s.offer, nil }

func (s *scripted) Start(_ context.Context, request task.Request) (task.Task, error) {
	s.started = append(s.started, request)
	return s.life[0], s.err
}

func (s *scripted) Task(_ context.Context, id string) (task.Task, error) {
	if id != s.life[0].ID {
		return task.Task{}, catalog.Errorf(task.NotFound, "no such task")
	}
	return s.life[0], nil
}

func (s *scripted) Await(ctx context.Context, _ string, _ int) (task.Task, error) {
	if len(s.life) == 1 {
		<-ctx.Done()
		return task.Task{}, catalog.Errorf(catalog.Transient, "gone")
	}
	s.life = s.life[1:]
	return s.life[0], nil
}

func (s *scripted) Reply(_ context.Context, reply task.Reply) (task.Task, error) {
	s.replies = append(s.replies, reply)
	return s.life[0], s.err
}

func (s *scripted) Cancel(context.Context, string) (task.Task, error) { return s.life[0], s.err }

func (s *scripted) Tasks(_ context.Context, filter task.Filter) (task.Page, error) {
	s.filter = filter
	return task.Page{Tasks: []task.Task{{ID: s.life[0].ID, State: s.life[0].State}}, Total: 7, Next: "next"}, nil
}

func (s *scripted) Artifact(_ context.Context, _, sha256 string) ([]byte, error) {
	if s.files[sha256] == nil {
		return nil, catalog.Errorf(task.NotFound, "pruned")
	}
	return s.files[sha256], nil
}

// newRequest makes one of A2A 1.0, as the listener passes it on for a token.
func newRequest(ctx context.Context, method, target, body string) *http.Request {
	r := httptest.NewRequestWithContext(client.WithIdentity(ctx, client.Identity{Name: "token:ci"}), method, target, strings.NewReader(body))
	r.Header.Set("A2A-Version", "1.0")
	return r
}

func (s *scripted) serve(r *http.Request) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	NewHandler(s).ServeHTTP(w, r)
	return w
}

func (s *scripted) get(t *testing.T, path string) *httptest.ResponseRecorder {
	return s.serve(newRequest(t.Context(), http.MethodGet, path, ""))
}

func (s *scripted) post(t *testing.T, path, body string) *httptest.ResponseRecorder {
	return s.serve(newRequest(t.Context(), http.MethodPost, path, body))
}

func rpc(method, params string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":7,"method":%q,"params":%s}`, method, params)
}

// sending returns a SendMessageRequest. Its message has the given fields, and so has the request itself.
func sending(message string, request ...string) string {
	return `{` + strings.Join(append(request, `"message":{"messageId":"m1","role":"ROLE_USER",`+message+`}`), ",") + `}`
}

const sayCool = `"parts":[{"text":"cool"}]`

func decode[T any](t *testing.T, w *httptest.ResponseRecorder) (body T) {
	t.Helper()
	if err := json.Unmarshal(w.Body.Bytes(), &body); err != nil {
		t.Fatalf("%v in %d %s", err, w.Code, w.Body)
	}
	return body
}

type failure struct {
	ID    any
	Error struct {
		Code    int
		Message string
	}
}

// events names those of an HTTP+JSON stream.
func events(t *testing.T, w *httptest.ResponseRecorder) string {
	t.Helper()
	var names []string
	for line := range strings.Lines(w.Body.String()) {
		data, isData := strings.CutPrefix(line, "data: ")
		if !isData {
			continue
		}
		var event a2a.StreamResponse
		if err := json.Unmarshal([]byte(data), &event); err != nil {
			t.Fatalf("%v in %s", err, data)
		}
		switch e := event.Event.(type) {
		case *a2a.Task:
			names = append(names, "task:"+string(e.Status.State))
		case *a2a.TaskStatusUpdateEvent:
			names = append(names, string(e.Status.State))
		case *a2a.TaskArtifactUpdateEvent:
			names = append(names, e.Artifact.Name)
		}
	}
	return strings.ReplaceAll(strings.Join(names, " "), "TASK_STATE_", "")
}

func want[T comparable](t *testing.T, what string, got, wanted T) {
	t.Helper()
	if got != wanted {
		t.Errorf("%s: got %+v, want %+v", what, got, wanted)
	}
}

func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in %s", part, text)
		}
	}
}
